"""The rows of ACYCLIC.

With Link(0, 1) and Link(1, 0) at 1, `Cycles` adds Link(0, 1) + Link(1, 0) <= 1, or a stronger row.
"""

from collections.abc import Iterator

import numpy as np

from mlnparse.inference.grounding.arrays import FALSE, Array, joined
from mlnparse.inference.grounding.cycles import cycle_keys, short_cycles, strong_components
from mlnparse.inference.grounding.ground_network import TOLERANCE
from mlnparse.inference.ilp.clusters import choices_of
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.formulation import Formulation
from mlnparse.inference.ilp.relaxation import Relaxation
from mlnparse.inference.ilp.separation import Probe


class Cycles:
    """No cycle in a predicate's graph, unless the column `slack` is 1."""

    size = np.inf

    def __init__(self, formulation: Formulation, name: str, slack: int | None) -> None:
        network, structure = formulation.network, formulation.structure
        self.network, self.name, self.vertices = network, name, network.scope.shape(name)[0]
        self.heads, self.slack, self.passes = structure.heads[name], slack, formulation.reduced.passes
        choices = [] if self.heads else choices_of(network, structure, name)
        self.choices = [own for own in choices if self.passes.allows("clusters") or not own.brings_several]

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        graph = self.network.graph(self.name, probe.literals)
        budget = 1 if self.slack is None else 1 - probe.columns[self.slack]
        found: list[tuple[Array, int]] = []
        for members in strong_components(graph):
            sets = self._set_rows(members, probe)
            sets = [row for row in sets if probe.literals[row[0]].sum() > row[1] + 1 - budget + TOLERANCE]
            cycles = [] if sets else short_cycles(graph, members, budget)
            found += sets + [(self._nodes(cycle_keys(c, self.vertices)), len(c) - 1) for c in cycles]
        if found:
            each, (literals, bounds) = np.arange(len(found)), zip(*found, strict=True)
            entries = [(each.repeat(list(map(len, literals))), joined(list(literals)), 1.0)]
            if self.slack is not None:
                entries.append((each, np.full(len(each), self.slack), -1.0))
            yield Rows.at_most(np.array(bounds), *entries)

    def _set_rows(self, members: list[int], probe: Probe) -> list[tuple[Array, int]]:
        """Within a set of constants, rows as literals and the most of them that can hold without a cycle."""
        for choices in self.choices:
            if choices.single[members].all():
                self.passes.note("clusters", choices.brings_several)
                sets = choices.crowded(members, probe.literals) or [members]
                return [(choices.within(own), len(own) - 1) for own in sets]
        clauses = [self._exits(members, *heads) for heads in self.heads]
        return [(~clause, len(clause) - 1) for clause in clauses]

    def all_rows(self, relaxation: Relaxation, possible: Array, most: int) -> list[Rows] | None:
        return None

    def _exits(self, members: list[int], outgoing: bool, heads: Array) -> Array:
        """The cut-set inequality: in an acyclic graph, some member has no edge or one that leaves the set.

        With one head each, these rows describe the arborescences exactly (Edmonds 1967).
        """
        inside, outside = np.array(members), np.ones(self.vertices, bool)
        outside[inside] = False
        others = outside.nonzero()[0]
        keys = (
            inside[:, None] * self.vertices + others if outgoing else others[:, None] * self.vertices + inside
        )
        edges = self._nodes(keys.ravel())
        return np.concatenate((~heads[inside], edges[edges != FALSE]))

    def _nodes(self, keys: Array) -> Array:
        return self.network.layout.nodes(self.name, keys)
