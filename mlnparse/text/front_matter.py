"""The title, name, class and date lines above an essay."""

import re
from dataclasses import replace
from functools import cache
from itertools import groupby

from mlnparse.text.document import Unit
from mlnparse.text.normalise import normalise
from mlnparse.text.wordlists import wordlist

_MOST_LINES = 8
_FULL_STOP = re.compile(r"""[.。][」』)"']*$""")
_STOP = re.compile(r"""[.。!?][」』)"']*$""")


def skip_front_matter(text: str, units: tuple[Unit, ...], language: str) -> tuple[Unit, ...]:
    """The units of the essay itself, its paragraphs renumbered from 0."""
    paragraphs = [list(members) for _, members in groupby(units, lambda unit: unit.paragraph)]
    skipped = 0
    for paragraph in paragraphs[: min(_MOST_LINES, len(paragraphs) - 1)]:
        line = normalise(text[paragraph[0].start : paragraph[-1].end], language)
        if language == "ja":
            is_title = _is_japanese_title(line, text, paragraph[0].start, paragraphs[-1])
        else:
            is_title = _is_english_title(line, len(paragraph))
        if not is_title and not _label(language).match(line):
            break
        skipped += len(paragraph)
    if not skipped:
        return units
    first = units[skipped].paragraph
    return tuple(replace(unit, paragraph=unit.paragraph - first) for unit in units[skipped:])


def _is_japanese_title(line: str, text: str, start: int, last: list[Unit]) -> bool:
    """A short line with no full stop. One worded as a sentence must also look unlike the last paragraph."""
    if len(line) > 40 or "。" in line:
        return False
    words = wordlist("front-matter", "ja")
    wording = line.rstrip("!?")
    if wording.endswith(tuple(words["never_in_titles"])):
        return False
    if not wording.endswith(tuple(words["sentence_endings"])):
        return True
    if indent := _indent(text, last[0].start):
        return _indent(text, start) != indent
    return wording == line and "。" in normalise(text[last[0].start : last[-1].end], "ja")


def _indent(text: str, start: int) -> int:
    before = text[max(start - 8, 0) : start]
    return len(before) - len(before.rstrip(" \t\u3000"))


def _is_english_title(line: str, sentences: int) -> bool:
    """A short line with no stop, or one in Title Case, which may be longer or ask a question."""
    words = line.split()
    if len(words) > 20 or _FULL_STOP.search(line):
        return False
    capitals = sum(word[0].isupper() for word in words)
    if 2 * capitals > len(words) > 1 and not any(word[0].islower() and len(word) > 4 for word in words):
        return True
    return sentences == 1 and len(words) <= 12 and not _STOP.search(line)


@cache
def _label(language: str) -> re.Pattern[str]:
    labels = "|".join(map(re.escape, wordlist("front-matter", language)["labels"]))
    return re.compile(rf"[【\[]?(?:{labels})(?: ?:|[】\]])", re.IGNORECASE)
