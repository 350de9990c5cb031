"""Probabilities over forests, by the matrix-tree theorem (Koo et al. 2007)."""

from collections.abc import Sequence

import numpy as np

from mlnparse.scorers.features import Floats, Pairs

# Keeps the matrix invertible where no unit is at all likely to be a root.
LEAST_ROOT = 1e-9


def without_cycles(
    edges: Floats, roots: Floats, pairs: Pairs, lengths: Sequence[int]
) -> tuple[Floats, Floats, Floats]:
    """Condition units' independent choices of head, in documents laid end to end, on their forming no cycle.

    Returns each document's log probability of having no cycle, and the new `edges` and `roots`.
    """
    sizes = np.asarray(lengths)
    # All the documents' square matrices lie in one flat array, those of one size side by side.
    order = np.argsort(sizes, kind="stable")
    corners = np.empty_like(sizes)
    corners[order] = np.cumsum(sizes[order] ** 2) - sizes[order] ** 2
    places = np.arange(len(roots)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    rows = np.repeat(corners, sizes) + places * np.repeat(sizes, sizes)
    links, roots = edges @ np.ones(edges.shape[1]), roots + LEAST_ROOT
    cells = np.zeros((sizes**2).sum())
    cells[rows[pairs.sources] + places[pairs.targets]] = -links
    cells[rows + places] = roots + np.bincount(pairs.sources, links, len(roots))
    kept = np.empty(len(sizes))
    for size in np.unique(sizes).tolist():
        documents = np.flatnonzero(sizes == size)
        laplacians = cells[corners[documents[0]] : corners[documents[-1]] + size**2].reshape(-1, size, size)
        kept[documents] = np.linalg.slogdet(laplacians)[1]
        laplacians[:] = np.linalg.inv(laplacians)
    own = cells[rows + places]
    factors = (own[pairs.sources] - cells[rows[pairs.targets] + places[pairs.sources]]).clip(0)
    return kept, edges * factors.astype(edges.dtype)[:, None], roots * own
