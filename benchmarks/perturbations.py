"""Changes to an essay whose right effect on a score for organisation is known.

Those that `calibrate` also needs are in `mlnparse.grading.perturbation`.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from random import Random

import fugashi

from mlnparse import Document
from mlnparse.grading.perturbation import Paragraphs, paragraphs_of

_LONG_WORD = re.compile("[A-Za-z]{6,}")
_KANJI = re.compile("[一-鿿]")
_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}


def sentences_of(paragraphs: Paragraphs) -> list[str]:
    return [sentence for paragraph in paragraphs for sentence in paragraph]


def respelt(paragraphs: Paragraphs, language: str, share: float, random: Random) -> Paragraphs:
    """A share of the words of six letters or more misspelt, or of the words with kanji written in kana."""
    change = _in_kana if language == "ja" else _misspelt
    return [[change(sentence, share, random) for sentence in paragraph] for paragraph in paragraphs]


def mixed(paragraphs: Paragraphs, others: Sequence[Paragraphs], share: float, random: Random) -> Paragraphs:
    """A share of the sentences replaced, each by one from any of the `others`.

    In half of the copies a sentence comes from the same part of its essay, so that the opening still opens.
    """
    count, in_place = len(sentences_of(paragraphs)), random.random() < 0.5
    sentences = sentences_of(paragraphs)
    for place in random.sample(range(count), round(share * count)):
        donor = sentences_of(random.choice(others))
        nearby = round(place * (len(donor) - 1) / (count - 1))
        sentences[place] = donor[nearby] if in_place else random.choice(donor)
    return [[sentences.pop(0) for _ in paragraph] for paragraph in paragraphs]


def filled(paragraphs: Paragraphs, fillers: Sequence[str], random: Random) -> Paragraphs:
    """Two to four sentences that say nothing, each after the start of some paragraph."""
    copy = [list(paragraph) for paragraph in paragraphs]
    for filler in random.sample(fillers, random.randint(2, 4)):
        paragraph = random.choice(copy)
        paragraph.insert(random.randint(1, len(paragraph)), filler)
    return copy


def without(essay: Document, elements: Collection[str]) -> Paragraphs:
    """A labelled essay less its sentences of some elements."""
    return paragraphs_of(replace(essay, units=tuple(u for u in essay.units if u.element not in elements)))


def _misspelt(sentence: str, share: float, random: Random) -> str:
    def slip(match: re.Match[str]) -> str:
        word = match[0]
        if random.random() >= share:
            return word
        place = random.randrange(1, len(word) - 1)
        letter, following = word[place : place + 2]
        slips = following, following + letter, 2 * letter + following, random.choice("aeiou") + following
        return word[:place] + random.choice(slips) + word[place + 2 :]

    return _LONG_WORD.sub(slip, sentence)


def _in_kana(sentence: str, share: float, random: Random) -> str:
    words = []
    for word in _tagger()(sentence):
        is_changed = _KANJI.search(word.surface) and word.feature.kana and random.random() < share
        words += word.white_space, word.feature.kana.translate(_HIRAGANA) if is_changed else word.surface
    return "".join(words)


_tagger = cache(fugashi.Tagger)
