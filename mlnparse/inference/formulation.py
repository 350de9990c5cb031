"""The integer program of one problem: what is stated at once, and the families that wait to be broken."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mlnparse.inference.arrays import NONE, Array, joined
from mlnparse.inference.network import Groundings, Network
from mlnparse.inference.relaxation import Relaxation
from mlnparse.inference.rows import Rows
from mlnparse.inference.separation import Bonus, Cycles, Family, Penalty, Pool, Probe
from mlnparse.inference.solvers import Solver
from mlnparse.inference.structure import Groups, pair_groups, segment_rows, structure_of
from mlnparse.inference.tables import find_tables
from mlnparse.logic.compiled import Term


def impossible_literals(network: Network, ruled_out: Array = NONE) -> Array:
    """A mask of the literals that the facts, `ruled_out` or a hard rule on one literal make false."""
    false = structure_of(network).false.copy()
    more = [ruled_out, network.ruled_out()]
    for term in network.compiled.hard:
        if len(term.conjunction.hidden) < 2 and term.conjunction.uses_facts:
            more.append(network.ground(term).literals[0])
    if len(literals := joined(more)):
        false[literals] = True
        network.circuit.implied_false(false)
    return false


class Formulation:
    """Column n is node n. Extra columns follow the nodes, and need not be integers."""

    def __init__(self, network: Network, weights: Array) -> None:
        self.network, self.weights = network, weights
        self.structure = structure = structure_of(network)
        self.size = network.circuit.size
        self.gains = np.zeros(2 * self.size)
        """What each literal earns by itself."""
        self.gains[: self.size] = network.scores
        self.extra_costs: list[Array] = []
        self.rows = [structure.eager]
        self.penalties: list[tuple[Term, float | None]] = []
        self.bonuses: list[Groundings] = []
        self.excuses: list[tuple[str, int | None]] = []
        for term in network.compiled.hard:
            if groups := pair_groups(network, term):
                if term.conjunction.uses_facts:
                    self.rows.append(structure.expansion.expand(groups.at_most_one()))
            elif len(term.conjunction.hidden) > 1:
                self.penalties.append((term, None))
        self.tables = find_tables(network, structure.blocks, weights, self.gains)
        for term in network.compiled.soft:
            tabled = self.tables is not None and term in self.tables.terms
            if term.conjunction.hidden and weights[term.rule] and not tabled:
                self._add_soft(term, float(weights[term.rule]))
        for rule, name in network.compiled.acyclic:
            if network.compiled.rules[rule].hard:
                self.excuses.append((name, None))
            elif weights[rule]:
                self.excuses.append((name, self._add_columns(-weights[rule : rule + 1])))

    def _add_columns(self, costs: Array) -> int:
        self.extra_costs.append(costs)
        return self.size + sum(map(len, self.extra_costs[:-1]))

    def _add_soft(self, term: Term, weight: float) -> None:
        if len(term.conjunction.hidden) == 1:
            literals, amounts = self.network.ground(term)
            np.add.at(self.gains, literals[0], amounts * weight)
        elif weight * term.sign * term.factor_sign > 0:
            literals, amounts = self.network.ground(term)
            literals = literals[self._rarest_first(term)]
            self.bonuses.append(Groundings(literals, amounts * weight))
            np.add.at(self.gains, literals[0], amounts * weight)
        elif groups := pair_groups(self.network, term):
            self._add_pairs(term, groups, weight * self.network.multiplicity(term, term.conjunction))
        else:
            self.penalties.append((term, weight))

    def _rarest_first(self, term: Term) -> list[int]:
        """A guess: an atom is true less often than its negation, and less often the more its predicate has."""
        network = self.network
        rarity = [
            (positive, network.ends[atom.name] - network.offsets[atom.name])
            for atom, positive in term.conjunction.atoms
        ]
        return sorted(range(len(rarity)), key=rarity.__getitem__, reverse=True)

    def _add_pairs(self, term: Term, groups: Groups, gain: float) -> None:
        assert term.pairs
        if term.pairs.diagonal:
            np.add.at(self.gains, groups.members, gain)
        uses_facts = term.pairs.members.uses_facts or self.network.gates_use_facts
        rows, ranks = self.network.memo(
            (term, "rows"), uses_facts, lambda: segment_rows(self.structure, groups)
        )
        shift = self._add_columns(ranks * (gain * term.pairs.times)) - self.size
        self.rows.append(replace(rows, variables=rows.variables + shift * (rows.variables >= self.size)))


class Model:
    """A formulation under given bounds, with its relaxation and the cuts found so far."""

    def __init__(self, formulation: Formulation, false: Array, make_solver: Callable[[], Solver]) -> None:
        """`false` is a mask of literals that may not hold; it never has both a literal and its negation."""
        self.network, structure, size = formulation.network, formulation.structure, formulation.size
        self.size, self.expansion, self.false = size, structure.expansion, false
        when_false = formulation.gains[: size - 1 : -1]
        costs, constant = self.expansion.costs(formulation.gains[:size] - when_false)
        self.constant = constant + float(when_false.sum())
        costs = np.concatenate((costs, *formulation.extra_costs))
        rows = list(formulation.rows)
        if tables := formulation.tables:
            rows.append(self.expansion.expand(tables.rows(len(costs))))
            costs = np.concatenate((costs, tables.cells))
        if len(required := structure.required(false & ~structure.false)):
            rows.append(self.expansion.expand(required))
        lower, upper = np.zeros(len(costs)), np.ones(len(costs))
        lower[:size] = false[: size - 1 : -1] & ~self.expansion.is_sum
        upper[:size] = ~(false[:size] | self.expansion.is_sum)
        self.relaxation = Relaxation(costs, lower, upper, Rows.stack(rows), make_solver)
        self.families: list[Family] = [
            Pool(structure.pool),
            *(Cycles(self.network, structure, name, excuse) for name, excuse in formulation.excuses),
            *(Penalty(self.network, term, weight) for term, weight in formulation.penalties),
            *(Bonus(*groundings) for groundings in formulation.bonuses),
        ]

    def separate(self, columns: Array) -> bool:
        """Add the rows that a point breaks, and say whether there were any."""
        literals = self.expansion.values(columns)
        probe = Probe(columns, literals, self.network.support(literals))
        cuts = [rows for family in self.families for rows in family.cuts(probe, self.relaxation)]
        if cuts:
            self.add(Rows.stack(cuts))
        return bool(cuts)

    def add(self, rows: Rows) -> None:
        self.relaxation.add_rows(self.expansion.expand(rows))
