"""What a sentence's surface says of its place in an argument: connective, modality, topic and reference."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mlnparse.text.tokens import Token, is_content, tokenize
from mlnparse.text.wordlists import wordlist, wordset

# Japanese modality stands in the last few characters of a sentence.
ENDING = 16
OPENING = 4


@dataclass(frozen=True, slots=True)
class Cues:
    """`connective`, `modalities` and `marks` are class names of `words/discourse.*.toml`.

    `topic` holds the content words that the sentence is about, and is empty where the topic is omitted.
    `refers` is true if a demonstrative or pronoun opens the sentence.
    """

    tokens: list[Token]
    content: frozenset[str]
    connective: str | None
    modalities: frozenset[str]
    marks: frozenset[str]
    topic: frozenset[str]
    refers: bool
    opinion: bool


def sentence_cues(sentence: str, language: str) -> Cues:
    """Analyse one normalised sentence."""
    tokens, lower = tokenize(sentence, language), sentence.lower()
    (openers, connectives), (endings, classes) = (
        _phrases("connectives", language),
        _phrases("modalities", language),
    )
    opener = openers.match(lower.lstrip("\"'「("))
    # A last sentence without its full stop means the same as with it.
    searched = (lower[-ENDING:] + "。" * lower[-1:].isalnum()) if language == "ja" else lower
    modalities = frozenset(classes[phrase] for phrase in endings.findall(searched))
    marked, lemmas = _marks(language), [token.lemma for token in tokens]
    return Cues(
        tokens,
        frozenset(token.lemma for token in tokens if is_content(token)),
        connectives[opener[1]] if opener else None,
        modalities,
        frozenset(marked[lemma] for lemma in marked.keys() & lemmas),
        _topic(tokens, language),
        any(marked.get(lemma) in ("demonstrative", "pronoun") for lemma in lemmas[:OPENING]),
        not modalities.isdisjoint(wordset("discourse", language, "opinion")),
    )


def word_names(cues: Cues) -> list[str]:
    """Lemmas, and pairs of neighbours with content words reduced to their part of speech."""
    frame = [token.pos if token.lemma in cues.content else token.lemma for token in cues.tokens]
    return [token.lemma for token in cues.tokens] + list(map(" ".join, pairwise(frame)))


def incidence(*groups: Sequence[frozenset[str]]) -> list[NDArray[np.float32]]:
    """For each group of sets, a matrix of which set has which word, over one sorted vocabulary."""
    columns = {word: n for n, word in enumerate(sorted(frozenset().union(*(s for g in groups for s in g))))}
    matrices = []
    for sets in groups:
        matrix = np.zeros((len(sets), len(columns)), np.float32)
        matrix[
            [row for row, s in enumerate(sets) for _ in s], [columns[word] for s in sets for word in s]
        ] = 1
        matrices.append(matrix)
    return matrices


def word_overlap(contents: Sequence[frozenset[str]]) -> NDArray[np.float32]:
    """Lexical chains: the cosine of two sentences' content words, those rare in the essay counting most."""
    (words,) = incidence(contents)
    words *= np.log((len(words) + 1) / words.sum(0))
    words /= np.sqrt(np.square(words).sum(1, keepdims=True)) + 1e-6
    cosines = words @ words.T
    np.fill_diagonal(cosines, 0)
    return np.sqrt(cosines).round(4)


def _topic(tokens: list[Token], language: str) -> frozenset[str]:
    markers = wordset("discourse", language, "topic_markers")
    for place, token in enumerate(tokens):
        if token.surface in markers and (language == "en" or token.pos == "助詞-係助詞"):
            phrase = tokens[max(place - OPENING, 0) : place]
            return frozenset(word.lemma for word in phrase if is_content(word) or word.pos == "代名詞")
    return frozenset()


@cache
def _phrases(table: str, language: str) -> tuple[re.Pattern[str], dict[str, str]]:
    """A pattern that finds a table's phrases, overlapping ones too, and each phrase's class."""
    classes = {
        phrase: name for name, phrases in wordlist("discourse", language)[table].items() for phrase in phrases
    }
    choices = "|".join(map(re.escape, sorted(classes, key=len, reverse=True)))
    return re.compile(f"(?=({choices}))" if language == "ja" else rf"(?:\b|(?=\?))({choices})(?!\w)"), classes


@cache
def _marks(language: str) -> dict[str, str]:
    return {
        lemma: name for name, lemmas in wordlist("discourse", language)["marks"].items() for lemma in lemmas
    }
