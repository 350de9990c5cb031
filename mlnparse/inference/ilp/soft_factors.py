"""Soft factors in the LP: a linear bound at first, made exact only where the solution needs it.

*Potentials* give each slot's states a value, so that in every cell they add up to no less than the table.
The objective counts the potentials, which is too much by the *remainder*: the table less their sum. Where a
solution gains from that, the factor gets a slack column that pays the remainder back, bounded by

1. Benders cuts, each a new set of potentials that is exact at the solution's states, and then, if the
   solution is fractional in two slots of the factor,
2. a column for each cell, tied to the slots' states: the local marginal polytope.

The table [[2, 0], [0, 2]] has the potentials (1, 1) and (1, 1). If the two variables agree, the remainder is
0 and the factor never enters the LP. The first potentials come from max-product linear programming (MPLP:
Globerson and Jaakkola 2007), after which most factors of a usual problem agree.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np

from mlnparse.inference.grounding.arrays import Array, totals
from mlnparse.inference.grounding.deadline import check_deadline
from mlnparse.inference.grounding.ground_network import TOLERANCE, GroundNetwork
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.relaxation import Relaxation
from mlnparse.inference.ilp.separation import Probe
from mlnparse.inference.ilp.slots import Slots, along, others
from mlnparse.inference.presolve.passes import Passes
from mlnparse.inference.presolve.tables import Factors
from mlnparse.inference.presolve.variables import Variables

# The most cells that one step holds in memory.
_CELLS = 4_000_000
_SWEEPS = 6


class SoftFactors:
    size = np.inf

    def __init__(
        self,
        factors: Factors,
        network: GroundNetwork,
        false: Array,
        exclusions: Sequence[Array],
        passes: Passes,
    ) -> None:
        """Literals in the mask `false` never hold, nor do two with the same label in one of `exclusions`."""
        self.factors, self.slots, self.passes = factors, Slots(factors, network), passes
        self.false, self.exclusions = false, exclusions
        self.arity, tables = len(factors.slots), factors.tables
        self.switch = next((s for s in range(self.arity) if self._is_switch(s)), None)
        """A slot, such as Link(i, j), whose state "none" makes the other slots irrelevant."""
        self.potentials = [np.zeros((len(tables), slot.states)) for slot in factors.slots]
        first = self.switch or 0
        self.potentials[first] = tables.max(others(first, self.arity))
        self.owners = factors.index
        """Each factor's row of the potentials."""
        self._slacks = np.zeros(len(factors), np.int32)
        self._ranges = np.zeros(len(factors))
        """What each slack column costs at 1."""
        self._has_cells = np.zeros(len(factors), bool)

    def _is_switch(self, place: int) -> bool:
        slots = self.factors.slots
        if not slots[place].optional or slots[place].count < max(slot.count for slot in slots):
            return False
        none = self.factors.tables.take(0, 1 + place).reshape(len(self.factors.tables), -1)
        return bool((none == none[:, :1]).all())

    def add_gains(self, gains: Array) -> float:
        """Add the potentials to the nodes' gains. Returns the constant that is left."""
        constant = 0.0
        for place, potentials in enumerate(self.potentials):
            if potentials.any():
                nodes, values, none = self.slots.linear(place, slice(None), potentials[self.owners])
                np.add.at(gains, nodes.ravel(), values.ravel())
                constant += none.sum()
        return constant

    def _remainders(self, chosen: Array) -> Array:
        remainders = self.factors.tables[self.factors.index[chosen]]
        for place, potentials in enumerate(self.potentials):
            remainders -= along(place, self.arity, potentials[self.owners[chosen]])
        return remainders

    def _overpaid(self, probe: Probe) -> Iterator[tuple[Array, list[Array], Array, Array]]:
        """Factors that may count for too much, with their marginals, remainders and what they pay back."""
        candidates = (
            np.arange(len(self.factors)) if self.switch is None else self.slots.on(self.switch, probe)
        )
        step = max(1, _CELLS // self.factors.cells)
        for start in range(0, len(candidates), step):
            check_deadline()
            chosen = candidates[start : start + step]
            marginals, remainders = self.slots.marginals(chosen, probe), self._remainders(chosen)
            paid = self._ranges[chosen] * probe.columns[self._slacks[chosen]]
            # Independent slots are one way to have these marginals, so the factor is worth at least this.
            worth = reduce(_expectation, reversed(marginals), remainders)
            if len(kept := (worth + paid < -_tolerance(self._ranges[chosen])).nonzero()[0]):
                yield chosen[kept], [own[kept] for own in marginals], remainders[kept], paid[kept]

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        for chosen, marginals, remainders, paid in self._overpaid(probe):
            states, tolerance = [own.argmax(1) for own in marginals], _tolerance(self._ranges[chosen])
            found = []
            for first in range(self.arity):
                potentials = _exact_at(remainders, states, [*range(first, self.arity), *range(first)])
                worth = sum((own * share).sum(1) for own, share in zip(potentials, marginals, strict=True))
                broken = (worth + paid < -tolerance).nonzero()[0]
                found.append((broken, *(own[broken] for own in potentials)))
            broken, *potentials = map(np.concatenate, zip(*found, strict=True))
            if len(broken):
                self._add_slacks(chosen, remainders, relaxation)
                yield self._bounds(chosen[broken], potentials)

    def _add_slacks(self, chosen: Array, remainders: Array, relaxation: Relaxation) -> None:
        if (fresh := self._slacks[chosen] == 0).any():
            ranges = self._ranges[chosen[fresh]] = -remainders.reshape(len(chosen), -1)[fresh].min(1)
            self._slacks[chosen[fresh]] = relaxation.add_columns(-ranges, whole=False)

    def _bounds(self, chosen: Array, potentials: Sequence[Array], *more: tuple[Array, Array, Array]) -> Rows:
        """Rows that keep the remainder, as the slacks pay it, below these potentials and `more` entries."""
        each, upper = np.arange(len(chosen)), np.zeros(len(chosen))
        entries = [(each, self._slacks[chosen], self._ranges[chosen]), *more]
        for place, own in enumerate(potentials):
            nodes, values, none = self.slots.linear(place, chosen, own)
            entries.append((each.repeat(nodes.shape[1]), nodes.ravel(), values.ravel()))
            upper += none
        units = 1 / np.maximum(1, self._ranges[chosen] / 10)
        return Rows.at_most(upper * units, *((r, v, -values * units[r]) for r, v, values in entries))

    def stronger_cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        for chosen, _, remainders, _ in self._overpaid(probe):
            if (fresh := ~self._has_cells[chosen]).any():
                yield from self._cells(chosen[fresh], remainders[fresh], relaxation)

    def all_rows(self, relaxation: Relaxation, possible: Array, most: int) -> list[Rows] | None:
        wanted = ~self._has_cells
        if self.switch is not None:
            wanted &= np.logical_or.reduce(possible[self.slots.nodes[self.switch]], 1)[
                self.factors.scopes[self.switch]
            ]
        chosen = wanted.nonzero()[0]
        if len(chosen) * sum(slot.states for slot in self.factors.slots) > most:
            return None
        return list(self._cells(chosen, self._remainders(chosen), relaxation)) if len(chosen) else []

    def _cells(self, chosen: Array, remainders: Array, relaxation: Relaxation) -> Iterator[Rows]:
        """With the table raised to 0 and above, only cells above 0 need a column, as in a Potts model."""
        self._add_slacks(chosen, remainders, relaxation)
        self._has_cells[chosen] = True
        tables = self.factors.tables[self.factors.index[chosen]]
        potentials = [-own[self.owners[chosen]] for own in self.potentials]
        for place in sorted(range(self.arity), key=lambda place: place != self.switch):
            floors = tables.min(others(place, self.arity))
            tables -= along(place, self.arity, floors)
            potentials[place] += floors
        cells = (tables > 1e-12).nonzero()
        if self.passes.allows("possible cells"):
            possible = self.slots.possible(chosen[cells[0]], cells[1:], self.false, self.exclusions)
            self.passes.note("possible cells", not possible.all())
            cells = tuple(own[possible] for own in cells)
        owners, *states = cells
        columns = relaxation.add_columns(np.zeros(len(owners)))
        yield self._bounds(chosen, potentials, (owners, columns, tables[cells]))
        for place, slot in enumerate(self.factors.slots):
            used, rows = np.unique(owners * slot.states + states[place], return_inverse=True)
            masks = np.eye(slot.states)[used % slot.states]
            entries, none = self.slots.entries(place, chosen[used // slot.states], -masks)
            yield Rows.at_most(-none, (rows, columns, 1), entries)


def _tolerance(ranges: Array) -> Array:
    return TOLERANCE / 2 * np.maximum(1, ranges / 10)


def _expectation(tables: Array, marginals: Array) -> Array:
    """Over the last slot."""
    return np.einsum("f...s,fs->f...", tables, marginals)


def _exact_at(tables: Array, states: Sequence[Array], order: Sequence[int]) -> list[Array]:
    """Potentials by sequential lifting. They are exact wherever all slots but the first have these states."""
    each, potentials = np.arange(len(tables)), dict[int, Array]()
    tables = tables.transpose(0, *(1 + place for place in order))
    for step, place in enumerate(order):
        later = [states[other] for other in order[step + 1 :]]
        index: Any = (each, ..., *later)
        sliced = tables[index] if later else tables
        for earlier, other in enumerate(order[:step]):
            sliced = sliced - along(earlier, step + 1, potentials[other])
        potentials[place] = sliced.max(tuple(range(1, step + 1))) if step else sliced
    return [potentials[place] for place in range(len(order))]


def balance(families: Sequence[SoftFactors], network: GroundNetwork, gains: Array, false: Array) -> None:
    """Lower the bound by MPLP sweeps over the factors that are always on. `gains` and `false` are by node."""
    families = [f for f in families if f.switch is None and len(f.factors) * f.factors.cells <= 4 * _CELLS]
    beliefs: dict[Variables, Array] = {}
    degrees: dict[Variables, Array] = {}
    for family in families:
        family.potentials = [own[family.owners] for own in family.potentials]
        family.owners = np.arange(len(family.factors))
        for slot, scope, own in zip(
            family.factors.slots, family.factors.scopes, family.potentials, strict=True
        ):
            if slot not in beliefs:
                nodes = network.layout.nodes(slot.name, np.arange(slot.count * slot.labels))
                lowest = gains[nodes].min() - 2 * np.ptp(family.factors.tables)
                beliefs[slot] = slot.by_state(np.where(false[nodes], lowest, gains[nodes])).copy()
            np.add.at(beliefs[slot], scope, own)
            degrees[slot] = degrees.get(slot, 0) + np.bincount(scope, minlength=slot.count)
    for _ in range(_SWEEPS):
        for family in families:
            check_deadline()
            _sweep(family, beliefs, degrees)


def _sweep(family: SoftFactors, beliefs: dict[Variables, Array], degrees: dict[Variables, Array]) -> None:
    """Each factor takes an equal share of its variables' beliefs, and hands back its max-marginals."""
    factors, arity = family.factors, family.arity
    joint, shares = factors.tables[factors.index], []
    for place, (slot, scope) in enumerate(zip(factors.slots, factors.scopes, strict=True)):
        shares.append(beliefs[slot][scope] / degrees[slot][scope, None] - family.potentials[place])
        joint += along(place, arity, shares[-1])
    for place, (slot, scope) in enumerate(zip(factors.slots, factors.scopes, strict=True)):
        potentials = joint.max(others(place, arity)) / arity - shares[place]
        cells = (scope[:, None] * slot.states + np.arange(slot.states)).ravel()
        changes = totals(cells, (potentials - family.potentials[place]).ravel(), beliefs[slot].size)
        beliefs[slot] += changes.reshape(-1, slot.states)
        family.potentials[place] = potentials
