"""Conjunctions that cost something or are forbidden. A grounding gets a row once a solution breaks it.

For p ^ q the row is p + q - 1 <= z, where the slack column z carries the cost; a hard rule has no z. At a
fractional point two stronger kinds of row follow.

Summed rows. If q1 and q2 exclude each other, p + (q1 + q2) - 1 <= z1 + z2. With p at 1/2 and q1 and q2 at 1/2
the plain rows charge nothing, and this one charges 1/2. It is a step of the reformulation-linearisation
technique (Sherali and Adams 1990). A grounding with a further literal r has z + (1 - r) in place of z. Where
the exclusion is itself soft, its own slack joins the right side.

Cliques, for hard rules on two literals: cliques.py.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.grounding.arrays import (
    FALSE,
    NONE,
    TRUE,
    Array,
    hashed,
    joined,
    ranks,
    run_starts,
    totals,
)
from mlnparse.inference.grounding.bindings import Scope
from mlnparse.inference.grounding.ground_network import TOLERANCE, Groundings, GroundNetwork
from mlnparse.inference.grounding.joins import join, join_all
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.formulation import Exclusion, Formulation
from mlnparse.inference.ilp.relaxation import Relaxation
from mlnparse.inference.ilp.separation import ROUND, Probe
from mlnparse.logic.compiled import Term

# A term with facts is grounded whole if its variables have at most this many combinations.
_SMALL = 3_000
_VIOLATION = 0.05
_MOST_SUMMED = 300


class Batch(NamedTuple):
    literals: Array
    """(literal, grounding), padded with TRUE."""
    costs: Array
    """Above 0, and infinite for a hard rule."""


class _Addends(NamedTuple):
    """Groundings p ^ q ^ r, each as its part q - z - (1 - r) of a summed row."""

    groundings: Array
    common: Array
    """(addend, literal): p, padded with TRUE."""
    members: Array
    """q, or a literal that implies it."""
    rest: Array
    """(addend, literal): r, padded with TRUE."""
    gains: Array
    """The part's value at the point."""

    def take(self, chosen: Array) -> "_Addends":
        return _Addends(*(field[chosen] for field in self))


def _keys(literals: Array) -> Array:
    """A 64-bit hash of each column that ignores the order of its literals."""
    return hashed(literals).sum(0)


