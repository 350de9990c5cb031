"""Hidden atoms as the states of many-valued variables.

Under `Tag(token, tag!)`, each token is one variable whose states are the tags. If the hard rules say only
"at most one", state 0 is "none" and the atoms are the states from 1. A lone atom is the case of one label.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.presolve.cardinality import cardinality, merged
from mlnparse.logic.compiled import Term


@dataclass(frozen=True)
class Variables:
    """The variables of one predicate, numbered by its arguments other than the label's."""

    name: str
    shape: tuple[int, ...]
    axis: int | None = None
    """The label's argument; None if each atom is a variable."""
    optional: bool = True

    @cached_property
    def labels(self) -> int:
        return 1 if self.axis is None else self.shape[self.axis]

    @cached_property
    def states(self) -> int:
        return self.labels + self.optional

    @cached_property
    def count(self) -> int:
        return math.prod(self.shape) // self.labels

    @cached_property
    def _stride(self) -> int:
        return 1 if self.axis is None else math.prod(self.shape[self.axis + 1 :])

    def keys(self, variables: Array, labels: Array) -> Array:
        """The atom that gives each variable each label, broadcast."""
        if self._stride == 1:
            return variables * self.labels + labels
        outer, inner = np.divmod(variables, self._stride)
        return (outer * self.labels + labels) * self._stride + inner

    def by_label(self, flat: Array) -> Array:
        """Values by atom, as (variable, label)."""
        return flat.reshape(-1, self.labels, self._stride).transpose(0, 2, 1).reshape(-1, self.labels)

    def by_state(self, flat: Array) -> Array:
        """Gains by atom, as (variable, state). "None" gains 0."""
        gains = self.by_label(flat)
        return np.concatenate((np.zeros((len(gains), 1)), gains), 1) if self.optional else gains

    def truth(self, states: Array) -> Array:
        """The truth of each atom, given each variable's state."""
        if self.axis is None:
            return states.astype(bool, copy=False)
        truth, chosen = np.zeros(self.count * self.labels, bool), (states >= self.optional).nonzero()[0]
        truth[self.keys(chosen, states[chosen] - self.optional)] = True
        return truth


def variables_of(network: GroundNetwork) -> tuple[dict[str, Variables], frozenset[Term]]:
    """Each hidden predicate's variables, and the hard terms that every assignment of states satisfies."""
    return network.memo("variables", False, lambda: _variables(network))


def _variables(network: GroundNetwork) -> tuple[dict[str, Variables], frozenset[Term]]:
    compiled, gates = network.compiled, network.compiled.gate_named
    found = {name: Variables(name, network.scope.shape(name)) for name in compiled.base}
    bounds = {
        term: bound
        for term in compiled.hard
        if not term.conjunction.uses_facts
        and not any(atom.name in gates and gates[atom.name].uses_facts for atom, _ in term.conjunction.atoms)
        and (bound := cardinality(network, term))
    }
    options = []
    for counted, kept, lower, upper in merged(list(bounds.values())):
        shape = found[counted.base].shape
        whole = len(counted.axes) == len(shape) == len(kept) + 1 and not counted.negated
        if whole and all(shape) and (upper == 1).all():
            (axis,) = set(counted.axes) - set(kept)
            options.append(Variables(counted.base, shape, axis, not (lower == 1).all()))
    # Exactly one is better than at most one, and a later argument is more often a label.
    found |= {option.name: option for option in sorted(options, key=lambda v: (not v.optional, v.axis))}
    implied = set()
    for term, (counted, kept, lower, upper) in bounds.items():
        own = found[counted.base]
        same = len(counted.axes) == len(own.shape) and set(counted.axes) - set(kept) == {own.axis}
        if same and not counted.negated and (lower <= (not own.optional)).all() and (upper >= 1).all():
            implied.add(term)
    return found, frozenset(implied)


def label_nodes(network: GroundNetwork, variables: Variables) -> Array:
    """(variable, label): the node of each atom."""
    keys = np.arange(variables.count * variables.labels)
    return network.memo(
        variables, False, lambda: variables.by_label(network.layout.nodes(variables.name, keys))
    )
