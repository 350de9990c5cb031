"""The integer program of one problem: what is stated at once, and what waits to be broken.

| A term that is | becomes |
|---|---|
| on one literal | a gain, or a bound if it is hard |
| on pairs within groups | one row for each group, with slack columns that cost 1, 2, 3... if it is soft |
| any other cost or prohibition | rows that wait (penalties.py, cliques.py) |
| a bonus | a product's column (products.py), or a gain on one literal that a slack takes back |
| a factor | potentials (soft_factors.py), rows that wait (hard_factors.py) or a flow (transitions.py) |
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.grounding.arrays import NONE, TRUE, Array, joined, of_negations, spread
from mlnparse.inference.grounding.deadline import check_deadline
from mlnparse.inference.grounding.ground_network import Groundings, GroundNetwork
from mlnparse.inference.ilp.constraints import Expansion, Groups, Rows, Substitution
from mlnparse.inference.ilp.dominance import dominated
from mlnparse.inference.ilp.hard_constraints import pair_groups, segment_rows, structure_of
from mlnparse.inference.ilp.products import (
    normalised,
    product_rows,
    raised,
    sharing,
    stacked,
    summed_conflicts,
    without_exclusive,
)
from mlnparse.inference.ilp.soft_factors import SoftFactors, balance
from mlnparse.inference.ilp.transitions import Transitions
from mlnparse.inference.presolve.equivalences import equivalences
from mlnparse.inference.presolve.reduction import Reduced
from mlnparse.inference.presolve.safe_labels import worse_than_safe
from mlnparse.inference.presolve.tables import Factors
from mlnparse.inference.presolve.variables import label_nodes
from mlnparse.logic.compiled import Term
from mlnparse.logic.syntax import free_variables


def impossible_literals(network: GroundNetwork, ruled_out: Array = NONE) -> Array:
    """A mask of the literals that the facts, `ruled_out` or a hard rule on one literal make false."""
    false, more = structure_of(network).false, [ruled_out, network.ruled_out()]
    for term in network.compiled.hard:
        if len(term.conjunction.hidden) < 2 and term.conjunction.uses_facts:
            more.append(network.ground(term).literals[0])
    if len(literals := joined(more)):
        false = false.copy()
        false[literals] = True
        network.circuit.implied_false(false)
    return false


class Exclusion(NamedTuple):
    """Groups of literals in which at most one holds or, if the rule is soft, slack columns count the rest."""

    labels: Array
    """Each literal's group, or -1."""
    starts: Array | None = None
    """Each group's first slack column, and then the end of the last one's."""

    def slack_entries(self, groups: Array) -> tuple[Array, Array, float]:
        """Entries that take each group's slack off its row."""
        if self.starts is None:
            return NONE, NONE, -1
        return *spread(self.starts[groups], self.starts[groups + 1] - self.starts[groups]), -1

    def slack(self, groups: Array, columns: Array) -> Array | float:
        if self.starts is None:
            return 0
        sums = np.concatenate(([0], columns[self.starts[0] : self.starts[-1]].cumsum()))
        return sums[self.starts[groups + 1] - self.starts[0]] - sums[self.starts[groups] - self.starts[0]]


