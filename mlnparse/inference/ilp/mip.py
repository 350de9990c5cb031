"""Solves the integer program as it stands, one independent part at a time.

Fixed columns and rows that cannot be broken are dropped first, which often leaves many parts. A part in which
the LP's solution is integral is solved already. Tiny parts are enumerated together, as arrays. Another gets a
short branch and bound (Land and Doig 1960), since a MIP solver takes as long to start, and then the solver.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from mlnparse.inference.grounding.arrays import NONE, Array, components, grouped, totals
from mlnparse.inference.grounding.ground_network import TOLERANCE
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.relaxation import Relaxation
from mlnparse.inference.ilp.solvers import Result, Solver
from mlnparse.inference.presolve.passes import Passes

_TINY = 10
_NODES = 60
_SMALL = 1_000


def fractional(values: Array) -> Array:
    return (np.abs(values - np.rint(values)) > TOLERANCE).nonzero()[0]


class Part(NamedTuple):
    columns: Array
    rows: Rows
    """Over the places of the columns."""


class Decomposition:
    """The parts of the model in which a solution of the LP is fractional."""

    def __init__(self, relaxation: Relaxation, relaxed: Array, integers: int, passes: Passes) -> None:
        """The first `integers` columns must be whole."""
        self.relaxation, self.relaxed, self.integers, self.passes = relaxation, relaxed, integers, passes
        self.rows = rows = live_rows(relaxation.rows, relaxation.lower, relaxation.upper)[0]
        size = len(relaxed)
        if passes.allows("components"):
            labels = components(rows.variables, size + rows.rows, size + len(rows))[:size]
        else:
            labels = (relaxation.upper > relaxation.lower).astype(np.intp)
        unsolved = np.unique(labels[fractional(relaxed[:integers])])
        self.count = len(unsolved)
        self.owners = np.where(np.isin(labels, unsolved), unsolved.searchsorted(labels), self.count)
        """Each column's part, or `count` if it is in none."""

    def _parts(self) -> Iterator[Part]:
        rows, entries = self.rows, grouped(self.owners[self.rows.variables], self.count + 1)
        for columns, own in zip(grouped(self.owners, self.count + 1)[:-1], entries, strict=False):
            numbers, places = np.unique(rows.rows[own], return_inverse=True)
            variables, bounds = (
                columns.searchsorted(rows.variables[own]),
                (rows.lower[numbers], rows.upper[numbers]),
            )
            yield Part(columns, Rows(places, variables, rows.coefficients[own], *bounds))

    def solve(self, seconds: Callable[[], float], start: Array | None, branched: bool) -> Result:
        """When time runs out, a part keeps what it has. `start` is a solution's first columns, if any.

        If the whole has been `branched` on already, a lone part goes straight to the solver.
        """
        costs, values, finished = self.relaxation.costs, self.relaxed.copy(), True
        parts = sorted(self._parts(), key=lambda part: len(part.columns))
        self.passes.note("components", len(parts) > 1)
        tiny = [self.passes.allows("enumeration") and self._is_tiny(part) for part in parts]
        self.passes.note("enumeration", any(tiny))
        for width in {len(part.columns) for part, is_tiny in zip(parts, tiny, strict=True) if is_tiny}:
            alike = [p for p, is_tiny in zip(parts, tiny, strict=True) if is_tiny and len(p.columns) == width]
            if not _enumerate(alike, costs, values):
                return Result(True)
        bound = float(costs @ values)
        for part in (part for part, is_tiny in zip(parts, tiny, strict=True) if not is_tiny):
            if seconds() <= 0:
                return Result(False, values, bound)
            result = self._solve_part(part, seconds, start, len(parts) > 1 or not branched)
            if result.values is not None:
                values[part.columns] = result.values
            elif result.finished:
                return Result(True)
            bound += min(0.0, result.bound - float(costs[part.columns] @ self.relaxed[part.columns]))
            finished &= result.finished
        return Result(finished, values, bound)

    def _is_tiny(self, part: Part) -> bool:
        """Slack columns are 0 or 1 too, if the rows that hold them have only whole numbers."""
        if len(part.columns) > _TINY:
            return False
        rows, extra = part.rows, part.columns[part.rows.variables] >= self.integers
        whole = (np.abs(rows.coefficients) == 1).all() and (rows.upper == np.rint(rows.upper)).all()
        return not extra.any() or bool(whole and np.bincount(rows.rows[extra]).max() == 1)

    def _solve_part(
        self, part: Part, seconds: Callable[[], float], start: Array | None, branch: bool
    ) -> Result:
        (columns, rows), relaxation = part, self.relaxation
        integers, none = (
            (columns < self.integers).nonzero()[0],
            (np.zeros(len(columns), np.intp), NONE, np.zeros(0)),
        )
        with closing(relaxation.make_solver()) as solver:
            solver.add_columns(
                relaxation.costs[columns], np.zeros(len(columns)), np.ones(len(columns)), *none
            )
            starts = rows.rows.searchsorted(np.arange(len(rows)))
            solver.add_rows(rows.lower, rows.upper, starts, rows.variables, rows.coefficients)
            if branch and len(columns) <= _SMALL and (result := _branch_and_bound(solver, integers, seconds)):
                return result
            return solver.solve_integer(
                integers, seconds(), None if start is None else start[columns[integers]]
            )


