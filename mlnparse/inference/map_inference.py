"""The best world and the k best, through whichever shortcuts the formulation allows."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from mlnparse.errors import InputError
from mlnparse.inference.grounding.arrays import NONE, Array
from mlnparse.inference.grounding.ground_network import TOLERANCE, GroundNetwork
from mlnparse.inference.ilp.branch_and_cut import Outcome, Search
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.cut_loop import Model
from mlnparse.inference.ilp.dominance import drop_twins
from mlnparse.inference.ilp.formulation import Formulation, impossible_literals
from mlnparse.inference.ilp.solvers import find_solver
from mlnparse.inference.ilp.tree_dp import priced_forest
from mlnparse.inference.local_search.repair import broken


@dataclass(frozen=True)
class Options:
    time_limit: float | None = None
    solver: str | None = None

    def __post_init__(self) -> None:
        find_solver(self.solver)
        limit = self.time_limit
        if limit is not None and not (isinstance(limit, int | float | np.number) and limit >= 0):
            raise InputError(f"the time limit must be a number of seconds, 0 or more, not {limit!r}")

    def deadline(self) -> float:
        return np.inf if self.time_limit is None else time.monotonic() + self.time_limit


def best_world(
    network: GroundNetwork, weights: Array, options: Options, deadline: float, ruled_out: Array = NONE
) -> Outcome | None:
    """None if no world satisfies the hard rules with the literals `ruled_out` false."""
    false = impossible_literals(network, ruled_out)
    if (false & false[::-1]).any():
        return None
    formulation = Formulation(network, weights, false)
    drop_twins(formulation.structure.twins, formulation.costs, formulation.lower, formulation.upper)
    if len(formulation.tables.pairs):
        return _around_forest(formulation, options, deadline)
    return _search(formulation, formulation.lower, formulation.upper, options, deadline)


def _search(
    formulation: Formulation, lower: Array, upper: Array, options: Options, deadline: float
) -> Outcome | None:
    model = Model(formulation, lower, upper, find_solver(options.solver))
    with closing(model.relaxation.solver):
        return Search(model, deadline).run()


def _around_forest(formulation: Formulation, options: Options, deadline: float) -> Outcome | None:
    """Search among the choices that lose little, and widen that until no other could do better."""
    network, forest = formulation.network, priced_forest(formulation, deadline)
    if (bound := forest.bound) == -np.inf:
        return None
    world, score, slack = network.circuit.evaluate(forest.best), -np.inf, 0.0
    if next(broken(network, world, formulation.false), None) is None:
        score = network.objective(world, formulation.weights) - formulation.constant
    while bound - score > TOLERANCE and (score == -np.inf or time.monotonic() < deadline):
        slack = min(forest.bound - score, max(0.25, 3 * slack))
        everything = slack >= forest.losses[np.isfinite(forest.losses)].max()
        found = _search(formulation, *forest.within(slack + TOLERANCE), options, deadline)
        if found and found.score > score:
            world, score = found.world, found.score
        inside = found.score + found.gap if found else -np.inf
        bound = min(bound, inside if everything else max(inside, forest.bound - slack))
        if bound == -np.inf:
            return None
    return Outcome(world, score, bound - score if bound - score > TOLERANCE else 0.0)


def ranked_worlds(
    network: GroundNetwork, weights: Array, options: Options, deadline: float
) -> Iterator[Outcome]:
    """Every world from the best down, until the time is up."""
    false, base = impossible_literals(network), network.circuit.base
    if (false & false[::-1]).any():
        return
    formulation = Formulation(network, weights, false)
    model = Model(formulation, formulation.lower, formulation.upper, find_solver(options.solver))
    seen: set[bytes] = set()
    with closing(model.relaxation.solver):
        while outcome := Search(model, deadline, seen).run():
            yield outcome
            if time.monotonic() > deadline:
                return
            seen.add(outcome.world.tobytes())
            literals = np.where(outcome.world[:base], np.arange(base), ~np.arange(base))
            model.add(Rows.at_most(np.array([base - 1]), (np.zeros(base, np.intp), literals, 1)))
