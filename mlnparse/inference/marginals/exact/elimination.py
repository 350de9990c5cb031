"""Variable elimination in log space, for components of small treewidth (Koller and Friedman 2009, ch. 9)."""

import heapq
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.marginals.exact.model import (
    Backward,
    Component,
    Counter,
    Model,
    Scope,
    accumulate,
    drawn,
    log_sum,
    shares,
)

# A counter over more cells than this is cheaper as a running total, in a trellis.
_COUNTER_CELLS = 4096
_MAX_WORK = 2**27

Order = list[tuple[int, Scope]]


class _Step(NamedTuple):
    variable: int
    clique: Scope
    inputs: list[tuple[int, list[int]]]
    """Each factor that it takes in, with its shape within the clique."""


def elimination_order(model: Model, part: Component, most: int, kept: Collection[int] = ()) -> Order | None:
    """Each variable but the `kept` with its clique, smallest first. None if one has over `most` cells."""
    counted = [counter.scope for counter in part.counters]
    if part.graphs or any(model.cells(scope) > _COUNTER_CELLS for scope in counted):
        return None
    near = {variable: {variable} for variable in part.variables}
    for scope in [table.scope for table in part.tables] + counted:
        for variable in scope:
            near[variable].update(scope)

    def cells(variable: int) -> int:
        return most + 1 if len(near[variable]) > 32 else model.cells(tuple(near[variable]))

    queue = sorted((cells(variable), variable) for variable in near if variable not in kept)
    order, work = [], 0
    while queue:
        size, variable = heapq.heappop(queue)
        if variable not in near or size != cells(variable):
            continue
        if size > most or (work := work + size) > _MAX_WORK:
            return None
        order.append((variable, tuple(sorted(clique := near.pop(variable)))))
        clique.remove(variable)
        for other in clique:
            near[other] |= clique
            near[other].remove(variable)
            if other not in kept:
                heapq.heappush(queue, (cells(other), other))
    return order


class Elimination:
    """The factors are numbered: the tables, then the counters, then each step's message."""

    def __init__(self, model: Model, part: Component, order: Order) -> None:
        self.model, self.tables = model, part.tables
        self.fixed = [_table_of(model, counter) for counter in part.counters]
        self.scopes = [table.scope for table in part.tables] + [counter.scope for counter in part.counters]
        self.steps: list[_Step] = []
        waiting, self.first_message = set(range(len(self.scopes))), len(self.scopes)
        readers = defaultdict(list)
        for number, scope in enumerate(self.scopes):
            for variable in scope:
                readers[variable].append(number)
        for variable, clique in order:
            inputs = [number for number in readers[variable] if number in waiting]
            self.steps.append(
                _Step(variable, clique, [(n, model.shape(self.scopes[n], clique)) for n in inputs])
            )
            waiting.difference_update(inputs)
            waiting.add(len(self.scopes))
            for other in clique:
                readers[other].append(len(self.scopes))
            self.scopes.append(tuple(other for other in clique if other != variable))
        self.left = sorted(waiting)
        """The factors that no step takes in: each is over one kept variable, or over none."""

    def upward(self, unary: Array, joint: Array) -> list[Array]:
        """Every factor's log potentials."""
        factors = [joint[:, table.cells] for table in self.tables] + self.fixed
        for step in self.steps:
            factors.append(log_sum(self._clique(step, unary, factors), 1 + step.clique.index(step.variable)))
        return factors

    def _clique(self, step: _Step, unary: Array, factors: list[Array]) -> Array:
        own = unary[:, self.model.states(step.variable)]
        total = own.reshape(-1, *self.model.shape((step.variable,), step.clique))
        for number, shape in step.inputs:
            total = total + factors[number].reshape(-1, *shape)
        return total

    def downward(
        self, unary: Array, factors: list[Array], beliefs: dict[int, Array], into: tuple[Array, Array]
    ) -> None:
        """From the weighted marginals of the factors `left` to those of the other cells."""
        for number, step in reversed(list(enumerate(self.steps, self.first_message))):
            axis = 1 + step.clique.index(step.variable)
            message = np.expand_dims(factors[number], axis)
            belief = shares(self._clique(step, unary, factors), message)
            belief *= beliefs.pop(number).reshape(message.shape)
            others = tuple(other for other in range(1, belief.ndim) if other != axis)
            accumulate(into[0], self.model.states(step.variable), belief.sum(others))
            for taken, shape in step.inputs:
                beliefs[taken] = belief.sum(tuple(place for place, size in enumerate(shape, 1) if size == 1))
        for number, table in enumerate(self.tables):
            accumulate(into[1], table.cells, beliefs[number])

    def run(self, unary: Array, joint: Array) -> tuple[Array, Backward]:
        factors = self.upward(unary, joint)

        def backward(scale: Array, into_unary: Array, into_joint: Array) -> None:
            self.downward(unary, factors, dict.fromkeys(self.left, scale), (into_unary, into_joint))

        return sum((factors[number] for number in self.left), np.zeros(len(unary))), backward

    def sample(self, unary: Array, joint: Array, states: Array, random: np.random.Generator) -> None:
        factors = self.upward(unary, joint)
        for step in reversed(self.steps):
            logs = np.moveaxis(self._clique(step, unary, factors)[0], step.clique.index(step.variable), -1)
            logs = logs[tuple(states[:, other] for other in step.clique if other != step.variable)]
            states[:, step.variable] = drawn(np.broadcast_to(logs, (len(states), logs.shape[-1])), random)


def _table_of(model: Model, counter: Counter) -> Array:
    scope, (variable, truth) = counter.scope, counter.output
    total = np.zeros(model.shape(scope, scope))
    for own, values in counter.parts:
        total += values.reshape(model.shape(own, scope))
    agrees = (total >= counter.threshold) == truth.reshape(model.shape((variable,), scope))
    return np.where(agrees, 0, -np.inf)[None]
