"""Separation: families of constraints that enter the LP only once a solution breaks them.

The larger families have modules of their own, such as acyclic, penalties, cliques and knapsacks.
"""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from mlnparse.inference.grounding.arrays import Array, totals
from mlnparse.inference.grounding.bindings import Scope
from mlnparse.inference.grounding.ground_network import TOLERANCE
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.relaxation import Relaxation

# The most rows that one family adds in a round. Early solutions can break millions.
ROUND = 50_000


class Probe(NamedTuple):
    """A point to separate, seen three ways."""

    columns: Array
    literals: Array
    support: Scope


class Family(Protocol):
    size: float
    """How many rows it has in all; infinite if they are not ground already."""

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        """Rows over literals that the point breaks. Any columns that they need are added here."""

    def all_rows(self, relaxation: Relaxation, possible: Array, most: int) -> list[Rows] | None:
        """The rows not given yet that the `possible` literals could break; None if far more than `most`."""


class Pool:
    """Rows that are ground already, over literals or else over columns."""

    def __init__(self, rows: Rows, over_columns: bool = False) -> None:
        self.rows, self.over_columns, self._waiting = rows, over_columns, np.ones(len(rows), bool)
        self.size: float = len(rows)

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        values = probe.columns if self.over_columns else probe.literals
        if (broken := self.rows.activity(values) > self.rows.upper + TOLERANCE).any():
            self._waiting[broken] = False
            yield self.rows.select(broken)

    def all_rows(self, relaxation: Relaxation, possible: Array, most: int) -> list[Rows] | None:
        rows = self.rows
        if self.over_columns:
            highest = np.where(rows.coefficients > 0, relaxation.upper[rows.variables], 0)
        else:
            highest = np.where(rows.coefficients > 0, possible[rows.variables], ~possible[~rows.variables])
        chosen = self._waiting & (totals(rows.rows, rows.coefficients * highest, len(rows)) > rows.upper)
        if np.count_nonzero(chosen) > most:
            return None
        self._waiting[chosen] = False
        return [rows.select(chosen)]


class Bonus:
    """Conjunctions that earn. The objective counts the first literal, less a slack if another fails."""

    def __init__(self, literals: Array, gains: Array) -> None:
        self.literals, self.gains = literals, gains
        self._waiting = np.ones(len(self.gains), bool)
        self.size: float = literals[1:].size

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        values = probe.literals[self.literals]
        unearned = ((values[0] > values[1:].min(0) + TOLERANCE) & self._waiting).nonzero()[0][: 4 * ROUND]
        if len(unearned):
            yield self._rows(unearned, relaxation)

    def all_rows(self, relaxation: Relaxation, possible: Array, most: int) -> list[Rows] | None:
        chosen = (self._waiting & possible[self.literals[0]]).nonzero()[0]
        return None if len(chosen) > most else [self._rows(chosen, relaxation)] if len(chosen) else []

    def _rows(self, chosen: Array, relaxation: Relaxation) -> Rows:
        self._waiting[chosen] = False
        others = self.literals[1:, chosen]
        each, slacks = np.arange(others.size), relaxation.add_columns(-self.gains[chosen])
        owners = each % len(chosen)
        entries = (each, self.literals[0, chosen][owners], 1), (each, others.ravel(), -1)
        return Rows.at_most(np.zeros(len(each)), *entries, (each, slacks[owners], -1))
