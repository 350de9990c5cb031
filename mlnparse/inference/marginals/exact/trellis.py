"""A forward and a backward pass over partial worlds, for counts and for hard rules that leave few worlds.

Variables are set one at a time. A partial world that breaks a hard rule is dropped, and those that agree on
all that later rules will read are merged. A count is remembered as its total so far, and a graph as which
constants reach which.
"""

import collections
import time
from typing import NamedTuple

import numpy as np

from mlnparse.inference.grounding.arrays import Array, joined
from mlnparse.inference.marginals.exact.model import (
    Backward,
    Component,
    Counter,
    Edges,
    Model,
    Scope,
    Table,
    accumulate,
    log_sums,
    scattered,
    shares,
)

# Partial worlds times the values read or kept for each, over all steps; and the indices that stay in memory.
_MAX_WORK, _MAX_KEPT = 3 * 10**8, 3 * 10**7
_MAX_VARIABLES = 20_000
# A constant's reach is the bits of one integer.
_MAX_CONSTANTS = 62


class _Step(NamedTuple):
    """The ways from one set of partial worlds to the next, ordered by where they arrive."""

    variable: int
    parents: Array
    states: Array
    children: Array
    starts: Array
    cells: list[tuple[Table, Array]]


class _Frontier:
    """The partial worlds, as `columns`: a variable's state or, under ~number, what a tally has seen."""

    def __init__(self, model: Model, part: Component) -> None:
        self.model, self.size, self.work, self.kept = model, 1, 0, 0
        self.tallies: list[Counter | Edges] = [*part.counters, *part.graphs]
        self.tables, self.parts = collections.defaultdict(list), collections.defaultdict(list)
        self.unread = collections.Counter(variable for table in part.tables for variable in table.scope)
        for table in part.tables:
            for variable in table.scope:
                self.tables[variable].append(table)
        inputs = [set(graph.owners.tolist()) - {0} for graph in part.graphs]
        inputs[:0] = [{v for scope, _ in counter.parts for v in scope} for counter in part.counters]
        for number, counter in enumerate(part.counters):
            for scope, values in counter.parts:
                self.unread.update(scope)
                for variable in scope:
                    self.parts[variable].append((number, scope, values))
        self.room = [sum(values.max() for _, values in counter.parts) for counter in part.counters]
        outputs = [tally.output.variable for tally in self.tallies]
        self.unread.update(outputs)
        self.waiting = [(own | {output}) - {0} for own, output in zip(inputs, outputs, strict=True)]
        self.readers = collections.defaultdict(list)
        for number, own in enumerate(self.waiting):
            for variable in own or {part.variables[0]}:
                self.readers[variable].append(number)
        self.done, self.place = {0}, {variable: at for at, variable in enumerate(part.variables)}
        self.pull = np.zeros(len(part.variables))
        """How near each variable is to completing tables and tallies; -inf if it is set, or must wait."""
        for own, output in zip(inputs, outputs, strict=True):
            if output and model.defined[output] and own - {output}:
                self.pull[self.place[output]] = -np.inf
        self.columns: dict[int, Array] = {}
        self._random = np.random.default_rng(0)

    def advance(self, variable: int) -> _Step:
        allowed = (self.model.unary[self.model.states(variable)] == 0).nonzero()[0]
        self.parents, self.fresh = np.arange(self.size).repeat(len(allowed)), {}
        self.fresh[variable] = np.tile(allowed.astype(np.min_scalar_type(allowed.max(initial=0))), self.size)
        self.done.add(variable)
        self.pull[self.place[variable]] = -np.inf
        complete = [table for table in self.tables[variable] if self._completes(table.scope)]
        for table in complete:
            if (hard := self.model.joint[table.cells]).any():
                self._keep(hard[self._cells(table.scope)] == 0)
        for number, scope, values in self.parts[variable]:
            if self._completes(scope):
                self._count(number, values[self._cells(scope)], values.max())
        for number in self.readers[variable]:
            self._read(number, variable)
        live = [
            key for key in self.columns | self.fresh if (self.waiting[~key] if key < 0 else self.unread[key])
        ]
        columns = {key: self._column(key) for key in live}
        # Worlds are told apart by a random 64-bit linear hash.
        keys = np.zeros(len(self.parents), np.uint64)
        for values in columns.values():
            hashed = values.astype(np.uint64) * self._random.integers(
                2**64, size=values.shape[1:], dtype=np.uint64
            )
            keys += hashed if values.ndim == 1 else hashed.sum(1)
        order = keys.argsort(kind="stable")
        first = np.ones(len(keys), bool)
        first[1:] = keys[order[1:]] != keys[order[:-1]]
        cells = [(table, self._cells(table.scope)[order]) for table in complete if table.soft]
        self.columns = {key: values[order[first]] for key, values in columns.items()}
        self.size, self.kept = int(first.sum()), self.kept + len(order) * (3 + len(cells))
        self.work += len(order) * 30
        states = self.fresh[variable][order]
        return _Step(variable, self.parents[order], states, first.cumsum() - 1, first.nonzero()[0], cells)

    def _completes(self, scope: Scope) -> bool:
        if left := [variable for variable in scope if variable not in self.done]:
            self._attract(left)
        else:
            self.unread.subtract(scope)
        return not left

    def _attract(self, variables: list[int]) -> None:
        self.work += 100 * len(variables) + 1000
        self.pull[[self.place[variable] for variable in variables]] += len(variables) ** -3

    def _column(self, key: int) -> Array:
        values = self.fresh[key] if key in self.fresh else self.columns[key][self.parents]
        self.work += values.size + 1000
        return values

    def _keep(self, kept: Array) -> None:
        if not kept.all():
            self.parents, self.fresh = self.parents[kept], {key: own[kept] for key, own in self.fresh.items()}

    def _cells(self, scope: Scope) -> Array:
        cells = np.zeros(len(self.parents), np.intp)
        for variable in scope:
            cells = cells * self.model.sizes[variable] + self._column(variable)
        return cells

    def _seen(self, number: int, *shape: int) -> Array:
        known = ~number in self.fresh or ~number in self.columns
        return self._column(~number) if known else np.zeros((len(self.parents), *shape), np.int64)

    def _count(self, number: int, more: Array, most: float) -> None:
        counter = self.tallies[number]
        assert isinstance(counter, Counter)
        self.room[number] -= most
        total = np.minimum(self._seen(number) + more, max(counter.threshold, 0))
        # Totals that can no longer reach the threshold are all alike.
        hopeless = total + self.room[number] < counter.threshold
        self.fresh[~number] = np.where(hopeless, 0, total)
        if not counter.output.variable:
            self._keep(~hopeless if counter.output.truth[0] else total < counter.threshold)

    def _read(self, number: int, variable: int) -> None:
        tally, waiting = self.tallies[number], self.waiting[number]
        output, truth = tally.output
        waiting.discard(variable)
        if isinstance(tally, Edges):
            self._link(number, tally, variable)
        if waiting == {output} and self.model.defined[output]:
            self.pull[self.place[output]] = np.inf
        elif waiting:
            self._attract(list(waiting))
        else:
            seen = self._seen(number)
            holds = seen[:, 0] < 0 if isinstance(tally, Edges) else seen >= tally.threshold
            self._keep(holds == truth[self._column(output) if output else 0])
            self.unread[output] -= 1

    def _link(self, number: int, graph: Edges, variable: int) -> None:
        """Add a variable's edges to each constant's reach. Once there is a cycle, all reach is -1."""
        edges = (graph.owners == variable) | ((graph.owners == 0) & (~number not in self.columns))
        reach, own = self._seen(number, graph.size), 1 << np.arange(graph.size)
        for edge in edges.nonzero()[0]:
            source, target = graph.sources[edge], graph.targets[edge]
            rows = ((self.fresh[variable] == graph.states[edge]) | (graph.owners[edge] == 0)).nonzero()[0]
            before = reach[rows]
            after = before | (before[:, target, None] | own[target]) * ((before | own) >> source & 1)
            after[after[:, source] & own[source] != 0] = -1
            reach[rows], self.work = after, self.work + len(reach) + after.size + 5000
        self.fresh[~number] = reach
        if not graph.output.variable:
            self._keep(reach[:, 0] >= 0)


