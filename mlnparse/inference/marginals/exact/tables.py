"""Writes the features as cells of tables, and splits the tables into connected components."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from mlnparse.inference.grounding.arrays import (
    NONE,
    TRUE,
    Array,
    components,
    grouped,
    joined,
    nodes_of,
    totals,
)
from mlnparse.inference.grounding.cycles import has_cycle
from mlnparse.inference.marginals.exact.boxes import Boxes
from mlnparse.inference.marginals.exact.features import Feature, Features, Graph
from mlnparse.inference.marginals.exact.model import Component, Counter, Edges, Gather, Model, Output, Table
from mlnparse.inference.marginals.exact.variables import MIXED, Grouping, Variables

MAX_CELLS = 30_000_000
"""The most cells that one component's tables, and its groundings in them, may have."""
_MAX_TABLES = 300_000

UNARY, JOINT, CONSTANT = range(3)
"""The banks of cells: for one variable, for several, and the one cell for none."""


class Contribution:
    """Entry e adds `weights[rules[e]] * amounts[e] * inputs[source][keys[e]]` to a bank's cell `cells[e]`."""

    def __init__(self, source: str | None, bank: int, size: int, columns: list[Array]) -> None:
        self.source, self.bank, self.size = source, bank, size
        self.cells, self.keys, self.rules, self.amounts = columns
        self.weighted = bool(self.rules[0] >= 0)
        self._entries = np.arange(len(self.cells))
        self._to_keys: Gather | None = None

    @cached_property
    def _to_cells(self) -> Gather:
        return Gather(self._entries if self.weighted else self.keys, self.cells, self.size)

    def potentials(self, weights: Array, values: Array | None) -> Array:
        if not self.weighted:
            assert values is not None
            return self._to_cells(values)
        own = (weights[self.rules] * self.amounts)[None]
        return self._to_cells(own if values is None else own * values.take(self.keys, 1))

    def by_key(self, marginals: Array, weights: Array, size: int) -> Array:
        """The gradient by the source's values, given that by the cells."""
        if self.weighted:
            marginals = marginals.take(self.cells, 1) * (weights[self.rules] * self.amounts)
        self._to_keys = self._to_keys or Gather(
            self._entries if self.weighted else self.cells, self.keys, size
        )
        return self._to_keys(marginals)

    def by_rule(self, marginals: Array, values: Array | None, size: int) -> Array:
        held = marginals.take(self.cells, 1)
        held = held if values is None else held * values.take(self.keys, 1)
        return totals(self.rules, held.sum(0) * self.amounts, size)


