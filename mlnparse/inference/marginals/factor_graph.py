"""The whole ground network without what the evidence decides, split into independent components."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from mlnparse.inference.grounding.arrays import NONE, TRUE, Array, components, joined, nodes_of, of_negations
from mlnparse.inference.grounding.ground_network import GroundNetwork, atom_blocks
from mlnparse.inference.grounding.joins import too_large
from mlnparse.inference.ilp.formulation import impossible_literals
from mlnparse.inference.ilp.hard_constraints import structure_of
from mlnparse.inference.marginals.exact.features import MAX_FACTORS


@dataclass
class Component:
    """Literals are the network's. A weight of -inf marks a hard constraint."""

    atoms: list[int] = field(default_factory=list)
    gates: list[tuple[int, int, list[int]]] = field(default_factory=list)
    """(output, threshold, inputs), each after its inputs."""
    input_weights: dict[int, list[int]] = field(default_factory=dict)
    """By output, for the gates of `SUM`: what each input counts for. In other gates each counts 1."""
    factors: list[tuple[float, list[int]]] = field(default_factory=list)
    """What the score gains when all the literals hold."""
    graphs: dict[int, tuple[float, dict[int, tuple[int, int]]]] = field(default_factory=dict)
    """By rule: what a cycle gains, and each edge's literal with its source and target."""
    exactly_one: dict[int, list[int]] = field(default_factory=dict)
    """Disjoint groups of atoms of which the hard rules make one true."""
    rivals: dict[int, list[int]] = field(default_factory=dict)
    """Disjoint groups of the other atoms, of which often at most one is true."""

    def weighted(self, output: int, inputs: list[int]) -> list[tuple[int, int]]:
        """A gate's inputs, each with what it counts for."""
        return list(zip(inputs, self.input_weights.get(output) or [1] * len(inputs), strict=True))


