"""Grounds a pattern as a factor graph: a scope for each combination of items, and tables that they share.

`0.5 Tag(i, a) ^ Tag(i + 1, a)` over 1,000 tokens and 9 tags is 999 scopes and one 9 x 9 table. Only the items
are joined. The labels are axes of an array, so a table costs a few array operations whatever its wording.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.bindings import Bindings, Scope
from mlnparse.inference.grounding.joins import join_all
from mlnparse.inference.presolve.patterns import Pattern
from mlnparse.inference.presolve.variables import Variables
from mlnparse.logic import syntax
from mlnparse.logic.normal import Literal
from mlnparse.logic.syntax import Atom, Call, Connective, Count, Variable

MAX_CELLS = 16_000_000
"""The most cells in the tables of one rule."""
MAX_SCOPES = 4_000_000
_FEW_ALLOWED = 0.3
_MOST_PAIRS = 1_000_000


@dataclass(frozen=True, eq=False)
class Factors:
    """Factor f has the value `tables[index[f]][states]`, where `states` are those of `scopes[:, f]`."""

    slots: tuple[Variables, ...]
    scopes: Array
    """(slot, factor): each slot's variable."""
    tables: Array
    """(table, states of slot 0, ...): gains or, for hard rules, whether the states are forbidden."""
    index: Array

    @property
    def hard(self) -> bool:
        return self.tables.dtype == bool

    @property
    def is_labelled(self) -> bool:
        return any(slot.axis is not None for slot in self.slots)

    @property
    def cells(self) -> int:
        return math.prod(self.tables.shape[1:])

    @property
    def allows_few_pairs(self) -> bool:
        """Whether it is hard, on two labels that must hold, and mostly forbids."""
        if not self.hard or len(self.slots) != 2 or any(slot.optional for slot in self.slots):
            return False
        share = 1 - float(self.tables.mean())
        return share <= _FEW_ALLOWED and share * self.cells * len(self) <= _MOST_PAIRS

    def __len__(self) -> int:
        return len(self.index)

    def take(self, chosen: Array) -> "Factors":
        return Factors(self.slots, self.scopes[:, chosen], self.tables, self.index[chosen])

    def gains(self) -> Array:
        """The tables, with -inf for what is forbidden."""
        return np.where(self.tables, -np.inf, 0) if self.hard else self.tables

    def values(self, states: Sequence[Array]) -> Array:
        """Each factor's value, given the states of all the variables of each slot."""
        return self.tables[self.index, *(own[scope] for own, scope in zip(states, self.scopes, strict=True))]


def ground_scopes(pattern: Pattern, scope: Scope, limit: int = MAX_SCOPES) -> tuple[Array, Array, Bindings]:
    """The scopes, the table of each, and for each table the items that it depends on."""
    rows = join_all(pattern.items, scope, limit)
    scopes = np.empty((len(pattern.slots), rows.size), np.intp)
    for place, slot in enumerate(pattern.slots):
        types = [name for axis, name in enumerate(scope.types[slot.name]) if axis != slot.axis]
        # Where an argument leaves its type, the pattern's own conditions make the slot irrelevant.
        np.maximum(rows.keys(slot.items, types[len(types) - len(slot.items) :]), 0, out=scopes[place])
    if not pattern.indexed_by:
        return scopes, np.zeros(rows.size, np.intp), Bindings(pattern.items, scope, {}, 1)
    if len(pattern.indexed_by) == len(pattern.items.variables):
        return scopes, np.arange(rows.size), rows
    keys = rows.variable_keys(pattern.indexed_by)
    _, firsts, index = np.unique(keys, return_index=True, return_inverse=True)
    return scopes, index, rows.take(firsts)


