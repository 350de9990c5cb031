"""Thin adapters from the matrix model to HiGHS and to python-mip. Both maximise."""

import signal
import threading
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from mlnparse.errors import InputError, MlnparseError
from mlnparse.inference.grounding.arrays import Array
from mlnparse.installed import importing

# Python sees Ctrl-C only between calls into a solver, so no call from the main thread runs longer than this.
_SLICE = 0.5
# HiGHS's values of `simplex_strategy`.
_DUAL, _PRIMAL = 1, 4
_MIP = {
    "threads": 1,
    "presolve": "on",
    "mip_rel_gap": 0.0,
    "mip_abs_gap": 1e-7,
    "mip_heuristic_run_feasibility_jump": False,
}
# HiGHS spends most of a short search on sub-MIPs and on its pool of cuts, so its first run has neither.
_LEAN = {
    "mip_max_nodes": 1_000,
    "mip_heuristic_run_rins": False,
    "mip_heuristic_run_rens": False,
    "mip_heuristic_run_root_reduced_cost": False,
    "mip_find_analytic_centre": False,
    "mip_allow_cut_separation_at_nodes": False,
    "mip_pscost_minreliable": 2,
    "mip_pool_soft_limit": 1,
    "mip_lp_age_limit": 2,
}


class Result(NamedTuple):
    """`values` is None if nothing feasible was found. `finished` means proven optimal or infeasible."""

    finished: bool
    values: Array | None = None
    bound: float = np.inf


class Solver(Protocol):
    """Entries come compressed: where each column's or row's entries start, their indices, their values."""

    def add_columns(self, costs: Array, lower: Array, upper: Array, *entries: Array) -> None: ...
    def add_rows(self, lower: Array, upper: Array, *entries: Array) -> None: ...
    def set_bounds(self, columns: Array, lower: Array, upper: Array) -> None: ...
    def relax(self, seconds: float) -> Result: ...
    def duals(self) -> Array: ...
    def multipliers(self, columns: Array) -> Array: ...
    def solve_integer(self, columns: Array, seconds: float, start: Array | None) -> Result: ...
    def close(self) -> None: ...


def find_solver(name: str | None) -> Callable[[], Solver]:
    solvers: dict[str, Callable[[], Solver]] = {
        "highs": Highs,
        "mip": lambda: Mip(""),
        "cbc": lambda: Mip("CBC"),
        "gurobi": lambda: Mip("GRB"),
    }
    if (key := "highs" if name is None else str(name).lower().replace("highspy", "highs")) not in solvers:
        raise InputError(f"there is no solver {name!r}; choose {', '.join(solvers)}")
    if key != "highs":
        with importing(f"the solver {key}", "use highs"):
            import mip  # noqa: F401
    return solvers[key]


def _run_interruptibly(work: Callable[[], Any], stop: threading.Event) -> None:
    """Run a long call in another thread, so that Ctrl-C reaches this one. It sets `stop` and goes on up."""
    from concurrent.futures import Future, wait

    done: Future[Any] = Future()

    def run() -> None:
        try:
            done.set_result(work())
        except Exception as error:
            done.set_exception(error)

    worker = threading.Thread(target=run, daemon=True)
    worker.start()
    try:
        while not wait([done], 0.1).done:
            # CBC puts in a handler of its own, which would swallow the signal.
            if threading.current_thread() is threading.main_thread() and (
                own := signal.getsignal(signal.SIGINT)
            ):
                signal.signal(signal.SIGINT, own)
        done.result()
    except KeyboardInterrupt:
        stop.set()
        worker.join(2 * _SLICE)
        raise


