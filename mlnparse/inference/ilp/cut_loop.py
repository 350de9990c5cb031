"""A formulation in a solver, with the cuts found so far: cutting-plane inference (Riedel 2008).

The LP starts without most groundings. Each solution is shown to every family of constraints, which adds the
rows that it breaks. Of the million groundings of transitivity over 100 mentions, a few hundred get a row.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.ilp.acyclic import Cycles
from mlnparse.inference.ilp.cliques import Cliques, is_conflict
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.counts import has_conditional_bound, switched_sums
from mlnparse.inference.ilp.formulation import Formulation
from mlnparse.inference.ilp.gate_rows import priced_rows, without_idle_rows
from mlnparse.inference.ilp.hard_factors import HardFactors
from mlnparse.inference.ilp.hulls import Hull
from mlnparse.inference.ilp.knapsacks import Knapsacks
from mlnparse.inference.ilp.onward import onward_paths
from mlnparse.inference.ilp.penalties import Penalties
from mlnparse.inference.ilp.relaxation import Relaxation
from mlnparse.inference.ilp.resolution import resolved
from mlnparse.inference.ilp.separation import Bonus, Family, Pool, Probe
from mlnparse.inference.ilp.soft_factors import SoftFactors
from mlnparse.inference.ilp.solvers import Solver

# A family is stated whole if it has at most this many times the rows cut for each round, unless that is few.
_GROWTH = 4
_FEWEST_ROWS = 100
# A round costs as much as this many rows. A smaller family is stated before the first if it is short or of
# bonuses, whose rows are seldom idle; and after it, if at least one row in `_FIRST_GROWTH` was broken.
_FEW_ROWS = 800
_FIRST_GROWTH = 20


class CutLoop:
    """The relaxation, and the families of constraints that it does not yet hold in full."""

    def __init__(self, formulation: Formulation, make_solver: Callable[[], Solver]) -> None:
        self.formulation, network = formulation, formulation.network
        self.network, self.expansion = network, formulation.expansion
        self.excluded: set[bytes] = set()
        """The atoms of the worlds that may not be found again."""
        terms, passes = formulation.penalties, formulation.reduced.passes
        conflicts = [
            term
            for term, weight in terms
            if weight is None and is_conflict(term) and passes.allows("cliques")
        ]
        terms, pairs = [pair for pair in terms if pair[0] not in conflicts], formulation.priced_pairs
        penalties = [Penalties(formulation, terms, pairs)] if terms or pairs else []
        sums = [layer for layer in network.circuit.layers if layer.weights is not None]
        knapsacks = [Knapsacks(layer, formulation.false, passes) for layer in sums]
        self.has_weights = any((layer.sizes < layer.capacities).any() for layer in sums)
        self._stronger: list[Cliques | Knapsacks | Penalties | SoftFactors] = [
            *knapsacks,
            *penalties,
            *formulation.soft_factors,
        ]
        priced, pool = priced_rows(formulation)
        self.families: list[Family] = [
            *([Pool(pool)] if len(pool) else []),
            *(Pool(rows, over_columns=True) for rows in formulation.pools),
            *knapsacks,
            *(Cycles(formulation, name, slack) for name, slack in formulation.graphs),
            *onward_paths(formulation),
            *([Cliques(formulation, conflicts)] if conflicts else []),
            *penalties,
            *(Bonus(*groundings) for groundings in formulation.bonuses),
            *(HardFactors(factors, network) for factors in formulation.hard_factors),
            *(Hull(sites, network) for sites in formulation.reduced.sites),
            *formulation.soft_factors,
        ]
        upper = formulation.upper
        if resolvents := resolved(formulation):
            false, upper = resolvents[0].nonzero()[0], upper.copy()
            # If one of them is given as true there is no world, which the rules' own rows will show.
            upper[false] = formulation.lower[false]
            self.families.append(Pool(resolvents[1]))
        stated, idle = without_idle_rows(formulation, Rows.stack(formulation.rows))
        self.families += idle
        self._incomplete, self._given = list(self.families), Counter[Family]()
        self._expects_fractions = False
        # Without its switch, such a bound would bind nothing until every single implication had a row.
        self._switched_at_once = has_conditional_bound(network.compiled)
        switched = [self.expansion.expand(self._switched())] if self._switched_at_once else []
        rows = Rows.stack([stated, *priced, *switched])
        self.relaxation = Relaxation(formulation.costs, formulation.lower, upper, rows, make_solver)

    def _probe(self, columns: Array) -> Probe:
        literals = self.expansion.values(columns)
        return Probe(columns, literals, self.network.support(literals))

    def separate(self, columns: Array) -> bool:
        """Add the rows that a point breaks, and say whether there were any."""
        if not self.families:
            return False
        return self._add(self._cuts(self._probe(columns)))

    def _cuts(self, probe: Probe) -> Iterator[Rows]:
        for family in self.families:
            for rows in family.cuts(probe, self.relaxation):
                self._given[family] += len(rows)
                yield rows

    def state_small_families(self, rounds: int) -> None:
        """At the root, after some rounds: state whole each family that is not much more than it has given.

        That saves the rounds in which a solution would try its way round the rows, one at a time.
        """
        if rounds == 0:
            most = _FEW_ROWS
            families = [f for f in self.families if f.size <= (most if isinstance(f, Bonus) else most * 0.4)]
        elif rounds == 1:
            most = _FEW_ROWS
            families = [f for f in self.families if f.size <= min(most, _FIRST_GROWTH * self._given[f])]
        else:
            most = min(self.formulation.size, _GROWTH * rounds * self._given.total())
            families = [f for f in self.families if not isinstance(f, Knapsacks | SoftFactors)]
            families = families if most >= _FEWEST_ROWS else []
        if families:
            self._add(self._whole(families, most))
            self.reopen()

    def _whole(self, families: list[Family], most: int) -> Iterator[Rows]:
        possible = self._possible()
        for family in families:
            if (rows := family.all_rows(self.relaxation, possible, most)) is not None:
                self.families.remove(family)
                yield from rows

    def _possible(self) -> Array:
        """A mask of the literals that can hold within the bounds."""
        relaxation, size = self.relaxation, self.formulation.size
        lowest, highest = self.expansion.ranges(relaxation.lower[:size], relaxation.upper[:size])
        return np.concatenate((highest > 0, lowest[::-1] < 1))

    def expect_fractions(self) -> bool:
        """Bring in the families that bind only fractional points. True if `separate` may now find more."""
        if self._expects_fractions:
            return False
        formulation, passes, self._expects_fractions = self.formulation, self.formulation.reduced.passes, True
        # A table holds the conflicts between two items, and so no clique of three.
        if passes.allows("cliques") and (tabled := list(filter(is_conflict, formulation.reduced.tabled))):
            self._stronger.append(Cliques(formulation, tabled))
        if self._switched_at_once or not len(rows := self._switched()):
            return False
        self.families.append(Pool(rows))
        return True

    def _switched(self) -> Rows:
        passes = self.formulation.reduced.passes
        rows = (
            switched_sums(self.network, self.formulation.false)
            if passes.allows("switches")
            else Rows.stack([])
        )
        passes.note("switches", len(rows) > 0)
        return rows

    def strengthen(self, columns: Array) -> bool:
        """The same for rows that no integral point needs, and that cost more to find."""
        probe = self._probe(columns)
        return self._add(
            rows for family in self._stronger for rows in family.stronger_cuts(probe, self.relaxation)
        )

    def complete(self, most: int) -> bool:
        """State each family with at most so many rows that a point within the bounds could break.

        True if that leaves none.
        """
        relaxation, possible = self.relaxation, self._possible()
        for family in list(self._incomplete):
            if (rows := family.all_rows(relaxation, possible, most)) is not None:
                self._add(rows)
                self._incomplete.remove(family)
        return not self._incomplete

    def reopen(self) -> None:
        """To be called when bounds are widened again, since more rows can then be broken."""
        self._incomplete = list(self.families)

    def _add(self, cuts: Iterable[Rows]) -> bool:
        found: list[Rows] = []
        try:
            for rows in cuts:
                found.append(rows)
        finally:
            # A family counts on what it has given being in the LP, even if the time then runs out.
            if found:
                self.relaxation.add_rows(
                    self.expansion.expand(Rows.stack(found)).tightened(self.formulation.size)
                )
        return bool(found)

    def exclude(self, atoms: Array) -> None:
        """Add a no-good cut: some hidden atom must differ from these."""
        self.excluded.add(atoms.tobytes())
        nodes = np.arange(len(atoms))
        entries = np.zeros(len(atoms), np.intp), np.where(atoms, nodes, ~nodes), 1
        self._add([Rows.at_most(np.array([len(atoms) - 1]), entries)])

    def close(self) -> None:
        self.relaxation.solver.close()
