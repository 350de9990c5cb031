"""A text's sentences and words, placed both in the user's text and in the model's copy."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from mlnparse.scorers.features import Integers
from mlnparse.text.cues import Cues, sentence_cues
from mlnparse.text.document import Document, LeftOut, Unit
from mlnparse.text.front_matter import Essay, find_essay
from mlnparse.text.normalise import model_copy, origins
from mlnparse.text.sentences import split_sentences
from mlnparse.text.tokens import Token

LONGEST_PROMPT = 200
# A text of one paragraph is taken for a whole essay only if it has more sentences than this.
LONGEST_PARAGRAPH = 9


@dataclass(frozen=True)
class Layout:
    """Sentence `s` has the `words[bounds[s]:bounds[s + 1]]`, and stands in paragraph `paragraphs[s]`.

    `spans` (words, 2) are offsets into `text`, the model's copy; `places` are offsets into the user's text.
    """

    language: str
    text: str
    sentences: list[Cues]
    paragraphs: Integers
    bounds: Integers
    words: list[Token]
    spans: Integers
    places: Integers

    def ranges(self, units: Sequence[Unit]) -> tuple[Integers, Integers]:
        """Each unit's first word, and the word after its last. Every unit has at least one."""
        firsts = self.places[:, 1].searchsorted([unit.start for unit in units], "right")
        firsts = firsts.clip(max=len(self.words) - 1)
        return firsts, np.maximum(self.places[:, 0].searchsorted([unit.end for unit in units]), firsts + 1)

    def sections(self) -> list[str]:
        """The part of the essay that each sentence is in."""
        last = int(self.paragraphs[-1])
        names = {0: "introduction", last: "conclusion"} if last else {}
        if not last and len(self.sentences) > LONGEST_PARAGRAPH:
            names = {0: "whole"}
        return [names.get(paragraph, "body") for paragraph in self.paragraphs.tolist()]


def text_order(units: Sequence[Unit]) -> Integers:
    """The units' numbers, in the order in which they stand in the text."""
    return np.argsort([unit.start for unit in units], kind="stable")


@lru_cache(maxsize=1)
def essay_of(text: str, language: str, marked: tuple[LeftOut, ...]) -> Essay:
    """The sentences without any title, name, heading, references or question, even a bare one."""
    body, left_out = find_essay(text, split_sentences(text, language), language, marked)
    if _stands_above(text, body, language) and text[body[0].end - 1] == "?":
        question = LeftOut(body[0].start, body[0].end, "question")
        return Essay(body[1:], tuple(sorted([*left_out, question], key=lambda part: part.start)))
    return Essay(body, left_out)


def _stands_above(text: str, sentences: Sequence[Unit], language: str) -> bool:
    """Whether the first sentence is a short line of its own that asks, or alone lacks a stop."""
    if language != "en" or len(sentences) < 2:
        return False
    first, second = sentences[:2]
    alone = first.paragraph != second.paragraph and first.end - first.start <= LONGEST_PROMPT
    ending, next_ending = text[first.end - 1], text[second.end - 1]
    return alone and (ending == "?" or (ending.isalnum() and not next_ending.isalnum()))


def layout_of(document: Document) -> Layout:
    """The layout of the essay itself; or of the whole text, if a given unit stands outside the essay.

    A first line without a stop may be a claim or a title. It is read with the paragraph below it, so
    that an introduction stays one, unless the units are known and none is in it.
    """
    text, language, units = document.text, document.language or "en", document.units
    sentences = essay_of(text, language, document.left_out).body
    if _stands_above(text, sentences, language) and text[sentences[0].end - 1] != "?":
        first, *rest = sentences
        is_title = bool(units) and min(unit.start for unit in units) >= first.end
        sentences = tuple(rest) if is_title else (replace(first, paragraph=rest[0].paragraph), *rest)
    ends = [sentence.end for sentence in sentences]
    places = (bisect_right(ends, unit.start) for unit in units)
    if not sentences or any(
        place == len(ends) or sentences[place].start >= unit.end
        for place, unit in zip(places, units, strict=True)
    ):
        sentences = split_sentences(text, language) or (Unit(0, len(text)),)
    return _layout(text, language, sentences)


# Finding the spans and scoring them ask about the same text in turn.
@lru_cache(maxsize=1)
def _layout(text: str, language: str, sentences: tuple[Unit, ...]) -> Layout:
    copy, stretches = model_copy(Document(text, language=language, units=sentences))
    cues = [sentence_cues(copy[start:end], language) for start, end in stretches]
    words, spans, places = list[Token](), [], []
    for sentence, own, (start, _) in zip(sentences, cues, stretches, strict=True):
        quote = text[sentence.start : sentence.end]
        tokens = own.tokens or [Token("", "", "", 0)]
        offsets = np.array([(token.start, token.start + len(token.surface)) for token in tokens])
        words += tokens
        spans.append(start + offsets)
        places.append(sentence.start + np.array([*origins(quote, language), len(quote)])[offsets])
    paragraphs = np.array([sentence.paragraph for sentence in sentences]) - sentences[0].paragraph
    bounds = np.cumsum([0, *map(len, spans)])
    return Layout(language, copy, cues, paragraphs, bounds, words, np.vstack(spans), np.vstack(places))
