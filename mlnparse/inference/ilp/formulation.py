"""The integer program of one problem: what is stated at once, and what waits to be broken."""

from dataclasses import replace

import numpy as np

from mlnparse.inference.grounding.arrays import NONE, Array, joined, of_negations
from mlnparse.inference.grounding.ground_network import Groundings, GroundNetwork
from mlnparse.inference.ilp.constraints import Groups, Rows
from mlnparse.inference.ilp.dominance import dominated
from mlnparse.inference.ilp.hard_constraints import pair_groups, segment_rows, structure_of
from mlnparse.inference.ilp.soft_factors import SoftFactors, balance
from mlnparse.inference.presolve.reduction import Reduced
from mlnparse.logic.compiled import Term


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


class Formulation:
    """Maximise `costs @ x + constant`. Column n is node n; later columns need not be integers."""

    def __init__(self, reduced: Reduced, false: Array) -> None:
        """`false` is a mask of literals that may not hold; it never has both a literal and its negation."""
        self.reduced, self.false = reduced, false
        self.network, self.weights = network, weights = reduced.network, reduced.weights
        self.structure = structure = structure_of(network)
        self.expansion = structure.expansion
        self.size = size = network.circuit.size
        self.rows = [structure.eager]
        self.penalties: list[tuple[Term, float | None]] = []
        self.bonuses: list[Groundings] = []
        self.graphs: list[tuple[str, int | None]] = []
        """Each acyclic predicate, with the slack column that pays for a cycle if its rule is soft."""
        self._gains = np.zeros(2 * size)
        """By literal."""
        self._gains[:size] = network.scores
        self._extra_costs: list[Array] = []
        for term in network.compiled.soft:
            if term.conjunction.hidden and weights[term.rule]:
                self._add_soft(term, float(weights[term.rule]))
        self._add_hard()
        when_false, is_sum = of_negations(self._gains), structure.expansion.is_sum
        gains, self.constant = self._gains[:size] - when_false, float(when_false.sum())
        self.soft_factors = [SoftFactors(factors, network) for factors in reduced.factors if not factors.hard]
        balance(self.soft_factors, network, gains, false)
        self.constant += sum(family.add_gains(gains) for family in self.soft_factors)
        costs, constant = structure.expansion.costs(gains)
        self.costs, self.constant = np.concatenate((costs, *self._extra_costs)), self.constant + constant
        self.lower, self.upper = np.zeros(len(self.costs)), np.ones(len(self.costs))
        self.lower[:size], self.upper[:size] = of_negations(false) & ~is_sum, ~(false[:size] | is_sum)

    def drop_dominated(self) -> None:
        """This keeps a best world, but not the next best."""
        if self.reduced.passes.allows("dominance"):
            columns = dominated(self.structure.interchangeable, self.costs, self.lower, self.upper)
            self.upper[columns] = 0
            self.reduced.passes.note("dominance", len(columns) > 0)

    def _add_columns(self, costs: Array) -> int:
        self._extra_costs.append(costs)
        return self.size + sum(map(len, self._extra_costs[:-1]))

    def _add_hard(self) -> None:
        network, structure = self.network, self.structure
        more: list[Rows] = []
        for term in network.compiled.hard:
            if not (groups := pair_groups(network, term)):
                if len(term.conjunction.hidden) > 1:
                    self.penalties.append((term, None))
            elif term.conjunction.uses_facts:
                more.append(groups.at_most_one())
        if self.false is not structure.false:
            more.append(structure.required(self.false & ~structure.false))
        self.rows += [structure.expansion.expand(rows) for rows in more if len(rows)]
        for rule, name in network.compiled.acyclic:
            if network.compiled.rules[rule].hard:
                self.graphs.append((name, None))
            elif self.weights[rule]:
                self.graphs.append((name, self._add_columns(-self.weights[rule : rule + 1])))

    def _add_soft(self, term: Term, weight: float) -> None:
        if len(term.conjunction.hidden) == 1:
            literals, amounts = self.network.ground(term)
            np.add.at(self._gains, literals[0], amounts * weight)
        elif weight * term.sign * term.factor_sign > 0:
            literals, amounts = self.network.ground(term)
            literals = literals[self._rarest_first(term)]
            self.bonuses.append(Groundings(literals, amounts * weight))
            np.add.at(self._gains, literals[0], amounts * weight)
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
        if shift := self._add_columns(ranks * (gain * term.pairs.times)) - self.size:
            rows = replace(rows, variables=rows.variables + shift * (rows.variables >= self.size))
        self.rows.append(rows)