class Penalties:
    def __init__(
        self,
        formulation: Formulation,
        terms: Sequence[tuple[Term, float | None]],
        pairs: Groundings | None = None,
    ) -> None:
        """Each term comes with its weight, or None if it is hard. `pairs` are ground, with their gains."""
        self.formulation, self.network = formulation, formulation.network
        self.width = max((len(term.conjunction.hidden) for term, _ in terms), default=2)
        network, weights = self.network, dict(terms)
        fixed = tuple((term, weights[term]) for term in weights if network.worth_a_table(term))
        small = [
            term for term in weights if term.conjunction.uses_facts and _combinations(network, term) <= _SMALL
        ]
        self.pools = []
        if fixed:
            key, values = (*dict(fixed), self.width), np.array([weight or 0 for _, weight in fixed])
            self.pools.append(network.memo_on_values(key, [values], lambda: self._whole(fixed)))
        self.pools += [self._whole([(term, weights[term]) for term in small])] if small else []
        self.pools += [self._batch(*pairs, 1.0)] if pairs else []
        self.lazy = [pair for pair in terms if pair not in fixed and pair[0] not in small]
        self.size = np.inf if self.lazy else sum(len(pool.costs) for pool in self.pools)
        self._stated: dict[int, tuple[float, int]] = {}
        """By the key of its literals, what a row charges so far, and its slack column or else 0."""

    def _whole(self, terms: Sequence[tuple[Term, float | None]]) -> Batch:
        return _stacked([self._batch(*self.network.ground(term), weight) for term, weight in terms])

    def _batch(self, literals: Array, amounts: Array, weight: float | None) -> Batch:
        if len(literals) < self.width:
            literals = np.concatenate((literals, np.full((self.width - len(literals), len(amounts)), TRUE)))
        return Batch(literals, np.full(len(amounts), np.inf) if weight is None else amounts * -weight)

    def _above(self, probe: Probe, least: float, each: bool = False) -> Batch | None:
        """The groundings whose literals, each or else in sum less all but one, are above `least`."""

        def select(batch: Batch) -> Batch:
            values = probe.literals[batch.literals]
            kept = (values.min(0) > least if each else values.sum(0) > least + self.width - 1).nonzero()[0]
            return Batch(batch.literals[:, kept], batch.costs[kept])

        found = [select(pool) for pool in self.pools]
        for term, weight in self.lazy:
            count = 0
            for batch in self._in_support(term, weight, probe.support):
                found.append(select(batch))
                count += len(found[-1].costs)
                if count > ROUND + len(self._stated) * (weight is not None):
                    break
        found = [batch for batch in found if len(batch.costs)]
        return _stacked(found) if found else None

    def _in_support(self, term: Term, weight: float | None, support: Scope) -> Iterator[Batch]:
        for rows in join(term.conjunction.possible, support):
            yield self._batch(*self.network.groundings(term, rows), weight)

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        if batch := self._above(probe, TOLERANCE):
            yield from self._state(self._merged(batch), relaxation)

    def _merged(self, batch: Batch) -> tuple[Array, Array, Array]:
        """Groundings with the same literals as one: their keys, literals and costs."""
        literals = np.sort(self.formulation.representatives(batch.literals), 0)
        literals[1:][literals[1:] == literals[:-1]] = TRUE
        keys = _keys(literals)
        order = keys.argsort()
        keys = keys[order]
        starts = run_starts(keys)
        return keys[starts], literals[:, order[starts]], np.add.reduceat(batch.costs[order], starts)

    def _state(self, merged: tuple[Array, Array, Array], relaxation: Relaxation) -> Iterator[Rows]:
        """Rows for what these groundings cost beyond what their rows charge already."""
        keys, literals, costs = merged
        charged = np.array([self._stated.get(key, (0, 0))[0] for key in keys.tolist()])
        if not len(new := (costs > charged * (1 + 1e-9)).nonzero()[0]):
            return
        each, slacks = np.arange(len(new)), np.zeros(len(new), np.intp)
        entries = [(each.repeat(self.width), self.formulation.shortened(literals[:, new]).T.ravel(), 1.0)]
        if len(soft := np.isfinite(costs[new]).nonzero()[0]):
            slacks[soft] = relaxation.add_columns(charged[new[soft]] - costs[new[soft]])
            entries.append((soft, slacks[soft], -1.0))
        self._stated.update(
            zip(keys[new].tolist(), zip(costs[new].tolist(), slacks.tolist(), strict=True), strict=True)
        )
        yield Rows.at_most(np.full(len(new), self.width - 1), *entries)

    def stronger_cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        passes = self.formulation.reduced.passes
        if not passes.allows("summed rows") or not self.formulation.exclusions:
            return
        if not (batch := self._above(probe, TOLERANCE, each=True)):
            return
        keys, literals, costs = self._merged(batch)
        addends = self._addends(probe, keys, literals)
        for exclusion in self.formulation.exclusions:
            chosen, rows = _broken_sums(addends, exclusion, costs, probe)
            if not len(rows):
                continue
            passes.note("summed rows")
            needed = np.unique(chosen.groundings)
            yield from self._state((keys[needed], literals[:, needed], costs[needed]), relaxation)
            slacks = np.array([self._stated[key][1] for key in keys[chosen.groundings].tolist()])
            _, firsts, sizes = np.unique(rows, return_index=True, return_counts=True)
            yield Rows.at_most(
                self.width * (1 + sizes),
                (np.arange(len(firsts)).repeat(self.width), chosen.common[firsts].ravel(), 1),
                (rows, chosen.members, 1),
                (rows, slacks, -1),
                (rows.repeat(self.width), chosen.rest.ravel(), 1),
                exclusion.slack_entries(exclusion.labels[chosen.members[firsts]]),
            )

    def _addends(self, probe: Probe, keys: Array, literals: Array) -> _Addends:
        """Every way for a grounding to add to a summed row at this point."""
        structure, values = self.formulation.structure, probe.literals
        slacks = probe.columns[[self._stated.get(key, (0, 0))[1] for key in keys.tolist()]]
        # p is a fractional literal of the grounding or, where that denies a label, another label.
        places, groundings = (values[literals] < 1 - TOLERANCE).nonzero()
        sources, alone = structure.alternatives(literals[places, groundings])
        groundings, alone = groundings[sources][values[alone] > TOLERANCE], alone[values[alone] > TOLERANCE]
        rest = literals[:, groundings].T
        rest[structure.implies(alone[:, None], rest)] = TRUE
        sources, places = (rest > 0).nonzero()
        groundings, own, rest = groundings[sources], rest[sources, places], rest[sources]
        rest[np.arange(len(rest)), places] = TRUE
        common = np.full_like(rest, TRUE)
        common[:, 0] = alone[sources]
        # Where r is fractional too, it may also go with p.
        both = np.flatnonzero((values[rest] < 1 - TOLERANCE).any(1))
        whole = rest[both]
        whole[np.arange(len(both)), places[both]] = common[both, 0]
        common, rest = np.concatenate((common, whole)), np.concatenate((rest, np.full_like(whole, TRUE)))
        groundings, own = np.append(groundings, groundings[both]), np.append(own, own[both])
        unpaid = slacks[groundings] + (1 - values[rest]).sum(1)
        sources, members = structure.implying(own)
        gains = values[members] - unpaid[sources]
        addends = _Addends(groundings[sources], common[sources], members, rest[sources], gains)
        return addends.take(gains > TOLERANCE)

    def all_rows(self, relaxation: Relaxation, possible: Array, most: int) -> list[Rows] | None:
        found = list(self.pools)
        try:
            for term, weight in self.lazy:
                # An atom is "wholly true" to a join at 1, and possibly true at 1/2.
                support = self.network.support((possible + 1.0 - possible[::-1]) / 2)
                rows = join_all(term.conjunction.possible, support, most)
                found.append(self._batch(*self.network.groundings(term, rows), weight))
        except LimitError:
            return None
        literals, costs = _stacked(found)
        kept = np.flatnonzero(
            possible[literals].all(0) & (self.formulation.shortened(literals) != FALSE).all(0)
        )
        if len(kept) > most:
            return None
        return (
            list(self._state(self._merged(Batch(literals[:, kept], costs[kept])), relaxation))
            if len(kept)
            else []
        )