class Formulation:
    """Maximise `costs @ x + constant`. Column n is node n; later columns need not be integers."""

    def __init__(self, reduced: Reduced, false: Array) -> None:
        """`false` is a mask of literals that may not hold; it never has both a literal and its negation."""
        self.reduced, self.false = reduced, false
        self.network, self.weights = network, weights = reduced.network, reduced.weights
        self.structure = structure = structure_of(network)
        self.size = size = network.circuit.size
        self.expansion: Expansion | Substitution = structure.expansion
        self.rows, self.pools = [structure.eager], list[Rows]()
        self._equal = equivalences(network) if reduced.passes.allows("equivalences") else None
        if self._equal:
            self._substitute(self._equal.literals)
        self.priced_pairs: Groundings | None = None
        """Products that cost something, with their gains."""
        self._products: list[tuple[Array, Array]] = []
        self.penalties: list[tuple[Term, float | None]] = []
        self.bonuses: list[Groundings] = []
        self.flows: list[Transitions] = []
        self.hard_factors: list[Factors] = []
        """Those that are not flows."""
        self.graphs: list[tuple[str, int | None]] = []
        """Each acyclic predicate, with the slack column that pays for a cycle if its rule is soft."""
        self.hard_exclusions = list(structure.exclusions)
        """Labellings of the literals in which two with the same label are never both true."""
        self._soft_groups: list[tuple[Groups, int]] = []
        self._gains = np.zeros(2 * size)
        """By literal."""
        self._gains[:size] = network.scores
        self._extra_costs: list[Array] = []
        for term in network.compiled.soft:
            if term.conjunction.hidden and weights[term.rule]:
                self._add_soft(term, float(weights[term.rule]))
        self._add_hard()
        self._add_products()
        when_false, is_sum = of_negations(self._gains), self.expansion.is_sum
        gains, self.constant = self._gains[:size] - when_false, float(when_false.sum())
        self.soft_factors = [
            SoftFactors(factors, network, false, self.hard_exclusions, reduced.passes)
            for factors in reduced.factors
            if not factors.hard and factors.is_labelled
        ]
        balance(self.soft_factors, network, gains, false)
        self.constant += sum(family.add_gains(gains) for family in self.soft_factors)
        costs, constant = self.expansion.costs(gains)
        self.costs, self.constant = np.concatenate((costs, *self._extra_costs)), self.constant + constant
        self.lower, self.upper = np.zeros(len(self.costs)), np.ones(len(self.costs))
        if self._equal:
            false = false.copy()
            false[self._representatives[false]] = True
        self.lower[:size], self.upper[:size] = of_negations(false) & ~is_sum, ~(false[:size] | is_sum)
        for flow in self.flows:
            self.upper[flow.unreached] = self.lower[flow.unreached]

    @cached_property
    def exclusions(self) -> list[Exclusion]:
        found = [Exclusion(labels) for labels in self.hard_exclusions]
        for groups, first in self._soft_groups:
            # "None of them" is one more member.
            labels, covers = np.full(2 * self.size, -1, np.int32), self.structure.covers(groups)
            labels[~covers[covers != TRUE]] = (covers != TRUE).nonzero()[0]
            labels[groups.members] = groups.labels
            found.append(Exclusion(labels, first + np.concatenate(([0], (groups.sizes - 1).cumsum()))))
        return found

    @cached_property
    def step(self) -> float:
        """A number of which any two worlds' scores differ by a multiple, such as 1 or 0.05; or else 0."""
        if self.soft_factors or any(term.factor for term, weight in self.penalties if weight):
            return 0.0
        gains = [own.amounts for own in (*self.bonuses, self.priced_pairs) if own]
        weights = np.array([weight or 0 for _, weight in self.penalties], float)
        thousandths = 1_000 * joined([self.costs, weights, *gains])
        whole = np.rint(thousandths)
        if np.abs(whole).max() > 1e9 or np.abs(thousandths - whole).sum() > 1e-5:
            return 0.0
        return float(np.gcd.reduce(whole.astype(np.int64))) / 1_000

    def representatives(self, literals: Array) -> Array:
        """The same literals, with one name for those that are equivalent."""
        return literals if self._equal is None else self._representatives[literals]

    def _substitute(self, literals: Array) -> None:
        self.reduced.passes.note("equivalences")
        self.expansion = Substitution(self.structure.expansion, literals)
        self.rows = [self.expansion.aliases.expand(self.structure.eager).merged()]
        nodes = np.concatenate((literals, np.arange(len(literals), self.size)))
        self._representatives = np.concatenate((nodes, ~nodes[::-1]))

    def _add_products(self) -> None:
        """Bonuses on two literals, and the factors of two atoms. See products.py."""
        gains, passes = self._gains, self.reduced.passes
        for factors in (factors for factors in self.reduced.factors if not factors.is_labelled):
            nodes = np.array(
                [
                    self.network.layout.nodes(s.name, own)
                    for s, own in zip(factors.slots, factors.scopes, strict=True)
                ]
            )
            for states in np.argwhere(factors.tables.any(0)):
                self._products.append(
                    (np.where(states[:, None], nodes, ~nodes), factors.tables[factors.index, *states])
                )
        if not self._products:
            return
        exclusions, (literals, values) = self.hard_exclusions, stacked(self._products)
        products = without_exclusive(normalised(literals, values, gains, self.false), exclusions)
        products = without_exclusive(raised(products, self.structure.blocks, gains, self.false), exclusions)
        self.priced_pairs = Groundings(*products.take(products.gains < 0))
        products = products.take(products.gains > 0)
        shared = sharing(products, exclusions)
        self._add_bonus(*products.take(~shared))
        if shared.any():
            passes.note("products")
            summed, single = product_rows(
                products.take(shared), exclusions, self._add_columns(products.gains[shared])
            )
            self.rows.append(self.expansion.expand(summed))
            self.pools.append(self.expansion.expand(single))

    def _add_bonus(self, literals: Array, gains: Array) -> None:
        check_deadline()
        if len(gains):
            self.bonuses.append(Groundings(literals, gains))
            np.add.at(self._gains, literals[0], gains)

    def drop_dominated(self) -> None:
        """This keeps a best world, but not the next best."""
        if self.reduced.passes.allows("dominance"):
            columns = dominated(self.structure.interchangeable, self.costs, self.lower, self.upper)
            self.upper[columns] = 0
            self.reduced.passes.note("dominance", len(columns) > 0)
        for variables in (
            self.reduced.only_in_hard_factors if self.reduced.passes.allows("safe labels") else ()
        ):
            nodes = label_nodes(self.network, variables)
            possible, undecided = self.upper[nodes] > 0, ~self.lower[nodes].any(1, keepdims=True)
            gains = np.where(possible, self.costs[nodes], -np.inf)
            columns = nodes[worse_than_safe(variables, self.reduced.factors, gains) & possible & undecided]
            self.upper[columns] = 0
            self.reduced.passes.note("safe labels", len(columns) > 0)

    def _add_columns(self, costs: Array) -> int:
        self._extra_costs.append(costs)
        return self.size + sum(map(len, self._extra_costs[:-1]))

    def _add_hard(self) -> None:
        network, structure = self.network, self.structure
        more: list[Rows] = []
        for term in network.compiled.hard:
            if not (groups := pair_groups(network, term)):
                if len(term.conjunction.hidden) > 1 and not (self._equal and term in self._equal.settled):
                    self.penalties.append((term, None))
            elif term.conjunction.uses_facts:
                more.append(groups.at_most_one())
                self.hard_exclusions.append(np.full(2 * self.size, -1, np.int32))
                self.hard_exclusions[-1][groups.members] = groups.labels
        for term, _ in [
            pair for pair in self.penalties if pair[1] is None and self.reduced.passes.allows("summed rows")
        ]:
            if (rows := self._summed(term)) is not None:
                self.reduced.passes.note("summed rows")
                self.penalties.remove((term, None))
                more.append(rows)
        for term, _ in [pair for pair in self.penalties if pair[1] is None and self._is_on_a_gate(pair[0])]:
            self.reduced.passes.note("gate rules")
            self.penalties.remove((term, None))
            literals = network.ground(term).literals
            each = np.arange(literals.shape[1])
            more.append(Rows.at_most(np.ones(len(each)), (each, literals[0], 1), (each, literals[1], 1)))
        if self.false is not structure.false:
            more.append(structure.required(self.false & ~structure.false))
        if self.reduced.passes.allows("ladders"):
            more.append(structure.ladders)
            self.reduced.passes.note("ladders", len(more[-1]) > 0)
        self.rows += [self.expansion.expand(rows) for rows in more if len(rows)]
        for factors in (factors for factors in self.reduced.factors if factors.hard):
            self._add_hard_factors(factors)
        for rule, name in network.compiled.acyclic:
            if network.compiled.rules[rule].hard:
                self.graphs.append((name, None))
            elif self.weights[rule]:
                self.graphs.append((name, self._add_columns(-self.weights[rule : rule + 1])))

    def _is_on_a_gate(self, term: Term) -> bool:
        """Whether an atom needs a gate, with at most one grounding for each. Such rows are seldom idle."""
        atoms, gates = term.conjunction.atoms, self.network.compiled.gate_named
        read = [(atom, positive) for atom, positive in atoms if atom.name in gates]
        if len(atoms) != 2 or len(read) != 1 or not self.reduced.passes.allows("gate rules"):
            return False
        ((gate, positive),) = read
        covers = set(free_variables(gate)) == set(term.conjunction.variables)
        return covers and positive == gates[gate.name].negated

    def _add_hard_factors(self, factors: Factors) -> None:
        passes = self.reduced.passes
        if not (passes.allows("transitions") and factors.allows_few_pairs):
            self.hard_factors.append(factors)
            return
        passes.note("transitions")
        flow = Transitions(factors, self.network, self.false, self.size + sum(map(len, self._extra_costs)))
        self._add_columns(np.zeros(len(flow.columns)))
        self.rows.append(self.expansion.expand(flow.rows()))
        self.flows.append(flow)

    def shortened(self, literals: Array) -> Array:
        """Conjunctions, as (literal, grounding), over the flows' columns where they can be."""
        literals = literals.copy() if self.flows else literals
        for flow in self.flows:
            flow.shorten(literals)
        return literals

    def _summed(self, term: Term) -> Rows | None:
        """For a hard term on two literals of different predicates, its summed rows, if those are few."""
        atoms = term.conjunction.atoms
        if len(atoms) != 2 or atoms[0][0].name == atoms[1][0].name or not self.hard_exclusions:
            return None

        def build() -> Rows | None:
            try:
                literals = self.network.ground(term, 2 * self.size).literals
            except LimitError:
                return None
            return summed_conflicts(literals[:, ~self.false[literals].any(0)], self.hard_exclusions)

        same = self.false is self.structure.false and len(self.hard_exclusions) == len(
            self.structure.exclusions
        )
        if same and not (term.conjunction.uses_facts or self.network.gates_use_facts):
            return self.network.memo((term, "summed"), False, build)
        return build()

    def _add_soft(self, term: Term, weight: float) -> None:
        if len(term.conjunction.hidden) == 1:
            literals, amounts = self.network.ground(term)
            np.add.at(self._gains, literals[0], amounts * weight)
        elif weight * term.sign * term.factor_sign > 0:
            literals, amounts = self.network.ground(term)
            exclusive = self.structure.exclusions and self.reduced.passes.allows("products")
            if len(literals) == 2 and exclusive:
                self._products.append((literals, amounts * weight))
            else:
                self._add_bonus(literals[self._rarest_first(term)], amounts * weight)
        elif groups := pair_groups(self.network, term):
            self._add_pairs(term, groups, weight * self.network.multiplicity(term, term.conjunction))
        else:
            self.penalties.append((term, weight))

    def _rarest_first(self, term: Term) -> list[int]:
        """A guess: an atom holds less often than its negation, and less often in a larger predicate."""
        ends, offsets = self.network.ends, self.network.offsets
        rarity = [
            (positive, ends[atom.name] - offsets[atom.name]) for atom, positive in term.conjunction.atoms
        ]
        return sorted(range(len(rarity)), key=rarity.__getitem__, reverse=True)

    def _add_pairs(self, term: Term, groups: Groups, gain: float) -> None:
        assert term.pairs
        if term.pairs.diagonal:
            np.add.at(self._gains, groups.members, gain)
        uses_facts = term.pairs.members.uses_facts or self.network.gates_use_facts
        rows, ranks = self.network.memo(
            (term, "rows"), uses_facts, lambda: segment_rows(self.structure, groups)
        )
        first = self._add_columns(ranks * (gain * term.pairs.times))
        self._soft_groups.append((groups, first))
        if shift := first - self.size:
            rows = replace(rows, variables=rows.variables + shift * (rows.variables >= self.size))
        self.rows.append(self.expansion.expand(rows) if self._equal else rows)