class Tabulator:
    """Evaluates a pattern on arrays whose axes are the tables, then the slots, then further labels."""

    def __init__(self, pattern: Pattern, slots: Sequence[Variables], scope: Scope) -> None:
        self.pattern, self.slots, self.scope = pattern, slots, scope
        # In Tag(i, a) ^ ..., the label a is the slot's state, and needs no axis of its own.
        self.shared: dict[str, int] = {}
        for atom, place in pattern.slot_of.items():
            axis = slots[place].axis
            if atom in pattern.parts and axis is not None and isinstance(label := atom.args[axis], Variable):
                self.shared.setdefault(label.name, place)
        counts = [node for part in pattern.parts for node in syntax.walk(part) if isinstance(node, Count)]
        further = [name for name in pattern.labels if name not in self.shared]
        self.further = further + [name for count in counts for name in count.variables]
        self.sizes = [scope.domains[pattern.items.types[name]].size for name in self.further]
        widest = max(map(self._counted_cells, pattern.parts), default=1)
        self.cells = math.prod([slot.states for slot in slots] + self.sizes[: len(further)]) * widest
        self.axes = 1 + len(slots) + len(self.further)

    def _counted_cells(self, formula: Any) -> int:
        """The factor by which the formula's counts widen an array. Those side by side are summed in turn."""
        if not isinstance(formula, Connective | Count):
            return 1
        own = [self.sizes[self.further.index(name)] for name in getattr(formula, "variables", ())]
        return math.prod(own) * max(map(self._counted_cells, formula.args), default=1)

    def _along(self, axis: int, values: Array) -> Array:
        return values.reshape([-1 if place == axis else 1 for place in range(self.axes)])

    def tables(self, items: Bindings, factor: Call | None) -> Array:
        """For each table and each combination of states, the groundings that hold, each times its factor."""
        columns = {name: self._along(0, items.columns[name]) for name in self.pattern.indexed_by}
        self.labels = [
            self._along(1 + place, np.arange(slot.states) - slot.optional)
            for place, slot in enumerate(self.slots)
        ]
        columns |= {name: np.maximum(self.labels[place], 0) for name, place in self.shared.items()}
        for axis, (name, size) in enumerate(zip(self.further, self.sizes, strict=True), 1 + len(self.slots)):
            columns[name] = self._along(axis, np.arange(size))
        self.rows = Bindings(self.pattern.items, self.scope, columns, 1)
        values = self._all(np.logical_and, self.pattern.parts)
        if factor:
            values = values * self.rows.value(factor)
        values = self._summed(values, [name for name in self.further if name in self.pattern.labels])
        shape = (items.size, *(slot.states for slot in self.slots))
        values = values.reshape(values.shape[: len(shape)]).astype(float, copy=False)
        return values if values.shape == shape else np.broadcast_to(values, shape)

    def _all(self, operator: np.ufunc, parts: Iterable[Any]) -> Array:
        start = np.full([1] * self.axes, operator.identity)
        return reduce(operator, sorted(map(self._truth, parts), key=np.size), start)

    def _summed(self, values: Array, names: Iterable[str]) -> Array:
        for place in map(self.further.index, names):
            axis = 1 + len(self.slots) + place
            values = (
                values.sum(axis, keepdims=True) if values.shape[axis] != 1 else values * self.sizes[place]
            )
        return values

    def _truth(self, formula: Any) -> Array:
        if isinstance(formula, Connective):
            if formula.operator == "!":
                return ~self._truth(formula.args[0])
            return self._all(np.logical_and if formula.operator == "^" else np.logical_or, formula.args)
        if isinstance(formula, Count):
            counts = self._summed(self._truth(formula.args[0]), formula.variables)
            limit = self.rows.numbers(formula.args[1])
            return counts > limit if formula.operator == ">" else counts >= limit
        if not isinstance(formula, Atom) or (place := self.pattern.slot_of.get(formula)) is None:
            return self.rows.holds(Literal(formula))
        labels, axis = self.labels[place], self.slots[place].axis
        if axis is None:
            return labels >= 0
        wanted = self.rows.positions(formula.args[axis], self.scope.types[formula.name][axis])
        return (labels == wanted) & (labels >= 0)


def without_idle(factors: Factors) -> Factors:
    """Without the factors whose tables are 0 throughout."""
    used: Any = factors.tables.reshape(len(factors.tables), factors.cells).any(1)
    return factors if used.all() else factors.take(used[factors.index].nonzero()[0])


