"""Dynamic programming over the tables of a chain or a tree.

With every other row dropped, this gives an upper bound, often the best world itself, and for each column the
least that choosing it must lose.
"""

import time
from functools import cached_property

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.formulation import Formulation

# How many long rows, such as counts, get a price; and how many tries each price gets.
_PRICED_ROWS = 3
_TRIES = 14
_LONG = 20


class Forest:
    def __init__(self, formulation: Formulation, costs: Array, constant: float) -> None:
        """`costs @ x + constant` is no less than the score of any solution x."""
        self._tables = tables = formulation.tables
        self._formulation, self._size, blocks = formulation, len(costs), tables.blocks
        self.costs, self.constant = costs, constant
        gains = np.where(formulation.upper > 0, costs, -np.inf)
        decided = np.add.reduceat(formulation.lower[blocks.members], blocks.starts).repeat(blocks.sizes)
        self._up = np.where(decided > formulation.lower[blocks.members], -np.inf, gains[blocks.members])
        """For each label, the best score of its block's subtree."""
        self._cells = gains[tables.columns]
        self._spans = [
            slice(a, a + n) for a, n in zip(blocks.starts.tolist(), blocks.sizes.tolist(), strict=True)
        ]
        self._roots, self._edges, spanning = self._span()
        up, spans = self._up, self._spans
        for parent, child, table in reversed(self._edges):
            up[spans[parent]] += (table + up[spans[child]]).max(1)
        self._covered = tables.columns[spanning.repeat(blocks.cells(tables.pairs))]
        others = np.maximum(costs * formulation.lower, costs * formulation.upper)
        others[blocks.members] = others[self._covered] = 0
        self.bound = float(
            np.maximum.reduceat(up, blocks.starts)[self._roots].sum() + others.sum() + constant
        )

    def _span(self) -> tuple[list[int], list[tuple[int, int, Array]], Array]:
        """A spanning forest: roots, (parent, child, table) from the top down, and a mask of its tables."""
        tables, sizes = self._tables, self._tables.blocks.sizes.tolist()
        near: list[list[tuple[int, int, int]]] = [[] for _ in sizes]
        for number, (pair, start) in enumerate(
            zip(tables.pairs.tolist(), tables.starts.tolist(), strict=True)
        ):
            first, second = divmod(pair, len(sizes))
            near[first].append((second, number, start))
            near[second].append((first, number, start))
        roots, edges, seen, spanning = [], [], [False] * len(sizes), np.zeros(len(tables.pairs), bool)
        for root in (block for block in range(len(sizes)) if not seen[block]):
            roots.append(root)
            seen[root], queue = True, [root]
            for parent in queue:
                for child, number, start in near[parent]:
                    if not seen[child]:
                        seen[child] = spanning[number] = True
                        queue.append(child)
                        cells = self._cells[start : start + sizes[parent] * sizes[child]]
                        shape = sizes[parent], sizes[child]
                        edges.append(
                            (parent, child, cells.reshape(shape, order="C" if parent < child else "F"))
                        )
        return roots, edges, spanning

    @cached_property
    def best(self) -> Array:
        """Which columns are 1 at the bound, the cells aside. It must be read before `losses`."""
        formulation, blocks, up, spans = self._formulation, self._tables.blocks, self._up, self._spans
        choices = [0] * blocks.count
        for root in self._roots:
            choices[root] = int(up[spans[root]].argmax())
        for parent, child, table in self._edges:
            choices[child] = (table[choices[parent]] + up[spans[child]]).argmax()
        true = np.where(self.costs > 0, formulation.upper, formulation.lower) > 0
        true[blocks.members] = False
        true[blocks.members[blocks.starts + choices]] = True
        return true

    @cached_property
    def losses(self) -> Array:
        """How far below the bound a solution with each column at 1 must be. Overwrites the tables."""
        blocks, up, spans = self._tables.blocks, self._up, self._spans
        labels = up - np.maximum.reduceat(up, blocks.starts).repeat(blocks.sizes)
        for parent, child, table in self._edges:
            table += up[spans[child]]
            table += (labels[spans[parent]] - np.maximum(table.max(1), -1e300))[:, None]
            labels[spans[child]] = table.max(0)
        losses, cells = np.zeros(self._size), np.zeros(self._size)
        cells[self._tables.columns] = -self._cells
        losses[blocks.members], losses[self._covered] = -labels, cells[self._covered]
        return losses

    def within(self, slack: float) -> tuple[Array, Array]:
        """The columns' bounds if no choice may lose more than `slack`. A sole choice is fixed."""
        lower, upper = self._formulation.lower.copy(), self._formulation.upper * (self.losses <= slack)
        tables, blocks = self._tables, self._tables.blocks
        for columns, starts in ((blocks.members, blocks.starts), (tables.columns, tables.starts)):
            sole = (np.add.reduceat(upper[columns], starts) == 1).repeat(np.diff(starts, append=len(columns)))
            lower[columns[sole]] = np.maximum(lower, upper)[columns[sole]]
        return lower, upper


def priced_forest(formulation: Formulation, deadline: float) -> Forest:
    """The forest, with a Lagrange multiplier on each of a few long rows that its best point breaks."""
    forest, rows = Forest(formulation, formulation.costs, 0), Rows.stack(formulation.rows)
    rows = rows.select(np.bincount(rows.rows, minlength=len(rows)) >= _LONG)
    for _ in range(_PRICED_ROWS if len(rows) and forest.bound > -np.inf else 0):
        excess = rows.activity(forest.best) - rows.upper
        if excess.max() < 0.5:
            break
        forest = _priced(formulation, forest, rows.select(np.arange(len(rows)) == excess.argmax()), deadline)
    return forest


def _priced(formulation: Formulation, start: Forest, row: Rows, deadline: float) -> Forest:
    """The bound is convex in the price. Go to where the tangents from either side of its minimum meet."""
    lowest, price = start, 4.0
    # By whether the slope is positive: the tangent's slope, and its height at price 0.
    tangents = {False: (float(row.upper[0] - row.activity(start.best)[0]), start.bound)}
    for _ in range(_TRIES):
        if time.monotonic() > deadline:
            break
        costs = start.costs.copy()
        costs[row.variables] -= price * row.coefficients
        forest = Forest(formulation, costs, start.constant + price * row.upper[0])
        slope = float(row.upper[0] - row.activity(forest.best)[0])
        lowest = forest if forest.bound <= lowest.bound else lowest
        if slope == 0 or (True in tangents and tangents[slope > 0][0] == slope):
            break
        tangents[slope > 0] = slope, forest.bound - slope * price
        (falling, left), (rising, right) = tangents[False], tangents.get(True, (0, 0))
        price = (left - right) / (rising - falling) if rising else 3 * price
    return lowest