def _broken_sums(
    addends: _Addends, exclusion: Exclusion, costs: Array, probe: Probe
) -> tuple[_Addends, Array]:
    """The addends of the summed rows that the point breaks, and the number of each one's row."""
    addends = addends.take(exclusion.labels[addends.members] >= 0)
    if not len(addends.members):
        return addends, NONE
    # A member counts once in a row, by its best grounding.
    pairs = 3 * _keys(addends.common.T) + hashed(addends.members)
    addends = addends.take(ranks(pairs, addends.gains * np.minimum(costs[addends.groundings], 1e3)) == 0)
    groups = exclusion.labels[addends.members]
    _, firsts, rows = np.unique(3 * _keys(addends.common.T) + hashed(groups), True, True)
    excess = totals(rows, addends.gains, len(firsts)) - (1 - probe.literals[addends.common[firsts]]).sum(1)
    excess -= exclusion.slack(groups[firsts], probe.columns)
    broken = excess > _VIOLATION
    # Each row brings slack columns with it, so only those that would cost most are stated.
    worth = np.where(broken, excess * np.minimum(costs[addends.groundings[firsts]], 1e3), 0)
    broken[np.argsort(-worth, kind="stable")[_MOST_SUMMED:]] = False
    return addends.take(broken[rows]), (broken.cumsum() - 1)[rows[broken[rows]]]


def _stacked(batches: Sequence[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    return Batch(np.concatenate([b.literals for b in batches], 1), joined([b.costs for b in batches]))


def _combinations(network: GroundNetwork, term: Term) -> int:
    conjunction = term.conjunction
    return math.prod(network.scope.domains[conjunction.types[name]].size for name in conjunction.variables)
