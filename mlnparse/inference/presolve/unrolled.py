"""The gates under some literals, unrolled into trees with hidden atoms at the leaves.

Trees with the same shape, thresholds and marks on their leaves get the same hash, so one of them can be
evaluated for all.
"""

from typing import NamedTuple

import numpy as np

from mlnparse.inference.grounding.arrays import Array, components, hashed, joined, nodes_of, spread
from mlnparse.inference.grounding.circuit import Circuit
from mlnparse.inference.grounding.deadline import check_deadline


class _Level(NamedTuple):
    nodes: Array
    is_atom: Array
    parents: Array
    """For each item of the next level, its place in this one."""
    edges: Array


class Unrolled:
    def __init__(self, circuit: Circuit, literals: Array, limit: int) -> None:
        """A gate has one tree however often it is among the literals. It stops at `limit` items a level."""
        self.literals, self._base = literals, circuit.base
        self._read(circuit)
        nodes = nodes_of(literals)
        keys = np.where(nodes >= circuit.base, nodes, circuit.size + np.arange(len(nodes)))
        used = np.zeros(circuit.size + len(nodes), bool)
        used[keys] = True
        self.roots = (used.cumsum() - 1)[keys]
        """Each literal's tree."""
        nodes = np.concatenate((np.arange(circuit.size), nodes))[used]
        self._levels, self.too_large = list[_Level](), False
        trees, leaves = np.arange(len(nodes)), []
        while len(nodes) and not self.too_large:
            check_deadline()
            counts, is_atom = self._counts[nodes], (nodes > 0) & (nodes < circuit.base)
            self.too_large = counts.sum() > limit
            parents, edges = spread(self._starts[nodes], counts * (not self.too_large))
            self._levels.append(_Level(nodes, is_atom, parents, edges))
            leaves.append((trees[is_atom], nodes[is_atom]))
            trees, nodes = trees[parents], nodes_of(self._inputs[edges])
        self.trees, self.atoms = (joined([leaf[part] for leaf in leaves]) for part in (0, 1))
        """Each leaf's tree and atom."""

    def _read(self, circuit: Circuit) -> None:
        """The layers as one, by node. Node 0 is a gate with no inputs, which never reaches its threshold."""
        layers = circuit.layers
        outputs, sizes = joined([own.outputs for own in layers]), joined([own.sizes for own in layers])
        nodes = nodes_of(outputs)
        self._starts, self._counts, self._negated, self._thresholds = np.zeros((4, circuit.size), np.intp)
        self._starts[nodes], self._counts[nodes] = sizes.cumsum() - sizes, sizes
        self._negated[nodes] = outputs < 0
        self._thresholds[0], self._thresholds[nodes] = 1, joined([own.thresholds for own in layers])
        self._inputs = joined([own.inputs for own in layers])
        weights = [np.ones(len(own.inputs)) if own.weights is None else own.weights for own in layers]
        self._weights = joined(weights).astype(np.intp)

    def sites(self, owners: Array, is_linking: Array) -> Array:
        """A number from 0 for each tree, shared by those that belong together.

        They do if their literals have one owner, their roots have the same inputs, or they have an atom in
        common that `is_linking`.
        """
        top = self._levels[0]
        count, same = len(top.nodes), (owners[1:] == owners[:-1]).nonzero()[0]
        inputs = np.zeros(count, np.uint64)
        np.add.at(inputs, top.parents, hashed(nodes_of(self._inputs[top.edges])))
        order = inputs.argsort()
        alike = ((inputs[order[1:]] == inputs[order[:-1]]) & (inputs[order[1:]] != 0)).nonzero()[0]
        linking = is_linking[self.atoms]
        first = self.roots[same], order[alike], self.trees[linking]
        second = self.roots[same + 1], order[alike + 1], count + self.atoms[linking]
        labels = components(np.concatenate(first), np.concatenate(second), count + self._base)[:count]
        return ((labels == np.arange(count)).cumsum() - 1)[labels]

    def hashes(self, marks: Array) -> Array:
        """For each literal, given a small whole number for each leaf."""
        below, end = np.zeros(0, np.uint64), len(marks)
        marked = hashed(np.arange(marks.max(initial=0) + 1) + 2**62)
        for nodes, is_atom, parents, edges in reversed(self._levels):
            own, gates = np.zeros(len(nodes), np.uint64), (~is_atom).nonzero()[0]
            signed = 2 * self._weights[edges] + (self._inputs[edges] < 0)
            np.add.at(own, parents, hashed(below + signed.view(np.uint64)))
            kinds = 2 * self._thresholds[nodes[gates]] + self._negated[nodes[gates]]
            own[gates] = hashed(own[gates] + kinds.view(np.uint64))
            start = end - len(nodes) + len(gates)
            own[is_atom] = marked[marks[start:end]]
            below, end = own, start
        return hashed(below[self.roots] + (self.literals < 0))

    def allowed(self, atoms: Array, conjunctions: list[Array]) -> Array:
        """For each assignment of these atoms, whether no conjunction of literals holds."""
        numbers = np.arange(2 ** len(atoms))
        known = {atom: (numbers >> place & 1).astype(bool) for place, atom in enumerate(atoms.tolist())}

        def truth(literal: int) -> Array:
            if (node := max(literal, ~literal)) not in known:
                check_deadline()
                edges = slice(self._starts[node], self._starts[node] + self._counts[node])
                inputs = np.array([truth(own) for own in self._inputs[edges].tolist()], bool)
                sums = self._weights[edges] @ inputs.reshape(-1, len(numbers))
                known[node] = (sums >= self._thresholds[node]) != self._negated[node]
            return known[node] if literal >= 0 else ~known[node]

        return ~np.any([np.all([truth(own) for own in part.tolist()], 0) for part in conjunctions], 0)
