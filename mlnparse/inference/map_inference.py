"""The most probable world (MAP inference), and the next best. docs/solving.md follows one problem through.

1. The rules are read as variables and features, with nothing grounded (presolve/lifted.py).
2. A known algorithm solves the problem if it has that form (combinatorial/).
3. Otherwise the problem is reduced (presolve/), stated as an integer program and searched (ilp/).

presolve/passes.py lists the passes within these steps.
"""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from mlnparse.errors import InputError, LimitError
from mlnparse.inference.combinatorial.relaxations import known_best, known_ranking
from mlnparse.inference.grounding.arrays import NONE, Array
from mlnparse.inference.grounding.deadline import OutOfTimeError, stopping_at
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.world import Outcome
from mlnparse.inference.ilp.branch_and_cut import Search
from mlnparse.inference.ilp.cut_loop import CutLoop
from mlnparse.inference.ilp.formulation import Formulation, impossible_literals
from mlnparse.inference.ilp.solvers import find_solver
from mlnparse.inference.presolve.cardinality import projection
from mlnparse.inference.presolve.closures import with_closures, without_closures
from mlnparse.inference.presolve.lifted import LiftedProblem
from mlnparse.inference.presolve.passes import Passes
from mlnparse.inference.presolve.reduction import reduced

GRACE = 0.7
"""Past the time limit, how long to go on looking for a first world that satisfies the hard rules."""


@dataclass(frozen=True)
class Options:
    time_limit: float | None = None
    solver: str | None = None
    passes: Passes = field(default_factory=Passes)

    def __post_init__(self) -> None:
        find_solver(self.solver)
        limit = self.time_limit
        if limit is not None and not (isinstance(limit, int | float | np.number) and limit >= 0):
            raise InputError(f"the time limit must be a number of seconds, 0 or more, not {limit!r}")

    def deadline(self) -> float:
        return np.inf if self.time_limit is None else time.monotonic() + self.time_limit


@contextmanager
def keeping_to(deadline: float) -> Iterator[None]:
    """Raise `LimitError` from any step that is still running when the grace after the deadline ends."""
    try:
        with stopping_at(deadline + GRACE):
            yield
    except OutOfTimeError:
        raise LimitError(
            "no world that satisfies the hard rules was found in time; raise the time limit"
        ) from None


def best_world(
    network: GroundNetwork, weights: Array, options: Options, deadline: float, ruled_out: Array = NONE
) -> Outcome | None:
    """None if no world satisfies the hard rules with the literals `ruled_out` false."""
    with keeping_to(deadline):
        network = network.ruling_out(ruled_out) if len(ruled_out) else network
        return _best(LiftedProblem(network, weights, options.passes), options, deadline, with_heuristic=True)


def _best(lifted: LiftedProblem, options: Options, deadline: float, with_heuristic: bool) -> Outcome | None:
    if lifted.passes.allows("closures") and (found := without_closures(lifted)):
        lifted.passes.note("closures")
        network, closures = found
        outcome = _best(
            LiftedProblem(network, lifted.weights, lifted.passes), options, deadline, with_heuristic
        )
        return outcome and with_closures(outcome, closures, lifted.network)
    if outcome := known_best(lifted):
        return outcome
    if (formulation := _formulation(lifted, every_world=False)) is None:
        return None
    formulation.drop_dominated()
    with closing(CutLoop(formulation, find_solver(options.solver))) as loop:
        return Search(
            loop, deadline, partial(_easier_world, lifted, options) if with_heuristic else None
        ).run()


def _formulation(lifted: LiftedProblem, every_world: bool) -> Formulation | None:
    """None if the facts and the rules on single atoms contradict each other."""
    smaller = reduced(lifted, every_world)
    false = impossible_literals(smaller.network)
    if (false & false[::-1]).any():
        return None
    formulation = Formulation(smaller, false)
    return None if (formulation.lower > formulation.upper).any() else formulation


def _easier_world(lifted: LiftedProblem, options: Options, deadline: float, needed: bool) -> Array | None:
    """For a search that is taking long, the atoms of the best world under an easier objective.

    It leaves out all that ties atoms together softly. If a world is `needed` and that gives none, another
    prefers the same label everywhere, which hard rules such as transitivity seldom object to.
    """
    network, compiled = lifted.network, lifted.network.compiled
    weights = lifted.weights.copy()
    weights[[term.rule for term in compiled.soft if len(term.conjunction.hidden) > 1]] = 0
    scores = {name: own for name, own in lifted.scores.items() if projection(compiled, name)}
    objectives = []
    if (weights != lifted.weights).any() or len(scores) < len(lifted.scores):
        objectives.append((weights, scores))
    if needed:
        uniform = {}
        for name, own in lifted.variables.items():
            variables, labels = np.arange(own.count)[:, None], np.arange(own.labels)
            uniform[name] = np.empty(own.count * own.labels)
            uniform[name][own.keys(variables, labels)] = -(1 + labels) * (2 - variables / max(own.count, 1))
        objectives.append((0 * weights, uniform))
    for number, (weights, scores) in enumerate(objectives):
        now = time.monotonic()
        until = now + (deadline - now) / (len(objectives) - number)
        easier = network.variant(compiled, replace(network.evidence, scores=scores))
        with suppress(OutOfTimeError), stopping_at(until):
            if outcome := _best(
                LiftedProblem(easier, weights, Passes()), options, until, with_heuristic=False
            ):
                return outcome.found.atoms
    return None


def ranked_worlds(
    network: GroundNetwork, weights: Array, options: Options, deadline: float, count: int
) -> tuple[list[Outcome], bool]:
    """Up to `count` worlds from the best down, and whether the time ran out before there were so many."""
    lifted, found = LiftedProblem(network, weights, options.passes), list[Outcome]()
    with keeping_to(deadline):
        try:
            for outcome in known_ranking(lifted) or _excluding_each(lifted, options, deadline):
                found.append(outcome)
                if len(found) == count or time.monotonic() > deadline:
                    return found, len(found) < count
        except OutOfTimeError:
            if not found:
                raise
            return found, True
    return found, False


def _excluding_each(lifted: LiftedProblem, options: Options, deadline: float) -> Iterator[Outcome]:
    """The world that `best_world` gives, and then each best world that differs from all before it."""
    if not (outcome := _best(lifted, options, deadline, with_heuristic=True)):
        return
    yield outcome
    formulation = _formulation(lifted, every_world=True)
    assert formulation is not None
    with closing(CutLoop(formulation, find_solver(options.solver))) as loop:
        while True:
            loop.exclude(formulation.reduced.own_atoms(outcome.found.atoms))
            if not (outcome := Search(loop, deadline).run()):
                return
            yield outcome
