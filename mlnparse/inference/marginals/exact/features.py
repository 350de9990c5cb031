"""Everything that scores or forbids a world, as conjunctions of literals."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from mlnparse.inference.grounding.arrays import FALSE, TRUE, Array
from mlnparse.inference.grounding.circuit import Layer, hidden_literals
from mlnparse.inference.grounding.cycles import has_cycle
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.joins import join, join_all, too_large
from mlnparse.inference.ilp.hard_constraints import pair_groups
from mlnparse.inference.marginals.exact.propagation import propagate, residual, widened
from mlnparse.logic.compiled import Term

MAX_FACTORS = 3_000_000
"""The most groundings over several atoms, in all the rules, that a sum is computed from."""


@dataclass(frozen=True)
class Feature:
    """Conjunction g adds `weights[rule] * amounts[g] * inputs[source][keys[g]]` to a world where it holds.

    A predicate's scores have no rule, and a rule without a real has no source. With neither, it is forbidden.
    """

    literals: Array
    """(literal, conjunction)"""
    rule: int | None = None
    amounts: Array | None = None
    source: str | None = None
    keys: Array | None = None


@dataclass(frozen=True)
class Graph:
    """The edges that an ACYCLIC rule's predicate may have."""

    rule: int
    size: int
    sources: Array
    targets: Array
    literals: Array
    cyclic: int
    """The literal that holds if there is a cycle: FALSE, or a node of its own if the rule is soft."""


class Features:
    """`soft`, `prohibitions` and `graphs`, over the `circuit` that propagation leaves."""

    def __init__(
        self,
        network: GroundNetwork,
        rules: Collection[int],
        scored: Collection[str],
        reals: Collection[str],
        ruled_out: Array,
    ) -> None:
        """Only these `rules` count. The values of `reals` are left open; the network has 1s."""
        compiled, self.network, self._count = network.compiled, network, 0
        false = np.zeros(2 * network.circuit.size, bool)
        false[FALSE] = false[ruled_out] = True
        layers, prohibitions = list(network.circuit.layers), []
        self.by_rule: list[tuple[int, Array]] = []
        """The literals of each rule's groundings, to tell which rules make a sum too large."""
        for term in (term for term in compiled.hard if term.rule in rules):
            if groups := pair_groups(network, term):
                count = len(groups.sizes)
                layers.append(
                    Layer(np.full(count, FALSE), np.full(count, 2), groups.labels, groups.members, False)
                )
                firsts = groups.members[groups.labels.searchsorted(groups.labels)]
                literals = np.stack((firsts, groups.members))
            elif len(literals := self._ground(term, ()).literals) == 1:
                false[literals] = True
            else:
                prohibitions.append(literals)
            self.by_rule.append((term.rule, literals))
        graphs = [(rule, name) for rule, name in compiled.acyclic if rule in rules]
        for name in (name for rule, name in graphs if compiled.rules[rule].hard):
            size = network.scope.shape(name)[0]
            false[network.offsets[name] + np.arange(size) * (size + 1)] = True
        propagate(layers, prohibitions, false)
        self.contradictory = bool((false & false[::-1]).any())
        self.circuit = residual(layers, widened(false, len(graphs)))
        self.prohibitions = [self.circuit.resolved(literals) for literals in prohibitions]
        self.soft = [self._scores(name) for name in scored]
        self.graphs: list[Graph] = []
        for number, (rule, name) in enumerate(graphs):
            self._add_graph(rule, name, network.circuit.size + number)
        constants = [copy.everything for copy in compiled.copies if copy.sign < 0]
        for term in (term for term in (*compiled.soft, *constants) if term.rule in rules):
            self.soft.append(feature := self._ground(term, reals))
            self.by_rule.append((term.rule, feature.literals))

    def _scores(self, name: str) -> Feature:
        nodes = np.arange(self.network.offsets[name], self.network.ends[name])
        return Feature(nodes[None], source=name, keys=np.arange(len(nodes)))

    def _add_graph(self, rule: int, name: str, node: int) -> None:
        network, size = self.network, self.network.scope.shape(name)[0]
        hard, possible = network.compiled.rules[rule].hard, ~self.circuit.false[network.nodes(name)]
        cyclic = FALSE
        if has_cycle(possible, size):
            keys, cyclic = possible.nonzero()[0], FALSE if hard else node
            literals = self.circuit.resolved(keys + network.offsets[name])
            self.graphs.append(Graph(rule, size, *np.divmod(keys, size), literals, cyclic))
        if not hard:
            self.soft.append(Feature(np.array([[~cyclic]]), rule, np.ones(1)))

    def _ground(self, term: Term, reals: Collection[str]) -> Feature:
        network, conjunction, width = self.network, term.conjunction, len(term.conjunction.hidden)
        real = term.factor if term.factor and term.factor.name in reals else None
        if not width and not real:
            amounts = [network.amounts(term, rows) for rows in join(conjunction, network.scope)]
            total = np.array([math.fsum(part.sum() for part in amounts)])
            return Feature(np.full((1, 1), TRUE)[:, total != 0], term.rule, total[total != 0])
        limit = MAX_FACTORS * (1 if width > 1 else 10)
        if not real:
            literals, amount = network.ground(term, limit)
            feature = Feature(literals, term.rule, amount)
        else:
            rows = join_all(conjunction, network.scope, limit)
            keys = rows.keys(real.args, network.scope.types[real.name])
            literals = hidden_literals(rows, network.layout)
            feature = Feature(literals, term.rule, network.amounts(term, rows), real.name, keys)
        self._count += literals.shape[1] * (width > 1)
        if self._count > MAX_FACTORS:
            raise too_large(conjunction, self._count, MAX_FACTORS, "groundings to be summed over")
        return feature
