"""A judgment's sentences as features: those of Yamada, Teufel and Tokunaga, and their context."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from mlnparse.scorers.features import Bags, Features, Floats
from mlnparse.tasks.roles.japanese import last_clause, place_cues, stage_numbers
from mlnparse.tasks.roles.layout import class_pattern, first_class, places
from mlnparse.tasks.roles.settings import RoleSettings
from mlnparse.text.cues import sentence_cues
from mlnparse.text.document import Document
from mlnparse.text.headings import Heading, closed_up, is_heading, open_sections
from mlnparse.text.normalise import model_copy
from mlnparse.text.numbering import split_numbering
from mlnparse.text.wordlists import wordlist

_POSITIONS = 20
_LINE = 50


@dataclass(frozen=True, slots=True)
class _Sentence:
    """`words` follow any numbering; `classes` name the keywords, modality and connective."""

    text: str
    numbering: str | None
    words: list[str]
    lemmas: list[str]
    classes: list[str]
    expressions: list[str]
    heading: bool
    capitals: float


def judgment_features(document: Document, settings: RoleSettings, version: int = 2) -> Features:
    """Version 2 adds, for Japanese, the headings that wording tells and the cues of `japanese.py`."""
    language = document.language or "en"
    text, spans = model_copy(document)
    texts = [text[start:end] for start, end in spans]
    sections = list(open_sections(document, texts, version > 1)) if settings.headings else [()] * len(texts)
    sentences = [
        _analysed(own, language, is_heading(place, above))
        for place, (own, above) in enumerate(zip(texts, sections, strict=True))
    ]
    # Positions are in characters, which do not depend on how finely a caption or a table was cut.
    positions = np.array([start for start, _ in spans]) / max(len(text), 1)
    cues = list(map(_own_cues, sentences, positions.tolist()))
    words = [list(map(" ".join, pairwise(["^", *s.words]))) for s in sentences]
    numbers = _numbers(sentences, positions, settings.context)
    if settings.context:
        paragraphs = np.array([unit.paragraph for unit in document.units])
        for names, *more in zip(
            cues,
            _neighbours(sentences, paragraphs, language),
            _places(sentences, sections, language),
            strict=True,
        ):
            names += (name for group in more for name in group)
        for names, sentence in zip(words, sentences, strict=True):
            names += sentence.lemmas
        if version > 1 and language == "ja":
            layout = places(texts, sections, paragraphs.tolist())
            for names, added in zip(cues, place_cues(layout, [s.classes for s in sentences]), strict=True):
                names += added
            for names, sentence in zip(words, sentences, strict=True):
                names += last_clause(sentence.words)
            numbers = np.hstack([numbers, stage_numbers(layout)])
    tokens = {}
    if settings.scorer == "lstm":
        tokens = {
            "words": [s.words or ["."] for s in sentences],
            "characters": [list(s.text or ".") for s in sentences],
            "heading": [list(s.text) if s.heading and s.text else ["."] for s in sentences],
        }
    return Features(Bags.of(cues), Bags.of(words), numbers, text, spans, tokens=tokens)


def headings(features: Features) -> NDArray[np.bool_]:
    """Which sentences are headings."""
    return features.numbers[:, 0] > 0


def _analysed(text: str, language: str, heading: bool) -> _Sentence:
    numbering, rest = split_numbering(text, language)
    if heading:
        text, rest = text.removesuffix(rest) + closed_up(rest), closed_up(rest)
    cues = sentence_cues(rest, language)
    words = ["0" if token.surface[0].isdigit() else token.surface.lower() for token in cues.tokens]
    functional = tuple(wordlist("roles", language)["functional"])
    runs = groupby(cues.tokens, lambda token: token.pos.startswith(functional))
    keywords = {match.lastgroup for match in class_pattern("keywords", language).finditer(rest.lower())}
    return _Sentence(
        text,
        numbering,
        words,
        ["0" if word == "0" else token.lemma for word, token in zip(words, cues.tokens, strict=True)],
        sorted([*(f"k:{k}" for k in keywords), *(f"m:{m}" for m in cues.modalities), f"c:{cues.connective}"]),
        [
            "f:" + " ".join(token.lemma for token in run)
            for run in (list(run) for is_functional, run in runs if is_functional)
            if len(run) > 2
        ],
        heading,
        sum(map(str.isupper, text)) / (len(text) + 1),
    )


def _own_cues(sentence: _Sentence, position: float) -> list[str]:
    """The paper's position, length, keywords, modality, function expressions, names of laws and heading."""
    return [
        f"position {int(position * _POSITIONS)}",
        f"length {len(sentence.words).bit_length()}",
        f"heading {sentence.heading}",
        *sentence.classes,
        *sentence.expressions,
    ]