class Factors:
    """The factor graph of a problem: every grounding, less what the evidence decides."""

    def __init__(self, network: GroundNetwork, weights: Array) -> None:
        self.network, self.weights, self.size = network, weights, network.circuit.size
        self.false = impossible_literals(network)
        self.settled = self._settled()
        """A mask of the literals that are false whatever the free atoms are."""
        self.open = ~(self.settled | self.settled[::-1])[: self.size]
        gains = np.concatenate((network.scores, np.zeros(self.size)))
        self._tables = list(self._ground(gains))
        self.gains = gains[: self.size] - of_negations(gains)
        """What each node earns by being true."""

    def _settled(self) -> Array:
        settled, base = self.false.copy(), self.network.circuit.base
        settled[base:-base] = False
        for layer in self.network.circuit.layers:
            settled[layer.outputs] = layer.sums(~settled) < layer.thresholds
            settled[~layer.outputs] = layer.sums(settled[::-1]) >= layer.thresholds
        return settled

    def _ground(self, gains: Array) -> Iterator[tuple[Array, Array]]:
        compiled, count = self.network.compiled, 0
        for term in compiled.soft + compiled.hard:
            hard, width = compiled.rules[term.rule].hard, len(term.conjunction.hidden)
            if width > hard and (hard or self.weights[term.rule]):
                literals, amounts = self.network.ground(term, MAX_FACTORS * (1 if width > 1 else 10))
                live = ~self.settled[literals].any(0)
                literals = np.where(self.settled[~literals[:, live]], TRUE, literals[:, live])
                values = (
                    np.full(literals.shape[1], -np.inf) if hard else amounts[live] * self.weights[term.rule]
                )
                several = (literals != TRUE).sum(0) > (not hard)
                np.add.at(gains, np.where(literals == TRUE, 0, literals).sum(0)[~several], values[~several])
                if (count := count + int(several.sum())) > MAX_FACTORS:
                    raise too_large(term.conjunction, count, MAX_FACTORS, "groundings for marginals")
                yield literals[:, several], values[several]
        nodes = np.arange(self.size)[self.open]
        forbidden = np.concatenate((nodes[self.false[nodes]], ~nodes[self.false[~nodes]]))
        yield forbidden[None], np.full(len(forbidden), -np.inf)

    def _graphs(self) -> Iterator[tuple[int, float, Array, int, int]]:
        """Each ACYCLIC rule's number, gain, possible edges' nodes, their offset, and its size."""
        for rule, name in self.network.compiled.acyclic:
            gain = -np.inf if self.network.compiled.rules[rule].hard else -self.weights[rule]
            offset = self.network.offsets[name]
            nodes = offset + (~self.settled[self.network.nodes(name)]).nonzero()[0]
            if gain and self.open[nodes].any():
                yield rule, gain, nodes, offset, self.network.scope.shape(name)[0]

    def _labels(self) -> Array:
        links = [(NONE, NONE)]
        for layer in self.network.circuit.layers:
            links.append((nodes_of(layer.outputs)[layer.gates], nodes_of(layer.inputs)))
        for literals, _ in self._tables:
            links += [(nodes_of(literals).max(0), row) for row in nodes_of(literals)]
        for _, _, nodes, _, _ in self._graphs():
            links.append((nodes[self.open[nodes]][:-1], nodes[self.open[nodes]][1:]))
        first, second = (joined(list(side)) for side in zip(*links, strict=True))
        both = self.open[first] & self.open[second]
        return components(first[both], second[both], self.size)

    def split(self) -> list[Component]:
        """Every open node is in one, but for the atoms that nothing ties to another node."""
        network, labels = self.network, self._labels()
        parts: dict[int, Component] = {}
        label_of = labels.tolist()

        def home(node: int) -> Component:
            return parts.get(label_of[node]) or parts.setdefault(label_of[node], Component())

        for layer in network.circuit.layers:
            thresholds = (layer.thresholds - layer.sums(self.settled[::-1])).astype(int).tolist()
            inputs: dict[int, list[int]] = {}
            live = self.open[nodes_of(layer.inputs)] & self.open[nodes_of(layer.outputs)][layer.gates]
            for gate, literal in zip(layer.gates[live].tolist(), layer.inputs[live].tolist(), strict=True):
                inputs.setdefault(gate, []).append(literal)
            if layer.weights is not None:
                outputs = layer.outputs[layer.gates[live]].tolist()
                for output, weight in zip(outputs, layer.weights[live].tolist(), strict=True):
                    home(max(output, ~output)).input_weights.setdefault(output, []).append(int(weight))
            for gate, literals in inputs.items():
                output = int(layer.outputs[gate])
                home(max(output, ~output)).gates.append((output, thresholds[gate], literals))
        for table, values in self._tables:
            for node, row, value in zip(
                nodes_of(table).max(0).tolist(), table.T.tolist(), values.tolist(), strict=True
            ):
                home(node).factors.append((value, [literal for literal in set(row) if literal != TRUE]))
        for rule, gain, nodes, offset, size in self._graphs():
            edges = {node: divmod(node - offset, size) for node in nodes.tolist()}
            home(nodes[self.open[nodes]][0]).graphs[rule] = gain, edges
        blocks, rivals = structure_of(network).blocks, [0, *atom_blocks(network).tolist()]
        owners = blocks.labels
        undecided = np.bincount(owners, self.settled[~blocks.members])[owners] == 0
        block_of = dict(zip(blocks.members[undecided].tolist(), owners[undecided].tolist(), strict=True))
        for atom in self.open[: network.circuit.base].nonzero()[0].tolist():
            if part := parts.get(label_of[atom]):
                part.atoms.append(atom)
                if atom in block_of:
                    part.exactly_one.setdefault(block_of[atom], []).append(atom)
                elif rivals[atom]:
                    part.rivals.setdefault(rivals[atom], []).append(atom)
        return list(parts.values())
