"""Branch and cut (Padberg and Rinaldi 1991) on one warm LP, and then a MIP solver if that drags on.

The LP is solved and cut until nothing is broken. If an atom is then at 1/2, one branch fixes it at 1 and the
other at 0, and each is solved and cut in turn. A branch whose bound is no better than a known world is
dropped. docs/solving.md lists the stages.
"""

import heapq
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from mlnparse.errors import MlnparseError
from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.deadline import OutOfTimeError, seconds_left, stopping_at
from mlnparse.inference.grounding.ground_network import TOLERANCE
from mlnparse.inference.grounding.world import Outcome
from mlnparse.inference.ilp.beam import MOST_ROWS, Beam
from mlnparse.inference.ilp.branching import Pseudocosts, hub
from mlnparse.inference.ilp.cut_loop import CutLoop
from mlnparse.inference.ilp.gomory import gomory_cuts
from mlnparse.inference.ilp.incumbent import Incumbent
from mlnparse.inference.ilp.mip import Decomposition, fractional
from mlnparse.inference.ilp.relaxation import Point

# The first, short search, and the most fractional atoms for which it is tried.
_FIRST_NODES = 12
_FEW_FRACTIONS = 16
# Stronger cuts go on for this many rounds, until the last few lower the bound by this share of what all have.
_STRONGER_ROUNDS = 60
_LAST_ROUNDS = 4
_PROGRESS = 0.02
# A MIP solver takes as long to start as many of our nodes take, and it cannot see the rows that wait. Our
# search gets `_NODES`, or fewer if the matrix has many entries, and more as it closes the gap.
_NODES = 60
_WORK = 60_000
_KNAPSACK_WORK = 300_000
_NODE_GROWTH = 60
# Past this many atoms and gates, our nodes and rounds of cuts are slow.
_LARGE = 40_000
_LARGE_ROUNDS = 5
_HUBS = 3
# Gomory's cuts slow every later LP, which pays only if a round finds one for so many fractional columns.
_GOMORY_ROUNDS = 5
_FRACTIONS_A_CUT = 16
# A kernel has at most this many nonbasic columns, and at most one in so many.
_KERNEL = 200
_KERNEL_SHARE = 6
# The most rows of one family that are stated unbroken, to spare the MIP solver another run.
_ROWS = 30_000
# Past the time limit, how long to spend on turning the last point into a world.
_ROUNDING = 0.25
# A search that has used this share of its time, or a second, spends at most twice that on a good first world.
_HEURISTIC_SHARE = 0.25


Heuristic = Callable[[float, bool], Array | None]
"""Given a deadline and whether there is no world yet, the hidden atoms of a world that may be good."""


class _Node(NamedTuple):
    fixings: dict[int, int]
    column: int
    """The last column to be fixed."""
    before: float
    bound: float
    """That column's value, and the bound, in the parent."""


