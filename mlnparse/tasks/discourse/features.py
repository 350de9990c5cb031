"""The features of Katsumata, Fujita and Tamura: cohesion, relation cues, governing force and position."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mlnparse.scorers.features import Bags, Features, Floats, Integers, Pairs, pair_blocks
from mlnparse.scorers.settings import Settings
from mlnparse.tasks.discourse.element_cues import bigram_names, context_names, context_numbers
from mlnparse.text.cues import Cues, incidence, sentence_cues, word_names, word_overlap
from mlnparse.text.document import Document
from mlnparse.text.normalise import model_copy
from mlnparse.text.spelling import respelt

# The head is: the sentence before, earlier in the paragraph, in an earlier paragraph; and the same forwards.
CONTEXTS = 6

# The first columns of a sentence's numbers, and the column of a pair's that holds its shared words.
_FLAGS = (
    *("opens", "closes", "introduction", "conclusion", "opinion", "claim", "series", "turn", "closing"),
    *("concession", "story", "refers", "no topic", "connective"),
)
_OVERLAP_COLUMN = 7
_KANJI = re.compile("[一-鿿]")
_SERIES = {"first", "next", "addition"}
_TURNS = {"contrast", "comparison"}
_CLOSINGS = {"result", "summary"}


def graph_features(document: Document, settings: Settings) -> Features:
    return essay_features(document, elements=False, respell=False)


def graph_and_element_features(document: Document, settings: Settings) -> Features:
    return essay_features(document)


def essay_features(
    document: Document, *, elements: bool = True, edges: bool = True, respell: bool = True
) -> Features:
    """`elements` adds the cues for those. Without `edges` there is no candidate pair.

    `respell` undoes slips of spelling for the cues and words. An encoder reads the text as it was written.
    """
    language = document.language or "en"
    text, spans = model_copy(document)
    sentences = [text[start:end] for start, end in spans]
    if respell and language == "en":
        sentences = respelt(sentences)
    cues = [sentence_cues(sentence, language) for sentence in sentences]
    breaks = [True] + [a.paragraph != b.paragraph for a, b in pairwise(document.units)]
    paragraphs = np.cumsum(breaks) - 1
    flags = _flags(cues, paragraphs)
    overlap = word_overlap([c.content for c in cues])
    subwords = word_overlap([_subwords(c.content, language) for c in cues])
    names, words = _cue_names(cues, paragraphs, language), [word_names(c) for c in cues]
    numbers = _unit_numbers(document, cues, paragraphs, flags, overlap, subwords)
    if elements:
        names = [
            own + more for own, more in zip(names, context_names(cues, paragraphs, language), strict=True)
        ]
        words = [own + bigram_names(c) for own, c in zip(words, cues, strict=True)]
        numbers = np.hstack([numbers, context_numbers(cues, paragraphs, overlap)])
    candidates = ~np.eye(len(cues), dtype=bool) & edges
    pairs = _pairs(candidates, paragraphs, partial(_pair_numbers, cues, paragraphs, flags, overlap, subwords))
    return Features(Bags.of(names), Bags.of(words), numbers, text, spans, pairs)


def flags(features: Features) -> dict[str, NDArray[np.bool_]]:
    """Which sentences open a paragraph, are opinions by their modality, have a connective, and so on."""
    return dict(zip(_FLAGS, features.numbers[:, : len(_FLAGS)].T > 0, strict=True))


def overlaps(features: Features) -> Floats:
    """How far each two sentences share their rarer content words, from 0 to 1, as (units, units)."""
    assert features.pairs
    grid = np.zeros((len(features.numbers),) * 2, np.float32)
    grid[features.pairs.sources, features.pairs.targets] = features.pairs.numbers[:, _OVERLAP_COLUMN]
    return grid


def _cue_names(cues: Sequence[Cues], paragraphs: Integers, language: str) -> list[list[str]]:
    """Relation cues: each sentence's connective, opening and ending, and its neighbours' classes."""
    classes = [[f"c:{c.connective}", *(f"m:{name}" for name in sorted(c.modalities))] for c in cues]
    numbers, names = paragraphs.tolist(), []
    for place, own in enumerate(cues):
        words = [token.surface.lower() for token in own.tokens]
        opens = place == 0 or numbers[place - 1] != numbers[place]
        closes = place + 1 == len(cues) or numbers[place + 1] != numbers[place]
        section = "first" if numbers[place] == 0 else "last" if numbers[place] == numbers[-1] else "body"
        where = f"{section}{opens:d}{closes:d}"
        shared = [
            where,
            *classes[place],
            *sorted(own.marks),
            f"{where}:{own.connective}",
            f"{where}:{own.opinion}",
        ]
        shared += ["<" + name for name in ([] if opens else classes[place - 1])]
        shared += [">" + name for name in ([] if closes else classes[place + 1])]
        surface = ["^" + " ".join(words[:size]) for size in (1, 2, 3)]
        if language == "ja":
            surface += ["$" + " ".join(words[-size:]) for size in (2, 3, 4)]
        names.append([*shared, *(language + name for name in shared), *surface, language])
    return names


def _flags(cues: Sequence[Cues], paragraphs: Integers) -> dict[str, NDArray[np.bool_]]:
    """The yes-or-no properties of a sentence that are crossed with those of its head."""
    changes = paragraphs[1:] != paragraphs[:-1]
    rows = [
        (
            c.opinion,
            "stance" in c.modalities or "obligation" in c.modalities,
            c.connective in _SERIES,
            c.connective in _TURNS,
            c.connective in _CLOSINGS,
            c.connective == "concession" or "objection" in c.modalities,
            c.connective == "example" or "past" in c.modalities,
            c.refers,
            not c.topic,
            c.connective is not None,
        )
        for c in cues
    ]
    places = np.append(True, changes), np.append(changes, True), paragraphs == 0, paragraphs == paragraphs[-1]
    return dict(zip(_FLAGS, [*places, *np.array(rows).T], strict=True))


def _subwords(words: frozenset[str], language: str) -> frozenset[str]:
    """What related words share: their kanji, or their first letters."""
    if language == "ja":
        return frozenset(_KANJI.findall("".join(words)))
    return frozenset(word[:4] for word in words)


def _unit_numbers(
    document: Document,
    cues: Sequence[Cues],
    paragraphs: Integers,
    flags: dict[str, NDArray[np.bool_]],
    overlap: Floats,
    subwords: Floats,
) -> Floats:
    """Position, and governing force: how much of the essay and of its paragraph a sentence takes up."""
    count = len(cues)
    places, sizes = np.arange(count), np.bincount(paragraphs)[paragraphs]
    within = places - np.searchsorted(paragraphs, paragraphs)
    same = paragraphs[:, None] == paragraphs
    centrality = overlap.mean(1)
    lengths = np.log([len(c.tokens) + 1 for c in cues])
    columns = [
        *flags.values(),
        places / count,
        places == 0,
        places == count - 1,
        within / sizes,
        within == 1,
        within == sizes - 2,
        1 / sizes,
        np.full(count, paragraphs[-1] == 0),
        paragraphs == 1,
        lengths - 3,
        lengths - lengths.mean(),
        3 * centrality,
        centrality / (centrality.max() + 1e-6),
        2 * (overlap * same).sum(1) / sizes,
        overlap.max(1),
        overlap.max(1) == 0,
        (overlap * flags["introduction"]).max(1),
        (overlap * flags["conclusion"]).max(1),
        (overlap * (flags["opens"] & ~same)).sum(1) / (paragraphs[-1] + 1) * 2,
        np.append(0, overlap.diagonal(1)),
        np.append(overlap.diagonal(1), 0),
        flags["opinion"] & (flags["opinion"].cumsum() == 1),
        flags["claim"] & (flags["claim"].cumsum() == 1),
        np.full(count, 3 * centrality.mean()),
        subwords.max(1),
        np.append(0, subwords.diagonal(1)),
        np.append(subwords.diagonal(1), 0),
        5 * (subwords.mean(1) - subwords.mean()),
        np.append(0, np.diff(lengths)),
        np.append(np.diff(lengths), 0),
        # How well the essay as a whole holds together bears on every sentence's having a head.
        *(
            np.full(count, value)
            for value in (
                *(3 * (flags[name].mean() - 0.2) for name in _FLAGS[4:]),
                10 * subwords.mean() - 1,
                5 * subwords.max(1).mean() - 2,
                5 * subwords.diagonal(1).sum() / count - 1,
                3 * subwords[-1, :3].max() - 1,
                2 * (lengths.mean() - 3),
                3 * lengths.std() - 1,
                np.log(count / 14),
            )
        ),
        np.full(count, document.language == "ja"),
        np.full(count, bool(document.meta.get("auxiliary"))),
    ]
    return np.array(columns, np.float32).T


def _pairs(
    candidates: NDArray[np.bool_], paragraphs: Integers, describe: Callable[[Integers, Integers], Floats]
) -> Pairs:
    """The ordered pairs of sentences that are true in `candidates`, described a block at a time."""
    sources, targets = np.nonzero(candidates)
    is_apart = paragraphs[sources] != paragraphs[targets]
    contexts = np.where(is_apart, 2, abs(sources - targets) > 1) + 3 * (targets > sources)
    for block in pair_blocks(len(sources)):
        described = describe(sources[block], targets[block])
        if not block.start:
            numbers = np.empty((len(sources), described.shape[1]), np.float16)
        numbers[block] = described
    return Pairs(sources, targets, contexts, numbers)


def _pair_numbers(
    cues: Sequence[Cues],
    paragraphs: Integers,
    flags: dict[str, NDArray[np.bool_]],
    overlap: Floats,
    subwords: Floats,
    sources: Integers,
    targets: Integers,
) -> Floats:
    count = len(cues)
    early, late = np.minimum(sources, targets), np.maximum(sources, targets)
    distance, apart = late - early, paragraphs[late] - paragraphs[early]

    topics, contents = incidence([c.topic for c in cues], [c.content for c in cues])
    same_topic, taken_up = topics @ topics.T > 0, topics @ contents.T > 0
    similar = overlap[sources, targets]
    alike, lengths = subwords[sources, targets], np.log([len(c.tokens) + 1 for c in cues])
    starts = np.flatnonzero(flags["opens"])
    passages = (np.add.reduceat(subwords, starts) / np.bincount(paragraphs)[:, None])[paragraphs]
    backwards = np.tril(overlap)
    nearest_chain = count - 1 - (backwards[:, ::-1] > 0).argmax(1)
    affixes = np.array([_affixes(c) for c in cues])
    crossed = np.array([flags[name] for name in list(flags)[:11]]).T
    running = crossed.cumsum(0)
    between = running[late - 1] - running[early]
    columns = [
        np.ones(len(sources)),
        np.log(distance),
        *(distance == size for size in (1, 2, 3)),
        apart == 1,
        np.log1p(apart),
        # Cohesion: lexical chains, topic chains, reference and omitted topics.
        similar,
        similar > 0,
        similar - overlap.mean(1)[targets],
        similar / (overlap.max(1)[sources] + 1e-6),
        similar / (overlap.max(1)[targets] + 1e-6),
        (similar > 0) & (backwards.argmax(1)[late] == early),
        (similar > 0) & (nearest_chain[late] == early),
        same_topic[sources, targets],
        taken_up[late, early],
        taken_up[early, late],
        flags["refers"][late] * similar,
        flags["refers"][late] / distance,
        flags["no topic"][late] & (np.diff(np.cumsum(~flags["no topic"])[[early, late]], axis=0)[0] == 0),
        flags["closing"][sources] * similar,
        flags["conclusion"][sources] * similar,
        flags["opens"][sources] * similar,
        alike,
        alike - subwords.mean(1)[targets],
        alike / (subwords.max(1)[sources] + 1e-6),
        alike / (subwords.max(1)[targets] + 1e-6),
        # A sentence that heads a passage speaks for all of it.
        2 * passages[sources, targets],
        2 * passages[targets, sources],
        subwords[np.minimum(sources + 1, count - 1), targets],
        subwords[sources, np.minimum(targets + 1, count - 1)],
        subwords[np.maximum(sources - 1, 0), targets],
        subwords[sources, np.maximum(targets - 1, 0)],
        abs(lengths[sources] - lengths[targets]),
        # Parallel wording marks equals.
        *(affixes[sources] == affixes[targets]).T,
        *(between[:, [0, 4, 5, 6, 7, 8, 9]] == 0).T,
        *((between == 0) & crossed[targets])[:, [0, 4, 5, 6, 7, 8, 9]].T,
    ]
    products = (crossed[sources, :, None] & crossed[targets, None, :]).reshape(
        len(sources), crossed.shape[1] ** 2
    )
    numbers = np.empty((len(sources), len(columns) + products.shape[1]), np.float16)
    numbers[:, : len(columns)], numbers[:, len(columns) :] = np.array(columns, np.float32).T, products
    return numbers


def _affixes(cues: Cues) -> list[int]:
    """Hashes of a sentence's openings and endings."""
    words = [token.lemma for token in cues.tokens]
    return [
        hash(tuple(part)) for part in (words[:1], words[:2], words[:3], words[-2:], words[-3:], words[-4:])
    ]
