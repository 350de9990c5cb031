"""Aozora Bunko text files, reduced to the text that data/ja-prose/labels.jsonl indexes.

The files are those of github.com/aozorahack/aozorabunko_text at commit
0984f7dc18a2270bdfd2ff99bf14fd1b3ebb4f65.
"""

import re
from pathlib import Path

_LEGEND = re.compile(r"^-{20,}\n.*?^-{20,}$", re.MULTILINE | re.DOTALL)
_COLOPHON = re.compile(r"^底本[：:]", re.MULTILINE)
_NOTE = re.compile(r"［＃[^［］]*］")
_RUBY = re.compile(r"《[^《》]*》|｜")
_DATELINE = re.compile(r"\s*[（〔][^。]*[）〕]|[^。？！」]*")
_LAST_DATE = re.compile(r"(?<=。)[\s―]*[（〔][^。\n]*[）〕]\Z")


def cleaned(path: Path) -> str:
    """Return the body, one paragraph a line, without title, ruby, notes or colophon."""
    body = path.read_text(encoding="cp932").partition("\n\n")[2]
    body = _COLOPHON.split(_LEGEND.sub("", body, count=1))[0]
    while _NOTE.search(body):  # Notes nest, so the innermost go first.
        body = _NOTE.sub("", body)
    lines = [line.rstrip() for line in _RUBY.sub("", body).split("\n") if line.strip()]
    while lines and _DATELINE.fullmatch(lines[-1]):
        lines.pop()
    return _LAST_DATE.sub("", "\n".join(lines))
