"""Tries the known algorithms. Penalties and hard rules that one cannot hold are left out and then checked.

They can only cost, so an answer that happens to break none of them is the best world.
"""

from collections.abc import Iterator

import numpy as np

from mlnparse.inference.combinatorial.pairwise import Answer, pairwise_answers
from mlnparse.inference.combinatorial.selection import selection_answer
from mlnparse.inference.grounding.world import Outcome, World
from mlnparse.inference.presolve.lifted import Feature, LiftedProblem
from mlnparse.logic.compiled import Compiled
from mlnparse.logic.normal import Conjunction


def known_best(lifted: LiftedProblem) -> Outcome | None:
    """None if no algorithm proves a world best."""
    if (answer := selection_answer(lifted)) and (outcome := _checked(lifted, answer)):
        return outcome
    first = next(pairwise_answers(lifted), None)
    return first and _checked(lifted, first)


def known_ranking(lifted: LiftedProblem) -> Iterator[Outcome] | None:
    """Every world from the best down, if the whole problem is a chain."""
    answers = pairwise_answers(lifted)
    first, network = next(answers, None), lifted.network
    if not first or first.algorithm != "viterbi" or first.left or network.compiled.acyclic:
        return None
    if any(len(true) for name, (true, _) in network.evidence.fixed.items() if name not in lifted.variables):
        return None
    return (
        outcome for part in ([first], answers) for answer in part if (outcome := _checked(lifted, answer))
    )


def _checked(lifted: LiftedProblem, answer: Answer) -> Outcome | None:
    network, compiled = lifted.network, lifted.network.compiled
    world = World(network, np.concatenate(([False], *answer.truths)))
    left = sorted(answer.left, key=lambda feature: _join_depth(feature.conjunction, compiled))
    if answer.score == -np.inf or any(_costs(world, feature) for feature in left):
        return None
    for name, (true, _) in network.evidence.fixed.items():
        if len(true) and not world.truth(name)[true].all():
            return None
    for rule, name in compiled.acyclic if answer.algorithm != "arborescence" else ():
        if (compiled.rules[rule].hard or lifted.weights[rule]) and world.is_cyclic(name):
            return None
    lifted.passes.note(answer.algorithm)
    return Outcome(world, 0.0, lambda: answer.score)


def _join_depth(conjunction: Conjunction, compiled: Compiled) -> int:
    """The most variables in a join of its check. One failure is enough, so small joins go first."""
    gates = filter(None, (compiled.gate_named.get(atom.name) for atom, _ in conjunction.atoms))
    return max(len(own.variables) for own in (conjunction, *(term for gate in gates for term in gate.terms)))


def _costs(world: World, feature: Feature) -> bool:
    if feature.definition and feature.values:
        return bool(feature.values.at(world.truth(feature.definition).nonzero()[0]).any())
    return world.holds_anywhere(feature.conjunction)