class Highs:
    # Making an instance costs as much as solving a small problem.
    _idle: list[Any] = []  # noqa: RUF012

    def __init__(self) -> None:
        import highspy

        self._status = highspy.HighsModelStatus
        self._error, self._reusable, self._owns_scheduler = highspy.HighsStatus.kError, True, True
        try:
            self._highs = self._idle.pop()
        except IndexError:
            self._highs = highspy.Highs()
            options = {"output_flag": False, "presolve": "off", "simplex_scale_strategy": 0}
            for option, value in options.items():
                self._highs.setOptionValue(option, value)
        self._highs.setOptionValue("threads", 1)

    def add_columns(self, costs: Array, lower: Array, upper: Array, *entries: Array) -> None:
        self._highs.addCols(len(costs), -costs, lower, upper, len(entries[1]), *entries)

    def add_rows(self, lower: Array, upper: Array, *entries: Array) -> None:
        self._highs.addRows(len(lower), lower, upper, len(entries[1]), *entries)

    def set_bounds(self, columns: Array, lower: Array, upper: Array) -> None:
        self._highs.changeColsBounds(len(columns), columns, lower, upper)

    def relax(self, seconds: float) -> Result:
        highs, deadline, restarted = self._highs, time.monotonic() + seconds, False
        while (left := deadline - time.monotonic()) > 0:
            highs.setOptionValue(
                "time_limit", highs.getRunTime() + min(left, max(_SLICE, highs.getNumNz() / 2e6))
            )
            self._run()
            highs.setOptionValue("simplex_strategy", _DUAL)
            if (status := highs.getModelStatus()) == self._status.kOptimal:
                self._solution = highs.getSolution()
                return Result(True, np.array(self._solution.col_value), -highs.getObjectiveValue())
            if status in (self._status.kInfeasible, self._status.kUnboundedOrInfeasible):
                return Result(True)
            if status != self._status.kTimeLimit:
                if restarted:
                    raise _failure(status)
                # The dual simplex method stalls on a few degenerate problems, even from a new start.
                restarted = True
                highs.clearSolver()
                highs.setOptionValue("simplex_strategy", _PRIMAL)
        return Result(False)

    def _run(self) -> None:
        """HiGHS starts one scheduler a thread, and then refuses any model that asks for another size."""
        if self._highs.run() == self._error and self._owns_scheduler:
            # The caller's own models have started one, which we can share.
            self._owns_scheduler = False
            self._highs.setOptionValue("threads", 0)
            self._highs.run()

    def duals(self) -> Array:
        return -np.array(self._solution.row_dual)

    def multipliers(self, columns: Array) -> Array:
        """For each of these columns that is basic, its row of the basis's inverse."""
        places = np.isin(self._highs.getBasicVariables()[1], columns).nonzero()[0].tolist()
        return np.array([self._highs.getBasisInverseRow(place)[1] for place in places])

    def solve_integer(self, columns: Array, seconds: float, start: Array | None) -> Result:
        highs, stop, deadline = self._highs, threading.Event(), time.monotonic() + seconds
        self._reusable = False
        highs.changeColsIntegrality(len(columns), columns, np.ones(len(columns), np.uint8))
        highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(stop.is_set()))
        result = Result(False)
        for effort in (_LEAN, {option: highs.getOptionValue(option)[1] for option in _LEAN}):
            # Unlike an LP's, this limit does not count the instance's earlier runs.
            limit = {"time_limit": max(deadline - time.monotonic(), 1e-3)}
            for option, value in (_MIP | effort | limit).items():
                highs.setOptionValue(option, value)
            if start is not None:
                highs.setSolution(len(columns), columns.astype(np.int32), start)
            _run_interruptibly(highs.run, stop)
            status, solution = highs.getModelStatus(), highs.getSolution()
            if status in (self._status.kInfeasible, self._status.kUnboundedOrInfeasible):
                return Result(True)
            if status not in (self._status.kOptimal, self._status.kTimeLimit, self._status.kSolutionLimit):
                raise _failure(status)
            values = np.array(solution.col_value) if solution.value_valid else result.values
            bound = min(result.bound, -highs.getInfo().mip_dual_bound)
            result = Result(status == self._status.kOptimal, values, bound)
            if status != self._status.kSolutionLimit:
                break
            start = start if values is None else values[columns]
        return result

    def close(self) -> None:
        if self._owns_scheduler:
            self._highs.resetGlobalScheduler(False)
        if self._reusable and self._highs.getNumNz() < 100_000:
            self._highs.clearModel()
            self._idle.append(self._highs)
        self._reusable = False


