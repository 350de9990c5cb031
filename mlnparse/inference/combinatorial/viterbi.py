"""The best paths through a chain of labels (Viterbi 1967), with small counts carried in the states.

With gains [[0, 1], [1, 0]] and a step that costs 2 for a change of label, the best score that ends in each
label is (0, 1) after one item and (1, 1) after two; the path is then read backwards. Under "label 1 at most
twice", a state is a label with the number of 1s so far.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.deadline import check_deadline

_STEPS_BETWEEN_CHECKS = 2_000


@dataclass(frozen=True)
class Trellis:
    gains: Array
    """(item, state); -inf rules a state out."""
    tables: Array
    """(table, state, next state)"""
    index: Array
    """The table of each step."""
    labels: Array
    """The label of each state."""

    def counting(self, label: int, lower: int, upper: float) -> "Trellis":
        """The trellis of the paths that have this label from `lower` to `upper` times."""
        bounded = upper < len(self.gains)
        top, states = int(upper) if bounded else lower, len(self.labels)
        counts = np.arange(top + 1).repeat(states)
        steps = np.tile(self.labels == label, top + 1)
        # With no upper bound, the count stops once it is enough.
        reached = counts[:, None] + steps if bounded else np.minimum(counts[:, None] + steps, top)
        tables = np.tile(self.tables, (1, top + 1, top + 1)) + np.where(reached == counts, 0, -np.inf)
        gains = np.tile(self.gains, top + 1)
        gains[0, counts != (steps if bounded else np.minimum(steps, top))] = -np.inf
        gains[-1, counts < lower] = -np.inf
        return Trellis(gains, tables, self.index, np.tile(self.labels, top + 1))

    def paths(self) -> Iterator[tuple[float, Array]]:
        """Every possible path with its score, from the best down.

        Each further path leaves an earlier one at some item, going backwards, and takes the best way from
        there to the start. The forward scores say exactly what that loses (as in Eppstein 1998).
        """
        forward = self._forward()
        last = len(forward) - 1
        heap, order = list[Any](), count()
        path, item, state = np.zeros(len(forward), np.intp), last, int(forward[last].argmax())
        score, free = float(forward[last, state]), len(forward)
        while score > -np.inf:
            path = self._backtrack(forward, path, item, state)
            yield score, self.labels[path]
            options = forward[:free].copy()
            inner = min(free, last)
            options[:inner] += self.tables[self.index[:inner], :, path[1 : inner + 1]]
            taken = np.arange(free), path[:free]
            scores = score + options - options[taken][:, None]
            scores[taken] = -np.inf
            if free:
                ranked = np.argsort(-scores, None, kind="stable")
                heapq.heappush(heap, (-scores.flat[ranked[0]], next(order), path, scores.ravel(), ranked))
            if not heap:
                return
            negated, _, path, scores, ranked = heapq.heappop(heap)
            if len(ranked) > 1:
                heapq.heappush(heap, (-scores[ranked[1]], next(order), path, scores, ranked[1:]))
            item, state = divmod(int(ranked[0]), len(self.labels))
            score, free = -float(negated), item

    def _forward(self) -> Array:
        """(item, state): the best score of a path that ends there."""
        forward, tables = self.gains.copy(), list(self.tables)
        options, best = np.empty(self.tables.shape[1:]), np.empty(len(self.labels))
        add, maximum = np.add, np.maximum.reduce
        for start in range(0, len(self.index), _STEPS_BETWEEN_CHECKS):
            check_deadline()
            numbers = self.index[start : start + _STEPS_BETWEEN_CHECKS].tolist()
            for number, before, after in zip(
                numbers, forward[start:, :, None], forward[start + 1 :], strict=False
            ):
                add(tables[number], before, options)
                maximum(options, out=best)
                add(after, best, after)
        return forward

    def _backtrack(self, forward: Array, later: Array, item: int, state: int) -> Array:
        """The path that is `later` past the item, has this state there, and is the best before it."""
        states, into = [state], self.tables.transpose(0, 2, 1)
        for number, before in zip(self.index[:item][::-1].tolist(), forward[:item][::-1], strict=True):
            state = (before + into[number, state]).argmax()
            states.append(state)
        return np.concatenate((states[::-1], later[item + 1 :]))
