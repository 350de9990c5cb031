"""A hard factor on two labels that allows few pairs, as a flow from one label to the other.

    At(robot, t, c) ^ At(robot, t + 1, d) => Adjacent(c, d).

Each allowed pair gets a column, and each label is the sum of its pairs. Along a chain that is the convex
hull. Labels that no allowed path reaches get no pairs (arc consistency: Mackworth 1977), and another rule on
both labels reads their pair's column.
"""

from itertools import permutations

import numpy as np

from mlnparse.inference.grounding.arrays import FALSE, TRUE, Array, distinct, matches, spread
from mlnparse.inference.grounding.deadline import check_deadline
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.presolve.tables import Factors
from mlnparse.inference.presolve.variables import label_nodes

# Arc consistency goes on while a round removes at least this share of the pairs.
_PROGRESS = 0.01


class Transitions:
    def __init__(self, factors: Factors, network: GroundNetwork, false: Array, first: int) -> None:
        """`false` masks the literals that cannot hold. The pairs' columns are numbered from `first`."""
        slots = zip(factors.slots, factors.scopes, strict=True)
        labels = [label_nodes(network, slot)[scope] for slot, scope in slots]
        possible = ~false
        self._owners, self._nodes = _consistent_pairs(factors, labels, possible)
        self.columns = first + np.arange(len(self._owners))
        every = distinct(np.concatenate([own.ravel() for own in labels]))
        self.unreached = every[~possible[every]]
        """The nodes of the labels that lack a pair in some factor, and so are false."""
        # A variable goes by the largest of its nodes.
        self._variables = np.zeros(len(false), np.intp)
        for own in labels:
            self._variables[own] = own.max(1, keepdims=True) * (own > 0)
        self._scopes = distinct(_keys(*(own.max(1) for own in labels)))
        self._order = _keys(*self._nodes).argsort()
        self._pairs = _keys(*self._nodes)[self._order]

    def rows(self) -> Rows:
        parts = []
        for nodes in self._nodes:
            keys, rows = np.unique(_keys(self._owners, nodes), return_inverse=True)
            labels = np.arange(len(keys)), keys & (2**32 - 1), -1
            parts.append(Rows.at_most(np.zeros(len(keys)), (rows, self.columns, 1), labels))
            parts[-1].lower[:] = 0
        return Rows.stack([*parts, Rows.at_most(np.zeros(1), (0 * self.unreached, self.unreached, 1))])

    def shorten(self, literals: Array) -> None:
        """In conjunctions, as (literal, grounding), a pair's column or FALSE replaces both its labels."""
        for one, other in permutations(literals, 2):
            nodes = np.where(np.maximum(one, other) < len(self._variables) // 2, [one, other], FALSE)
            tied = matches(self._scopes, _keys(*self._variables[nodes]))[1] > 0
            tied &= (nodes > 0).all(0)
            places, counts = matches(self._pairs, _keys(one[tied], other[tied]))
            columns = np.full(len(places), FALSE)
            columns[counts > 0] = self.columns[self._order[places[counts > 0]]]
            one[tied], other[tied] = columns, TRUE


def _keys(first: Array, second: Array) -> Array:
    return (first << 32) + second


def _consistent_pairs(factors: Factors, labels: list[Array], possible: Array) -> tuple[Array, Array]:
    """Each pair's factor, and its nodes as (slot, pair). Labels with no pair turn false in `possible`."""
    tables, *states = np.nonzero(~factors.tables)
    owners, cells = spread(*matches(tables, factors.index))
    states = [own[cells] for own in states]
    for own in labels:
        given = ~possible[~own]
        possible[own[given.any(1, keepdims=True) & ~given]] = False
    while True:
        check_deadline()
        nodes = np.array([own[owners, state] for own, state in zip(labels, states, strict=True)])
        kept = possible[nodes].all(0)
        owners, states = owners[kept], [state[kept] for state in states]
        for own, state in zip(labels, states, strict=True):
            paired = np.zeros(own.shape, bool)
            paired[owners, state] = True
            possible[own[~paired]] = False
        if np.count_nonzero(~kept) <= _PROGRESS * len(kept):
            return owners, nodes[:, kept]
