"""Implicit enumeration (Balas 1965) under the LP's prices, breadth first and as arrays.

A point scores the LP's bound less its *loss*: the reduced cost of each column that leaves the LP's solution,
and the price of each row's slack. Columns are decided in turn, the dearest first. A partial point dies once
some row cannot hold, or its loss is too great. If too many live, the worst are dropped, as in a beam search,
and the least loss among those is all that is proven.

A step costs about as much for a thousand points as one LP does, so this wins where few columns are in doubt
and the LP's bound falls slowly, as with knapsacks.
"""

import heapq

import numpy as np

from mlnparse.inference.grounding.arrays import Array, grouped
from mlnparse.inference.grounding.deadline import check_deadline
from mlnparse.inference.ilp.mip import live_rows
from mlnparse.inference.ilp.relaxation import Relaxation

MOST_ROWS = 70
_MOST_COLUMNS = 5_000
# The narrow search keeps this many points, and flips only the cheapest columns.
_WIDTH = 256
_CORE = 60
# The wide one holds this many slacks, divided by the rows, and gives up if it needs more.
_CELLS = 400_000
_MOST_STEPS = 600
_SLACK = 1e-9


class Beam:
    """The LP's 0/1 points. Each search returns the best above a cutoff, if it finds one, and a bound."""

    @staticmethod
    def suits(relaxation: Relaxation) -> bool:
        few = len(relaxation.rows) <= MOST_ROWS and len(relaxation.costs) <= _MOST_COLUMNS
        return few and bool(relaxation.whole.all())

    def __init__(self, relaxation: Relaxation, relaxed: Array) -> None:
        """`relaxed` is the last solution."""
        (rows, live), free = live_rows(relaxation), (relaxation.upper > relaxation.lower).nonzero()[0]
        duals, costs, relaxed = relaxation.solver.duals()[live], relaxation.costs[free], relaxed[free]
        matrix = np.zeros((len(rows), len(costs)))
        matrix[rows.rows, free.searchsorted(rows.variables)] = rows.coefficients
        sides = np.concatenate((rows.upper, -rows.lower))
        finite = np.isfinite(sides)
        matrix, sides = np.concatenate((matrix, -matrix))[finite], sides[finite]
        self.prices = np.concatenate((duals, -duals))[finite].clip(0)
        gains = costs - self.prices @ matrix
        start = np.where(np.abs(gains) > 1e-11, gains > 0, relaxed > 0.5)
        self.top = float(self.prices @ sides + gains @ start + relaxation.costs @ relaxation.lower)
        self.slacks, self.start = sides - matrix @ start, relaxation.lower.copy()
        self.start[free] = start
        firm = np.where(np.tile(rows.lower == rows.upper, 2)[finite], np.inf, self.prices)
        order = _in_order(np.abs(gains), matrix[firm > 1e-9], firm[firm > 1e-9], relaxed)
        self.columns, self.losses = free[order], np.abs(gains)[order]
        self.changes = (matrix * (2.0 * start - 1)).T[order]
        """(column, row): what flipping a column adds to a row's slack. The columns are in order."""

    def narrow(self, cutoff: float) -> tuple[Array | None, float]:
        dear = np.sort(self.losses[self.losses > 1e-9])[_CORE:]
        return self._search(cutoff, _WIDTH, dear[0] if len(dear) else np.inf, persist=True)

    def wide(self, cutoff: float) -> tuple[Array | None, float]:
        return self._search(cutoff, _CELLS // (4 + len(self.slacks)), np.inf, persist=False)

    def _search(self, cutoff: float, width: int, unseen: float, persist: bool) -> tuple[Array | None, float]:
        """A column that costs `unseen` or more stays. That falls to the least loss of any point dropped."""
        limit = self.top - cutoff
        doubtful = self.losses < min(limit, unseen)
        changes, count = self.changes[doubtful], 1
        if len(changes) > _MOST_STEPS:
            return None, self.top
        rises, falls = (limited(changes, 0)[::-1].cumsum(0)[::-1] for limited in (np.maximum, np.minimum))
        if (self.slacks + rises[:1].sum(0) < -_SLACK).any():
            return None, max(cutoff, self.top - unseen)
        # For each entry: what is added to the slack to get its least value before the step, after it, and
        # after a flip; and the least slack from which the row can still hold, without and with a flip.
        steps, rows = changes.nonzero()
        own, rise, fall = changes[steps, rows], rises[steps, rows], falls[steps, rows]
        least = np.array([fall, fall - own.clip(max=0), fall + own.clip(0)])[..., None]
        needed = np.array([own.clip(0) - rise, -own.clip(max=0) - rise])[..., None] - _SLACK
        ends, prices = steps.searchsorted(np.arange(len(changes) + 1)).tolist(), self.prices[rows]
        slacks, losses = np.empty((len(self.slacks), 2 * width + 2)), np.empty(2 * width + 2)
        flips = np.zeros((1 + len(changes) // 64, 2 * width + 2), np.uint64)
        slacks[:, 0], losses[0] = self.slacks, self.prices @ (self.slacks + falls[:1].sum(0)).clip(0)
        for step, cost in enumerate(self.losses[doubtful].tolist()):
            check_deadline()
            span = slice(ends[step], ends[step + 1])
            held = slacks[rows[span], :count]
            priced = prices[span] @ np.maximum(held + least[:, span], 0)
            children = priced[1:] + (losses[:count] - priced[0])
            children[(held < needed[:, span]).any(1)] = np.inf
            # A point that keeps the column stays in its place, and one that flips it is a copy.
            parents = (children[1] < limit - cost).nonzero()[0]
            losses[:count], fresh, count = (
                children[0],
                slice(count, count + len(parents)),
                count + len(parents),
            )
            losses[fresh] = children[1, parents] + cost
            slacks[:, fresh] = slacks.take(parents, 1) + changes[step, :, None]
            flips[:, fresh] = flips.take(parents, 1)
            flips[step // 64, fresh] |= np.uint64(1 << step % 64)
            if count > width:
                live = (losses[:count] < limit).nonzero()[0]
                if len(live) > width // 2 + 1:
                    if not persist:
                        return None, self.top
                    live = live[losses[live].argpartition(width // 2 + 1)]
                    unseen, live = min(unseen, losses[live[width // 2 + 1]]), live[: width // 2 + 1]
                count = len(live)
                for array in (slacks, losses, flips):
                    array[..., :count] = array.take(live, -1)
        bound = max(cutoff, self.top - unseen)
        if not count or losses[best := losses[:count].argmin()] >= limit:
            return None, bound
        steps, values = np.arange(len(changes)), self.start.copy()
        flipped = self.columns[doubtful][
            (flips[steps // 64, best] >> (steps % 64).astype(np.uint64)) % 2 == 1
        ]
        values[flipped] = 1 - values[flipped]
        return values, max(bound, self.top - float(losses[best]))


def _in_order(losses: Array, matrix: Array, prices: Array, relaxed: Array) -> Array:
    """The columns, dearest first. A basic one costs what a priced row does, once it is the row's last."""
    rows, columns = matrix.nonzero()
    rows_of = [rows[own].tolist() for own in grouped(columns, len(losses))]
    counts = np.bincount(rows, minlength=len(matrix)).tolist()
    # Once a row has one column left, this is its number.
    sums = np.bincount(rows, columns, len(matrix)).astype(int).tolist()
    heap = sorted(zip((-losses - 1e-10 * np.abs(relaxed - 0.5)).tolist(), range(len(losses)), strict=True))
    order: dict[int, None] = {}
    while heap:
        if (column := heapq.heappop(heap)[1]) in order:
            continue
        order[column] = None
        for row in rows_of[column]:
            counts[row] -= 1
            sums[row] -= column
            if counts[row] == 1 and losses[last := sums[row]] < 1e-9:
                heapq.heappush(heap, (-prices[row] * abs(matrix[row, last]), last))
    return np.array(list(order), np.intp)
