"""What the hard rules say about the shape of the matrix, whatever the scores and weights are.

Everything is found in the ground circuit, so it does not matter how a rule was written.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from mlnparse.inference.grounding.arrays import (
    FALSE,
    TRUE,
    Array,
    joined,
    matches,
    nodes_of,
    shared_label,
    spread,
)
from mlnparse.inference.grounding.circuit import Layer, hidden_literals
from mlnparse.inference.grounding.deadline import check_deadline
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.joins import join_all
from mlnparse.inference.ilp.constraints import Expansion, Groups, Rows
from mlnparse.inference.ilp.counts import ladders
from mlnparse.inference.ilp.dominance import interchangeable
from mlnparse.logic.compiled import Pairs, Term

# There are many rows this short and few are ever violated, so they wait in the pool.
_SHORT = 4


def pair_groups(network: GroundNetwork, term: Term) -> Groups | None:
    """The groups within which the term pairs literals, if that is what it does."""
    if not (pairs := term.pairs) or not all(
        network.scope.relations[n].is_equality() for n in pairs.equalities
    ):
        return None
    if any(len(set(network.compiled.types[name])) > 1 for name in pairs.equalities):
        return None
    if (hard := network.compiled.rules[term.rule].hard) and pairs.diagonal:
        return None
    if hard and not all(network.scope.domains[term.conjunction.types[v]].size for v in term.variables):
        return None
    return network.memo(pairs, pairs.members.uses_facts, lambda: _pair_groups(network, pairs))


def _pair_groups(network: GroundNetwork, pairs: Pairs) -> Groups:
    rows = join_all(pairs.members, network.scope)
    keys = rows.variable_keys(pairs.members.variables[:-1])
    return Groups.of(keys, hidden_literals(rows, network.layout)[0], 1 if pairs.diagonal else 2)


class Structure:
    """The part of the matrix that comes from gates and from the hard rules that use no facts."""

    def __init__(self, network: GroundNetwork) -> None:
        self.circuit = circuit = network.circuit
        self.expansion = Expansion(circuit.size)
        self.false = self._false(network)
        """A mask of the literals that cannot hold."""
        terms = [term for term in network.compiled.hard if not term.conjunction.uses_facts]
        groups = {term: found for term in terms if (found := pair_groups(network, term))}
        self.exclusions = labels = list(self._exclusions(network, list(groups.values())))
        exclusive = np.zeros(len(self.false), bool)
        for label in labels:
            exclusive |= label >= 0
        self.interchangeable = interchangeable(network, groups, exclusive)
        self._sums: list[Array] = []
        self._blocks: list[tuple[Array, Array]] = []
        self._taken = np.zeros(circuit.size, bool)
        sums = [self._find_sums(layer, labels) for layer in circuit.layers]
        self.sums = joined(self._sums)
        """The outputs of the gates that are sums."""
        self.blocks = Groups.of(
            joined([keys for keys, _ in self._blocks]), joined([m for _, m in self._blocks])
        )
        """Disjoint groups of hidden atoms of which exactly one is true."""
        eager, others = [], [group.at_most_one() for group in groups.values()]
        for layer, is_sum in zip(circuit.layers, sums, strict=True):
            check_deadline()
            stated = ~is_sum
            stated[layer.gates[layer.inputs == TRUE]] &= not layer.disjunctive
            eager.append(self._needs_inputs(layer, stated))
            others.append(self._follows_inputs(layer, stated))
        rest = Rows.stack(others)
        long = np.bincount(rest.rows, minlength=len(rest)) > _SHORT
        stated_rows = Rows.stack([*eager, rest.select(long), self.required(self.false)])
        self.eager = self.expansion.expand(stated_rows).merged()
        self.pool = rest.select(~long)
        self.ladders = ladders(circuit.layers, self.false)
        self.heads = {name: list(self._heads(network, name)) for _, name in network.compiled.acyclic}

    def required(self, false: Array) -> Rows:
        """Rows for the sums that a mask of false literals requires to be 1."""
        needed = self.sums[false[~self.sums]]
        return Rows.at_most(np.full(len(needed), -1), (np.arange(len(needed)), needed, -1))

    def _false(self, network: GroundNetwork) -> Array:
        false = np.zeros(2 * self.circuit.size, bool)
        false[FALSE] = True
        for term in network.compiled.hard:
            if len(term.conjunction.hidden) < 2 and not term.conjunction.uses_facts:
                false[network.ground(term).literals[0]] = True
        for rule, name in network.compiled.acyclic:
            if network.compiled.rules[rule].hard:
                size = network.scope.shape(name)[0]
                false[network.layout.nodes(name, np.arange(size) * (size + 1))] = True
        always = np.zeros(len(false), bool)
        always[TRUE] = True
        for layer in self.circuit.layers:
            false[layer.outputs[layer.thresholds > layer.capacities]] = True
            given = layer.sums(always)
            false[~layer.outputs[layer.thresholds <= given]] = True
        self.circuit.implied_false(false)
        return false

    def _exclusions(self, network: GroundNetwork, groups: list[Groups]) -> Iterator[Array]:
        """Labellings of the literals in which two with the same label are never both true."""
        found = [(group.members, group.labels) for group in groups]
        for layer in self.circuit.layers:
            if (
                limited := self.false[layer.outputs] & (layer.thresholds <= 2)
            ).any() and not layer.disjunctive:
                found.append((layer.inputs[limited[layer.gates]], layer.gates[limited[layer.gates]]))
        for rule, name in network.compiled.acyclic:
            if network.compiled.rules[rule].hard:
                # An edge and its reverse.
                keys, size = network.layout.keys(name), max(network.scope.shape(name)[0], 1)
                reverse = keys % size * size + keys // size
                found.append((network.layout.nodes(name, keys), np.minimum(keys, reverse)))
        for members, groups_of_members in found:
            labels = np.full(len(self.false), -1, np.int32)
            labels[members] = groups_of_members
            yield labels

    def _find_sums(self, layer: Layer, labels: list[Array]) -> Array:
        if not layer.disjunctive:
            return np.zeros(len(layer.outputs), bool)
        is_sum = layer.sizes < 2
        for label in labels:
            is_sum |= shared_label(layer.gates, label[layer.inputs], len(is_sum)) >= 0
        if is_sum.any():
            kept = is_sum[layer.gates]
            self._sums.append(layer.outputs[is_sum])
            self.expansion.define(
                self._sums[-1], (is_sum.cumsum() - 1)[layer.gates[kept]], layer.inputs[kept]
            )
            self._find_blocks(layer, is_sum & self.false[~layer.outputs])
        return is_sum

    def _needs_inputs(self, layer: Layer, gates: Array) -> Rows:
        """A gate holds only if enough inputs do."""
        if not (gates := gates & ~self.false[layer.outputs] & (layer.thresholds > 0)).any():
            return Rows.stack([])
        weights, units = _scaled_weights(layer)
        outputs = np.arange(len(gates)), layer.outputs, layer.thresholds * units
        return Rows.at_most(np.zeros(len(gates)), (layer.gates, layer.inputs, -weights), outputs).select(
            gates
        )

    def _follows_inputs(self, layer: Layer, gates: Array) -> Rows:
        """A gate holds if enough inputs do."""
        gates = gates & ~self.false[~layer.outputs] & (layer.thresholds <= layer.capacities)
        if layer.disjunctive:
            edges = (gates[layer.gates] & ~self.false[layer.inputs]).nonzero()[0]
            each, fed = np.arange(len(edges)), layer.outputs[layer.gates[edges]]
            return Rows.at_most(np.zeros(len(edges)), (each, layer.inputs[edges], 1), (each, fed, -1))
        free = (~self.false[layer.outputs]).nonzero()[0]
        weights, units = _scaled_weights(layer)
        below = (layer.thresholds - 1) * units
        outputs = free, layer.outputs[free], (below - layer.capacities * units)[free]
        return Rows.at_most(below, (layer.gates, layer.inputs, weights), outputs).select(gates)

    def _find_blocks(self, layer: Layer, exactly_one: Array) -> None:
        if not exactly_one.any():
            return
        nodes = nodes_of(layer.inputs)
        unfit = (layer.inputs < 0) | (nodes >= self.circuit.base) | self._taken[nodes]
        unfit |= np.bincount(nodes)[nodes] > 1
        exactly_one[layer.gates[unfit]] = False
        kept = exactly_one[layer.gates]
        self._taken[nodes[kept]] = True
        self._blocks.append((nodes_of(layer.outputs)[layer.gates[kept]], nodes[kept]))

    def implying(self, nodes: Array) -> tuple[Array, Array]:
        """Each node and, for a disjunction, its inputs: which of the nodes it implies, and the literal."""
        sources, literals = [np.arange(len(nodes))], [nodes]
        for layer in self.circuit.layers:
            if layer.disjunctive and len(layer.outputs) and layer.outputs[0] > 0:
                gates = nodes - layer.outputs[0]
                own = ((gates >= 0) & (gates < len(layer.outputs))).nonzero()[0]
                owners, edges = spread(*matches(layer.gates, gates[own]))
                sources.append(own[owners])
                literals.append(layer.inputs[edges])
        return joined(sources), joined(literals)

    @cached_property
    def _block_of(self) -> Array:
        """By literal: the block of an atom, or else -1."""
        found = np.full(len(self.false), -1, np.int32)
        found[self.blocks.members] = self.blocks.labels
        return found

    def alternatives(self, literals: Array) -> tuple[Array, Array]:
        """Each literal and, for a block's negated atom, the block's other atoms: whose each is, and it."""
        denying = (self._block_of[~literals] >= 0).nonzero()[0]
        owners, places = spread(*matches(self.blocks.labels, self._block_of[~literals[denying]]))
        sources, atoms = denying[owners], self.blocks.members[places]
        other = atoms != ~literals[sources]
        return joined([np.arange(len(literals)), sources[other]]), joined([literals, atoms[other]])

    def implies(self, first: Array, second: Array) -> Array:
        """Where the literals are the same, or the second denies another atom of the first one's block."""
        block = self._block_of[first]
        return (first == second) | ((block >= 0) & (block == self._block_of[~second]) & (first != ~second))

    def covers(self, groups: Groups) -> Array:
        """For each group, a literal that holds whenever a member does: a gate over them all, or else TRUE."""
        found = np.full(len(groups.sizes), TRUE)
        for layer in reversed(self.circuit.layers):
            if layer.disjunctive:
                gate_of = np.full(len(self.false), -1, np.int32)
                gate_of[layer.inputs] = layer.gates
                gates = shared_label(groups.labels, gate_of[groups.members], len(found))
                found[gates >= 0] = layer.outputs[gates[gates >= 0]]
        return found

    def _heads(self, network: GroundNetwork, name: str) -> Iterator[tuple[bool, Array]]:
        """For outgoing and then incoming edges, each constant's gate that means "it has such an edge".

        That is the widest disjunction whose inputs are all edges from (or to) the constant, such as the
        negation of `Root(i)`. A constant with no such gate gets FALSE.
        """
        size, nodes = network.scope.shape(name)[0], np.arange(network.offsets[name], network.ends[name])
        layers = [layer for layer in self.circuit.layers if layer.disjunctive]
        for outgoing in (True, False):
            ends = np.full(len(self.false), -1, np.int32)
            ends[nodes] = np.divmod(network.layout.keys(name), max(size, 1))[not outgoing]
            for layer in reversed(layers):
                known = ends[layer.outputs][layer.gates]
                ends[layer.inputs[known >= 0]] = known[known >= 0]
            heads, widths = np.full(size, FALSE), np.ones(size, np.intp)
            for layer in layers:
                end = shared_label(layer.gates, ends[layer.inputs], len(layer.outputs))
                wide = (end >= 0) & (ends[layer.outputs] < 0)
                wide[wide] = layer.sizes[wide] > widths[end[wide]]
                heads[end[wide]], widths[end[wide]] = layer.outputs[wide], layer.sizes[wide]
            if heads.any():
                yield outgoing, heads


def _scaled_weights(layer: Layer) -> tuple[Array | float, Array | float]:
    """The inputs' weights in a range that suits a solver, and what each gate's were multiplied by."""
    if layer.weights is None:
        return 1, 1
    largest = np.ones(len(layer.outputs))
    np.maximum.at(largest, layer.gates, layer.weights)
    units = np.where(largest > 1_000, 1 / largest, 1)
    return layer.weights * units[layer.gates], units


def structure_of(network: GroundNetwork) -> Structure:
    return network.memo("structure", network.gates_use_facts, lambda: Structure(network))


def segment_rows(structure: Structure, groups: Groups) -> tuple[Rows, Array]:
    """Rows in which extra columns count a group's true members past the first, and each column's rank from 1.

    If the m-th column costs m, then k true members cost k(k-1)/2, one for each pair.
    """
    owners, ranks = spread(np.ones(len(groups.sizes), np.intp), groups.sizes - 1)
    every, columns = np.arange(len(groups.sizes)), structure.circuit.size + np.arange(len(owners))
    entries = (groups.labels, groups.members, 1), (every, structure.covers(groups), -1), (owners, columns, -1)
    return structure.expansion.expand(Rows.at_most(np.zeros(len(every)), *entries)), ranks