def _neighbours(sentences: Sequence[_Sentence], paragraphs: Floats, language: str) -> Iterator[list[str]]:
    """How a sentence opens and ends, and the same of those around it. Bare numbers are looked past."""
    worded = [place for place, sentence in enumerate(sentences) if sentence.words]
    changes = [True, *(paragraphs[1:] != paragraphs[:-1]).tolist(), True]
    before = [0, *accumulate(len(sentence.text) for sentence in sentences)]
    # A judgment may come with the names of the court and parties above it, or start straight in.
    captioned = not all(s.text.endswith((".", "。")) and s.capitals < 0.15 for s in sentences[:2])
    ranks = np.searchsorted(worded, np.arange(len(sentences))).tolist()
    for place, (own, rank) in enumerate(zip(sentences, ranks, strict=True)):
        start = (before[place] // _LINE).bit_length()
        names = [f"number {own.numbering}", f"start {start} {captioned}"]
        names += [f"end {((before[-1] - before[place]) // _LINE).bit_length()}"]
        names += ["^" + " ".join(own.words[:size]) for size in (1, 2, 3)]
        names += [
            "$" + " ".join(own.words[-size:]) for size in ((1, 2, 3, 4, 6) if language == "ja" else (1, 2))
        ]
        if language == "ja":  # English judgments, copied from print, seldom keep their paragraphs
            edges = f"paragraph {changes[place]:d}{changes[place + 1]:d}"
            names += [edges, *(edges + name for name in own.classes if name.startswith("c:"))]
        for side, near in (("<", rank - 1), (">", rank + bool(own.words))):
            if 0 <= near < len(worded):
                other = sentences[worded[near]]
                names += [side + name for name in other.classes]
                names += [f"{side}heading {other.heading}", f"{side}^{other.words[0]}"]
                names += [f"{side}${' '.join(other.words[-3 if language == 'ja' else -1 :])}"]
        yield names


def _places(
    sentences: Sequence[_Sentence], sections: Sequence[tuple[Heading, ...]], language: str
) -> Iterator[list[str]]:
    """Where a sentence stands: under which kinds of heading, and after which announcement."""
    kinds: dict[int, str | None] = {}
    announcements = [first_class("signposts", own.text.lower(), language) for own in sentences]
    seen: set[str] = set()
    signpost, since, ahead = None, 0, Counter(filter(None, announcements))
    for place, (own, above, announced) in enumerate(zip(sentences, sections, announcements, strict=True)):
        if above and above[-1].unit == place:
            kinds[place] = first_class("sections", above[-1].title.lower(), language)
        path = [kind for heading in above if heading.unit != place and (kind := kinds[heading.unit])]
        if own.heading and language == "ja" and (above[-1].title or above[-1].depth < 2) and kinds[place]:
            signpost = None
        if own.heading:
            kind = kinds[place] if own.words else "bare"
            names = [f"title {kind}", *(f"title {kind} under {outer}" for outer in path)]
        else:
            names = [f"under {kind}" for kind in path]
            names += [f"in {path[-1:]}", f"in {path[-2:]}", f"in {path[-1:]} after {signpost}"]
            names += [f"after {signpost}", f"after {signpost} {min(place - since, 8).bit_length()}"]
            names += [f"seen {kind}" for kind in sorted(seen)]
            names += [f"ahead {kind} {kind in seen}" for kind, count in ahead.items() if count]
        yield [*names, f"announces {announced}"]
        if announced:
            signpost, since = announced, place
            seen.add(announced)
            ahead[announced] -= 1


def _numbers(sentences: Sequence[_Sentence], positions: Floats, context: bool) -> Floats:
    """Heading, position and length; with `context`, also the shares of capitals and of numerals."""
    columns = [
        [s.heading for s in sentences],
        positions,
        np.log1p([len(s.words) for s in sentences]) - 3,
    ]
    if context:
        columns.append([2 * s.capitals for s in sentences])
        columns.append([3 * s.words.count("0") / (len(s.words) + 1) for s in sentences])
    return np.array(columns, np.float32).T
