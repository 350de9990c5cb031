"""The factor graph that the exact algorithms read, and the array operations that they share.

Log potentials lie in two flat arrays with an example a row: `unary` has every variable's states, and `joint`
the cells of the tables over several variables. `joint` has one row if the examples agree on it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from mlnparse.inference.grounding.arrays import Array, totals

LOWEST = -1e300
"""Stands in for -inf where that would be subtracted from itself."""

Scope = tuple[int, ...]


class Table(NamedTuple):
    scope: Scope
    cells: slice
    """Where it lies in `joint`."""
    soft: bool
    """Whether it holds more than what the hard rules forbid."""


class Output(NamedTuple):
    """A truth value for each state of a variable. That of variable 0 is a constant."""

    variable: int
    truth: Array


@dataclass(frozen=True)
class Counter:
    """The `output` is true exactly if the `parts`, each a table over its scope, add up to the threshold."""

    parts: list[tuple[Scope, Array]]
    threshold: float
    output: Output

    @property
    def scope(self) -> Scope:
        return tuple(sorted({self.output.variable, *(v for scope, _ in self.parts for v in scope)} - {0}))


@dataclass(frozen=True)
class Edges:
    """The `output` is true exactly if the edges have a cycle.

    Edge e, from `sources[e]` to `targets[e]`, is there when variable `owners[e]` has state `states[e]`.
    """

    rule: int
    size: int
    sources: Array
    targets: Array
    owners: Array
    states: Array
    output: Output


@dataclass
class Component:
    variables: list[int]
    tables: list[Table] = field(default_factory=list)
    counters: list[Counter] = field(default_factory=list)
    graphs: list[Edges] = field(default_factory=list)


@dataclass(frozen=True)
class Model:
    sizes: list[int]
    starts: list[int]
    defined: Array
    """A mask of the variables whose state follows from the others'."""
    unary: Array
    joint: Array
    """Both hold -inf where the hard rules forbid a cell, and otherwise 0."""

    def states(self, variable: int) -> slice:
        return slice(self.starts[variable], self.starts[variable] + self.sizes[variable])

    def cells(self, scope: Scope) -> int:
        return math.prod([self.sizes[variable] for variable in scope])

    def shape(self, scope: Scope, within: Scope) -> list[int]:
        """The shape in which a table over `scope` broadcasts to one over `within`."""
        return [self.sizes[variable] if variable in scope else 1 for variable in within]


Backward = Callable[[Array, Array, Array], None]
"""Takes a weight for each example, and adds the weighted marginals to arrays like `unary` and `joint`."""


class Algorithm(Protocol):
    def run(self, unary: Array, joint: Array) -> tuple[Array, Backward]:
        """Each example's log partition function."""

    def sample(self, unary: Array, joint: Array, states: Array, random: np.random.Generator) -> None:
        """Fill our variables' columns of `states` (draw, variable), for potentials with one row."""


def log_sum(logs: Array, axis: int) -> Array:
    peaks = np.maximum(logs.max(axis, keepdims=True), LOWEST)
    return (np.log(np.exp(logs - peaks).sum(axis, keepdims=True)) + peaks).squeeze(axis)


def log_sums(logs: Array, groups: Array, starts: Array) -> Array:
    """For each row, the log sums of runs of columns: `groups` numbers the runs, which begin at `starts`."""
    peaks = np.maximum(np.maximum.reduceat(logs, starts, 1), LOWEST)
    return np.log(np.add.reduceat(np.exp(logs - peaks.take(groups, 1)), starts, 1)) + peaks


def shares(logs: Array, log_totals: Array) -> Array:
    return np.exp(logs - np.maximum(log_totals, LOWEST))


def scattered(values: Array, places: Array, size: int) -> Array:
    """For each row, the sum of the values that go to each of `size` places."""
    rows = len(values)
    places = places if rows == 1 else (places + size * np.arange(rows)[:, None]).ravel()
    return totals(places, values.ravel(), rows * size).reshape(rows, size)


def accumulate(into: Array, places: slice | Array, values: Array) -> None:
    """Add each example's values to its row, or all to the one row that they share."""
    values = values.reshape(len(values), -1)
    into[:, places] += values if len(into) == len(values) else values.sum(0)


def drawn(logs: Array, random: np.random.Generator) -> Array:
    """An index along the last axis, by the Gumbel-max trick."""
    return (logs + random.gumbel(size=logs.shape)).argmax(-1)


class Gather:
    """Column `targets[k]` of the result is the sum of the columns `sources[k]`; any other is `fill`."""

    def __init__(self, sources: Array, targets: Array, size: int, fill: float = 0.0) -> None:
        self._sources, self._targets, self._size, self._fill = sources, targets, size, fill
        counts = np.bincount(targets, minlength=size)
        self._index: slice | Array | None = None
        if len(sources) and counts.max() == 1:
            index, self._missing = np.zeros(size, np.intp), (counts == 0).nonzero()[0]
            index[targets] = sources
            self._index = index if len(self._missing) else compact(index)

    def __call__(self, values: Array) -> Array:
        """The result may be a view of the values."""
        if self._index is None:
            return scattered(values.take(self._sources, 1), self._targets, self._size)
        if isinstance(self._index, slice):
            return values[:, self._index]
        found = values.take(self._index, 1)
        found[:, self._missing] = self._fill
        return found


def compact(index: Array) -> slice | Array:
    """As a slice, if it is one."""
    return slice(int(index[0]), int(index[-1]) + 1) if len(index) and (np.diff(index) == 1).all() else index


def ranges(slices: Sequence[slice]) -> Array:
    return np.concatenate([np.arange(part.start, part.stop) for part in slices])
