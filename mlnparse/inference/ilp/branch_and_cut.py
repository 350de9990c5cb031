"""Finds the best world: cutting planes on one warm LP, then branching, then a MIP solver if that drags on."""

import heapq
import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.deadline import OutOfTimeError, seconds_left, stopping_at
from mlnparse.inference.grounding.ground_network import TOLERANCE
from mlnparse.inference.grounding.world import Outcome
from mlnparse.inference.ilp.cut_loop import CutLoop
from mlnparse.inference.ilp.formulation import impossible_literals
from mlnparse.inference.ilp.mip import Decomposition, fractional
from mlnparse.inference.ilp.relaxation import Point
from mlnparse.inference.local_search.repair import broken, repair

# A MIP solver takes as long to start as many nodes of ours take to solve, and it cannot see our lazy rows.
_NODES = 40
_STAMINA = 60
_FIRST_NODES = 12
_FEW_FRACTIONS = 16
_STRONGER_ROUNDS = 8
_PROGRESS = 0.02
_ROWS = 30_000
# Past the time limit, how long to spend on turning the last point into a world.
_ROUNDING = 0.25
# A search that has used this share of its time, or a second, spends at most twice that on a good first world.
_PATIENCE = 0.25


Guesses = Callable[[float, bool], Iterator[Array]]
"""Given a deadline and whether there is no world yet, the hidden atoms of worlds that may be good."""


