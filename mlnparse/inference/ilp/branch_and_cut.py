"""Finds the best world: cutting planes on one warm LP, then branching, then a MIP solver if that drags on."""

import heapq
import time
from contextlib import closing, suppress
from dataclasses import dataclass

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.ground_network import TOLERANCE
from mlnparse.inference.ilp.cut_loop import Model
from mlnparse.inference.ilp.formulation import Formulation
from mlnparse.inference.ilp.mip import fractional, solve_parts
from mlnparse.inference.ilp.relaxation import OutOfTimeError, Point
from mlnparse.inference.local_search.repair import broken, repair

# A MIP solver takes as long to start as many nodes of ours take to solve, and it cannot see our lazy rows.
_NODES = 300
# Past the time limit, how long to go on looking for a first world that satisfies the hard rules.
_GRACE = 2.0
# A search that has used this share of its time, or a second, spends at most twice that on a good first world.
_PATIENCE = 0.25


@dataclass(frozen=True)
class Outcome:
    world: Array
    """The truth of every literal."""
    score: float
    """In the formulation's terms, without its constant."""
    gap: float


class Search:
    """One search for the best world that is not among those `seen`."""

    def __init__(self, model: Model, deadline: float, seen: set[bytes] | None = None) -> None:
        self.model, self.relaxation, self.network = model, model.relaxation, model.network
        self.formulation, self.size = model.formulation, model.formulation.size
        self.deadline, self.seen = deadline, seen or set()
        self.world: Array | None = None
        self.score, self.bound = -np.inf, np.inf
        self.latest: Array | None = None
        self._next_rounding = time.monotonic() + 1 + model.formulation.size / 1e6
        self._changed: dict[int, int] = {}
        self._patience = min(max(_PATIENCE * self.seconds(), 0), 1 + self.size / 1e6)
        self._pause = time.monotonic() + self._patience if deadline < np.inf else np.inf

    def seconds(self) -> float:
        return self.deadline - time.monotonic()

    def run(self) -> Outcome | None:
        for grace in (_GRACE, 0):
            try:
                self._prove()
                return None if self.world is None else Outcome(self.world, self.score, 0.0)
            except OutOfTimeError:
                self._round(self.latest)
            if self.world is not None:
                return self._unproven(self.world)
            if self.seen:
                return None
            self.deadline = time.monotonic() + grace
        raise LimitError("no world that satisfies the hard rules was found in time; raise the time limit")

    def _unproven(self, world: Array) -> Outcome:
        costs, relaxation = self.relaxation.costs, self.relaxation
        loosest = float(np.maximum(costs * relaxation.lower, costs * relaxation.upper).sum())
        gap = min(self.bound, max(loosest, self.score)) - self.score
        return Outcome(world, self.score, gap if gap > TOLERANCE else 0.0)

    def _prove(self) -> None:
        point = self._tighten(root=True)
        if point is None or not self._needs_branching(point):
            return
        lower, upper = self.relaxation.lower.copy(), self.relaxation.upper.copy()
        try:
            if not self._branch(point):
                self._solve_integer()
        finally:
            changed = (self.relaxation.lower[: len(lower)] != lower) | (
                self.relaxation.upper[: len(upper)] != upper
            )
            self.relaxation.set_bounds(changed.nonzero()[0], lower[changed], upper[changed])
            self._changed = {}

    def _tighten(self, root: bool = False) -> Point | None:
        """Solve and cut until nothing is broken. None if nothing here beats the best world so far."""
        while point := self._relax():
            self.latest = point.values
            if root:
                self.bound = min(self.bound, point.bound)
            if point.bound <= self.score + TOLERANCE:
                return None
            if not self.model.separate(point.values) and point.priced:
                return point
            if time.monotonic() > self._next_rounding and self.deadline < np.inf:
                self._round(point.values)
        return None

    def _relax(self) -> Point | None:
        """Solve the relaxation, stopping once for `_guess` if the search is taking long."""
        if self._pause < self.deadline:
            with suppress(OutOfTimeError):
                if time.monotonic() < self._pause:
                    return self.relaxation.solve(lambda: self._pause - time.monotonic())
            self._guess()
        return self.relaxation.solve(self.seconds)

    def _guess(self) -> None:
        """Climb from the best world under the hard and one-atom rules, or else from a sparse world."""
        from mlnparse.inference.local_search.hill_climbing import climb

        self._pause, formulation, network = np.inf, self.formulation, self.network
        until = min(self.deadline, time.monotonic() + 2 * self._patience)
        simple = formulation.weights.copy()
        simple[[term.rule for term in network.compiled.soft if len(term.conjunction.hidden) > 1]] = 0
        if (simple != formulation.weights).any():
            plain = Formulation(network, simple, formulation.false)
            model = Model(plain, plain.lower, plain.upper, self.relaxation.make_solver)
            search = Search(model, (time.monotonic() + until) / 2)
            search._pause = np.inf
            with closing(model.relaxation.solver), suppress(OutOfTimeError):
                search._prove()
            if search.world is not None:
                self._offer(search.world)
        if self.world is None:
            sparse = repair(network, formulation.false, np.tanh(network.scores / 10) - 2)
            if sparse is None:
                self._round(self.latest)
            else:
                self._offer(sparse)
        if self.world is not None:
            self._offer(climb(network, formulation.weights, formulation.false, self.world, until))

    def _needs_branching(self, point: Point) -> bool:
        """An integral point that breaks no row is a world, and becomes the best so far."""
        if len(fractional(point.values[: self.size])):
            return True
        self.world = self.network.circuit.evaluate(point.values[: self.size] > 0.5)
        self.score = point.bound
        return False

    def _round(self, values: Array | None) -> None:
        """Keep a world near a point, or near the scores alone, if it is the best so far."""
        began, model = time.monotonic(), self.model
        merits = self.relaxation.costs[: self.size] + self.network.scores * model.expansion.is_sum
        if values is not None:
            merits = model.expansion.values(values)[: self.size] - 0.5 + 1e-3 * np.tanh(merits / 10)
        if (world := repair(self.network, self.formulation.false, merits)) is not None:
            self._offer(world)
        self._next_rounding = time.monotonic() + 1 + 5 * (time.monotonic() - began)

    def _offer(self, world: Array) -> None:
        score = self.network.objective(world, self.formulation.weights) - self.formulation.constant
        if score > self.score and world.tobytes() not in self.seen:
            self.world, self.score = world, score

    def _hold(self, fixings: dict[int, int]) -> None:
        """Fix these columns, and free those that the last call fixed."""
        columns = list(self._changed | fixings)
        lower, upper = ([fixings.get(column, free) for column in columns] for free in (0.0, 1.0))
        self.relaxation.set_bounds(np.array(columns, np.intp), np.array(lower), np.array(upper))
        self._changed = fixings

    def _branch(self, root: Point) -> bool:
        """Dive, then go on from the best open node. False if the nodes run out first."""
        heap: list[tuple[float, int, dict[int, int]]] = []
        point: Point | None = root
        fixings: dict[int, int] = {}
        for number in range(_NODES):
            if point is not None and self._needs_branching(point):
                column = self._branching_column(point.values)
                self.bound = min(self.bound, max(point.bound, -heap[0][0]) if heap else point.bound)
                heapq.heappush(heap, (-point.bound, -number, fixings | {column: 0}))
                fixings = fixings | {column: 1}
            elif heap and -heap[0][0] > self.score + TOLERANCE:
                self.bound = min(self.bound, -heap[0][0])
                fixings = heapq.heappop(heap)[2]
            else:
                return True
            self._hold(fixings)
            point = self._tighten()
        self._hold({})
        return False

    def _branching_column(self, values: Array) -> int:
        """The most fractional, weighted by how many binding rows it is in."""
        columns = fractional(values[: self.size])
        return int(
            columns[((0.5 - np.abs(values[columns] - 0.5)) * self.relaxation.binding(columns)).argmax()]
        )

    def _solve_integer(self) -> None:
        """Solve, add the rows that the answer breaks, and solve again."""
        relaxation, size = self.relaxation, self.size
        if self._pause < self.deadline:
            self._guess()
        while (point := self._tighten(root=True)) and self._needs_branching(point):
            # No better world has a column that would lose more than the gap.
            losses = relaxation.reduced_costs()[:size] + (point.bound - self.score)
            hopeless = ((losses < -TOLERANCE) & (relaxation.lower[:size] == 0)).nonzero()[0]
            self._round(point.values)
            relaxation.set_bounds(hopeless, np.zeros(len(hopeless)), np.zeros(len(hopeless)))
            result = solve_parts(relaxation, point.values, size, self.seconds)
            if result.values is None:
                return
            self.latest, self.bound = result.values, min(self.bound, max(result.bound, self.score))
            if not result.finished:
                raise OutOfTimeError
            result.values[:size] = np.rint(result.values[:size])
            world = self.network.circuit.evaluate(result.values[:size] > 0.5)
            if next(broken(self.network, world, self.formulation.false), None) is None:
                self._offer(world)
            if self.bound <= self.score + TOLERANCE or not self.model.separate(result.values):
                return
