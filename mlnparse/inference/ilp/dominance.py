"""Dominated columns among interchangeable atoms, such as the kinds of one edge.

Atoms are interchangeable if they exclude each other and feed the same gates and groups, at equal weights.
Any world can then trade one for a better one, so of Edge(1, 0, Causal) at 2 and Edge(1, 0, Additional) at 1
only the first can be in a best world. This is MIP presolve's parallel-column rule (Achterberg et al. 2020).
"""

import numpy as np

from mlnparse.inference.grounding.arrays import NONE, Array, hashed, nodes_of
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.ilp.constraints import Groups
from mlnparse.logic.compiled import Term
from mlnparse.logic.syntax import Value


def interchangeable(network: GroundNetwork, groups: dict[Term, Groups], exclusive: Array) -> Groups:
    """`groups` are hard rules on pairs. `exclusive` marks the literals in any at-most-one group."""
    base, used = network.circuit.base, 0
    if not exclusive[:base].any():
        return Groups(NONE, NONE, NONE)
    # Atoms that feed the same gates and groups get the same sum of 64-bit hashes.
    marks = np.zeros(base, np.uint64)
    uses = [
        (layer.gates, layer.inputs, len(layer.outputs), layer.weights) for layer in network.circuit.layers
    ]
    uses += [(group.labels, group.members, len(group.sizes), None) for group in groups.values()]
    for owners, literals, count, weights in uses:
        if len(own := (nodes_of(literals) < base).nonzero()[0]):
            bits = hashed(used + 2 * owners[own] + (literals[own] < 0))
            bits = bits if weights is None else hashed(bits + weights[own].astype(np.uint64))
            np.add.at(marks, nodes_of(literals[own]), bits)
            used += 2 * count
    plain = exclusive[:base] & ~_named(network, groups)
    plain[0] = False
    return Groups.of(marks[plain], plain.nonzero()[0])


def _named(network: GroundNetwork, groups: dict[Term, Groups]) -> Array:
    """The hidden atoms that a rule may use together with another."""
    compiled, named = network.compiled, np.zeros(network.circuit.base, bool)
    terms = [t for t in compiled.soft + compiled.hard if len(t.conjunction.hidden) > 1 and t not in groups]
    masks = {name: np.zeros(network.scope.shape(name), bool) for name in compiled.base}
    for atom in (atom for term in terms for atom, _ in term.conjunction.atoms if atom.name in masks):
        index = [
            domain.positions.get(arg.value, slice(0)) if isinstance(arg, Value) else slice(None)  # type: ignore[arg-type]
            for arg, domain in zip(atom.args, network.domains(atom.name), strict=True)
        ]
        masks[atom.name][*index] = True
    for name, mask in masks.items():
        named[network.nodes(name)] = network.layout.by_node(name, mask.ravel())
    for name in {*(name for _, name in compiled.acyclic), *compiled.tabled}.intersection(compiled.base):
        named[network.nodes(name)] = True
    return named


def dominated(groups: Groups, costs: Array, lower: Array, upper: Array) -> Array:
    """The columns that are worse than the best possible one of their interchangeable group."""
    if not len(members := groups.members):
        return members
    starts = groups.sizes.cumsum() - groups.sizes
    gains = np.where(lower[members] > 0, np.inf, np.where(upper[members] > 0, costs[members], -np.inf))
    return members[gains < np.maximum.reduceat(gains, starts)[groups.labels]]
