"""Rows against cycles, where each vertex's edges come from one choice among exclusive atoms.

In an acyclic graph, some member of every set chooses no edge within the set. With one edge to a choice that
is the subtour row (Dantzig et al. 1954). Where a choice brings several, such as a set of parents, it counts
once however many lie within: the cluster row (Jaakkola et al. 2010), which is far tighter.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlnparse.inference.grounding.arrays import Array, distinct, matches, shared_label, spread
from mlnparse.inference.grounding.ground_network import TOLERANCE, GroundNetwork
from mlnparse.inference.ilp.hard_constraints import Structure

# Sets of up to so many vertices are grown from each vertex of a component that is not too large.
_LARGEST_SET = 12
_LARGEST_COMPONENT = 200


@dataclass(frozen=True)
class Choices:
    """Each of the `literals` gives its owner an edge to, or else from, another vertex. Owners are sorted."""

    literals: Array
    owners: Array
    others: Array
    single: Array
    """A mask of the vertices of whose literals at most one holds."""

    @cached_property
    def brings_several(self) -> bool:
        return len(distinct(self.literals)) < len(self.literals)

    def _entries(self, members: list[int]) -> tuple[Array, Array, Array]:
        """The edges within a set: their literals, and the places among the members of their two ends."""
        places = np.full(len(self.single), -1)
        places[members] = np.arange(len(members))
        owners, entries = spread(*matches(self.owners, np.array(members)))
        others = places[self.others[entries]]
        return self.literals[entries[others >= 0]], owners[others >= 0], others[others >= 0]

    def within(self, members: list[int]) -> Array:
        """The literals that bring an edge within the set, once for each owner."""
        literals, owners, _ = self._entries(members)
        return distinct(literals * len(members) + owners) // len(members)

    def crowded(self, members: list[int], values: Array) -> list[list[int]]:
        """Subsets whose rows the literals' values break, grown greedily from each member."""
        if not self.brings_several or not 2 < (size := len(members)) <= _LARGEST_COMPONENT:
            return []
        literals, owners, others = self._entries(members)
        held = values[literals] > TOLERANCE
        keys, choices = np.unique((literals * size + owners)[held], return_inverse=True)
        sets, shares, each = np.eye(size), values[keys // size], np.arange(size)
        owned, brought = sets[keys % size], np.zeros((len(keys), size))
        brought[choices, others[held]] = 1
        excess, found = np.zeros(size), {}
        for _ in range(min(size, _LARGEST_SET) - 1):
            inside = (sets @ brought.T > 0) * shares
            # A newcomer adds its own choices within the set, and the members' that only it brings within.
            gains = inside @ owned + (sets @ owned.T * (shares - inside)) @ brought - 2 * size * sets
            best = gains.argmax(1)
            sets[each, best] = 1
            excess += gains[each, best] - 1
            for start in ((excess > TOLERANCE) & (gains[each, best] > 1 + TOLERANCE)).nonzero()[0].tolist():
                found[sets[start].tobytes()] = [members[place] for place in sets[start].nonzero()[0]]
        return list(found.values())


def choices_of(network: GroundNetwork, structure: Structure, name: str) -> list[Choices]:
    """For outgoing and for incoming edges, under each exclusion that covers some vertex's."""
    return network.memo(
        (name, "choices"), network.gates_use_facts, lambda: list(_choices(network, structure, name))
    )


def _choices(network: GroundNetwork, structure: Structure, name: str) -> Iterator[Choices]:
    size, nodes = network.scope.shape(name)[0], np.arange(network.offsets[name], network.ends[name])
    possible = (~structure.false[nodes]).nonzero()[0]
    edges, literals = structure.implying(nodes[possible])
    ends = np.divmod(network.layout.keys(name)[possible], max(size, 1))
    is_input = np.arange(len(edges)) >= len(possible)
    is_disjunction = np.bincount(edges, minlength=len(possible)) > 1
    for labels in structure.exclusions:
        # A disjunction that is in no group stands back for its inputs.
        kept = is_input == (is_disjunction & (labels[nodes[possible]] < 0))[edges]
        kept = (kept & ~structure.false[literals]).nonzero()[0]
        for owners, others in (ends, ends[::-1]):
            single = shared_label(owners[edges[kept]], labels[literals[kept]], size) >= 0
            own = kept[single[owners[edges[kept]]]]
            own = own[owners[edges[own]].argsort(kind="stable")]
            if len(own):
                yield Choices(literals[own], owners[edges[own]], others[edges[own]], single)
