"""Components that are paths, by matrix products. Paths of one shape run side by side."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from mlnparse.inference.grounding.arrays import Array, spread
from mlnparse.inference.marginals.exact.elimination import Elimination, Order
from mlnparse.inference.marginals.exact.model import (
    LOWEST,
    Backward,
    Component,
    Gather,
    Model,
    Table,
    accumulate,
    compact,
    drawn,
)
from mlnparse.structures.forward_backward import messages

# A product of three weights above exp(this) cannot underflow.
_LOWEST_LOG = -230.0
_MOST_PADDING = 4


def as_path(model: Model, part: Component) -> Component | None:
    """The component with its variables and tables in order along a path, if it is one."""
    tables, count = part.tables, len(part.variables)
    if part.counters or part.graphs or len(tables) != count - 1 or any(len(t.scope) > 2 for t in tables):
        return None
    padded = len(tables) * max(model.sizes[variable] for variable in part.variables) ** 2
    if padded > _MOST_PADDING * sum(model.cells(table.scope) for table in tables):
        return None
    touching = defaultdict(list)
    for table in tables:
        for variable in table.scope:
            touching[variable].append(table)
    if any(len(own) > 2 for own in touching.values()):
        return None
    path = Component([next(variable for variable in part.variables if len(touching[variable]) == 1)])
    for _ in tables:
        path.tables.append(table := touching[path.variables[-1]][0])
        path.variables.append(sum(table.scope) - path.variables[-1])
        touching[path.variables[-1]].remove(table)
    return path


class _Padding:
    """Lays cells out in an array of a fixed size, with -inf in the other places."""

    def __init__(self, cells: Array, places: Array, size: int) -> None:
        order = cells.argsort(kind="stable")
        self.cells, self.pad = compact(cells[order]), Gather(cells, places, size, -np.inf)
        self.unpad = Gather(places[order], np.arange(len(cells)), len(cells))

    def add(self, into: Array, values: Array) -> None:
        accumulate(into, self.cells, self.unpad(values.reshape(len(values), -1)))


class Singles:
    """Variables of one size that no table ties to another."""

    def __init__(self, model: Model, variables: Array) -> None:
        self.variables, self.size = variables, model.sizes[variables[0]]
        self.cells = compact((np.array(model.starts)[variables, None] + np.arange(self.size)).ravel())

    def run(self, unary: Array, joint: Array) -> tuple[Array, Backward]:
        weights, peaks = _below_peaks(unary[:, self.cells].reshape(len(unary), -1, self.size))
        totals = np.exp(weights, out=weights).sum(2)

        def backward(scale: Array, into_unary: Array, into_joint: Array) -> None:
            accumulate(into_unary, self.cells, weights * (scale[:, None] / np.maximum(totals, 1))[:, :, None])

        return (np.log(totals) + peaks).sum(1), backward

    def sample(self, unary: Array, joint: Array, states: Array, random: np.random.Generator) -> None:
        logs = unary[0, self.cells].reshape(-1, self.size)
        states[:, self.variables] = drawn(np.broadcast_to(logs, (len(states), *logs.shape)), random)


class Chains:
    """Paths of one length, padded to `size` states. Arrays have the axes (example, step, path, state)."""

    def __init__(self, model: Model, paths: list[Component], size: int) -> None:
        self.model, self.paths, self.size = model, paths, size
        variables = np.array([path.variables for path in paths]).T
        self.length, self.count = variables.shape
        sizes = np.array([[model.sizes[v] for v in row] for row in variables.tolist()])
        starts = np.array([model.starts[v] for v in variables.ravel().tolist()])
        owners, cells = spread(starts, sizes.ravel())
        self.unary = _Padding(cells, owners * size + cells - starts[owners], variables.size * size)
        starts = np.array([[table.cells.start for table in path.tables] for path in paths]).T.ravel()
        before, after, rising = (
            sizes[:-1].ravel(),
            sizes[1:].ravel(),
            (variables[:-1] < variables[1:]).ravel(),
        )
        owners, cells = spread(starts, before * after)
        rows, columns = np.divmod(cells - starts[owners], np.where(rising, after, before)[owners])
        places = np.where(rising[owners], rows * size + columns, columns * size + rows)
        self.joint = _Padding(cells, owners * size**2 + places, len(starts) * size**2)

    @cached_property
    def in_logs(self) -> Elimination:
        """Slower, but right whatever the scores."""
        tables: list[Table] = [table for path in self.paths for table in path.tables]
        order: Order = []
        for path in self.paths:
            order += zip(path.variables, [table.scope for table in path.tables], strict=False)
            order.append((path.variables[-1], (path.variables[-1],)))
        return Elimination(self.model, Component([], tables), order)

    def run(self, unary: Array, joint: Array) -> tuple[Array, Backward]:
        batch, length, count, size = len(unary), self.length, self.count, self.size
        labels, peaks = _below_peaks(self.unary.pad(unary).reshape(batch, length, count, size))
        steps, step_peaks = _below_peaks(self.joint.pad(joint).reshape(-1, length - 1, count, size**2))
        lost = max(_largest_below(labels, _LOWEST_LOG), _largest_below(steps, _LOWEST_LOG))
        moves = np.exp(steps, out=steps).reshape(-1, length - 1, count, size, size)
        each = moves[0, :, 0]
        if len(moves) * count > 1:
            each = np.broadcast_to(moves, (batch, *moves.shape[1:])).swapaxes(0, 1)
            each = each.reshape(length - 1, -1, size, size)
        found = messages(np.exp(labels).swapaxes(0, 1).reshape(-1, size), each, [batch * count] * length)
        logs = np.log(found.totals).reshape(length, batch, count).sum(0)
        # No path through a weight that was lost to underflow can have mattered, and no message has faded.
        negligible = lost + length * np.log(size) + 40 < logs.min()
        faded = _largest_below(found.forward, np.exp(_LOWEST_LOG)) > 0
        if not negligible or faded or not np.isfinite(found.backward.sum() + found.arriving.sum()):
            return self.in_logs.run(unary, joint)

        def backward(scale: Array, into_unary: Array, into_joint: Array) -> None:
            forward, onward, arriving = (a.reshape(length, batch, count, size) for a in found[:3])
            forward = forward * scale[:, None, None]
            self.unary.add(into_unary, (forward * onward).swapaxes(0, 1))
            if len(into_joint) == 1:
                pairs = (forward[:-1].transpose(0, 2, 3, 1) @ arriving[1:].swapaxes(1, 2))[None]
            else:
                pairs = np.einsum("tbpi,tbpj->btpij", forward[:-1], arriving[1:], order="C")
            self.joint.add(into_joint, np.multiply(pairs, moves, out=pairs))

        return logs.sum(1) + peaks.sum((1, 2)) + step_peaks.sum((1, 2)), backward

    def sample(self, unary: Array, joint: Array, states: Array, random: np.random.Generator) -> None:
        self.in_logs.sample(unary, joint, states, random)


def _below_peaks(logs: Array) -> tuple[Array, Array]:
    peaks = np.maximum(logs.max(-1), LOWEST)
    return logs - peaks[..., None], peaks


def _largest_below(values: Array, bound: float) -> float:
    return -np.inf if values.min() >= bound else values[values < bound].max(initial=-np.inf)
