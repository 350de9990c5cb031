"""An essay as the advice reads it, and what the advice finds in it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlnparse.text.document import Document
from mlnparse.text.fields import ELEMENTS
from mlnparse.text.wordlists import wordlist

# About how many characters make a word.
_WORD = {"en": 5.5, "ja": 2.0}
# An essay tells a story if this share of its sentences are in the past.
_STORY = {"en": 0.65, "ja": 0.5}


class Finding(NamedTuple):
    """`phrase` is a key of `words/advice.*.toml`, whose message quotes the `units` in order."""

    kind: str
    phrase: str
    units: tuple[int, ...]


@dataclass(frozen=True)
class Draft:
    """A parsed document of n sentences, with the parser's probabilities.

    `sentences` are normalised. `elements` is (n, elements), or None if the model has none. `structures` has
    the probability of each structure type. `links` is (source, target, kind), the first kind being causal;
    `roots` is (n,). `overlap` (n, n) is how far two sentences share their rarer words, from 0 to 1. `flags`
    are yes-or-no properties of each sentence, by name. `lemmas` are the CRC-32s of the essay's lemmas.
    `scorer` is the kind of scorer that read it.
    """

    document: Document
    sentences: list[str]
    elements: NDArray[np.floating] | None
    structures: Mapping[str, float]
    links: NDArray[np.floating]
    roots: NDArray[np.floating]
    overlap: NDArray[np.floating]
    flags: Mapping[str, NDArray[np.bool_]]
    lemmas: NDArray[np.uint32]
    scorer: str = "logistic"

    def chance(self, *elements: str) -> list[float]:
        """The probability that each sentence is one of these elements; zero if the model has none."""
        if elements not in self._chances:
            columns = [self._chances[element,] for element in elements]
            self._chances[elements] = list(map(sum, zip(*columns, strict=True)))
        return self._chances[elements]

    def having(self, element: str) -> list[int]:
        """The sentences that the parser gave this element."""
        return [place for place, unit in enumerate(self.document.units) if unit.element == element]

    def says(self, cue: str, place: int) -> bool:
        """Whether a sentence has one of the `cues` of `words/advice.*.toml`."""
        return self._cues[cue].search(self._lowered[place]) is not None

    @cached_property
    def language(self) -> str:
        return str(self.document.language)

    @cached_property
    def paragraphs(self) -> list[list[int]]:
        units = self.document.units
        return [list(run) for _, run in groupby(range(len(units)), lambda place: units[place].paragraph)]

    @cached_property
    def paragraph_of(self) -> list[list[int]]:
        return [paragraph for paragraph in self.paragraphs for _ in paragraph]

    @cached_property
    def words(self) -> list[float]:
        """Each sentence's length in words, roughly, on one scale for both languages."""
        return [len(sentence) / _WORD[self.language] for sentence in self.sentences]

    @cached_property
    def last(self) -> int:
        """The last sentence, but for a letter's thanks and signature."""
        place = len(self.sentences) - 1
        while place > 1 and (self.words[place] < 3 or self.says("farewell", place)):
            place -= 1
        return place

    @cached_property
    def is_story(self) -> bool:
        share = _STORY[self.language]
        if self.flags["story"].mean() < share / 2:
            return False
        told = sum(self.says("past", place) for place in range(len(self.sentences)))
        return told >= share * len(self.sentences)

    @cached_property
    def _chances(self) -> dict[tuple[str, ...], list[float]]:
        elements = np.zeros((len(self.sentences), len(ELEMENTS))) if self.elements is None else self.elements
        return {(element,): column for element, column in zip(ELEMENTS, elements.T.tolist(), strict=True)}

    @cached_property
    def _cues(self) -> dict[str, re.Pattern[str]]:
        return cue_patterns(self.language)

    @cached_property
    def _lowered(self) -> list[str]:
        return [sentence.lower() for sentence in self.sentences]


@cache
def cue_patterns(language: str) -> dict[str, re.Pattern[str]]:
    return {name: re.compile(pattern) for name, pattern in wordlist("advice", language)["cues"].items()}
