"""A formulation in a solver, with the cuts found so far: cutting-plane inference (Riedel 2008).

The LP starts without most groundings. Each solution is shown to every family of constraints, which adds the
rows that it breaks. Of the million groundings of transitivity over 100 mentions, a few hundred get a row.
"""

from collections.abc import Callable, Iterable

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.formulation import Formulation
from mlnparse.inference.ilp.hard_factors import HardFactors
from mlnparse.inference.ilp.relaxation import Relaxation
from mlnparse.inference.ilp.separation import Bonus, Cycles, Family, Penalty, Pool, Probe, Sums
from mlnparse.inference.ilp.solvers import Solver


class CutLoop:
    def __init__(self, formulation: Formulation, make_solver: Callable[[], Solver]) -> None:
        self.formulation, structure, network = formulation, formulation.structure, formulation.network
        self.network, self.expansion = network, formulation.expansion
        self.excluded: set[bytes] = set()
        """The atoms of the worlds that may not be found again."""
        self.families: list[Family] = [
            Pool(structure.pool),
            *(Sums(layer) for layer in network.circuit.layers if layer.weights is not None),
            *(Cycles(network, structure, name, slack) for name, slack in formulation.graphs),
            *(Penalty(network, term, weight) for term, weight in formulation.penalties),
            *(Bonus(*groundings) for groundings in formulation.bonuses),
            *(HardFactors(factors, network) for factors in formulation.reduced.factors if factors.hard),
            *formulation.soft_factors,
        ]
        rows = Rows.stack(formulation.rows)
        self.relaxation = Relaxation(
            formulation.costs, formulation.lower, formulation.upper, rows, make_solver
        )

    def separate(self, columns: Array) -> bool:
        """Add the rows that a point breaks, and say whether there were any."""
        literals = self.expansion.values(columns)
        probe, relaxation = Probe(columns, literals, self.network.support(literals)), self.relaxation
        if self._add(rows for family in self.families for rows in family.cuts(probe, relaxation)):
            return True
        soft = self.formulation.soft_factors
        return self._add(rows for family in soft for rows in family.stronger_cuts(probe, relaxation))

    def _add(self, cuts: Iterable[Rows]) -> bool:
        found: list[Rows] = []
        try:
            for rows in cuts:
                found.append(rows)
        finally:
            # A family counts on what it has given being in the LP, even if the time then runs out.
            if found:
                self.relaxation.add_rows(self.expansion.expand(Rows.stack(found)))
        return bool(found)

    def exclude(self, atoms: Array) -> None:
        """Add a no-good cut: some hidden atom must differ from these."""
        self.excluded.add(atoms.tobytes())
        nodes = np.arange(len(atoms))
        entries = np.zeros(len(atoms), np.intp), np.where(atoms, nodes, ~nodes), 1
        self._add([Rows.at_most(np.array([len(atoms) - 1]), entries)])

    def close(self) -> None:
        self.relaxation.solver.close()