def live_rows(rows: Rows, lower: Array, upper: Array) -> tuple[Rows, Array]:
    """The rows that the free columns could break, over those columns alone; and a mask of them."""
    free = upper > lower
    shift, live = rows.activity(np.where(free, 0, lower)), free[rows.variables].nonzero()[0]
    rows = Rows(
        rows.rows[live], rows.variables[live], rows.coefficients[live], rows.lower - shift, rows.upper - shift
    )
    most, least = (
        totals(rows.rows, limit(rows.coefficients, 0), len(rows)) for limit in (np.maximum, np.minimum)
    )
    chosen = (most > rows.upper + 1e-9) | (least < rows.lower - 1e-9)
    return rows.select(chosen), chosen


def _enumerate(parts: list[Part], costs: Array, values: Array) -> bool:
    """Write the best point of each of these parts, of one width, in `values`. False if one has none."""
    width = len(parts[0].columns)
    points = (np.arange(2**width) >> np.arange(width)[:, None]) & 1
    for first in range(0, len(parts), 256):
        chunk = parts[first : first + 256]
        rows, columns = Rows.stack([part.rows for part in chunk]), np.array([part.columns for part in chunk])
        matrix = np.zeros((len(rows), width))
        matrix[rows.rows, rows.variables] = rows.coefficients
        sums = matrix @ points
        broken, places = ((sums > rows.upper[:, None] + 1e-9) | (sums < rows.lower[:, None] - 1e-9)).nonzero()
        scores = costs[columns] @ points
        scores[np.arange(len(chunk)).repeat([len(part.rows) for part in chunk])[broken], places] = -np.inf
        if np.isinf(scores.max(1)).any():
            return False
        values[columns] = points.T[scores.argmax(1)]
    return True


def _branch_and_bound(solver: Solver, integers: Array, seconds: Callable[[], float]) -> Result | None:
    """Depth first. None, with the bounds as they were, if a few nodes do not settle it."""
    free = np.zeros(len(integers)), np.ones(len(integers))
    best, stack = Result(True, None, -np.inf), [(np.inf, *free)]
    for _ in range(_NODES):
        while stack and stack[-1][0] <= best.bound + TOLERANCE / 10:
            stack.pop()
        if not stack:
            return best
        _, lower, upper = stack.pop()
        solver.set_bounds(integers, lower, upper)
        if not (result := solver.relax(seconds())).finished:
            break
        if result.values is None or result.bound <= best.bound + TOLERANCE / 10:
            continue
        distances = np.abs(result.values[integers] - 0.5)
        if distances.min() > 0.5 - TOLERANCE:
            best = result
            continue
        chosen = np.arange(len(integers)) == distances.argmin()
        stack += [(result.bound, lower, upper - chosen), (result.bound, lower + chosen, upper)]
    solver.set_bounds(integers, *free)
    return None
