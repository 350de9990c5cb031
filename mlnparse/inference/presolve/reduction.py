"""What is left for the integer program: a smaller ground network, and factors beside it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from mlnparse.inference.grounding.arrays import NONE, Array
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.world import Outcome, World
from mlnparse.inference.presolve.dual_fixing import narrowed
from mlnparse.inference.presolve.lifted import Feature, LiftedProblem
from mlnparse.inference.presolve.passes import Passes
from mlnparse.inference.presolve.patterns import Pattern
from mlnparse.inference.presolve.tables import Factors, combined, slots_of
from mlnparse.inference.presolve.variables import Variables

# The separation of a factor reads its whole table, so past this size single groundings do better.
_LARGEST_TABLE = 10_000


@dataclass(frozen=True)
class Reduced:
    """It has the same hidden atoms as `whole`, and each of its worlds has the same score there."""

    network: GroundNetwork
    factors: list[Factors]
    weights: Array
    whole: GroundNetwork
    passes: Passes
    partial: frozenset[str]
    """The gates that are grounded only where a rule reads them."""

    def outcome(self, world: Array, gap: float) -> Outcome:
        """`world` is the truth of every literal of the smaller network."""
        network = self.network
        known = {name: world[network.nodes(name)] for name in network.offsets if name not in self.partial}
        return Outcome(World(self.whole, world[: network.base], known), gap, lambda: self.objective(world))

    def objective(self, world: Array) -> float:
        soft = (self._values(factors, world).sum() for factors in self.factors if not factors.hard)
        return self.network.objective(world, self.weights) + float(sum(soft))

    def _states(self, slot: Variables, world: Array) -> Array:
        truth = slot.by_label(world[self.network.nodes(slot.name)])
        return truth.argmax(1) + truth.any(1) if slot.optional else truth.argmax(1)

    def _values(self, factors: Factors, world: Array) -> Array:
        return factors.values([self._states(slot, world) for slot in factors.slots])

    def forbidden_states(self, world: Array) -> Iterator[Array]:
        """Where the world breaks a hard factor, a literal for each slot's state, as (slot, factor)."""
        for factors in (factors for factors in self.factors if factors.hard):
            if len(broken := self._values(factors, world).nonzero()[0]):
                literals = []
                for slot, variables in zip(factors.slots, factors.scopes[:, broken], strict=True):
                    labels = self._states(slot, world)[variables] - slot.optional
                    nodes = self.network.offsets[slot.name] + slot.keys(variables, np.maximum(labels, 0))
                    literals.append(np.where(labels < 0, ~nodes, nodes))
                yield np.array(literals)


def reduced(lifted: LiftedProblem, every_world: bool = False) -> Reduced:
    """With `every_world`, no world is dropped for being worse than another."""
    passes = lifted.passes
    tabled = {
        feature: factors
        for feature in (lifted.features if passes.allows("tables") else ())
        if _suits_a_table(lifted, feature) and (factors := lifted.factors(feature)) is not None
    }
    families = combined(tabled.values())
    passes.note("tables", bool(families))
    network, partial = narrowed(_without(lifted, tabled), lifted, every_world)
    return Reduced(network, families, lifted.weights, lifted.network, passes, partial)


def _without(lifted: LiftedProblem, tabled: Mapping[Feature, Factors]) -> GroundNetwork:
    """The network less the features that became factors."""
    network, scores, fixed = lifted.network, dict(lifted.scores), dict(lifted.network.evidence.fixed)
    for feature in (feature for feature in tabled if feature.definition):
        name = str(feature.definition)
        if feature.weight is not None:
            del scores[name]
        elif len(true := fixed.pop(name)[0]):
            fixed[name] = true, NONE
    terms = frozenset(term for feature in tabled for term in feature.terms)
    read = frozenset(slot.name for factors in tabled.values() for slot in factors.slots)
    compiled = network.compiled.without(terms, frozenset({*scores, *fixed}), read)
    return network.variant(compiled, replace(network.evidence, scores=scores, fixed=fixed))


def _suits_a_table(lifted: LiftedProblem, feature: Feature) -> bool:
    pattern = lifted.pattern(feature)
    if not pattern or len(pattern.slots) < 2 or any(term.pairs for term in feature.terms):
        return False
    if all(slot.axis is None for slot in pattern.slots) or _has_few_rows(lifted, feature, pattern):
        return False
    slots = slots_of(pattern, lifted.variables, lifted.network.scope)
    return bool(np.prod([float(slot.states) for slot in slots]) <= _LARGEST_TABLE)


def _has_few_rows(lifted: LiftedProblem, feature: Feature, pattern: Pattern) -> bool:
    """Whether one row for each grounding is already as tight as a table, and smaller."""
    if feature.definition or not lifted.only_costs(feature):
        return False
    one_label = sum(slot.axis is not None for slot in pattern.slots) == 1 and not pattern.labels
    as_written = len(pattern.slots) == len(pattern.slot_of) == len(feature.conjunction.hidden)
    return pattern.is_potts or (feature.weight is None and one_label and as_written)