class Tables:
    """The `model` with its `contributions`, but for the components that are `too_large` to write out."""

    def __init__(self, features: Features) -> None:
        self.features, circuit = features, features.circuit
        grouping = Grouping(features)
        soft = [replace(f, literals=circuit.resolved(f.literals)) for f in features.soft]
        read = [f.literals.ravel() for f in soft] + [literals.ravel() for literals in features.prohibitions]
        self.variables = variables = Variables(features, grouping, joined(read))
        self.feasible = not features.contradictory and bool(variables.sizes.all())
        if not self.feasible:
            return
        self.soft = [part for feature in soft for part in self._sparse(feature)]
        forbidden = circuit.forbidden[variables.of[nodes_of(circuit.forbidden)] == MIXED]
        self._gather_counters()
        # The boxes are numbered: the soft features', the prohibitions', and the counters' inputs.
        lists = [f.literals for f in self.soft] + [
            *features.prohibitions,
            forbidden[None],
            self._inputs[None],
        ]
        self._ends = np.cumsum([0] + [literals.shape[1] for literals in lists])
        owners = [
            np.tile(np.arange(own.shape[1]) + at, len(own))
            for own, at in zip(lists, self._ends, strict=False)
        ]
        self.boxes = Boxes(variables, joined(owners), joined([own.ravel() for own in lists]), self._ends[-1])
        self.graphs = []
        for graph in map(self._edges, features.graphs):
            if graph.owners.any() or graph.output.variable:
                self.graphs.append(graph)
            elif has_cycle(
                np.bincount(graph.sources * graph.size + graph.targets, None, graph.size**2) > 0, graph.size
            ):
                self.feasible = False
        self._label_components()
        self._lay_out()

    def _sparse(self, feature: Feature) -> Iterator[Feature]:
        """A rule over one literal that nearly always holds is a constant, less that literal's negation."""
        if feature.amounts is None or len(feature.literals) > 1:
            yield feature
            return
        dense, amounts = self.variables.by_default(feature.literals[0]), feature.amounts
        yield replace(
            feature,
            literals=np.where(dense, ~feature.literals, feature.literals),
            amounts=np.where(dense, -amounts, amounts),
        )
        keys = None if feature.keys is None else feature.keys[dense]
        yield replace(feature, literals=np.full((1, dense.sum()), TRUE), amounts=amounts[dense], keys=keys)

    def _gather_counters(self) -> None:
        """Each gate that is cut, and all their inputs."""
        found, count = [(NONE, NONE, NONE, NONE, NONE)], 0
        for layer in self.features.circuit.layers:
            cut = self.variables.cut[nodes_of(layer.outputs)]
            kept = cut[layer.gates]
            weights = np.ones(kept.sum()) if layer.weights is None else layer.weights[kept]
            owners = count + (cut.cumsum() - 1)[layer.gates[kept]]
            found.append((layer.outputs[cut], layer.thresholds[cut], owners, layer.inputs[kept], weights))
            count += int(cut.sum())
        columns = map(np.concatenate, zip(*found, strict=True))
        self._outputs, self._thresholds, self._counters, self._inputs, self._weights = columns

    def _output(self, literal: int) -> Output:
        variables, literals = self.variables, np.array([literal])
        variable = int(variables.of[max(literal, ~literal)])
        truth = np.zeros(variables.sizes[variable], bool)
        truth[variables.states(literals)[1]] = True
        return Output(variable if len(truth) > 1 else 0, truth)

    def _edges(self, graph: Graph) -> Edges:
        variables = self.variables
        owners = variables.of[nodes_of(graph.literals)]
        always = variables.counts(graph.literals) == variables.sizes[owners]
        edges, states = variables.states(np.where(always, TRUE, graph.literals))
        ends = graph.sources[edges], graph.targets[edges]
        return Edges(
            graph.rule, graph.size, *ends, (owners * ~always)[edges], states, self._output(graph.cyclic)
        )

    def _label_components(self) -> None:
        boxes, variables = self.boxes, self.variables
        joint = (boxes.parent >= 0).nonzero()[0]
        inputs, outputs = boxes.last[boxes.tables[self._ends[-2] :]], variables.of[nodes_of(self._outputs)]
        links = [(boxes.last[boxes.parent[joint]], boxes.last[joint]), (outputs[self._counters], inputs)]
        self._anchors = [max(graph.owners.max(initial=0), graph.output.variable) for graph in self.graphs]
        for graph, anchor in zip(self.graphs, self._anchors, strict=True):
            own = np.append(graph.owners, graph.output.variable)
            links.append((np.full(len(own), anchor), own))
        first, second = (np.concatenate(side) for side in zip(*links, strict=True))
        self.labels = components(first[second > 0], second[second > 0], len(variables.sizes))
        """Each variable's component."""
        count, homes = len(self.labels), self.labels[boxes.last]
        used = np.zeros(len(homes), bool)
        used[boxes.tables] = True
        cells = totals(homes, boxes.sizes * used, count) + totals(homes[boxes.tables], boxes.work, count)
        self.too_large = (cells > MAX_CELLS) | (totals(homes, used, count) > _MAX_TABLES)
        """A mask of the components, by label."""
        self.too_large[0] = False

    def _lay_out(self) -> None:
        boxes, variables, ends = self.boxes, self.variables, self._ends
        chosen = ~self.too_large[self.labels[boxes.last[boxes.tables]]]
        owners, cells = boxes.cells(chosen)
        bounds, tables, count = owners.searchsorted(ends), boxes.tables[owners], len(variables.sizes)
        self._input_cells = owners[bounds[-2] :] - ends[-2], cells[bounds[-2] :].copy()
        self._used, self._soft = np.zeros((2, len(boxes.sizes)), bool)
        self._used[tables[: bounds[-2]]] = self._soft[tables[: bounds[len(self.soft)]]] = True
        self._used[:count] = False
        sizes = np.where(self._used, boxes.sizes, 0).astype(np.intp)
        self._starts = np.concatenate((variables.starts, (sizes.cumsum() - sizes)[count:]))
        cells += self._starts[tables]
        homes = np.where(tables >= count, JOINT, np.where(tables > 0, UNARY, CONSTANT))
        banks = np.zeros(variables.cells), np.zeros(sizes.sum()), np.zeros(1)
        hard = slice(bounds[len(self.soft)], bounds[-2])
        for home, bank in enumerate(banks):
            bank[cells[hard][homes[hard] == home]] = -np.inf
        self.feasible &= not banks[CONSTANT].any()
        self.model = Model(variables.sizes.tolist(), variables.starts.tolist(), variables.defined, *banks[:2])
        entries: dict[tuple[str | None, int], list[tuple[Array, ...]]] = {}
        for number, feature in enumerate(self.soft):
            places = np.arange(bounds[number], bounds[number + 1])
            for home in range(len(banks)):
                if len(own := places[homes[places] == home]):
                    rows = owners[own] - ends[number]
                    keys = rows if feature.keys is None else feature.keys[rows]
                    amounts = NONE if feature.amounts is None else feature.amounts[rows]
                    rules = np.array([-1]) if feature.rule is None else np.full(len(own), feature.rule)
                    entries.setdefault((feature.source, home), []).append((cells[own], keys, rules, amounts))
        self.contributions = [
            Contribution(source, home, len(banks[home]), [joined(list(c)) for c in zip(*own, strict=True)])
            for (source, home), own in entries.items()
        ]

    def split(self) -> tuple[Array, dict[int, Component]]:
        """The variables that nothing ties to another, and by label the components of the rest."""
        boxes, labels = self.boxes, self.labels
        outputs = labels[self.variables.of[nodes_of(self._outputs)]]
        tied = np.bincount(labels, minlength=len(labels)) > 1
        tied[outputs] = tied[labels[self._anchors]] = True
        tied &= ~self.too_large
        members, several = tied[labels].nonzero()[0], self.variables.sizes > 1
        names, back = np.unique(labels[members], return_inverse=True)
        parts = {
            name: Component(members[own][several[members[own]]].tolist())
            for name, own in zip(names.tolist(), grouped(back, len(names)), strict=True)
        }
        for table in self._used.nonzero()[0].tolist():
            scope, start = boxes.scope(table), int(self._starts[table])
            own = slice(start, start + int(boxes.sizes[table]))
            parts[int(labels[scope[0]])].tables.append(Table(scope, own, bool(self._soft[table])))
        inputs, cells = self._input_cells
        bounds = self._counters[inputs].searchsorted(np.arange(len(outputs) + 1))
        for number in tied[outputs].nonzero()[0].tolist():
            own = slice(bounds[number], bounds[number + 1])
            parts[int(outputs[number])].counters.append(self._counter(number, inputs[own], cells[own]))
        for graph, anchor in zip(self.graphs, self._anchors, strict=True):
            if tied[labels[anchor]]:
                parts[int(labels[anchor])].graphs.append(graph)
        return (several & ~(tied | self.too_large)[labels]).nonzero()[0], parts

    def _counter(self, number: int, inputs: Array, cells: Array) -> Counter:
        tables, back = np.unique(self.boxes.tables[self._ends[-2] + inputs], return_inverse=True)
        sizes = self.boxes.sizes[tables].astype(np.intp)
        starts, threshold, parts = sizes.cumsum() - sizes, float(self._thresholds[number]), []
        values = totals(starts[back] + cells, self._weights[inputs], sizes.sum())
        for table, start, size in zip(tables.tolist(), starts.tolist(), sizes.tolist(), strict=True):
            if table:
                parts.append((self.boxes.scope(table), values[start : start + size]))
            else:
                threshold -= values[start]
        return Counter(parts, threshold, self._output(int(self._outputs[number])))

    def reading(self, components: Array) -> Array:
        """A mask of the nodes that depend on the components in a mask of labels."""
        own = self.variables.of
        found = components[self.labels[own]] & (own > 0)
        for layer in self.features.circuit.layers:
            nodes = nodes_of(layer.outputs)
            fed = nodes[layer.gates[found[nodes_of(layer.inputs)]]]
            found[fed[own[fed] == MIXED]] = True
        return found

    def homes(self) -> Array:
        """A variable that each node depends on; 0 if it is decided."""
        circuit, homes = self.features.circuit, self.variables.of.clip(0)
        for layer in circuit.layers:
            nodes = nodes_of(layer.outputs)
            reached = np.zeros(len(nodes), np.intp)
            np.maximum.at(reached, layer.gates, homes[nodes_of(layer.inputs)])
            homes[nodes] = np.where(self.variables.of[nodes] == MIXED, reached, homes[nodes])
        return homes
