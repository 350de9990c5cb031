"""A 0/1 model as one would write it by hand, for HiGHS or CP-SAT. Each solver returns the optimum or None."""

from collections.abc import Callable, Sequence
from typing import Any

import highspy
import numpy as np
from ortools.sat.python import cp_model

# Columns, coefficients, lower bound, upper bound.
Row = tuple[list[int], list[float], float, float]
Cuts = Callable[[np.ndarray], list[Row]]


class Model:
    def __init__(self) -> None:
        self.gains: list[float] = []
        self.rows: list[Row] = []

    def columns(self, gains: Any) -> np.ndarray:
        """New binary columns, in the shape of their gains."""
        first = len(self.gains)
        self.gains += np.ravel(gains).astype(float).tolist()
        return np.arange(first, len(self.gains)).reshape(np.shape(gains))

    def row(
        self, columns: Any, lower: float = -np.inf, upper: float = np.inf, by: Sequence[float] = ()
    ) -> None:
        columns = columns.tolist() if isinstance(columns, np.ndarray) else columns
        self.rows.append((columns, list(by) or [1] * len(columns), lower, upper))

    def at_most(self, left: list[int], right: list[int], plus: float = 0) -> None:
        """The sum of `left` is at most that of `right` and a number."""
        self.rows.append((left + right, [1] * len(left) + [-1] * len(right), -np.inf, plus))


def _add_rows(highs: highspy.Highs, rows: list[Row]) -> None:
    if rows:
        columns, coefficients, lower, upper = zip(*rows, strict=True)
        starts = np.cumsum([0, *map(len, columns)])
        indices = np.array([column for row in columns for column in row], np.int32)
        values = np.array([value for row in coefficients for value in row], float)
        highs.addRows(
            len(rows),
            np.array(lower, float),
            np.array(upper, float),
            len(values),
            starts[:-1],
            indices,
            values,
        )


def highs(model: Model, cuts: Cuts | None = None) -> float | None:
    """The LP first, and integers only if it ends fractional. `cuts` gives the rows that a point breaks."""
    solver, every = highspy.Highs(), np.arange(len(model.gains), dtype=np.int32)
    options = {
        "output_flag": False,
        "threads": 1,
        "mip_rel_gap": 0.0,
        "mip_heuristic_run_feasibility_jump": False,
    }
    for option, value in options.items():
        solver.setOptionValue(option, value)
    solver.addVars(len(every), np.zeros(len(every)), np.ones(len(every)))
    solver.changeColsCost(len(every), every, -np.array(model.gains))
    _add_rows(solver, model.rows)
    while True:
        solver.run()
        if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return None
        point = np.array(solver.getSolution().col_value)
        if broken := cuts(point) if cuts else []:
            _add_rows(solver, broken)
        elif np.abs(point - point.round()).max() < 1e-5:
            return float(np.dot(model.gains, point.round()))
        else:
            solver.changeColsIntegrality(len(every), every, np.ones(len(every), np.uint8))


def cp_sat(model: Model) -> float | None:
    """Gains must have at most three decimals, and coefficients none."""
    problem, weighted = cp_model.CpModel(), cp_model.LinearExpr.weighted_sum
    variables = [problem.new_bool_var("") for _ in model.gains]
    for columns, coefficients, lower, upper in model.rows:
        total = weighted([variables[column] for column in columns], [int(value) for value in coefficients])
        problem.add_linear_constraint(total, int(max(lower, -1e9)), int(min(upper, 1e9)))
    problem.maximize(weighted(variables, [round(1000 * gain) for gain in model.gains]))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.linearization_level = 1, 2
    return solver.objective_value / 1000 if solver.solve(problem) == cp_model.OPTIMAL else None


def both(build: Callable[[Any], Model]) -> dict[str, Callable[[Any], float | None]]:
    return {"HiGHS": lambda data: highs(build(data)), "CP-SAT": lambda data: cp_sat(build(data))}
