"""A world that the engine found, and what can be asked about it."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.violations import Violation, constant_score, find_violations
from mlnparse.inference.grounding.world import Outcome, World
from mlnparse.inference.problem import Problem
from mlnparse.logic.syntax import Constant

if TYPE_CHECKING:
    from mlnparse.inference.explanation import Explanation


class Solution:
    """A world that satisfies every hard rule."""

    def __init__(self, problem: Problem, outcome: Outcome) -> None:
        self._problem, self._outcome = problem, outcome
        self.gap = float(outcome.gap)
        """The most by which another world's score may exceed this one's."""
        self.optimal = self.gap == 0
        """Whether it is proven, over every atom, that no world scores more."""

    def true(self, predicate: str) -> list[tuple[Constant, ...]]:
        """The arguments of a predicate's true atoms, sorted."""
        relation = self._problem.observed(predicate)
        keys = self._truth(predicate).nonzero()[0] if relation is None else relation.keys
        return self._problem.network.atoms(predicate, keys)

    def array(self, predicate: str) -> Array:
        """The truth of a predicate's atoms, with one axis an argument, as scores are given."""
        relation = self._problem.observed(predicate)
        shape = self._problem.network.scope.shape(predicate)
        flat = self._truth(predicate).copy() if relation is None else relation.at(np.arange(math.prod(shape)))
        return flat.reshape(shape)

    def _truth(self, predicate: str) -> Array:
        world, shown = self._outcome.found, self._problem.showing([predicate]).network
        return (world if shown is self._problem.network else World(shown, world.atoms)).truth(predicate)

    @property
    def inferred(self) -> list[str]:
        """The hidden predicates, and the definitions that depend on them."""
        return self._problem.inferred()

    @cached_property
    def score(self) -> float:
        """The scores of the true atoms, plus each soft rule's weight times its true groundings."""
        network, weights = self._problem.network, self._problem.weights
        return self._outcome.objective() + constant_score(network, weights)

    @cached_property
    def violations(self) -> list[Violation]:
        """Each grounding that is false under a positive weight, or true under a negative one."""
        return find_violations(self._outcome.found, self._problem.weights, bonuses=True)

    @cached_property
    def penalties(self) -> list[Violation]:
        """The violations without the many unearned bonuses of rules such as `0.5 Link(i, j) ^ Root(j)`."""
        return find_violations(self._outcome.found, self._problem.weights, bonuses=False)

    def why(self, predicate: str, args: Any = ()) -> "Explanation":
        """Why an atom is true or false: its score, the rules that bear on it, and the cost of a flip."""
        from mlnparse.inference.explanation import explain

        return explain(self._problem, self._outcome.found.atoms, self.optimal, predicate, args)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Solution holds its ground network and cannot be pickled; keep true(...) and score")

    def __repr__(self) -> str:
        return f"<mlnparse.Solution, {'optimal' if self.optimal else f'gap {self.gap:.4g}'}>"


class Ranking(list[Solution]):
    """Worlds from the best down."""

    def __init__(self, solutions: list[Solution], timed_out: bool) -> None:
        super().__init__(solutions)
        self.timed_out = timed_out
        """Whether the list is short because the time ran out, and not because there are no more worlds."""
