"""The groundings of soft rules that a world breaks, and its whole score."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from mlnparse.inference.grounding.arrays import Array, joined
from mlnparse.inference.grounding.bindings import Bindings, Scope
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.joins import join, join_all
from mlnparse.inference.grounding.world import World
from mlnparse.logic.compiled import Copy
from mlnparse.logic.source import write_constant
from mlnparse.logic.syntax import Constant

MAX_VIOLATIONS = 2_000_000
"""The most broken groundings of one rule that are listed."""


@dataclass(frozen=True)
class Violation:
    """A grounding that is false under a positive weight, or true under a negative one. `cost` is above 0."""

    rule: str
    variables: Mapping[str, Constant]
    cost: float

    def __str__(self) -> str:
        return f"{grounding_text(self.rule, self.variables)} costs {self.cost:.4g}"


def grounding_text(rule: str, variables: Mapping[str, Constant]) -> str:
    values = ", ".join(f"{name}={write_constant(value)}" for name, value in variables.items())
    return f"{rule} ({values})" if values else rule


def variable_values(rows: Bindings, names: tuple[str, ...]) -> list[dict[str, Constant]]:
    columns = []
    for name in names:
        constants = rows.scope.domains[rows.conjunction.types[name]].constants
        columns.append([constants[place] for place in rows.columns[name].tolist()])
    values = zip(*columns, strict=True) if names else [()] * rows.size
    return [dict(zip(names, row, strict=True)) for row in values]


def find_violations(world: World, weights: Array, bonuses: bool) -> list[Violation]:
    """In the order of the rules. Without `bonuses`, a rule of several variables lists no unearned bonus."""
    network, support, rules = world.network, world.support, world.network.compiled.rules
    found: list[tuple[int, Violation]] = []
    for copy in network.compiled.copies:
        rule, weight = rules[copy.rule], float(weights[copy.rule])
        for rows in _broken(network, copy, weight, support, bonuses or len(rule.variables) < 2):
            costs = (
                np.abs(rows.value(rule.factor) * weight).tolist()
                if rule.factor
                else [abs(weight)] * rows.size
            )
            values = variable_values(rows, rule.variables)
            found += [(copy.rule, Violation(rule.name, *pair)) for pair in zip(values, costs, strict=True)]
    for number, name in network.compiled.acyclic:
        if weights[number] and world.is_cyclic(name):
            found.append((number, Violation(rules[number].name, {}, float(weights[number]))))
    return [violation for _, violation in sorted(found, key=lambda pair: pair[0])]


def _broken(
    network: GroundNetwork, copy: Copy, weight: float, support: Scope, bonuses: bool
) -> Iterator[Bindings]:
    factor, variables = copy.everything.factor, copy.everything.variables
    if not weight:
        return
    if factor or weight * copy.sign < 0:
        for term in copy.terms:
            if (rows := join_all(term.whole.possible, support, MAX_VIOLATIONS)).size:
                yield rows.take((network.amounts(term, rows) * weight < 0).nonzero()[0]) if factor else rows
    if bonuses and (factor or weight * copy.sign > 0):
        held = [join_all(term.whole.possible, support).variable_keys(variables) for term in copy.terms]
        rows = join_all(copy.everything.whole, support, MAX_VIOLATIONS)
        missed = ~np.isin(rows.variable_keys(variables), joined(held))
        yield rows.take(
            (missed & (network.amounts(copy.everything, rows) * weight * copy.sign > 0)).nonzero()[0]
        )


def constant_score(network: GroundNetwork, weights: Array) -> float:
    """What `GroundNetwork.objective` leaves out: the part of the score that is the same in every world."""
    compiled = network.compiled
    terms = [copy.everything for copy in compiled.copies if copy.sign < 0]
    terms += [term for term in compiled.soft if not term.conjunction.hidden]
    total = sum(weights[rule] for rule, _ in compiled.acyclic)
    for term in terms:
        for rows in join(term.conjunction, network.scope) if weights[term.rule] else ():
            total += weights[term.rule] * network.amounts(term, rows).sum()
    return float(total)
