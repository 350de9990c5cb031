"""Implicit enumeration (Balas 1965) under the LP's prices, breadth first and as arrays.

A point scores the LP's bound less its *loss*: the reduced cost of each column that leaves the LP's solution,
and the price of each row's slack. Columns are decided in turn, the dearest first. A partial point dies once
some row cannot hold, or its loss is too great. If too many live, the worst are dropped, as in a beam search,
and the least loss among those is all that is proven.

A step costs about as much for a thousand points as one LP does, so this wins where few columns are in doubt
and the LP's bound falls slowly, as with knapsacks.
"""

import heapq
from dataclasses import replace

import numpy as np

from mlnparse.inference.grounding.arrays import Array, grouped
from mlnparse.inference.grounding.deadline import check_deadline
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.mip import live_rows
from mlnparse.inference.ilp.relaxation import Point, Relaxation

MOST_ROWS = 225
_MOST_COLUMNS = 300
# The narrow search keeps this many points, and flips only the cheapest columns.
_WIDTH = 256
_CORE = 60
# The wide one holds this many slacks, divided by the rows, and gives up if it needs more.
_CELLS = 400_000
_PROPAGATIONS = 3
_SLACK = 1e-9

Found = tuple[Array | None, float]
"""The best point found above a cutoff, if any; and a bound on all points, which is at least the cutoff."""


class Beam:
    """Searches the 0/1 points of an LP whose last solution is `point`."""

    def __init__(self, relaxation: Relaxation, point: Point) -> None:
        self.relaxation, self.point, self.rows = relaxation, point, relaxation.rows
        self.gains = relaxation.reduced_costs() * (relaxation.upper > relaxation.lower)

    def narrow(self, cutoff: float) -> Found:
        losses = np.abs(self.gains)
        dear = np.sort(losses[losses > 1e-9])[_CORE:]
        return self._within(dear[0] if len(dear) else np.inf, cutoff, _WIDTH)

    def wide(self, cutoff: float) -> Found:
        return self._within(np.inf, cutoff, None)

    def _within(self, gap: float, cutoff: float, width: int | None) -> Found:
        """Columns that would lose `gap` stay as they are. So do those that are then alone in a row."""
        relaxation, top = self.relaxation, self.point.bound
        held = np.abs(self.gains) >= max(min(gap, top - cutoff), 1e-9)
        lower, upper = (np.where(held, self.gains > 0, own) for own in (relaxation.lower, relaxation.upper))
        rows, live = live_rows(self.rows, lower, upper)
        for _ in range(_PROPAGATIONS):
            if not (alone := np.bincount(rows.rows)[rows.rows] == 1).any():
                break
            columns, own, coefficients = rows.variables[alone], rows.rows[alone], rows.coefficients[alone]
            fits = (coefficients <= rows.upper[own] + _SLACK) & (coefficients >= rows.lower[own] - _SLACK)
            lower[columns] = upper[columns] = fits
            rows, live = live_rows(self.rows, lower, upper)
        free = (upper > lower).nonzero()[0]
        if len(rows) > MOST_ROWS or len(free) > _MOST_COLUMNS:
            return None, top
        rows = replace(rows, variables=free.searchsorted(rows.variables))
        model = _Model(relaxation.costs[free], rows, relaxation.solver.duals()[live], self.point.values[free])
        constant = float(relaxation.costs @ lower)
        values, bound = model.search(cutoff - constant, width)
        if values is not None:
            lower[free] = values
        return None if values is None else lower, max(cutoff, top - gap, bound + constant)


class _Model:
    """Maximise `costs @ x`. Any `duals` give true bounds, and the LP's give the tightest."""

    def __init__(self, costs: Array, rows: Rows, duals: Array, relaxed: Array) -> None:
        matrix = np.zeros((len(rows), len(costs)))
        matrix[rows.rows, rows.variables] = rows.coefficients
        sides = np.concatenate((rows.upper, -rows.lower))
        finite = np.isfinite(sides)
        matrix, sides = np.concatenate((matrix, -matrix))[finite], sides[finite]
        self.prices = np.concatenate((duals, -duals))[finite].clip(0)
        gains = costs - self.prices @ matrix
        start = np.where(np.abs(gains) > 1e-11, gains > 0, relaxed > 0.5)
        self.top = float(self.prices @ sides + gains @ start)
        self.slacks, self.start = sides - matrix @ start, start
        firm = np.where(np.tile(rows.lower == rows.upper, 2)[finite], np.inf, self.prices)
        order = _in_order(np.abs(gains), matrix[firm > 1e-9], firm[firm > 1e-9], relaxed)
        self.columns, self.losses = order, np.abs(gains)[order]
        self.changes = (matrix * (2.0 * start - 1)).T[order]
        """(column, row): what flipping a column adds to a row's slack. The columns are in order."""

    def search(self, cutoff: float, width: int | None) -> Found:
        """With no `width`, it drops no point, and gives up if there are too many. The bound may be -inf."""
        persist, width = width is not None, width or _CELLS // (4 + len(self.slacks))
        # `unseen` is the least loss of any point dropped.
        limit, unseen, changes, count = self.top - cutoff, np.inf, self.changes, 1
        rises, falls = (limited(changes, 0)[::-1].cumsum(0)[::-1] for limited in (np.maximum, np.minimum))
        if (self.slacks + rises[:1].sum(0) < -_SLACK).any():
            return None, -np.inf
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
        for step, cost in enumerate(self.losses.tolist()):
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
        bound = self.top - unseen
        if not count or losses[best := losses[:count].argmin()] >= limit:
            return None, bound
        steps, values = np.arange(len(changes)), self.start.copy()
        values[self.columns] ^= (flips[steps // 64, best] >> (steps % 64).astype(np.uint64)) % 2 == 1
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
