"""Max-product dynamic programming on a forest of variables (Pearl 1988), a whole level at a time.

Each leaf tells its parent the best that it can earn for each of the parent's states, and is removed. Under
"Dog implies Animal" with scores 2 and -1, Dog tells Animal (0, 2), so Animal is worth 1 and both are true.
"""

from typing import NamedTuple

import numpy as np

from mlnparse.inference.grounding.arrays import Array, distinct
from mlnparse.inference.grounding.deadline import check_deadline

# A block of this many gains stays in the processor's cache.
_BLOCK = 40_000


class Level(NamedTuple):
    """Leaves that are removed together, in order of their parents."""

    children: Array
    parents: Array
    tables: Array
    """(leaf, parent's state, child's state)"""
    starts: Array
    """Where each parent's run of children starts."""


def forest_levels(ends: Array, tables: Array, index: Array, size: int) -> list[Level] | None:
    """None if the edges, given as (2, edge) with `tables[index]` in that orientation, have a cycle."""
    degrees, left = np.bincount(ends.ravel(), minlength=size), len(index)
    # Once a variable has one edge left, the sum of its edges' numbers is that edge's.
    edge_sums = np.bincount(ends.ravel(), np.tile(np.arange(left), 2), size).astype(np.intp)
    leaves, levels = (degrees == 1).nonzero()[0], []
    while len(leaves):
        check_deadline()
        edges = edge_sums[leaves]
        parents = ends[0, edges] + ends[1, edges] - leaves
        kept = ((degrees[parents] > 1) | (parents < leaves)).nonzero()[0]
        kept = kept[parents[kept].argsort(kind="stable")]
        leaves, edges, parents = leaves[kept], edges[kept], parents[kept]
        own, flipped = tables[index[edges]], ends[0, edges] == leaves
        own[flipped] = own[flipped].transpose(0, 2, 1)
        levels.append(Level(leaves, parents, own, np.diff(parents, prepend=-1).nonzero()[0]))
        np.subtract.at(degrees, parents, 1)
        np.subtract.at(edge_sums, parents, edges)
        left, leaves = left - len(edges), distinct(parents[degrees[parents] == 1])
    return None if left else levels


def best_states(gains: Array, levels: list[Level]) -> tuple[float, Array]:
    """The best score and each variable's state. `gains` is (variable, state), and is overwritten."""
    is_root = np.ones(len(gains), bool)
    for children, parents, tables, starts in levels:
        check_deadline()
        gains[parents[starts]] += np.add.reduceat((tables + gains[children][:, None]).max(2), starts)
        is_root[children] = False
    states = gains.argmax(1)
    for children, parents, tables, _ in reversed(levels):
        states[children] = (tables[np.arange(len(children)), states[parents]] + gains[children]).argmax(1)
    return float(gains[is_root.nonzero()[0], states[is_root]].sum()), states


def best_truths(gains: Array, levels: list[Level]) -> tuple[float, Array]:
    """The same for many copies of one forest of atoms; `gains` is (copy, atom), and all finite.

    Only the difference that an atom's truth makes is kept. Each table's rows must each allow some state.
    """
    truths, score = np.empty(gains.shape, bool), 0.0
    is_root = np.ones(gains.shape[1], bool)
    for level in levels:
        is_root[level.children] = False
    steps = [(level, _Option(level.tables[:, 0]), _Option(level.tables[:, 1])) for level in levels]
    size = max(1, _BLOCK // gains.shape[1])
    for start in range(0, len(gains), size):
        check_deadline()
        block = gains[start : start + size].T.copy()
        for (children, parents, _, starts), if_false, if_true in steps:
            own = block[children]
            without = if_false.best(own)
            score += float(without.sum()) * (own.shape[1] / without.shape[1])
            difference = if_true.best(own) - without if without.any() else if_true.best(own)
            block[parents[starts]] += _run_sums(difference, starts)
        truth = block > 0
        score += float(np.maximum(block[is_root], 0).sum())
        for (children, parents, _, _), if_false, if_true in reversed(steps):
            own, above = block[children], truth[parents]
            truth[children] = (above & if_true.truth(own)) | (~above & if_false.truth(own))
        truths[start : start + size] = truth.T
    return score, truths


def _run_sums(values: Array, starts: Array) -> Array:
    """`np.add.reduceat` down the rows, which is slow on few long ones."""
    if len(starts) > 64:
        return np.add.reduceat(values, starts)
    members = np.arange(len(starts))[:, None] == starts.searchsorted(np.arange(len(values)), "right") - 1
    return members.astype(float) @ values


class _Option:
    """What children can do under one state of their parents. Implications leave little to work out."""

    def __init__(self, values: Array) -> None:
        self.false, self.true = values[:, :1], values[:, 1:]
        self.never, self.free = bool(np.isinf(self.true).all()), not values.any()

    def best(self, gains: Array) -> Array:
        if self.never:
            return self.false
        return np.maximum(gains, 0) if self.free else np.maximum(gains + self.true, self.false)

    def truth(self, gains: Array) -> Array:
        if self.never:
            return np.zeros(gains.shape, bool)
        return gains > (0 if self.free else self.false - self.true)
