"""A formulation in a solver, with the cuts found so far."""

from collections.abc import Callable

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.formulation import Formulation
from mlnparse.inference.ilp.relaxation import Relaxation
from mlnparse.inference.ilp.separation import Bonus, Cycles, Family, Penalty, Pool, Probe, Sums
from mlnparse.inference.ilp.solvers import Solver


class Model:
    def __init__(
        self, formulation: Formulation, lower: Array, upper: Array, make_solver: Callable[[], Solver]
    ) -> None:
        self.formulation, structure, network = formulation, formulation.structure, formulation.network
        self.network, self.expansion = network, structure.expansion
        rows = list(formulation.rows)
        if len(formulation.tables.pairs):
            rows.append(self.expansion.expand(formulation.tables.rows(upper > 0)))
        self.relaxation = Relaxation(formulation.costs, lower, upper, Rows.stack(rows), make_solver)
        self.families: list[Family] = [
            Pool(structure.pool),
            *(Sums(layer) for layer in network.circuit.layers if layer.weights is not None),
            *(Cycles(network, structure, name, slack) for name, slack in formulation.graphs),
            *(Penalty(network, term, weight) for term, weight in formulation.penalties),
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