class Search:
    """One search for the best world that the loop does not exclude."""

    def __init__(self, loop: CutLoop, deadline: float, guesses: Guesses | None = None) -> None:
        self.loop, self.relaxation, self.network = loop, loop.relaxation, loop.network
        self.formulation, self.size = loop.formulation, loop.formulation.size
        self.reduced, self.deadline, self.guesses = loop.formulation.reduced, deadline, guesses
        self.world: Array | None = None
        self.score, self.bound = -np.inf, np.inf
        """Both leave out the formulation's constant."""
        self.latest: Array | None = None
        self._next_rounding = time.monotonic() + 1 + self.size / 1e6
        self._changed: dict[int, int] = {}
        self._patience = min(max(_PATIENCE * self.seconds(), 0), 1 + self.size / 1e6)
        self._pause = time.monotonic() + self._patience if guesses and deadline < np.inf else np.inf

    def seconds(self) -> float:
        return self.deadline - time.monotonic()

    def run(self) -> Outcome | None:
        """None if there is no world. Raises `OutOfTimeError` if none is found by the caller's limit."""
        with suppress(OutOfTimeError), stopping_at(self.deadline):
            return self._proven()
        with suppress(OutOfTimeError), stopping_at(0, at_least=_ROUNDING):
            self._round(self.latest)
        if self.world is None and self.guesses:
            for atoms in self.guesses(time.monotonic() + seconds_left() / 2, True):
                self._offer_atoms(atoms)
        if self.world is None:
            self.deadline, self._pause = time.monotonic() + seconds_left(), np.inf
            with suppress(OutOfTimeError):
                return self._proven()
        if self.world is None:
            raise OutOfTimeError
        costs, relaxation = self.relaxation.costs, self.relaxation
        loosest = float(np.maximum(costs * relaxation.lower, costs * relaxation.upper).sum())
        gap = min(self.bound, max(loosest, self.score)) - self.score
        return self.reduced.outcome(self.world, gap if gap > TOLERANCE else 0.0)

    def _proven(self) -> Outcome | None:
        self._prove()
        return None if self.world is None else self.reduced.outcome(self.world, 0.0)

    def _prove(self) -> None:
        point = self._tighten(root=True)
        if point is None or not self._needs_branching(point):
            return
        lower, upper = self.relaxation.lower.copy(), self.relaxation.upper.copy()
        try:
            self._search(point)
        finally:
            now = self.relaxation.lower[: len(lower)], self.relaxation.upper[: len(upper)]
            changed = (now[0] != lower) | (now[1] != upper)
            self.relaxation.set_bounds(changed.nonzero()[0], lower[changed], upper[changed])
            self._changed = {}
            self.loop.reopen()

    def _search(self, root: Point) -> None:
        """Each stage costs more to start than the one before, and does more."""
        few = len(fractional(root.values[: self.size])) <= _FEW_FRACTIONS
        if few and self._branch(root, _FIRST_NODES):
            return
        if (point := self._strengthen()) is None:
            return
        apart = Decomposition(self.relaxation, point.values, self.size, self.reduced.passes).count > 2
        if apart or not self._branch(point, _NODES):
            self._solve_integer(branched=not apart)

    def _strengthen(self) -> Point | None:
        """The root's point after some rounds of stronger cuts. None if that leaves nothing to search."""
        point = self._tighten(root=True)
        for _ in range(_STRONGER_ROUNDS):
            if point is None or not self._needs_branching(point) or not self.loop.strengthen(point.values):
                break
            before, point = point.bound, self._tighten(root=True)
            if point and before - point.bound < _PROGRESS * min(1, before - self.score):
                break
        return point if point and self._needs_branching(point) else None

    def _tighten(self, root: bool = False) -> Point | None:
        """Solve and cut until nothing is broken. None if nothing here beats the best world so far."""
        while point := self._relax():
            self.latest = point.values
            if root:
                self.bound = min(self.bound, point.bound)
            if point.bound <= self.score + TOLERANCE:
                return None
            if not self.loop.separate(point.values) and point.priced:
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
        """Climb from the best world under an easier objective, or else from a sparse world."""
        from mlnparse.inference.local_search.hill_climbing import MAX_CLIMBED_NODES, climb

        self._pause, network, whole = np.inf, self.network, self.reduced.whole
        until = min(self.deadline, time.monotonic() + 2 * self._patience)
        for atoms in self.guesses((time.monotonic() + until) / 2, self.world is None) if self.guesses else ():
            self._offer_atoms(atoms)
        with suppress(OutOfTimeError), stopping_at(until):
            if self.world is None:
                self._repair(np.tanh(network.scores / 10) - 2)
            if self.world is None:
                self._round(self.latest)
            if self.world is not None and max(whole.ends.values(), default=0) <= MAX_CLIMBED_NODES:
                start = self.reduced.outcome(self.world, 0).world
                self._offer_atoms(
                    climb(whole, self.reduced.weights, impossible_literals(whole), start, until)
                )

    def _needs_branching(self, point: Point) -> bool:
        """An integral point that breaks no row is a world, and becomes the best so far."""
        if len(fractional(point.values[: self.size])):
            return True
        self.world = self.loop.expansion.values(point.values) > 0.5
        self.score = point.bound
        return False

    def _round(self, values: Array | None) -> None:
        """Keep a world near a point, or near the scores alone, if it is the best so far."""
        began, loop = time.monotonic(), self.loop
        merits = self.relaxation.costs[: self.size] + self.network.scores * loop.expansion.is_sum
        if values is not None:
            merits = loop.expansion.values(values)[: self.size] - 0.5 + 1e-3 * np.tanh(merits / 10)
        self._repair(merits)
        self._next_rounding = time.monotonic() + 1 + 5 * (time.monotonic() - began)

    def _repair(self, merits: Array) -> None:
        world = repair(self.network, self.formulation.false, merits, self.reduced.forbidden_states)
        if world is not None:
            self._offer(world)

    def _offer_atoms(self, atoms: Array) -> None:
        """They are the whole network's. Any that the presolver dropped turn false, which loses nothing."""
        self._check(self.network.circuit.evaluate(self.reduced.own_atoms(atoms)))

    def _check(self, world: Array) -> None:
        if (
            next(broken(self.network, world, self.formulation.false, self.reduced.forbidden_states), None)
            is None
        ):
            self._offer(world)

    def _offer(self, world: Array) -> None:
        score = self.reduced.objective(world) - self.formulation.constant
        if score > self.score and world[: self.network.base].tobytes() not in self.loop.excluded:
            self.world, self.score = world, score

    def _hold(self, fixings: dict[int, int]) -> None:
        """Fix these columns, and free those that the last call fixed."""
        columns = list(self._changed | fixings)
        lower, upper = ([fixings.get(column, free) for column in columns] for free in (0.0, 1.0))
        self.relaxation.set_bounds(np.array(columns, np.intp), np.array(lower), np.array(upper))
        self._changed = fixings

    def _branch(self, root: Point, nodes: int) -> bool:
        """Dive, then go on from the best open node. False if it gives up.

        Past `nodes`, it goes on only while the share of the gap that it has closed promises an early end.
        """
        heap: list[tuple[float, int, dict[int, int]]] = []
        point: Point | None = root
        fixings: dict[int, int] = {}
        for number in count():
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
            closed = (root.bound - self.bound) / (root.bound - self.score)
            if number >= nodes and (
                nodes == _FIRST_NODES or closed < math.log(1.5 * number / nodes, _STAMINA)
            ):
                break
            self._hold(fixings)
            point = self._tighten()
        self._hold({})
        return False

    def _branching_column(self, values: Array) -> int:
        """The most fractional, weighted by the prices of its rows."""
        columns = fractional(values[: self.size])
        return int(
            columns[
                ((0.5 - np.abs(values[columns] - 0.5)) * (self.relaxation.pressure(columns) + 1e-3)).argmax()
            ]
        )

    def _fix_by_reduced_costs(self, point: Point) -> None:
        """No better world moves a column off its bound if that loses more than the gap."""
        relaxation, gap = self.relaxation, point.bound - self.score + TOLERANCE
        gains, free = (
            relaxation.reduced_costs()[: self.size],
            (relaxation.upper > relaxation.lower)[: self.size],
        )
        columns = (free & (np.abs(gains) > gap)).nonzero()[0]
        values = (gains[columns] > 0).astype(float)
        relaxation.set_bounds(columns, values, values)

    def _solve_integer(self, branched: bool) -> None:
        """Solve, add the rows that the answer breaks, and solve again."""
        relaxation, size, loop = self.relaxation, self.size, self.loop
        if self._pause < self.deadline and branched and self.world is None:
            self._guess()
        while (point := self._tighten(root=True)) and self._needs_branching(point):
            self._fix_by_reduced_costs(point)
            loop.complete(_ROWS)
            if not (point := self._tighten(root=True)) or not self._needs_branching(point):
                return
            start = None if self.world is None else self.world[:size].astype(float)
            parts = Decomposition(relaxation, point.values, size, self.reduced.passes)
            result = parts.solve(self.seconds, start, branched)
            if result.values is None:
                return
            self.latest, self.bound = result.values, min(self.bound, max(result.bound, self.score))
            values = np.concatenate((np.rint(result.values[:size]), result.values[size:]))
            if not result.finished:
                raise OutOfTimeError
            self._check(self.network.circuit.evaluate(loop.expansion.values(values) > 0.5))
            if self.bound <= self.score + TOLERANCE or not loop.separate(values):
                return
            self._round(values)
