"""Which of a gate's rows are stated at once, by what the objective wants of the gate.

A row that holds a gate back from what it would earn binds from the first solution on. One that only pushes it
the way it would go anyway never binds, unless another rule reads the gate (Plaisted and Greenbaum 1986).
"""

from collections.abc import Iterator

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.formulation import Formulation
from mlnparse.inference.ilp.relaxation import Relaxation
from mlnparse.inference.ilp.separation import Pool, Probe

# With fewer rows than this, sorting them costs more than it saves.
_FEW_ROWS = 80
# The rows that force gates which cost something are stated at once, up to this many for each node.
_PRICED_ROWS = 3


def priced_rows(formulation: Formulation) -> tuple[list[Rows], Rows]:
    """Over columns, the pool's rows that force a gate which costs something; and the rest, which wait.

    Without those, the first solution takes each such gate's inputs for free, and starts far from the best.
    """
    pool, size, passes = formulation.structure.pool, formulation.size, formulation.reduced.passes
    if len(pool) <= _FEW_ROWS or not passes.allows("priced gates"):
        return [], pool
    costs = formulation.costs[:size] * (np.arange(size) >= formulation.network.base)
    costly = np.concatenate((costs < 0, costs[::-1] > 0))
    priced = np.zeros(len(pool), bool)
    priced[pool.rows[costly[pool.variables] & (pool.coefficients < 0)]] = True
    if not 0 < np.count_nonzero(priced) <= _PRICED_ROWS * size:
        return [], pool
    passes.note("priced gates")
    return [formulation.expansion.expand(pool.select(priced))], pool.select(~priced)


class IdleRows:
    """Rows over columns that not even a MIP solver is given until they are broken."""

    size = np.inf

    def __init__(self, rows: Rows) -> None:
        self._pool = Pool(rows, over_columns=True)

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        return self._pool.cuts(probe, relaxation)

    def all_rows(self, relaxation: Relaxation, possible: Array, most: int) -> None:
        return None


def without_idle_rows(formulation: Formulation, rows: Rows) -> tuple[Rows, list[IdleRows]]:
    """Splits off the rows that push a gate the way that it pays, where only the objective reads the gate."""
    passes = formulation.reduced.passes
    if (
        len(rows) <= _FEW_ROWS
        or not passes.allows("polarity")
        or not (costs := _lone_costs(formulation)).any()
    ):
        return rows, []
    sides = np.isfinite(rows.upper).astype(float) - np.isfinite(rows.lower)
    values = rows.coefficients * sides[rows.rows]
    pulls, idle = values * costs[rows.variables], np.zeros(len(rows), bool)
    idle[rows.rows[pulls < 0]] = True
    idle[rows.rows[pulls > 0]] = False
    if not idle.any():
        return rows, []
    passes.note("polarity")
    upper = np.where(sides > 0, rows.upper, -rows.lower)
    waiting = Rows.at_most(upper, (rows.rows, rows.variables, values)).select(idle)
    return rows.select(~idle), [IdleRows(waiting)]


def _lone_costs(formulation: Formulation) -> Array:
    """The costs of the columns of gates on which no hard rule, and no term with another atom, depends."""
    network, costs = formulation.network, np.zeros(len(formulation.costs))
    compiled = network.compiled
    readers = [*compiled.hard, *(term for term in compiled.soft if len(term.conjunction.hidden) > 1)]
    read = {atom.name for term in readers for atom, _ in term.conjunction.atoms}
    read.update(network.evidence.fixed, compiled.tabled, (name for _, name in compiled.acyclic))
    for name, gate in reversed(list(compiled.gate_named.items())):
        if name in read or gate.threshold is not None or len(gate.terms) > 1:
            read.update(atom.name for term in gate.terms for atom, _ in term.atoms)
        if name not in read:
            costs[network.nodes(name)] = formulation.costs[network.nodes(name)]
    return costs
