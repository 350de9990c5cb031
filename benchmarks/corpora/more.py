"""Writes the folder `ja-more`: python -m benchmarks.corpora.more LEARNERS TUTOR --data DIR

LEARNERS and TUTOR are clones of JapaneseLearnerText and of the tutor's site. An essay's id names the passage
that holds it, with a title or remarks around it. Its labels' checksum then finds it there.
"""

import argparse
import html
import json
import re
from functools import cache
from pathlib import Path
from zlib import crc32

from benchmarks.corpora.graphs import OURS
from benchmarks.corpora.pupils import records


@cache
def natane(learners: Path) -> list[str]:
    """The sentences, without the mark that stands for a missing word."""
    sentences = json.loads((learners / "natane" / "result.json").read_bytes())
    return [sentence["sent"].replace("ø", "").replace("&amp;amp;", "&") for sentence in sentences]


def cells(page: Path) -> list[str]:
    source = page.read_bytes()
    text = source.decode("cp932" if re.search(rb"(?i)charset=.?shift_jis", source) else "utf-8", "replace")
    text = re.sub(r"(?i)<br[^>]*>|</p>", "\n", re.sub(r"\r?\n\s*", "", text))
    return [html.unescape(re.sub(r"<[^>]+>", "", cell)) for cell in re.split(r"(?i)</td>", text)]


def passage(name: str, learners: Path, tutor: Path) -> str:
    source, _, place = name.partition("#")
    if source == "natane":
        first, last = map(int, place.split("-"))
        return "".join(natane(learners)[first - 1 : last])
    if place:
        text = cells(next(tutor.rglob(source)))[int(place.removeprefix("cell"))]
    else:
        text = re.sub(r"<[^>]+>|[*＊]", "", min(learners.rglob(f"{name}_*.xml")).read_text("utf-8"))
    return re.sub(r"\n\s*\n+", "\n", text)


def located(labels: dict, passage: str) -> str:
    """Some essays were labelled without their indents, and with the lines of one sentence joined."""
    length, stripped = labels["units"][-1][1], "\n".join(map(str.strip, passage.splitlines()))
    for text in (passage, stripped, re.sub(r"(?<!。)\n", "", stripped)):
        for start in range(len(text)):
            if crc32(text[start : start + length].encode()) == labels["crc32"]:
                return text[start : start + length]
    raise ValueError(f"{labels['id']} is not in its source")


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("learners", type=Path)
    options.add_argument("tutor", type=Path)
    options.add_argument("--data", type=Path, required=True)
    given = options.parse_args()
    lines = []
    for row in records(OURS / "pupil-essays" / "ja.more.jsonl"):
        essay = located(row, passage(row["id"], given.learners, given.tutor))
        lines.append(json.dumps({"id": row["id"], "text": essay, "meta": {}}, ensure_ascii=False) + "\n")
    (given.data / "ja-more").mkdir(exist_ok=True)
    (given.data / "ja-more" / "essays.jsonl").write_text("".join(lines), "utf-8")
