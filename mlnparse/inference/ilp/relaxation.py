"""The linear relaxation, kept warm in a solver, with column generation ("sifting": Bixby et al. 1992).

In a large model most columns stay out of the solver, at their lower bound, until the duals show that one
would pay. A head scored -4 enters once its sentence's row has a price below -4. The bound always covers every
column.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlnparse.inference.grounding.arrays import NONE, Array, joined, totals
from mlnparse.inference.grounding.deadline import OutOfTimeError
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.solvers import Solver

# Below this many free columns, pricing costs more than it saves.
_FEW_COLUMNS = 300
# With more than this share of the columns in the first LP, the rest would only make it easier.
_SMALL_SHARE = 0.5
_FIRST_COLUMNS_OF_A_ROW = 6
_FEW_ROWS = 200
_GAIN = 1e-7


class Point(NamedTuple):
    values: Array
    bound: float
    """No solution of the model within the present bounds scores more."""
    priced: bool
    """No column outside the solver would improve it."""


class Relaxation:
    def __init__(
        self, costs: Array, lower: Array, upper: Array, rows: Rows, make_solver: Callable[[], Solver]
    ) -> None:
        """Maximise costs @ x within the bounds and rows. Column 0 is fixed at 0."""
        self.costs, self.lower, self.upper = costs, lower, upper
        self.make_solver, self.solver = make_solver, make_solver()
        self._ones = lower.nonzero()[0]
        """The columns fixed at 1, which never enter the solver."""
        self._offset = float(costs[self._ones].sum())
        self._places = np.full(len(costs), -1, np.int32)
        self._reserve(len(costs), len(costs))
        self._active = NONE
        self._blocks: list[Rows] = []
        self._continuous: list[Array] = []
        chosen = upper > lower
        self._fixed = ~chosen
        if len(rows) > _FEW_ROWS:
            rows = self._undecided(rows, chosen)
        self._outside = NONE
        if np.count_nonzero(chosen) > _FEW_COLUMNS:
            promising = chosen & self._promising(rows, chosen)
            if np.count_nonzero(promising) <= _SMALL_SHARE * np.count_nonzero(chosen):
                self._outside, chosen = chosen.nonzero()[0], promising
        chosen[0] = True
        self._activate(chosen.nonzero()[0])
        self.add_rows(rows)

    def _undecided(self, rows: Rows, free: Array) -> Rows:
        """Without the columns fixed at 0, and the rows that fixed columns alone satisfy."""
        kept = (self.upper[rows.variables] > 0).nonzero()[0]
        rows = Rows(rows.rows[kept], rows.variables[kept], rows.coefficients[kept], rows.lower, rows.upper)
        activity = rows.activity(self.lower)
        needed = (activity < rows.lower - _GAIN) | (activity > rows.upper + _GAIN)
        needed[rows.rows[free[rows.variables]]] = True
        return rows.select(needed)

    def _promising(self, rows: Rows, free: Array) -> Array:
        """The columns that pay by themselves, and the best few of each row."""
        entries = free[rows.variables].nonzero()[0]
        columns = rows.variables[entries]
        sides = 2 * rows.rows[entries] + (rows.coefficients[entries] > 0)
        chosen = self.costs > 0
        # One number orders the entries by side, by cost and then by column. Sorting it beats `np.lexsort`.
        places = (self.costs.max() - self.costs) / (2 * np.ptp(self.costs) + 1)
        keys = sides + (places + 1e-7 * np.arange(len(places)) / len(places))[columns]
        ordered = np.append(np.sort(keys), np.inf)
        sizes = np.bincount(sides)
        ends = np.minimum(sizes.cumsum() - sizes + _FIRST_COLUMNS_OF_A_ROW, len(ordered) - 1)
        chosen[columns[keys < ordered[ends][sides]]] = True
        return chosen

    @property
    def rows(self) -> Rows:
        return Rows.stack(self._stacked())

    @property
    def entries(self) -> int:
        return sum(len(rows.rows) for rows in self._blocks)

    @property
    def whole(self) -> Array:
        """A mask of the columns that every world can have at 0 or 1, and still get its score."""
        whole = np.ones(len(self.costs), bool)
        whole[joined(self._continuous)] = False
        return whole

    @property
    def ever_free(self) -> Array:
        """A mask of the columns that were not fixed from the start."""
        return np.concatenate((~self._fixed, np.ones(len(self.costs) - len(self._fixed), bool)))

    def _stacked(self) -> list[Rows]:
        """The first rows, which may be many, and then all the cuts."""
        if len(self._blocks) > 2:
            self._blocks[1:] = [Rows.stack(self._blocks[1:])]
        return self._blocks

    def add_columns(self, costs: Array, whole: bool = True) -> Array:
        """New columns from 0 to 1, in no row yet."""
        first, end = len(self.costs), len(self.costs) + len(costs)
        if end > self._store.shape[1]:
            self._reserve(first, end)
        self.costs, self.lower, self.upper = self._store[:, :end]
        self.costs[first:], self.upper[first:] = costs, 1
        columns = np.arange(first, end)
        self._activate(columns, in_rows=False)
        if not whole:
            self._continuous.append(columns)
        return columns

    def _reserve(self, used: int, needed: int) -> None:
        self._store, places = np.zeros((3, needed + needed // 8 + 500)), self._places
        for row, values in zip(self._store, (self.costs, self.lower, self.upper), strict=True):
            row[:used] = values
        self._places = np.full(self._store.shape[1], -1, np.int32)
        self._places[:used] = places[:used]
        self.costs, self.lower, self.upper = self._store[:, :used]

    def add_rows(self, rows: Rows) -> None:
        if not len(rows):
            return
        self._blocks.append(rows)
        places = self._places[rows.variables]
        if len(self._ones):
            shift = totals(
                rows.rows, rows.coefficients * self.lower[rows.variables] * (places < 0), len(rows)
            )
            rows = replace(rows, lower=rows.lower - shift, upper=rows.upper - shift)
        kept = (places >= 0).nonzero()[0]
        starts = rows.rows[kept].searchsorted(np.arange(len(rows)))
        self.solver.add_rows(rows.lower, rows.upper, starts, places[kept], rows.coefficients[kept])

    def _activate(self, columns: Array, in_rows: bool = True) -> None:
        first = len(self._active)
        self._places[columns] = np.arange(first, first + len(columns))
        self._active = np.concatenate((self._active, columns))
        entries = np.zeros(len(columns), np.intp), NONE, np.zeros(0)
        if in_rows and len(self._outside):
            self._outside = self._outside[self._places[self._outside] < 0]
        if in_rows and self._blocks:
            parts = []
            for rows in self._stacked():
                kept = (self._places[rows.variables] >= first).nonzero()[0]
                parts.append(
                    Rows(
                        rows.rows[kept], rows.variables[kept], rows.coefficients[kept], rows.lower, rows.upper
                    )
                )
            rows = Rows.stack(parts)
            order = (places := self._places[rows.variables]).argsort(kind="stable")
            entries = (
                places[order].searchsorted(self._places[columns]),
                rows.rows[order],
                rows.coefficients[order],
            )
        self.solver.add_columns(self.costs[columns], self.lower[columns], self.upper[columns], *entries)

    def set_bounds(self, columns: Array, lower: Array, upper: Array) -> None:
        if len(waiting := columns[(lower > self.lower[columns]) & (self._places[columns] < 0)]):
            self._activate(np.sort(waiting))
        self.lower[columns], self.upper[columns] = lower, upper
        columns = columns[self._places[columns] >= 0]
        columns = columns[self._places[columns].argsort()]
        self.solver.set_bounds(self._places[columns], self.lower[columns], self.upper[columns])

    def reduced_costs(self) -> Array:
        """What raising each column by 1 would gain at most, at the last solution."""
        gains, duals = self.costs.copy(), self.solver.duals()
        for rows in self._stacked():
            gains -= totals(rows.variables, rows.coefficients * duals[rows.rows], len(gains))
            duals = duals[len(rows) :]
        return gains

    def multipliers(self, columns: Array) -> Array:
        """(column, row): the sums of rows that give these basic columns their values, in any order."""
        return self.solver.multipliers(self._places[columns])

    def row_prices(self, columns: Array) -> Array:
        """For each column, the size of the prices of its rows at the last solution, added up."""
        total, duals = np.zeros(len(self.costs)), np.abs(self.solver.duals())
        wanted = np.zeros(len(self.costs), bool)
        wanted[columns] = True
        for rows in self._stacked():
            own = wanted[rows.variables].nonzero()[0]
            np.add.at(total, rows.variables[own], np.abs(rows.coefficients[own]) * duals[rows.rows[own]])
            duals = duals[len(rows) :]
        return total[columns]

    def solve(self, seconds: Callable[[], float]) -> Point | None:
        """Solve over the columns in the solver and bring in those that would pay. None means infeasible."""
        while True:
            result = self.solver.relax(seconds())
            if not result.finished:
                raise OutOfTimeError
            outside = self._outside[self.upper[self._outside] > 0]
            if result.values is not None:
                break
            if not len(outside):
                return None
            self._activate(_best(outside, self.costs[outside], 2 * len(self._active)))
        values = np.zeros(len(self.costs))
        values[self._ones], values[self._active] = 1, result.values
        bound = result.bound + self._offset
        if not len(outside):
            return Point(values, bound, True)
        gains = self.reduced_costs()[outside]
        if (paying := gains > _GAIN).any():
            self._activate(_best(outside[paying], gains[paying], max(300, len(self._active) // 2)))
        return Point(values, bound + float(gains[paying].sum()), not paying.any())


def _best(columns: Array, priorities: Array, count: int) -> Array:
    return columns if len(columns) <= count else np.sort(columns[np.argpartition(-priorities, count)[:count]])
