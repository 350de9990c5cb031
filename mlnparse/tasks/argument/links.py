"""The candidate links between components, and their features."""

from collections.abc import Sequence

import numpy as np

from mlnparse.scorers.features import Floats, Pairs
from mlnparse.tasks.argument.components import Component

# The head is earlier: in the same sentence, next to the source, or further off; and the same for a later one.
PAIR_CONTEXTS = 6

# Stab and Gurevych's four kinds of indicator, and examples, as classes of `words/discourse.*.toml`.
_INDICATORS = (
    ("result", "summary", "benefit"),
    ("reason",),
    ("contrast", "comparison"),
    ("concession", "proviso"),
    ("addition", "next"),
    ("first",),
    ("example",),
)


def candidate_links(components: Sequence[Component], overlap: Floats, reach: int, wider: bool) -> Pairs:
    """The ordered pairs that share a paragraph, or are at most `reach` units apart."""
    sentences, paragraphs, places, peers = np.array(
        [(c.sentence, c.paragraph, c.place, c.peers) for c in components]
    ).T
    same, order = paragraphs[:, None] == paragraphs, np.arange(len(components))
    sources, targets = np.nonzero((same | (abs(order[:, None] - order) <= reach)) & (order[:, None] != order))
    early, late = np.minimum(sources, targets), np.maximum(sources, targets)
    distance, together = late - early, sentences[early] == sentences[late]
    contexts = np.where(together, 0, 1 + (distance > 1)) + 3 * (targets > sources)
    marked = np.array([[c.marker in classes for classes in _INDICATORS] for c in components])
    running = marked.cumsum(0)
    between = running[late - 1] > running[early]
    similar = overlap[sources, targets]
    columns = [
        np.ones(len(sources)),
        np.log(distance),
        distance == 2,
        3 * ~same[sources, targets],
        similar,
        similar > 0,
        *between.T,
    ]
    if wider:
        flags = np.column_stack([marked, places == 0, places == peers - 1, ~marked.any(1)])
        local = overlap * same
        products = flags[sources, :, None] & flags[targets, None, :]
        columns += [
            similar - local.sum(1)[targets] / peers[targets],
            *(similar / (np.maximum(local.max(1)[ends], similar) + 1e-6) for ends in (sources, targets)),
            sentences[late] - sentences[early] == 1,
            sentences[late] - sentences[early] > distance,
            *(between & (places[targets, None] == 0)).T,
            *(between & (places[targets, None] == peers[targets, None] - 1)).T,
            *(~between & marked[targets]).T,
            *products.reshape(len(sources), flags.shape[1] ** 2).T,
        ]
    return Pairs(sources, targets, contexts, np.array(columns, np.float16).T.copy())