def combined(families: Iterable[Factors]) -> list[Factors]:
    """With the factors that have the same scope added up, where that is cheap. Hard and soft stay apart."""
    kinds: dict[Any, list[Factors]] = {}
    for factors in filter(len, families):
        kinds.setdefault((factors.slots, factors.hard), []).append(factors)
    return [_with_mirrors_added(factors) for kind in kinds.values() for factors in _combined(kind)]


def _combined(families: list[Factors]) -> list[Factors]:
    apart: list[Factors] = []
    for new in families:
        for place, old in enumerate(apart):
            if 1 in (len(old.tables), len(new.tables)) and np.array_equal(old.scopes, new.scopes):
                larger = max(old, new, key=lambda factors: len(factors.tables))
                apart[place] = replace(larger, tables=old.tables + new.tables)
                break
        else:
            apart.append(new)
    return apart


def _with_mirrors_added(factors: Factors) -> Factors:
    """Soft factors on (i, j) and on (j, i), as `i != j` gives, become one: a smaller LP, and a tighter."""
    if factors.hard or len(factors.slots) != 2 or factors.slots[0] != factors.slots[1]:
        return factors
    (first, second), count = factors.scopes, factors.slots[0].count
    forward, backward = (first < second).nonzero()[0], (first > second).nonzero()[0]
    if not len(forward) or not len(backward):
        return factors
    keys = (first * count + second)[forward], (second * count + first)[backward]
    _, ones, others = np.intersect1d(*keys, return_indices=True)
    if not len(ones):
        return factors
    # Each factor's table, and its mirror's or else a last one of zeros.
    kinds, kept = len(factors.tables) + 1, np.ones(len(factors), bool)
    mirrors = np.full(len(factors), kinds - 1)
    mirrors[forward[ones]], kept[backward[others]] = factors.index[backward[others]], False
    pairs, index = np.unique((factors.index * kinds + mirrors)[kept], return_inverse=True)
    if len(pairs) * factors.cells > MAX_CELLS:
        return factors
    tables = np.concatenate((factors.tables, np.zeros_like(factors.tables[:1])))
    sums = tables[pairs // kinds] + tables[pairs % kinds].transpose(0, 2, 1)
    return Factors(factors.slots, factors.scopes[:, kept], sums, index)


def summed_by_scope(families: Sequence[Factors]) -> Factors:
    """Factors of two slots, soft or hard, as gains with one factor for each pair of variables."""
    slots, first = families[0].slots, families[0].scopes
    if all(np.array_equal(first, factors.scopes) for factors in families) and _is_ordered(families[0]):
        if all(len(factors.tables) == 1 for factors in families):
            return replace(families[0], tables=reduce(np.add, [factors.gains() for factors in families]))
        if len(families) == 1:
            return replace(families[0], tables=families[0].gains())
    scopes = np.concatenate([factors.scopes for factors in families], 1)
    tables = np.concatenate([factors.gains()[factors.index] for factors in families])
    if slots[0] == slots[1]:
        swapped = scopes[0] > scopes[1]
        scopes[:, swapped], tables[swapped] = scopes[::-1, swapped], tables[swapped].transpose(0, 2, 1)
    keys = scopes[0] * slots[1].count + scopes[1]
    order = keys.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return Factors(
        slots, scopes[:, order[starts]], np.add.reduceat(tables[order], starts), np.arange(len(starts))
    )


def _is_ordered(factors: Factors) -> bool:
    """Whether it is plain to see that no pair of variables has two factors."""
    first, second = factors.scopes
    one_way = factors.slots[0] != factors.slots[1] or (first <= second).all() or (first >= second).all()
    keys = np.sort(first * factors.slots[1].count + second, kind="stable")
    return bool(one_way and (keys[1:] != keys[:-1]).all())


def slots_of(pattern: Pattern, variables: Mapping[str, Variables], scope: Scope) -> tuple[Variables, ...]:
    return tuple(
        Variables(slot.name, scope.shape(slot.name)) if slot.axis is None else variables[slot.name]
        for slot in pattern.slots
    )
