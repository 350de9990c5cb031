"""What tells a sentence's element, beyond the cues for its edges: its place, and the words around it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from mlnparse.scorers.features import Floats, Integers
from mlnparse.text.cues import Cues

# How many sentences back a connective such as "in conclusion" or "some say" still bears on a sentence.
_REACH = 4


def context_names(cues: Sequence[Cues], paragraphs: Integers, language: str) -> list[list[str]]:
    """For each sentence: its place, how its paragraph and its neighbours open, and recent connectives."""
    count, numbers = len(cues), paragraphs.tolist()
    starts, sizes = np.searchsorted(paragraphs, paragraphs).tolist(), np.bincount(paragraphs).tolist()
    openings = [[token.lemma for token in own.tokens[:2]] or [""] for own in cues]
    names = []
    for place, own in enumerate(cues):
        paragraph, above = numbers[place], place - starts[place]
        below = sizes[paragraph] - 1 - above
        section = f"{min(paragraph, 2)}{min(numbers[-1] - paragraph, 2)}"
        opener = cues[starts[place]]
        shared = [
            f"from start {min(place, 6)} {min(paragraph, 1)}",
            f"from end {min(count - 1 - place, 6)} {section[1]}",
            f"tenth {10 * place // count} {min(numbers[-1], 2)}",
            f"above {min(above, 3)} {section}",
            f"below {min(below, 3)} {section}",
            f"size {min(sizes[paragraph], 6)} {section} {min(above, 1)}",
            f"opener {opener.connective} {min(above, 2)}",
            *(f"opener {name} {min(above, 2)}" for name in sorted(opener.modalities)),
            *(f"{name} {section}" for name in sorted(own.modalities)),
            f"turn {cues[place - 1].connective if place else ''} {own.connective}",
        ]
        for earlier in range(max(place - _REACH, 0), place):
            if connective := cues[earlier].connective:
                shared.append(f"after {connective} {numbers[earlier] == paragraph}")
            if "objection" in cues[earlier].modalities:
                shared.append(f"after objection {numbers[earlier] == paragraph} {own.connective}")
        words = [f"opener^{' '.join(openings[starts[place]])} {above > 0}"]
        if place:
            words += [f"<^{openings[place - 1][0]}", f"<^{' '.join(openings[place - 1])}"]
        if place + 1 < count:
            words += [f">^{openings[place + 1][0]}", f">^{' '.join(openings[place + 1])}"]
        names.append([*shared, *(language + name for name in shared), *words])
    return names


def bigram_names(cues: Cues) -> list[str]:
    """Pairs of neighbouring lemmas, of which the features for edges keep only the function words."""
    return list(map(" ".join, pairwise(token.lemma for token in cues.tokens)))


def context_numbers(cues: Sequence[Cues], paragraphs: Integers, overlap: Floats) -> Floats:
    """How a sentence's words stand to those of its paragraph, the paragraphs after it, and the opening."""
    count = len(cues)
    same, later = paragraphs[:, None] == paragraphs, paragraphs[:, None] < paragraphs
    follows = np.arange(count)[:, None] < np.arange(count)
    by_paragraph = np.maximum.reduceat(overlap, np.flatnonzero(np.diff(paragraphs, prepend=-1)), axis=1)
    others = paragraphs[:, None] != np.arange(paragraphs[-1] + 1)
    seen: set[str] = set()
    fresh = []
    for own in cues:
        fresh.append(len(own.content - seen) / (len(own.content) + 1))
        seen |= own.content
    negated = np.array(["negation" in own.marks for own in cues])
    columns = [
        2 * np.array(fresh) - 1,
        3 * (by_paragraph * others).sum(1) / max(paragraphs[-1], 1) - 1,
        3 * (overlap * same * follows).sum(1) / (same * follows).sum(1).clip(1),
        2 * (overlap * later).max(1),
        2 * (overlap * later.T).max(1),
        2 * overlap[:, : 1 + count // 5].max(1),
        2 * overlap[:, count - 1 - count // 5 :].max(1),
        negated != np.append(negated[0], negated[:-1]),
    ]
    return np.array(columns, np.float32).T