class Mip:
    # CBC keeps global state, so one solve runs at a time.
    _lock = threading.Lock()

    def __init__(self, name: str) -> None:
        import mip

        self._mip = mip
        try:
            self._model = mip.Model(sense=mip.MINIMIZE, solver_name=name)
        except (mip.InterfacingError, OSError) as error:
            raise InputError(f"python-mip could not start its solver ({error}); use highs") from None
        self._model.verbose, self._model.max_mip_gap, self._model.max_mip_gap_abs = 0, 0.0, 1e-7
        self._columns: list[Any] = []
        self._rows: list[list[Any]] = []

    def add_columns(self, costs: Array, lower: Array, upper: Array, *entries: Array) -> None:
        for cost, low, high, (rows, values) in zip(costs, lower, upper, _split(*entries), strict=True):
            pairs = [
                (side, value) for row, value in zip(rows, values, strict=True) for side in self._rows[row]
            ]
            column = self._mip.Column(*map(list, zip(*pairs, strict=True))) if pairs else None
            self._columns.append(self._model.add_var(lb=low, ub=high, obj=-cost, column=column))

    def add_rows(self, lower: Array, upper: Array, *entries: Array) -> None:
        for low, high, (columns, values) in zip(lower, upper, _split(*entries), strict=True):
            # python-mip drops a constraint with no terms.
            variables = [self._columns[column] for column in columns or [0]]
            sides = [("=", low)] if low == high else [(">", low), ("<", high)]
            sums = [
                self._mip.LinExpr(variables, values or [0.0], -b, sense)
                for sense, b in sides
                if abs(b) < np.inf
            ]
            self._rows.append([self._model.add_constr(expression) for expression in sums])

    def set_bounds(self, columns: Array, lower: Array, upper: Array) -> None:
        for column, low, high in zip(columns, lower, upper, strict=True):
            self._columns[column].lb, self._columns[column].ub = low, high

    def relax(self, seconds: float) -> Result:
        return self._optimise(seconds, relax=True)

    def duals(self) -> Array:
        return -np.array([sum(side.pi for side in sides) for sides in self._rows])

    def multipliers(self, columns: Array) -> Array:
        """There are none, since python-mip does not show the basis."""
        return np.zeros((0, len(self._rows)))

    def solve_integer(self, columns: Array, seconds: float, start: Array | None) -> Result:
        for column in columns:
            self._columns[column].var_type = self._mip.INTEGER
        return self._optimise(seconds, relax=False)

    def _optimise(self, seconds: float, relax: bool) -> Result:
        model, states = self._model, self._mip.OptimizationStatus

        def optimise() -> None:
            with self._lock:
                model.optimize(max_seconds=min(max(seconds, 1e-3), 1e9), relax=relax)

        _run_interruptibly(optimise, threading.Event())
        if model.status in (states.INFEASIBLE, states.INT_INFEASIBLE):
            return Result(True)
        if model.status == states.OPTIMAL:
            return Result(True, np.array([column.x for column in self._columns]), -model.objective_value)
        if model.status == states.FEASIBLE and not relax:
            return Result(False, np.array([column.x for column in self._columns]), -model.objective_bound)
        if model.status in (states.ERROR, states.UNBOUNDED):
            raise _failure(model.status)
        return Result(False)

    def close(self) -> None:
        self._columns, self._rows = [], []


def _split(starts: Array, indices: Array, values: Array) -> list[tuple[list[int], list[float]]]:
    edges = [*starts.tolist(), len(indices)]
    return [(indices[a:b].tolist(), values[a:b].tolist()) for a, b in pairwise(edges)]


def _failure(status: Any) -> MlnparseError:
    return MlnparseError(f"the solver failed ({status.name}); bring the scores and weights closer in size")
