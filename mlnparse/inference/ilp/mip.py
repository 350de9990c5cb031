"""Hands the model to a MIP solver, one independent part at a time."""

from collections.abc import Callable

import numpy as np

from mlnparse.inference.grounding.arrays import NONE, Array, components, grouped
from mlnparse.inference.grounding.ground_network import TOLERANCE
from mlnparse.inference.ilp.relaxation import Relaxation
from mlnparse.inference.ilp.solvers import Result


def fractional(values: Array) -> Array:
    return (np.abs(values - np.rint(values)) > TOLERANCE).nonzero()[0]


def solve_parts(
    relaxation: Relaxation, relaxed: Array, integers: int, seconds: Callable[[], float]
) -> Result:
    """The best point whose first `integers` columns are integers. `relaxed` is the relaxation's optimum.

    A part in which that is integral is solved already. When time runs out, a part keeps what it has.
    """
    rows, costs, free = relaxation.rows, relaxation.costs, relaxation.upper > relaxation.lower
    shift = rows.activity(np.where(free, 0, relaxation.lower))
    live = free[rows.variables]
    entry_rows, entry_columns, coefficients = rows.rows[live], rows.variables[live], rows.coefficients[live]
    labels = components(entry_columns, len(costs) + entry_rows, len(costs) + len(rows))[: len(costs)]
    unsolved = np.unique(labels[fractional(relaxed[:integers])])
    parts = np.where(np.isin(labels, unsolved), unsolved.searchsorted(labels), len(unsolved))
    count = len(unsolved) + 1
    work = zip(grouped(parts, count)[:-1], grouped(parts[entry_columns], count)[:-1], strict=True)
    values, bound, finished = relaxed.copy(), float(costs @ relaxed), True
    for columns, entries in sorted(work, key=lambda part: len(part[1])):
        if seconds() <= 0:
            return Result(False, values, bound)
        own_rows, starts = np.unique(entry_rows[entries], return_index=True)
        lower, upper = rows.lower[own_rows] - shift[own_rows], rows.upper[own_rows] - shift[own_rows]
        solver, none = relaxation.make_solver(), (np.zeros(len(columns), np.intp), NONE, np.zeros(0))
        solver.add_columns(costs[columns], relaxation.lower[columns], relaxation.upper[columns], *none)
        solver.add_rows(
            lower, upper, starts, columns.searchsorted(entry_columns[entries]), coefficients[entries]
        )
        result = solver.solve_integer((columns < integers).nonzero()[0], seconds())
        solver.close()
        if result.values is not None:
            values[columns] = result.values
        elif result.finished:
            return Result(True)
        bound += min(0.0, result.bound - float(costs[columns] @ relaxed[columns]))
        finished &= result.finished
    return Result(finished, values, bound)
