"""Between the states of factors' slots and the LP's nodes. The state "none" is 1 less the sum of the rest."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from mlnparse.inference.grounding.arrays import FALSE, Array
from mlnparse.inference.grounding.ground_network import TOLERANCE, GroundNetwork
from mlnparse.inference.ilp.separation import Probe
from mlnparse.inference.presolve.tables import Factors
from mlnparse.inference.presolve.variables import label_nodes


def along(place: int, arity: int, values: Array) -> Array:
    """Values by (factor, state) of one slot, shaped to broadcast against the factors' tables."""
    return values.reshape(len(values), *[1] * place, values.shape[1], *[1] * (arity - place - 1))


def others(place: int, arity: int) -> tuple[int, ...]:
    """The tables' axes for every slot but one."""
    return tuple(1 + other for other in range(arity) if other != place)


class Slots:
    def __init__(self, factors: Factors, network: GroundNetwork) -> None:
        self.factors = factors
        self.nodes = [label_nodes(network, slot) for slot in factors.slots]

    def distributions(self, place: int, probe: Probe, variables: Array | slice = slice(None)) -> Array:
        """(variable, state): the point's marginals for variables of a slot's predicate."""
        labels = probe.literals[self.nodes[place][variables]]
        if not self.factors.slots[place].optional:
            return labels
        return np.concatenate((1 - labels.sum(1, keepdims=True), labels), 1)

    def marginals(self, chosen: Array, probe: Probe) -> list[Array]:
        """For each slot of the chosen factors, (factor, state)."""
        return [
            self.distributions(place, probe, own[chosen]) for place, own in enumerate(self.factors.scopes)
        ]

    def on(self, place: int, probe: Probe) -> Array:
        """The factors in which an optional slot is not wholly "none"."""
        held = np.logical_or.reduce(probe.literals[self.nodes[place]] > TOLERANCE, 1)
        return held[self.factors.scopes[place]].nonzero()[0]

    def possible(
        self, chosen: Array, states: Sequence[Array], false: Array, exclusions: Sequence[Array]
    ) -> Array:
        """A mask of the factors in which no state is a `false` atom, and no two are atoms with one label."""
        atoms, kept = [], np.ones(len(chosen), bool)
        for place, (slot, own) in enumerate(zip(self.factors.slots, states, strict=True)):
            nodes = self.nodes[place][self.factors.scopes[place, chosen], own - slot.optional]
            atoms.append(np.where(own < slot.optional, FALSE, nodes))
            kept &= (own < slot.optional) | ~false[nodes]
        for labels, (first, second) in product(exclusions, combinations(atoms, 2)):
            kept &= (
                (labels[first] < 0)
                | (labels[first] != labels[second])
                | (first == second)
                | (first * second == FALSE)
            )
        return kept

    def linear(self, place: int, chosen: Array | slice, values: Array) -> tuple[Array, Array, Array]:
        """Values by (factor, state) as nodes and coefficients by (factor, label), and a constant for each."""
        slot, nodes = self.factors.slots[place], self.nodes[place][self.factors.scopes[place, chosen]]
        if slot.optional:
            return nodes, values[:, 1:] - values[:, :1], values[:, 0]
        return nodes, values, np.zeros(len(values))

    def entries(self, place: int, chosen: Array, values: Array) -> tuple[tuple[Array, Array, Array], Array]:
        """The same as entries of a row for each factor, without the zeros."""
        nodes, coefficients, constants = self.linear(place, chosen, values)
        kept = coefficients.nonzero()
        return (kept[0], nodes[kept], coefficients[kept]), constants
