"""Lifting an RST analysis of clauses to a graph of sentences with three kinds of edge.

The relations are folded as in table 1 of Katsumata, Fujita and Tamura.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from mlnparse.errors import InputError
from mlnparse.formats.detokenise import detokenise
from mlnparse.text.document import Document, Edge, Unit
from mlnparse.text.language import detect_language
from mlnparse.text.sentences import split_sentences

# Table 1's names and their synonyms in GUM, the RST Discourse Treebank and the Potsdam corpus.
_CAUSAL = re.compile(
    "caus|result|consequence|condition|contingency|hypothetical|unless|evidence|justify|motivation|reason"
    "|explanation|purpose"
)


@dataclass(frozen=True, slots=True)
class Segment:
    """An elementary discourse unit, as a dependent of the segment at index `head`.

    The later members of a multinuclear relation depend on the first; `series` is then a name that they share,
    and that members of another relation with the same first segment do not.
    """

    text: str
    head: int | None = None
    relation: str = ""
    series: str | None = None
    sentence: str | None = None
    starts_paragraph: bool = False


def lift(segments: Sequence[Segment], name: str, language: str | None = None) -> Document:
    """The sentence graph. A sentence takes the edge of its most central segment, so the graph is a forest."""
    if not any(segment.text.strip() for segment in segments):
        raise InputError(f"{name}: there are no segments with text in it")
    language = language or detect_language(" ".join(segment.text for segment in segments))
    heads = _chain_series(segments)
    depths = _depths(heads, name)
    text, spans = detokenise(
        [segment.text for segment in segments], [segment.starts_paragraph for segment in segments], language
    )
    starts = _sentence_starts(segments, text, spans, language)
    sentence_of = [max(count - 1, 0) for count in accumulate(starts)]
    members: list[list[int]] = [[] for _ in range(sentence_of[-1] + 1)]
    for index, sentence in enumerate(sentence_of):
        members[sentence].append(index)
    units: list[Unit] = []
    edges = []
    for sentence, indices in enumerate(members):
        filled = [spans[index] for index in indices if spans[index][0] < spans[index][1]]
        start, end = filled[0][0], filled[-1][1]
        paragraph = units[-1].paragraph + ("\n" in text[units[-1].end : start]) if units else 0
        units.append(Unit(start, end, paragraph))
        central = min(indices, key=depths.__getitem__)
        if (head := heads[central]) is not None:
            edges.append(_edge(segments[central], sentence, sentence_of[head]))
    return Document(text, language=language, task="discourse", units=tuple(units), edges=tuple(edges))


def _edge(segment: Segment, source: int, target: int) -> Edge:
    relation = segment.relation.lower()
    # "same-unit" only rejoins an interrupted clause.
    if segment.series is not None and "same" not in relation:
        return Edge(max(source, target), min(source, target), "multinuclear")
    return Edge(source, target, "causal" if _CAUSAL.search(relation) else "additional")


def _chain_series(segments: Sequence[Segment]) -> list[int | None]:
    """The heads, with each later member of a series moved to the member before it."""
    heads = [segment.head for segment in segments]
    latest: dict[tuple[int | None, str], int] = {}
    for index, segment in enumerate(segments):
        if segment.series is not None and "same" not in segment.relation.lower():
            key = segment.head, segment.series
            heads[index], latest[key] = latest.get(key, segment.head), index
    return heads


def _depths(heads: list[int | None], name: str) -> list[int]:
    dependents: dict[int | None, list[int]] = {}
    for index, head in enumerate(heads):
        dependents.setdefault(head, []).append(index)
    depths = [-1] * len(heads)
    level, depth = dependents.get(None, []), 0
    while level:
        for index in level:
            depths[index] = depth
        level, depth = [dependent for index in level for dependent in dependents.get(index, ())], depth + 1
    if -1 in depths:
        raise InputError(
            f"{name}: the heads of segment {depths.index(-1) + 1} run in a circle and reach no root"
        )
    return depths


def _sentence_starts(
    segments: Sequence[Segment], text: str, spans: list[tuple[int, int]], language: str
) -> list[bool]:
    """Which segments start a sentence: as the file says, or else as the punctuation does."""
    found = {unit.start for unit in split_sentences(text, language)}
    starts: list[bool] = []
    previous = None
    for segment, (start, end) in zip(segments, spans, strict=True):
        if start == end:
            starts.append(False)
            continue
        if previous is None:
            starts.append(True)
        elif segment.sentence is not None:
            starts.append(segment.sentence != previous.sentence)
        else:
            starts.append(segment.starts_paragraph or start in found)
        previous = segment
    return starts
