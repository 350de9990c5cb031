"""A world given by its hidden atoms alone. Definitions and counts are worked out when they are read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.bindings import Scope
from mlnparse.inference.grounding.circuit import gate_truth
from mlnparse.inference.grounding.cycles import has_cycle
from mlnparse.inference.grounding.ground_network import GroundNetwork, Support
from mlnparse.inference.grounding.joins import join
from mlnparse.logic.normal import Conjunction


class World:
    """Joins on the true atoms answer every question here, so the network's circuit is never built."""

    def __init__(
        self, network: GroundNetwork, atoms: Array, known: Mapping[str, Array] | None = None
    ) -> None:
        """`atoms` is the truth of the first `network.base` nodes, and `known` that of any definitions."""
        self.network, self.atoms, self._truths = network, atoms, dict(known or {})

    @property
    def support(self) -> Scope:
        """The scope in which a hidden atom holds if it is true."""
        return replace(self.network.scope, relations=Support(self.network.scope, self.truth, {}))

    def truth(self, name: str) -> Array:
        """The truth of a hidden predicate's or a gate's atoms, flat."""
        if name in self.network.compiled.base:
            return self.atoms[self.network.nodes(name)]
        if name not in self._truths:
            self._truths[name] = gate_truth(self.network.compiled.gate_named[name], self.support)
        return self._truths[name]

    def is_cyclic(self, name: str) -> bool:
        return has_cycle(self.truth(name), self.network.scope.shape(name)[0])

    def holds_anywhere(self, conjunction: Conjunction) -> bool:
        return any(rows.size for rows in join(conjunction.possible, self.support))


@dataclass(frozen=True)
class Outcome:
    """A world that satisfies the hard rules."""

    found: World
    gap: float
    """The most by which another world may score more."""
    objective: Callable[[], float]
    """Works out its score, less the constant that `GroundNetwork.objective` leaves out."""

    @cached_property
    def world(self) -> Array:
        """The truth of every literal. This grounds the whole circuit."""
        return self.found.network.circuit.evaluate(self.found.atoms)