def as_trellis(model: Model, part: Component, most: int, deadline: float) -> "Trellis | None":
    """None if that takes too long, or more than `most` partial worlds at once."""
    if len(part.variables) > _MAX_VARIABLES or any(graph.size > _MAX_CONSTANTS for graph in part.graphs):
        return None
    frontier, steps = _Frontier(model, part), []
    widths = sum(graph.size for graph in part.graphs)
    for left in range(len(part.variables), 0, -1):
        variable = part.variables[int(frontier.pull.argmax())]
        size = frontier.size * (1 if model.defined[variable] else model.sizes[variable])
        ahead = size * (len(frontier.columns) + widths + len(frontier.tables[variable]))
        # Most steps to come are taken to cost as much as this one, so that a hopeless case ends early.
        if (
            size > most
            or frontier.work + ahead * (1 + min(left, 100) // 2) > _MAX_WORK
            or frontier.kept > _MAX_KEPT
        ):
            return None
        if time.monotonic() > deadline:
            return None
        steps.append(frontier.advance(variable))
    return Trellis(model, steps, frontier.kept)


class Trellis:
    def __init__(self, model: Model, steps: list[_Step], size: int) -> None:
        self.model, self.steps, self.size = model, steps, size

    def _ways(self, step: _Step, before: Array, unary: Array, joint: Array) -> Array:
        logs = before.take(step.parents, 1) + unary[:, self.model.states(step.variable)].take(step.states, 1)
        for table, cells in step.cells:
            logs += joint[:, table.cells].take(cells, 1)
        return logs

    def _forward(self, unary: Array, joint: Array) -> list[Array]:
        forward = [np.zeros((len(unary), 1))]
        for step in self.steps:
            forward.append(log_sums(self._ways(step, forward[-1], unary, joint), step.children, step.starts))
        return forward

    def run(self, unary: Array, joint: Array) -> tuple[Array, Backward]:
        if not len(self.steps[-1].starts):
            return np.full(len(unary), -np.inf), lambda *_: None
        forward = self._forward(unary, joint)

        def backward(scale: Array, into_unary: Array, into_joint: Array) -> None:
            belief = scale[:, None]
            for step, before, after in reversed(list(zip(self.steps, forward, forward[1:], strict=False))):
                ways = shares(self._ways(step, before, unary, joint), after.take(step.children, 1))
                ways *= belief.take(step.children, 1)
                size, belief = self.model.sizes[step.variable], scattered(ways, step.parents, before.shape[1])
                accumulate(into_unary, self.model.states(step.variable), scattered(ways, step.states, size))
                ways = ways.sum(0, keepdims=True) if step.cells and len(into_joint) == 1 else ways
                for table, cells in step.cells:
                    accumulate(into_joint, table.cells, scattered(ways, cells, self.model.cells(table.scope)))

        return forward[-1][:, 0], backward

    def sample(self, unary: Array, joint: Array, states: Array, random: np.random.Generator) -> None:
        forward, worlds = self._forward(unary, joint), np.zeros(len(states), np.intp)
        for step, before, after in reversed(list(zip(self.steps, forward, forward[1:], strict=False))):
            # The ways into each partial world have shares that add up to 1: one stretch of the running sum.
            reached = shares(self._ways(step, before, unary, joint)[0], after[0, step.children]).cumsum()
            bounds = joined([np.zeros(1), reached])[np.append(step.starts, len(reached))]
            low, high = bounds[worlds], bounds[worlds + 1]
            ways = reached.searchsorted(
                np.maximum(low + (high - low) * random.random(len(worlds)), low + 1e-9)
            )
            states[:, step.variable], worlds = step.states[ways], step.parents[ways]