class Search:
    """One search for the best world that the loop does not exclude."""

    def __init__(self, loop: CutLoop, deadline: float, heuristic: Heuristic | None = None) -> None:
        self.loop, self.relaxation, self.network = loop, loop.relaxation, loop.network
        self.formulation, self.size = loop.formulation, loop.formulation.size
        self.reduced, self.deadline, self.heuristic = loop.formulation.reduced, deadline, heuristic
        self.best, self.bound = Incumbent(loop), np.inf
        """The bound leaves out the formulation's constant."""
        self._elsewhere = -np.inf
        self.latest: Array | None = None
        self._next_rounding = time.monotonic() + 1 + self.size / 1e6
        self._changed: dict[int, int] = {}
        self._heuristic_seconds = min(max(_HEURISTIC_SHARE * self.seconds(), 0), 1 + self.size / 1e6)
        self._pause = (
            time.monotonic() + self._heuristic_seconds if heuristic and deadline < np.inf else np.inf
        )

    def seconds(self) -> float:
        return self.deadline - time.monotonic()

    def run(self) -> Outcome | None:
        """None if there is no world. Raises `OutOfTimeError` if none is found by the caller's limit."""
        with suppress(OutOfTimeError), stopping_at(self.deadline):
            return self._proven()
        with suppress(OutOfTimeError), stopping_at(0, at_least=_ROUNDING):
            self._round(self.latest)
        if self.best.world is None and self.heuristic:
            self.best.offer_atoms(self.heuristic(time.monotonic() + seconds_left() / 2, True))
        if self.best.world is None:
            self.deadline, self._pause = time.monotonic() + seconds_left(), np.inf
            with suppress(OutOfTimeError):
                return self._proven()
        if self.best.world is None:
            raise OutOfTimeError
        costs, relaxation = self.relaxation.costs, self.relaxation
        loosest = float(np.maximum(costs * relaxation.lower, costs * relaxation.upper).sum())
        gap = min(self.bound, max(loosest, self.best.score)) - self.best.score
        return self.reduced.outcome(self.best.world, gap if gap > TOLERANCE else 0.0)

    def _proven(self) -> Outcome | None:
        self._prove()
        return None if self.best.world is None else self.reduced.outcome(self.best.world, 0.0)

    def _prove(self, hubs: int = 0) -> None:
        """`hubs` is the number of them that are fixed."""
        point = self._root(first=not hubs)
        if point and self.loop.expect_fractions():
            point = self._root()
        if point:
            with self._keeping_bounds():
                self._search(point, hubs)

    @contextmanager
    def _keeping_bounds(self, elsewhere: float = -np.inf) -> Iterator[None]:
        """Columns fixed in this block are freed after it. No world that they leave out beats `elsewhere`."""
        lower, upper, outer = self.relaxation.lower.copy(), self.relaxation.upper.copy(), self._elsewhere
        self._elsewhere = max(outer, elsewhere)
        try:
            yield
        finally:
            now = self.relaxation.lower[: len(lower)], self.relaxation.upper[: len(upper)]
            changed = (now[0] != lower) | (now[1] != upper)
            self.relaxation.set_bounds(changed.nonzero()[0], lower[changed], upper[changed])
            self._changed, self._elsewhere = {}, outer
            self.loop.reopen()

    def _bound_by(self, bound: float) -> None:
        """No world within the columns' present bounds scores more."""
        self.bound = min(self.bound, max(bound, self._elsewhere, self.best.score))

    def _search(self, root: Point, hubs: int) -> None:
        """Each stage costs more to start than the one before, and does more."""
        large = self.size > _LARGE
        few = len(fractional(root.values[: self.size])) <= _FEW_FRACTIONS
        # On a few rows, listing points is quicker than even a short search.
        listed = self.loop.has_weights and len(self.relaxation.rows) <= MOST_ROWS // 3
        if not (point := self._enumerate() if listed else root):
            return
        if few and self._branch(point, _FIRST_NODES):
            return
        if few and self.loop.has_weights and not listed and not self._enumerate():
            return
        point = self._strengthen(_LARGE_ROUNDS if large else _STRONGER_ROUNDS)
        if point and few and "knapsacks" in self.reduced.passes.fired:
            # The facets have changed the prices.
            point = self._enumerate()
        if point and not large and not self.formulation.graphs:
            point = self._cut_fractions(point)
        if point is None:
            return
        passes, columns = self.reduced.passes, fractional(point.values[: self.size])
        if (
            large
            and hubs < _HUBS
            and passes.allows("hubs")
            and (column := hub(self.relaxation.rows, columns))
        ):
            passes.note("hubs")
            likelier = round(point.values[column])
            for value, elsewhere in ((likelier, point.bound), (1 - likelier, -np.inf)):
                with self._keeping_bounds(elsewhere):
                    self.relaxation.set_bounds(np.array([column]), *np.full((2, 1), float(value)))
                    self._prove(hubs + 1)
            return
        apart = large or Decomposition(self.relaxation, point.values, self.size, passes).count > 2
        nodes = min(_NODES, _FIRST_NODES + _WORK // (1 + self.relaxation.entries))
        # The MIP solver would start again for every cycle that it made.
        nodes *= 8 if self.formulation.graphs else 1
        if not apart and self._branch(point, nodes, _NODE_GROWTH):
            return
        # It is also slow on knapsacks, where even a small kernel's world lets us fix most columns.
        knapsacks = not apart and "knapsacks" in passes.fired
        score = self.best.score
        self._search_kernel(_KERNEL // 4 if knapsacks else _KERNEL * 10)
        # With a better world to prune by, our search gets another try.
        if knapsacks or (not apart and self.best.score > score):
            budget = (_KNAPSACK_WORK // self.relaxation.entries, 1) if knapsacks else (nodes, _NODE_GROWTH)
            if (point := self._tighten(root=True)) is None or self._branch(point, *budget):
                return
        self._solve_integer(branched=not apart)

    def _enumerate(self) -> Point | None:
        """The root's point, after listing the 0/1 points near it. None if that ends the search."""
        best, passes = self.best, self.reduced.passes
        suits = passes.allows("beam") and self.loop.complete(MOST_ROWS)
        if not (point := self._root()) or not (suits and self.relaxation.whole.all()):
            return point
        passes.note("beam")
        beam = Beam(self.relaxation, point)
        for search in (beam.narrow, beam.wide):
            values, bound = search(best.cutoff)
            if values is not None:
                best.offer_columns(values)
            if bound <= best.cutoff:
                return None
        return point

    def _cut_fractions(self, point: Point) -> Point | None:
        """Gomory's cuts, while they make the fractions fewer. None if they leave nothing to search."""
        passes, first = self.reduced.passes, len(fractional(point.values))
        for rounds in range(_GOMORY_ROUNDS if passes.allows("gomory") else 0):
            if (fractions := len(fractional(point.values))) >= first and rounds > 1:
                break
            if len(rows := gomory_cuts(self.relaxation, point.values)) * _FRACTIONS_A_CUT < fractions:
                break
            passes.note("gomory")
            self.relaxation.add_rows(rows)
            if (latest := self._root()) is None:
                return None
            point = latest
        return point

    def _root(self, first: bool = False) -> Point | None:
        """The point within the present bounds, if it is fractional and may beat the best world."""
        point = self._tighten(root=True, first=first)
        return point if point and self._needs_branching(point) else None

    def _search_kernel(self, fewest: int) -> None:
        """Find a good world among the columns of least reduced cost (Angelelli et al. 2010).

        It is usually the best, and the next search can then fix most columns by their reduced costs. That
        pays only if more than the `fewest` are in doubt.
        """
        if not self.reduced.passes.allows("kernel") or not (point := self._tighten(root=True)):
            return
        relaxation, whole = self.relaxation, len(self.formulation.costs)
        prices = np.abs(relaxation.reduced_costs()[:whole])[(relaxation.upper > relaxation.lower)[:whole]]
        prices = prices[(prices > TOLERANCE) & (prices < point.bound - self.best.score)]
        if len(prices) > fewest:
            self.reduced.passes.note("kernel")
            size = min(_KERNEL, len(prices) // _KERNEL_SHARE)
            gap = float(np.partition(prices, size)[size])
            with self._keeping_bounds(point.bound - gap):
                self._fix_by_reduced_costs(gap)
                self._solve_integer(branched=False)

    def _strengthen(self, rounds: int) -> Point | None:
        """The root's point after some rounds of stronger cuts. None if that leaves nothing to search."""
        point = self._tighten(root=True)
        bounds = [point.bound] if point else []
        for _ in range(rounds):
            if point is None or not self._needs_branching(point) or not self.loop.strengthen(point.values):
                break
            if point := self._tighten(root=True):
                bounds.append(point.bound)
                before = bounds[max(0, len(bounds) - 1 - _LAST_ROUNDS)]
                if before - point.bound < _PROGRESS * (bounds[0] - point.bound) + TOLERANCE:
                    break
        return point if point and self._needs_branching(point) else None

    def _tighten(self, root: bool = False, first: bool = False) -> Point | None:
        """Solve and cut until nothing is broken. None if nothing here beats the best world so far."""
        rounds = 0
        if first:
            self.loop.state_small_families(rounds)
        while point := self._relax():
            self.latest, rounds = point.values, rounds + 1
            if root:
                self._bound_by(point.bound)
            if point.bound <= self.best.cutoff:
                return None
            if not self.loop.separate(point.values) and point.priced:
                return point
            if first and rounds in (1, 2, 4, 8):
                self.loop.state_small_families(rounds)
            if time.monotonic() > self._next_rounding and self.deadline < np.inf:
                self._round(point.values)
        return None

    def _relax(self) -> Point | None:
        """Solve the relaxation, stopping once for `_find_incumbent` if the search is taking long."""
        if self._pause < self.deadline:
            with suppress(OutOfTimeError):
                if time.monotonic() < self._pause:
                    return self.relaxation.solve(lambda: self._pause - time.monotonic())
            self._find_incumbent()
        return self.relaxation.solve(self.seconds)

    def _find_incumbent(self) -> None:
        """Climb from the best world under an easier objective, or else from a sparse world."""
        self._pause = np.inf
        until = min(self.deadline, time.monotonic() + 2 * self._heuristic_seconds)
        if self.heuristic and self.size <= _LARGE:
            self.best.offer_atoms(self.heuristic((time.monotonic() + until) / 2, self.best.world is None))
        with suppress(OutOfTimeError), stopping_at(until):
            if self.best.world is None:
                self.best.repair(np.tanh(self.network.scores / 10) - 2)
            if self.best.world is None:
                self._round(self.latest)
            self.best.climb(until)

    def _needs_branching(self, point: Point) -> bool:
        """An integral point that breaks no row is a world, and becomes the best so far."""
        if len(fractional(point.values[: self.size])):
            return True
        self.best.take(point)
        return False

    def _round(self, values: Array | None) -> None:
        began = time.monotonic()
        self.best.round(values)
        self._next_rounding = time.monotonic() + 1 + 5 * (time.monotonic() - began)

    def _hold(self, fixings: dict[int, int]) -> None:
        """Fix these columns, and free those that the last call fixed."""
        columns = list(self._changed | fixings)
        lower, upper = ([fixings.get(column, free) for column in columns] for free in (0.0, 1.0))
        self.relaxation.set_bounds(np.array(columns, np.intp), np.array(lower), np.array(upper))
        self._changed = fixings

    def _branch(self, root: Point, nodes: int, growth: float = 1) -> bool:
        """Dive, then go on from the best open node. False if it gives up.

        Past `nodes`, it goes on for up to `growth` times as many, as it closes more of the gap.
        """
        heap: list[tuple[float, int, _Node]] = []
        point: Point | None = root
        node, gains, score = _Node({}, 0, 0, root.bound), self.relaxation.reduced_costs(), -np.inf
        for number in count():
            if point is not None and self._needs_branching(point):
                bound = max(point.bound, -heap[0][0]) if heap else point.bound
                other, node = self._children(node, point)
                heapq.heappush(heap, (-point.bound, -number, other))
            elif heap and -heap[0][0] > self.best.cutoff:
                bound = -heap[0][0]
                node = heapq.heappop(heap)[2]
            else:
                return True
            self._bound_by(bound)
            closed = (root.bound - bound) / (root.bound - self.best.score)
            if number >= nodes * growth**closed:
                break
            if self.best.score > score:
                score = self.best.score
                self._fix_by_reduced_costs(root.bound - self.best.cutoff + 2 * TOLERANCE, gains)
            self._hold(node.fixings)
            point = self._tighten()
            if (reached := point.bound if point else self.best.score) > -np.inf:
                self._pseudocosts.record(
                    node.column, node.before, node.fixings[node.column], node.bound - reached
                )
        self._hold({})
        return False

    def _children(self, node: _Node, point: Point) -> list[_Node]:
        """The branches at 0 and at 1."""
        columns = fractional(point.values[: self.size])
        column = self._pseudocosts.choose(columns, point.values[columns], self.relaxation.row_prices(columns))
        return [
            _Node(node.fixings | {column: value}, column, point.values[column], point.bound)
            for value in (0, 1)
        ]

    @cached_property
    def _pseudocosts(self) -> Pseudocosts:
        return Pseudocosts(self.size)

    def _fix_by_reduced_costs(self, gap: float, gains: Array | None = None) -> None:
        """Hold each column at its bound if leaving it would lose more than the gap."""
        relaxation, whole = self.relaxation, len(self.formulation.costs)
        gains = (relaxation.reduced_costs() if gains is None else gains)[:whole]
        free = (relaxation.upper > relaxation.lower)[:whole]
        columns = (free & (np.abs(gains) > gap)).nonzero()[0]
        values = (gains[columns] > 0).astype(float)
        relaxation.set_bounds(columns, values, values)

    def _solve_integer(self, branched: bool) -> None:
        """Solve, add the rows that the answer breaks, and solve again."""
        relaxation, size, loop = self.relaxation, self.size, self.loop
        if self._pause < self.deadline and branched and self.best.world is None:
            self._find_incumbent()
        values = np.zeros(0)
        while point := self._root():
            self._fix_by_reduced_costs(point.bound - self.best.cutoff + 2 * TOLERANCE)
            loop.complete(_ROWS)
            if not (point := self._root()):
                return
            start = None if self.best.world is None else self.best.world[:size].astype(float)
            parts = Decomposition(relaxation, point.values, size, self.reduced.passes)
            result = parts.solve(self.seconds, start, branched)
            if result.values is None:
                return
            self.latest = result.values
            self._bound_by(result.bound)
            before, values = values, np.concatenate((np.rint(result.values[:size]), result.values[size:]))
            if not result.finished:
                raise OutOfTimeError
            self.best.offer_columns(values)
            if result.bound <= self.best.cutoff:
                return
            # A row that is broken by less than the solver's own tolerance would be added for ever.
            repeated = before.shape == values.shape and np.abs(before - values).max() < TOLERANCE
            if repeated or not loop.separate(values):
                if self.best.world is None:
                    raise MlnparseError(
                        "the solver's answer breaks a rule; bring the scores and weights closer in size"
                    )
                return
            self._round(values)
