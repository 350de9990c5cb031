"""A judgment's headings, found by length, final punctuation, numbering and wording, and their sections."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from mlnparse.text.document import Document
from mlnparse.text.judgments import find_opinions
from mlnparse.text.normalise import model_copy
from mlnparse.text.numbering import split_numbering
from mlnparse.text.wordlists import wordlist

_PART, _UNNUMBERED = "part", "unnumbered"
_BEFORE_LONE_CHARACTER = re.compile(r" (?=[ぁ-ヶ一-鿿)】](?:[ )】]|$))")


@dataclass(frozen=True, slots=True)
class Heading:
    """The unit numbered `unit`. `depth` counts from 0; `title` is normalised, and empty for a bare number.

    A `run_in` heading shares its unit with the first sentence of its section.
    """

    unit: int
    depth: int
    title: str
    run_in: bool = False


def find_headings(document: Document) -> list[Heading]:
    """The document's headings, in order."""
    text, spans = model_copy(document)
    sections = open_sections(document, [text[start:end] for start, end in spans])
    return [above[-1] for place, above in enumerate(sections) if above and above[-1].unit == place]


def is_heading(unit: int, above: Sequence[Heading]) -> bool:
    """Whether a unit is a heading and nothing more, given the headings over it."""
    return bool(above) and above[-1].unit == unit and not above[-1].run_in


def open_sections(
    document: Document, sentences: Sequence[str], by_wording: bool = True
) -> Iterator[tuple[Heading, ...]]:
    """For each normalised unit, the headings over it, outermost first. A heading is its own last.

    `by_wording` adds the Japanese headings that their shape does not give away: 「…について。」, run-in
    headings, and the opening of a separate opinion. Version 1 of the features does without them.
    """
    language = document.language or "en"
    by_wording = by_wording and language == "ja"
    opinions = set(find_opinions(sentences, language)) if by_wording else set()
    paragraphs = [None, *(unit.paragraph for unit in document.units), None]
    styles: list[str] = []
    above: tuple[Heading, ...] = ()
    for place, sentence in enumerate(sentences):
        before, own, after = paragraphs[place : place + 3]
        style, words = split_numbering(sentence, language)
        title, run_in = None, False
        if place in opinions:
            style, title = _PART, words
        elif before != own != after and _is_title(words, language):
            title = words
        elif by_wording:
            title, run_in = _worded_title(words, opens_paragraph=own != before, numbered=style is not None)
        if title is not None and style is None:
            style = _style_without_number(title, language)
        if style is not None and (own != before or title is not None):
            depth = 0 if style == _PART else styles.index(style) if style in styles else len(styles)
            styles[depth:] = [style]
            # A numbered paragraph is no heading, but it ends the section of the number before it.
            above = tuple(heading for heading in above if heading.depth < depth)
            above += () if title is None else (Heading(place, depth, closed_up(title), run_in),)
        yield above


def closed_up(title: str) -> str:
    """A normalised title without the spaces that stretch it: 主 文 is 主文."""
    return _BEFORE_LONE_CHARACTER.sub("", title)


def _is_title(title: str, language: str) -> bool:
    if len(title) > wordlist("headings", language)["longest"]:
        return False
    return not any(pattern.search(title) for pattern in _refusals(language))


def _worded_title(words: str, opens_paragraph: bool, numbered: bool) -> tuple[str | None, bool]:
    """The title that a Japanese sentence is or starts with, and whether more follows it."""
    patterns = wordlist("headings", "ja")["wording"]
    if re.search(patterns["whole"], words):
        return words.removesuffix("。"), False
    names = ("run_in", "numbered_run_in") if numbered else ("run_in",)
    for name in names if opens_paragraph else ():
        if match := re.match(patterns[name], words):
            return match[0], True
    return None, False


def _style_without_number(title: str, language: str) -> str:
    if _squeezed(title) in _parts(language):
        return _PART
    return split_numbering(title, language)[0] or _UNNUMBERED


def _squeezed(title: str) -> str:
    return re.sub(r"\W", "", title.lower())


@cache
def _parts(language: str) -> frozenset[str]:
    return frozenset(map(_squeezed, wordlist("headings", language)["parts"]))


@cache
def _refusals(language: str) -> list[re.Pattern[str]]:
    """The patterns that rule a heading out."""
    words = wordlist("headings", language)
    return [re.compile(pattern) for pattern in (words["unfinished"], *words["not_headings"])]
