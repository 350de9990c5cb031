"""The best world that a search has found so far, and the ways to get one from a point."""

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.ground_network import TOLERANCE
from mlnparse.inference.ilp.cut_loop import CutLoop
from mlnparse.inference.ilp.formulation import impossible_literals
from mlnparse.inference.ilp.relaxation import Point
from mlnparse.inference.local_search.repair import broken, repair


class Incumbent:
    """It takes any world that breaks no hard rule, beats the last and is not excluded by the loop."""

    def __init__(self, loop: CutLoop) -> None:
        self.loop, self.formulation, self.network = loop, loop.formulation, loop.network
        self.reduced = loop.formulation.reduced
        self.world: Array | None = None
        self.score = -np.inf
        """It leaves out the formulation's constant."""

    @property
    def cutoff(self) -> float:
        """Where the bound is no more than this, there is no better world."""
        step = 0 if self.world is None else self.formulation.step
        return self.score + max(TOLERANCE, 0.99 * step)

    def take(self, point: Point) -> None:
        """For an integral solution of the LP that breaks no row."""
        self.world, self.score = self.loop.expansion.values(point.values) > 0.5, point.bound

    def offer_columns(self, values: Array) -> None:
        self._check(self.network.circuit.evaluate(self.loop.expansion.values(values) > 0.5))

    def offer_atoms(self, atoms: Array | None) -> None:
        """They are the whole network's. Any that the presolver dropped turn false, which loses nothing."""
        if atoms is not None:
            self._check(self.network.circuit.evaluate(self.reduced.own_atoms(atoms)))

    def round(self, values: Array | None) -> None:
        """Offer a world near a point, or near the scores alone."""
        expansion, size = self.loop.expansion, self.formulation.size
        priorities = self.loop.relaxation.costs[:size] + self.network.scores * expansion.is_sum
        if values is not None:
            priorities = expansion.values(values)[:size] - 0.5 + 1e-3 * np.tanh(priorities / 10)
        self.repair(priorities)

    def repair(self, priorities: Array) -> None:
        world = repair(self.network, self.formulation.false, priorities, self.reduced.forbidden_states)
        if world is not None:
            self._offer(world)

    def climb(self, deadline: float) -> None:
        from mlnparse.inference.local_search.hill_climbing import MAX_CLIMBED_NODES, climb

        whole = self.reduced.whole
        if self.world is not None and max(whole.ends.values(), default=0) <= MAX_CLIMBED_NODES:
            start = self.reduced.outcome(self.world, 0).world
            self.offer_atoms(climb(whole, self.reduced.weights, impossible_literals(whole), start, deadline))

    def _check(self, world: Array) -> None:
        faults = broken(self.network, world, self.formulation.false, self.reduced.forbidden_states)
        if next(faults, None) is None:
            self._offer(world)

    def _offer(self, world: Array) -> None:
        score = self.reduced.objective(world) - self.formulation.constant
        if score > self.score and world[: self.network.base].tobytes() not in self.loop.excluded:
            self.world, self.score = world, score
