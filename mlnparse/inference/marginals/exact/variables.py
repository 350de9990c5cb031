"""Atoms of which at most one is true, as the states of one variable.

Under `COUNT(j, k: Edge(i, j, k)) <= 1`, each i is a variable with a state for each edge and one for none.
A gate that reads only one variable, such as `Link(i, j)` or `Root(i)`, is *unary*: a set of its states.
Any other gate is either a conjunction, written in place, or is *cut*: it becomes a variable itself.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from mlnparse.inference.grounding.arrays import (
    NONE,
    TRUE,
    Array,
    components,
    distinct,
    joined,
    nodes_of,
    shared_label,
    spread,
    summed,
    totals,
    with_negations,
)
from mlnparse.inference.grounding.circuit import Layer
from mlnparse.inference.grounding.ground_network import atom_blocks
from mlnparse.inference.marginals.exact.features import Features

MIXED = -1

# A conjunction is written in place if it has this few literals, or its table this few cells.
_NARROW, _SMALL = 3, 4096

Merge = Callable[[], tuple[Array, Array]]


class Grouping:
    """`variable` names each node's variable, or is MIXED. A *leaf* is a node that is a state."""

    def __init__(self, features: Features) -> None:
        self.circuit = circuit = features.circuit
        network = features.network
        self.size, self.leaves = circuit.size, np.zeros(circuit.size, bool)
        self.leaves[: network.circuit.base] = True
        self.leaves[[graph.cyclic for graph in features.graphs]] = True
        self.leaves &= ~(circuit.false | circuit.false[::-1])[: self.size]
        self._labels, blocks = np.arange(self.size), atom_blocks(network)
        for name in (name for name in network.compiled.base if network.theory.predicates[name].exclusive):
            own = blocks[network.offsets[name] - 1 : network.ends[name] - 1]
            _, firsts, back = np.unique(own, return_index=True, return_inverse=True)
            self._labels[network.nodes(name)] = network.offsets[name] + firsts[back]
        self._analyse()
        merges = self._merges(features)
        self._merge_all(merges)
        edges = nodes_of(joined([graph.literals for graph in features.graphs]))
        if len(edges := edges[self.variable[edges] == MIXED]):
            self.add_leaves(edges)
            self._merge_all(merges)

    def add_leaves(self, nodes: Array) -> None:
        self.leaves[nodes] = True
        self._analyse()

    def flips(self, nodes: Array) -> tuple[Array, Array]:
        """For unary nodes, the leaves that change them from their `default`: (which node, leaf)."""
        owners, places = spread(self._starts[nodes], self._counts[nodes])
        return owners, self._flips[places]

    def _analyse(self) -> None:
        self.variable = np.where(self.leaves, self._labels, MIXED)
        self.variable[0] = 0
        self.default = with_negations(np.zeros(self.size, bool))
        """The truth of each unary literal when every leaf is false."""
        self._flips = self.leaves.nonzero()[0]
        self._starts, self._counts = self.leaves.cumsum() - self.leaves, self.leaves.astype(np.intp)
        for layer in self.circuit.layers:
            nodes, inputs = nodes_of(layer.outputs), nodes_of(layer.inputs)
            shared = shared_label(layer.gates, self.variable[inputs], len(nodes))
            if not (unary := (shared != MIXED) & ~self.leaves[nodes]).any():
                continue
            sums, edges = layer.sums(self.default), unary[layer.gates].nonzero()[0]
            held = sums >= layer.thresholds
            self.variable[nodes[unary]] = shared[unary]
            self.default[layer.outputs[unary]], self.default[~layer.outputs[unary]] = (
                held[unary],
                ~held[unary],
            )
            shifts = np.where(self.default[layer.inputs[edges]], -1.0, 1.0)
            shifts *= 1 if layer.weights is None else layer.weights[edges]
            owners, leaves = self.flips(inputs[edges])
            keys, shifts = summed(layer.gates[edges][owners] * self.size + leaves, shifts[owners])
            gates, leaves = np.divmod(keys, self.size)
            flipped = (sums[gates] + shifts >= layer.thresholds[gates]) != held[gates]
            counts = np.bincount(gates[flipped], minlength=len(nodes))
            self._counts[nodes[unary]] = counts[unary]
            self._starts[nodes[unary]] = (len(self._flips) + counts.cumsum() - counts)[unary]
            self._flips = np.concatenate((self._flips, leaves[flipped]))

    def _merges(self, features: Features) -> list[Merge]:
        """Ways to join variables. Of two that overlap, such as rows and columns, the larger comes first."""
        forbidden = np.zeros(2 * self.size, bool)
        forbidden[self.circuit.forbidden] = True
        found: list[tuple[int, Merge]] = []
        for layer in (layer for layer in self.circuit.layers if layer.weights is None):
            if (kept := (forbidden[layer.outputs] & (layer.thresholds == 2))[layer.gates]).any():
                found.append((int(kept.sum()), partial(self._by_sets, layer.gates[kept], layer.inputs[kept])))
        if binary := [literals for literals in features.prohibitions if len(literals) == 2]:
            pairs = np.concatenate(binary, 1)
            pairs = pairs[:, nodes_of(pairs).all(0)]
            found.append((len(distinct(nodes_of(pairs).ravel())), partial(self._by_pairs, pairs)))
        return [merge for _, merge in sorted(found, key=lambda pair: -pair[0])]

    def _merge_all(self, merges: list[Merge]) -> None:
        place = 0
        while place < len(merges):
            old, new = merges[place]()
            if (old == new).all():
                place += 1
                continue
            renamed = np.arange(self.size)
            renamed[old] = new
            self._labels = renamed[self._labels]
            self._analyse()
            del merges[place]
            place = 0

    def _positive(self, literals: Array) -> Array:
        """Which are unary, and hold only if one of their variable's leaves does."""
        return (self.variable[nodes_of(literals)] != MIXED) & ~self.default[literals]

    def _leaf_counts(self) -> Array:
        return np.bincount(self._labels[self.leaves], minlength=self.size)

    def _by_sets(self, sets: Array, members: Array) -> tuple[Array, Array]:
        """Sets with at most one true member join their variables, if they cover every leaf of them."""
        fit = np.ones(sets[-1] + 1, bool)
        fit[sets[~self._positive(members)]] = False
        owners, leaves = self.flips(nodes_of(members[fit[sets]]))
        keys = distinct(sets[fit[sets]][owners] * self.size + leaves)
        sets, leaves = np.divmod(keys, self.size)
        owners, labels = np.divmod(distinct(sets * self.size + self._labels[leaves]), self.size)
        fit &= np.bincount(sets, minlength=len(fit)) == totals(owners, self._leaf_counts()[labels], len(fit))
        owners, labels = owners[fit[owners]], labels[fit[owners]]
        first = np.full(self.size, len(fit))
        np.minimum.at(first, labels, owners)
        fit[owners[first[labels] != owners]] = False
        return labels[fit[owners]], labels[owners.searchsorted(owners)][fit[owners]]

    def _by_pairs(self, pairs: Array) -> tuple[Array, Array]:
        """So do cliques of variables in which each leaf of one excludes each leaf of every other."""
        first, second = nodes_of(pairs[:, self._positive(pairs).all(0)])
        apart = self.variable[first] != self.variable[second]
        owners, first = self.flips(first[apart])
        owners, second = self.flips(second[apart][owners])
        first = first[owners]
        first, second = np.divmod(distinct(_unordered(first, second, self.size)), self.size)
        keys, counts = np.unique(
            _unordered(self._labels[first], self._labels[second], self.size), return_counts=True
        )
        (first, second), sizes = np.divmod(keys, self.size), self._leaf_counts()
        exclusive = counts == sizes[first] * sizes[second]
        labels = components(first[exclusive], second[exclusive], self.size)
        members = np.bincount(labels, minlength=self.size)
        clique = 2 * np.bincount(labels[first[exclusive]], minlength=self.size) == members * (members - 1)
        old = clique[labels].nonzero()[0]
        return old, labels[old]


