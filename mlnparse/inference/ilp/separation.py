"""Constraints that enter the model only once a solution of the relaxation breaks them."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from mlnparse.inference.grounding.arrays import TRUE, Array, joined
from mlnparse.inference.grounding.bindings import Scope
from mlnparse.inference.grounding.circuit import Layer
from mlnparse.inference.grounding.cycles import cycle_keys, graph_of, short_cycles, strong_components
from mlnparse.inference.grounding.ground_network import TOLERANCE, GroundNetwork
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.hard_constraints import Structure
from mlnparse.inference.ilp.relaxation import Relaxation
from mlnparse.logic.compiled import Term

# The most rows that one family adds in a round. Early solutions can break millions.
ROUND = 50_000


class Probe(NamedTuple):
    """A point to separate, seen three ways."""

    columns: Array
    literals: Array
    support: Scope


class Family(Protocol):
    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        """Rows over literals that the point breaks. Any columns that they need are added here."""


class Pool:
    """Rows that are ground already."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        if (broken := self.rows.activity(probe.literals) > self.rows.upper + TOLERANCE).any():
            yield self.rows.select(broken)


class Sums:
    """Cover inequalities for `SUM`, where a solver's tolerance lets an integral point just miss the bound."""

    def __init__(self, layer: Layer) -> None:
        self.layer = layer

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        layer, truth = self.layer, probe.literals > 0.5
        reached = layer.sums(truth) >= layer.thresholds
        if (wrong := reached != truth[layer.outputs]).any():
            # The inputs that decide the gate cannot all keep their values unless its output changes.
            deciding = (truth[layer.inputs] == reached[layer.gates]).nonzero()[0]
            gates = layer.gates[deciding]
            inputs = gates, np.where(reached[gates], layer.inputs[deciding], ~layer.inputs[deciding]), 1
            outputs = np.arange(len(wrong)), np.where(reached, ~layer.outputs, layer.outputs), 1
            rows = Rows.at_most(np.bincount(gates, minlength=len(wrong)), inputs, outputs)
            if (broken := wrong & (rows.activity(probe.literals) > rows.upper + 0.5)).any():
                yield rows.select(broken)


class Penalty:
    """A conjunction that is forbidden (with no weight), or costs something in each grounding that holds."""

    def __init__(self, network: GroundNetwork, term: Term, weight: float | None) -> None:
        self.network, self.term, self.weight = network, term, weight
        self._charged: dict[tuple[int, ...], float] = {}

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        costs: dict[tuple[int, ...], float] = {}
        for literals, amounts in self.network.candidates(self.term, probe.support):
            values = probe.literals[literals]
            broken = (values.sum(0) > len(literals) - 1 + TOLERANCE).nonzero()[0]
            if len(broken) > ROUND and self.weight is None:
                broken = broken[np.argpartition(-values.sum(0)[broken], ROUND)[:ROUND]]
            if not len(broken):
                continue
            keys = zip(*np.sort(literals[:, broken], 0).tolist(), strict=True)
            for key, cost in zip(keys, (amounts[broken] * (self.weight or 1)).tolist(), strict=True):
                costs[key] = costs.get(key, 0) + cost
            if len(costs) >= ROUND + len(self._charged):
                break
        if self.weight is not None:
            # Groundings with the same literals share a column. A later round may find more of them.
            costs = {
                key: cost for key, cost in costs.items() if cost < self._charged.get(key, 0) * (1 + 1e-9)
            }
            owed = np.array([cost - self._charged.get(key, 0) for key, cost in costs.items()])
            self._charged.update(costs)
        if not costs:
            return
        literals = np.array(list(costs))
        literals[:, 1:][literals[:, 1:] == literals[:, :-1]] = TRUE
        each, width = np.arange(len(literals)), literals.shape[1]
        entries = [(each.repeat(width), literals.ravel(), 1.0)]
        if self.weight is not None:
            entries.append((each, relaxation.add_columns(owed), -1.0))
        yield Rows.at_most(np.full(len(each), width - 1), *entries)


class Bonus:
    """Conjunctions that earn. The model pays for the first literal, and takes it back if another fails."""

    def __init__(self, literals: Array, gains: Array) -> None:
        self.literals, self.gains = literals, gains
        self._waiting = np.ones(len(self.gains), bool)

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        values = probe.literals[self.literals]
        unearned = ((values[0] > values[1:].min(0) + TOLERANCE) & self._waiting).nonzero()[0][: 4 * ROUND]
        if len(unearned):
            self._waiting[unearned] = False
            others = self.literals[1:, unearned]
            each, refunds = np.arange(others.size), relaxation.add_columns(-self.gains[unearned])
            owners = each % len(unearned)
            entries = (each, self.literals[0, unearned][owners], 1), (each, others.ravel(), -1)
            yield Rows.at_most(np.zeros(len(each)), *entries, (each, refunds[owners], -1))


class Cycles:
    """No cycle in a predicate's graph, unless the column `slack` is 1."""

    def __init__(self, network: GroundNetwork, structure: Structure, name: str, slack: int | None) -> None:
        self.nodes, self.size = network.nodes(name), network.scope.shape(name)[0]
        self.heads, self.slack = structure.heads[name], slack

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        graph = graph_of(probe.literals[self.nodes], self.size)
        room = 1 if self.slack is None else 1 - probe.columns[self.slack]
        # In each of these, some literal must hold.
        clauses = []
        for members in strong_components(graph):
            exits = [self._exits(members, *heads) for heads in self.heads]
            exits = [clause for clause in exits if probe.literals[clause].sum() < room - TOLERANCE]
            cycles = [] if exits else short_cycles(graph, members, room)
            clauses += exits + [~(cycle_keys(cycle, self.size) + self.nodes.start) for cycle in cycles]
        if clauses:
            each = np.arange(len(clauses))
            entries = [(each.repeat([len(clause) for clause in clauses]), joined(clauses), -1.0)]
            if self.slack is not None:
                entries.append((each, np.full(len(each), self.slack), -1.0))
            yield Rows.at_most(np.full(len(each), -1), *entries)

    def _exits(self, members: list[int], outgoing: bool, heads: Array) -> Array:
        """Some member of any set has no edge, or one that leaves the set. For trees these cuts suffice."""
        inside, outside = np.array(members), np.ones(self.size, bool)
        outside[inside] = False
        others = outside.nonzero()[0]
        keys = inside[:, None] * self.size + others if outgoing else others[:, None] * self.size + inside
        return np.concatenate((~heads[inside], keys.ravel() + self.nodes.start))
