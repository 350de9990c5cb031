"""The title, name, class and date lines above an essay."""

import re
from dataclasses import replace
from functools import cache
from itertools import groupby

from mlnparse.text.document import Unit
from mlnparse.text.normalise import normalise
from mlnparse.text.wordlists import wordlist

_MOST_LINES = 8
_STOP = re.compile(r"""[.。!?][」』)"']*$""")


def skip_front_matter(text: str, units: tuple[Unit, ...], language: str) -> tuple[Unit, ...]:
    """The units of the essay itself, its paragraphs renumbered from 0."""
    paragraphs = [list(members) for _, members in groupby(units, lambda unit: unit.paragraph)]
    skipped = 0
    for paragraph in paragraphs[: min(_MOST_LINES, len(paragraphs) - 1)]:
        line = normalise(text[paragraph[0].start : paragraph[-1].end], language)
        if not _is_front_matter(line, len(paragraph), language):
            break
        skipped += len(paragraph)
    if not skipped:
        return units
    first = units[skipped].paragraph
    return tuple(replace(unit, paragraph=unit.paragraph - first) for unit in units[skipped:])


def _is_front_matter(line: str, sentences: int, language: str) -> bool:
    if _label(language).match(line):
        return True
    if _STOP.search(line) or sentences > 1:
        return False
    if language == "ja":
        return len(line) <= 40 and not line.endswith(
            tuple(wordlist("front-matter", "ja")["sentence_endings"])
        )
    return len(line.split()) <= 12


@cache
def _label(language: str) -> re.Pattern[str]:
    labels = "|".join(map(re.escape, wordlist("front-matter", language)["labels"]))
    return re.compile(rf"[【\[]?(?:{labels})(?: ?:|[】\]])", re.IGNORECASE)
