"""Why one atom is true or false in a solution."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlnparse.inference.conflicts import Conflict, find_conflict
from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.evidence_arrays import atom_keys, declared
from mlnparse.inference.grounding.ground_network import TOLERANCE, GroundNetwork
from mlnparse.inference.local_search.moves import Moves
from mlnparse.inference.map_inference import best_world
from mlnparse.inference.problem import Problem
from mlnparse.logic.evidence import read_arguments
from mlnparse.logic.source import write_atom

_SHOWN = 8


@dataclass(frozen=True)
class Explanation:
    """Atoms are written as in a `.db` file. A change in score is negative where it is a loss."""

    atom: str
    value: bool
    score: float
    """The atom's own score in the evidence."""
    rules: Mapping[str, float]
    """How each rule would change the score if this atom alone were flipped; -inf where a hard one breaks."""
    cost: float
    """How much less the best world with the atom flipped scores; infinite if there is none."""
    changes: Mapping[str, bool]
    """The other hidden atoms that differ in that world, with their truth there."""
    effects: Mapping[str, float]
    """How each soft rule changes the score in that world. The atoms' own scores make up the rest."""
    conflict: Conflict | None
    """What rules the flip out, if there is no such world."""
    optimal: bool
    """Whether both worlds are proven best."""

    def __str__(self) -> str:
        now, flipped = ("true", "false") if self.value else ("false", "true")
        lines = [f"{self.atom} is {now}; its own score is {self.score:+.2f}."]
        if self.rules:
            parts = [f"breaks {n}" if np.isinf(d) else f"{n} {d:+.2f}" for n, d in self.rules.items()]
            lines.append(f"  Making only this {flipped}: {_listed(parts)}.")
        if self.conflict:
            reason = f"because of {self.conflict}" if str(self.conflict) else "by its definition"
            return "\n".join([*lines, f"  It cannot be {flipped}, {reason}."])
        parts = [f"{name} {change:+.2f}" for name, change in self.effects.items()]
        parts.append(f"atoms' scores {0.0 - self.cost - sum(self.effects.values()):+.2f}")
        best = "best world" if self.optimal else "best world found"
        difference = f"{abs(self.cost):.2f} {'more' if self.cost < 0 else 'less'}"
        lines.append(f"  The {best} where it is {flipped} scores {difference}: {_listed(parts)}.")
        for truth, verb in ((True, "gains"), (False, "loses")):
            if atoms := [atom for atom, value in self.changes.items() if value == truth]:
                lines.append(f"  That world {verb} {_listed(atoms)}.")
        return "\n".join(lines)


def _listed(parts: list[str]) -> str:
    return ", ".join(parts[:_SHOWN]) + f" and {len(parts) - _SHOWN:,} more" * (len(parts) > _SHOWN)


def explain(problem: Problem, world: Array, optimal: bool, name: str, given: Any) -> Explanation:
    relation, predicate = problem.observed(name), declared(problem.network.theory, name)
    args = read_arguments(predicate, given)
    atom, keys = write_atom(name, args), atom_keys(predicate, [args], problem.network.evidence.domains)
    if relation is not None:
        value = bool(relation.at(keys)[0])
        return Explanation(
            atom, value, 0, {}, np.inf, {}, {}, Conflict((), ("!" * (not value) + atom,)), True
        )
    problem = problem.showing([name])
    network, weights, options = problem.network, problem.weights, problem.options
    world, nodes = network.circuit.evaluate(world), keys + network.offsets[name]
    value, score = bool(world[nodes[0]]), float(network.scores[nodes[0]])
    if any(keys[0] in masked for masked in network.evidence.masks.get(name, ())):
        score = np.inf if value else -np.inf
    rules, literal = _alone(problem, world, nodes), nodes if value else ~nodes
    outcome = best_world(network, weights, options, options.deadline(), literal)
    if outcome is None:
        return Explanation(atom, value, score, rules, np.inf, {}, {}, find_conflict(problem, literal), True)
    cost = network.objective(world, weights) - network.objective(outcome.world, weights)
    effects = _by_name(network, weights * (network.counts(outcome.world) - network.counts(world)))
    changes: dict[str, bool] = {}
    for other in network.compiled.base:
        before, after = world[network.nodes(other)], outcome.world[network.nodes(other)]
        for truth in (True, False):
            differing = network.atoms(other, ((before != after) & (after == truth)).nonzero()[0])
            changes |= {write_atom(other, constants): truth for constants in differing}
    changes.pop(atom, None)
    cost = 0.0 if abs(cost) < TOLERANCE else cost
    return Explanation(atom, value, score, rules, cost, changes, effects, None, optimal and not outcome.gap)


def _alone(problem: Problem, world: Array, nodes: Array) -> dict[str, float]:
    network = problem.network
    changes = np.zeros(len(problem.weights))
    for rule, (change,) in Moves(network, world, np.zeros(1, np.intp), nodes, 1).counts():
        changes[rule] += (
            -np.inf if network.compiled.rules[rule].hard and change else problem.weights[rule] * change
        )
    return _by_name(network, changes)


def _by_name(network: GroundNetwork, changes: Array) -> dict[str, float]:
    named: dict[str, float] = {}
    for rule, change in zip(network.compiled.rules, changes.tolist(), strict=True):
        if abs(change) > 1e-9:
            named[rule.name] = named.get(rule.name, 0) + change
    return named