def _unordered(first: Array, second: Array, size: int) -> Array:
    return np.minimum(first, second) * size + np.maximum(first, second)


class Variables:
    """Variable v has `sizes[v]` states: if several, cells from `starts[v]`. Variable 0 is for constants."""

    def __init__(self, features: Features, grouping: Grouping, read: Array) -> None:
        """`read` are the literals that conjunctions will be made of."""
        self.circuit, self._grouping = features.circuit, grouping
        self._find_conjunctions()
        self.cut = self._cut(np.concatenate((read, self.circuit.forbidden)))
        """A mask of the gates that are leaves."""
        if (self.cut & ~grouping.leaves).any():
            grouping.add_leaves(self.cut.nonzero()[0])
        leaves = grouping.leaves.nonzero()[0]
        labels = np.unique(np.append(0, grouping.variable[leaves]))
        self.of = np.where(grouping.variable == MIXED, MIXED, labels.searchsorted(grouping.variable))
        """Each node's variable, or MIXED."""
        self._number_states(leaves, len(labels))
        self.defined = np.bincount(self.of[leaves], minlength=len(labels)) == 1
        """A mask of the variables whose state follows from the others'."""
        self.defined[self.of[leaves[leaves < features.network.circuit.base]]] = False

    def _find_conjunctions(self) -> None:
        grouping, size = self._grouping, self.circuit.size
        self._conjunctive = np.zeros(2 * size, bool)
        self._negates = np.zeros(2 * size, bool)
        self._first_input, self._input_count = np.zeros(size, np.intp), np.zeros(size, np.intp)
        self._inputs, first = joined([layer.inputs for layer in self.circuit.layers]), 0
        states = np.bincount(grouping.variable[grouping.leaves], minlength=size) + 1
        widths, logs = np.ones(size), np.log(states[grouping.variable].clip(2))
        for layer in self.circuit.layers:
            nodes, inputs, count = nodes_of(layer.outputs), nodes_of(layer.inputs), len(layer.outputs)
            self._first_input[nodes], self._input_count[nodes] = (
                first + layer.sizes.cumsum() - layer.sizes,
                layer.sizes,
            )
            first += len(inputs)
            width, log = totals(layer.gates, widths[inputs], count), totals(layer.gates, logs[inputs], count)
            narrow = ((width <= _NARROW) | (log <= np.log(_SMALL))) & (grouping.variable[nodes] == MIXED)
            lightest = _lightest(layer)
            self._conjunctive[layer.outputs] = narrow & (layer.capacities - lightest < layer.thresholds)
            self._conjunctive[~layer.outputs] = narrow & (layer.thresholds <= lightest)
            self._negates[~layer.outputs] = True
            either = self._conjunctive[nodes] | self._conjunctive[~nodes]
            widths[nodes[either]], logs[nodes[either]] = width[either], log[either]

    def _cut(self, read: Array) -> Array:
        needed, cut = np.zeros(2 * self.circuit.size, bool), np.zeros(self.circuit.size, bool)
        needed[read] = True
        for layer in reversed(self.circuit.layers):
            outputs, nodes = layer.outputs, nodes_of(layer.outputs)
            mixed = self._grouping.variable[nodes] == MIXED
            true, false = needed[outputs] & mixed, needed[~outputs] & mixed
            counted = (true & ~self._conjunctive[outputs]) | (false & ~self._conjunctive[~outputs])
            cut[nodes] = counted = counted | self._grouping.leaves[nodes]
            needed[layer.inputs[(true | counted)[layer.gates]]] = True
            needed[~layer.inputs[(false & ~counted)[layer.gates]]] = True
        return cut

    def _number_states(self, leaves: Array, count: int) -> None:
        """Only the states that no forbidden unary literal holds in. "None" comes first."""
        grouping, size = self._grouping, self.circuit.size
        unary = self.circuit.forbidden[self.of[nodes_of(self.circuit.forbidden)] != MIXED]
        demanding = grouping.default[unary]
        demands = np.bincount(self.of[nodes_of(unary[demanding])], minlength=count)
        met = np.bincount(grouping.flips(nodes_of(unary[demanding]))[1], minlength=size)
        met[grouping.flips(nodes_of(unary[~demanding]))[1]] = -1
        leaves = leaves[met[leaves] == demands[self.of[leaves]]]
        leaves = leaves[self.of[leaves].argsort(kind="stable")]
        owners, optional = self.of[leaves], demands == 0
        self.sizes = np.bincount(owners, minlength=count) + optional
        cells = self.sizes * (self.sizes > 1)
        self.starts, self.cells = cells.cumsum() - cells, int(cells.sum())
        self.state = np.full(size, -1)
        """Each leaf's state within its variable; -1 for other nodes, and for leaves that cannot be true."""
        self.state[leaves] = np.arange(len(leaves)) - owners.searchsorted(owners) + optional[owners]
        unary = (self.of != MIXED).nonzero()[0]
        owners, leaves = grouping.flips(unary)
        self._flipped = np.bincount(unary[owners[self.state[leaves] >= 0]], minlength=size)

    def by_default(self, literals: Array) -> Array:
        """Which are unary and hold in all states but a few, as `!Link(i, j)` does."""
        return (self.of[nodes_of(literals)] != MIXED) & self._grouping.default[literals] & (literals != TRUE)

    def counts(self, literals: Array) -> Array:
        """In how many states each unary literal holds."""
        nodes = nodes_of(literals)
        flipped = self._flipped[nodes]
        return np.where(self._grouping.default[literals], self.sizes[self.of[nodes]] - flipped, flipped)

    def states(self, literals: Array) -> tuple[Array, Array]:
        """Those states, as (which literal, state within its variable), in the order of the literals."""
        owners, leaves = self._grouping.flips(nodes_of(literals))
        states = self.state[leaves]
        owners, states = owners[states >= 0], states[states >= 0]
        if not (default := self._grouping.default[literals]).any():
            return owners, states
        counts = self.sizes[self.of[nodes_of(literals)]] * default
        every, kept = spread(np.zeros(len(literals), np.intp), counts), np.ones(counts.sum(), bool)
        kept[((counts.cumsum() - counts)[owners] + states)[default[owners]]] = False
        states = np.concatenate((states[~default[owners]], every[1][kept]))
        owners = np.concatenate((owners[~default[owners]], every[0][kept]))
        order = owners.argsort(kind="stable")
        return owners[order], states[order]

    def expanded(self, owners: Array, literals: Array) -> tuple[Array, Array]:
        """Conjunctions, given as (conjunction, literal), with only unary literals."""
        done: list[tuple[Array, Array]] = [(NONE, NONE)]
        while len(literals):
            mixed = self.of[nodes_of(literals)] == MIXED
            done.append((owners[~mixed], literals[~mixed]))
            owners, literals = owners[mixed], literals[mixed]
            gates, places = spread(
                self._first_input[nodes_of(literals)], self._input_count[nodes_of(literals)]
            )
            inputs = self._inputs[places]
            owners, literals = owners[gates], np.where(self._negates[literals][gates], ~inputs, inputs)
        return np.concatenate([part[0] for part in done]), np.concatenate([part[1] for part in done])


def _lightest(layer: Layer) -> Array:
    if layer.weights is None:
        return np.ones(len(layer.outputs))
    return np.minimum.reduceat(layer.weights, layer.sizes.cumsum() - layer.sizes)
