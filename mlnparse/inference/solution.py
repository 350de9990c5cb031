"""A world that the engine found, and what can be asked about it."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from mlnparse.inference.grounding.violations import Violation, constant_score, find_violations
from mlnparse.inference.ilp.branch_and_cut import Outcome
from mlnparse.inference.problem import Problem
from mlnparse.logic.syntax import Constant

if TYPE_CHECKING:
    from mlnparse.inference.explanation import Explanation


class Solution:
    """A world that satisfies every hard rule."""

    def __init__(self, problem: Problem, outcome: Outcome) -> None:
        self._problem, self._world = problem, outcome.world
        self.gap = float(outcome.gap)
        """The most by which another world's score may exceed this one's."""
        self.optimal = self.gap == 0
        """Whether it is proven, over every atom, that no world scores more."""

    def true(self, predicate: str) -> list[tuple[Constant, ...]]:
        """The arguments of a predicate's true atoms, sorted."""
        network = self._problem.network
        if (relation := self._problem.observed(predicate)) is not None:
            return network.atoms(predicate, relation.keys)
        shown = self._problem.showing([predicate]).network
        world = self._world if shown is network else shown.circuit.evaluate(self._world)
        return shown.atoms(predicate, world[shown.nodes(predicate)].nonzero()[0])

    @property
    def inferred(self) -> list[str]:
        """The hidden predicates, and the definitions that depend on them."""
        return self._problem.inferred()

    @cached_property
    def score(self) -> float:
        """The scores of the true atoms, plus each soft rule's weight times its true groundings."""
        network, weights = self._problem.network, self._problem.weights
        return network.objective(self._world, weights) + constant_score(network, weights)

    @cached_property
    def violations(self) -> list[Violation]:
        """Each grounding that is false under a positive weight, or true under a negative one."""
        return find_violations(self._problem.network, self._problem.weights, self._world, bonuses=True)

    @cached_property
    def penalties(self) -> list[Violation]:
        """The violations without the many unearned bonuses of rules such as `0.5 Link(i, j) ^ Root(j)`."""
        return find_violations(self._problem.network, self._problem.weights, self._world, bonuses=False)

    def why(self, predicate: str, args: Any = ()) -> "Explanation":
        """Why an atom is true or false: its score, the rules that bear on it, and the cost of a flip."""
        from mlnparse.inference.explanation import explain

        return explain(self._problem, self._world, self.optimal, predicate, args)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Solution holds its ground network and cannot be pickled; keep true(...) and score")

    def __repr__(self) -> str:
        return f"<mlnparse.Solution, {'optimal' if self.optimal else f'gap {self.gap:.4g}'}>"
