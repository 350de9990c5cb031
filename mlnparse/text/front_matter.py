"""What stands around an essay: the title, name and question above it, the count and name below."""

import re
from dataclasses import replace
from functools import cache
from itertools import groupby

from mlnparse.text.document import Unit
from mlnparse.text.language import LANGUAGES
from mlnparse.text.normalise import normalise
from mlnparse.text.wordlists import wordlist

_MOST_LINES = 8
_MOST_SENTENCES_IN_QUESTION = 8
_LONGEST_SIGNATURE = 60
_FULL_STOP = re.compile(r"""[.。][」』)"']*$""")
_STOP = re.compile(r"""[.。!?][」』)"']*$""")
_LAST_BRACKET = re.compile(r"\s?[(（\[［【][^(（\[［【]{2,30}\Z")


def essay_body(text: str, units: tuple[Unit, ...], language: str) -> tuple[Unit, ...]:
    """The sentences of the essay itself, paragraphs renumbered from 0. None on a form that was left blank."""
    paragraphs = [list(members) for _, members in groupby(units, lambda unit: unit.paragraph)]
    _drop_closing(text, paragraphs, language)
    skipped, is_form = 0, False
    for place, paragraph in enumerate(paragraphs[:_MOST_LINES]):
        line = _line(text, paragraph, language)
        is_particular = _is_question(text, paragraphs[place : place + 2], language) or _is_particulars(line)
        is_form = is_form or is_particular
        if language == "ja":
            is_title = _is_japanese_title(line, text, paragraph[0].start, paragraphs[-1])
        else:
            is_title = _is_english_title(line, len(paragraph))
        if place == len(paragraphs) - 1:
            # The last line may be a whole answer, however it is labelled or punctuated.
            skipped += is_particular or (is_form and is_title and not _STOP.search(line) and len(line) <= 20)
        elif is_particular or is_title or _label(language).match(line):
            skipped += 1
        else:
            break
    body = [unit for paragraph in paragraphs[skipped:] for unit in paragraph]
    if body and (first := body[0].paragraph):
        body = [replace(unit, paragraph=unit.paragraph - first) for unit in body]
    return tuple(body)


def _line(text: str, units: list[Unit], language: str) -> str:
    return normalise(text[units[0].start : units[-1].end], language)


def _drop_closing(text: str, paragraphs: list[list[Unit]], language: str) -> None:
    """Take a count of words, an end mark and a signature off the end."""
    for _ in range(_MOST_LINES):
        if not paragraphs:
            return
        last = paragraphs[-1]
        line = _line(text, last[-1:], language)
        bracket = _LAST_BRACKET.search(text, max(last[-1].start + 1, last[-1].end - 32), last[-1].end)
        if _pattern("closing").fullmatch(line):
            last.pop()
            if not last:
                paragraphs.pop()
        elif bracket and _pattern("closing").fullmatch(normalise(bracket[0], language)):
            last[-1] = replace(last[-1], end=bracket.start())
        elif len(paragraphs) > 1 and _is_signature(text, paragraphs, language):
            paragraphs.pop()
        else:
            return


def _is_signature(text: str, paragraphs: list[list[Unit]], language: str) -> bool:
    """Whether the last line names the writer, below a text that is finished. One that breaks off is kept."""
    line = _line(text, paragraphs[-1], language)
    if not _is_particulars(line) and not _pattern("name").fullmatch(line):
        return False
    for paragraph in reversed(paragraphs[-_MOST_LINES:-1]):
        above = _line(text, paragraph[-1:], language)
        if _STOP.search(above) or _pattern("closing").fullmatch(above):
            return True
        if not _is_particulars(above) and not _pattern("name").fullmatch(above):
            return _is_particulars(line) and len(above) > 20
    return False


def _is_particulars(line: str) -> bool:
    """Whether this is a name, class or date, by its label or its numbers. It may be in the other language."""
    if len(line) > _LONGEST_SIGNATURE or _STOP.search(line):
        return False
    return bool(_pattern("particulars").fullmatch(line))


def _is_question(text: str, paragraphs: list[list[Unit]], language: str) -> bool:
    """Whether the first paragraph is the task that was set: it ends by telling the writer what to write."""
    if len(paragraphs[0]) > _MOST_SENTENCES_IN_QUESTION:
        return False
    sentences = [_line(text, [unit], language) for unit in paragraphs[0]]
    for sentence in reversed(sentences):
        if _pattern("instruction").search(sentence):
            return True
        if not _pattern("condition").search(sentence):
            break
    if not sentence.endswith(("?", "か。", "か")):
        return False
    return bool(_pattern("number").match(sentences[0])) or (
        len(sentences) <= 2 and len(paragraphs) > 1 and _is_question(text, paragraphs[1:], language)
    )


@cache
def _pattern(kind: str) -> re.Pattern[str]:
    """Both languages at once, since a Japanese pupil heads and signs an English essay in Japanese."""
    return re.compile(
        "|".join(f"(?:{one})" for language in LANGUAGES for one in wordlist("front-matter", language)[kind])
    )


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
