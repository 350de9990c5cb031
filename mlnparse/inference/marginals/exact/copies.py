"""Small components of one shape, such as one for each person, summed as the examples of one batch."""

from collections.abc import Hashable

import numpy as np

from mlnparse.inference.grounding.arrays import Array, spread
from mlnparse.inference.marginals.exact.elimination import Elimination, elimination_order
from mlnparse.inference.marginals.exact.model import (
    Backward,
    Component,
    Counter,
    Model,
    Output,
    Table,
    accumulate,
)

# A component is small if its variables have at most this many joint states.
_CELLS = 1_024


def shape_of(model: Model, part: Component) -> Hashable | None:
    """What a small component has in common with its copies. None for any other."""
    if part.graphs or not 0 < len(part.variables) < 11 or model.cells(tuple(part.variables)) > _CELLS:
        return None
    place = _places(part).__getitem__
    counters = [
        (
            tuple((tuple(map(place, scope)), values.tobytes()) for scope, values in own.parts),
            (own.threshold, place(own.output.variable), own.output.truth.tobytes()),
        )
        for own in part.counters
    ]
    scopes = [tuple(map(place, table.scope)) for table in part.tables]
    return tuple([model.sizes[variable] for variable in part.variables]), tuple(scopes), tuple(counters)


def _places(part: Component) -> dict[int, int]:
    """Each variable's number in a model of this component alone. Variable 0 is a constant in any model."""
    return {variable: place for place, variable in enumerate([0, *part.variables])}


class Copies:
    """Variable elimination on a model of the first component, with a row for each example and copy."""

    def __init__(self, model: Model, parts: list[Component]) -> None:
        first, place = parts[0], _places(parts[0]).__getitem__
        self.variables = np.array([part.variables for part in parts])
        sizes = np.array([model.sizes[variable] for variable in first.variables])
        cells = np.array([model.cells(table.scope) for table in first.tables], np.intp)
        starts = np.array([table.cells.start for part in parts for table in part.tables], np.intp)
        self.unary = spread(np.array(model.starts)[self.variables].ravel(), np.tile(sizes, len(parts)))[1]
        self.joint = spread(starts, np.tile(cells, len(parts)))[1]
        own = Component(list(map(place, first.variables)))
        for table, size, end in zip(first.tables, cells.tolist(), cells.cumsum().tolist(), strict=True):
            own.tables.append(Table(tuple(map(place, table.scope)), slice(end - size, end), table.soft))
        for counter in first.counters:
            addends = [(tuple(map(place, scope)), values) for scope, values in counter.parts]
            output = Output(place(counter.output.variable), counter.output.truth)
            own.counters.append(Counter(addends, counter.threshold, output))
        alone = Model(
            [1, *sizes.tolist()],
            [0, *(sizes.cumsum() - sizes).tolist()],
            model.defined[[0, *first.variables]],
            model.unary[self.unary[: sizes.sum()]],
            model.joint[self.joint[: cells.sum()]],
        )
        order = elimination_order(alone, own, _CELLS)
        assert order is not None
        self.elimination = Elimination(alone, own, order)

    def _rows(self, unary: Array, joint: Array) -> tuple[Array, Array]:
        rows, copies = len(unary) * len(self.variables), len(self.variables)
        shared = np.broadcast_to(joint[:, self.joint], (len(unary), len(self.joint)))
        return unary[:, self.unary].reshape(rows, -1), shared.reshape(rows, len(self.joint) // copies)

    def run(self, unary: Array, joint: Array) -> tuple[Array, Backward]:
        rows = self._rows(unary, joint)
        log_z, by_copy = self.elimination.run(*rows)

        def backward(scale: Array, into_unary: Array, into_joint: Array) -> None:
            of_unary, of_joint = (np.zeros(own.shape) for own in rows)
            by_copy(scale.repeat(len(self.variables)), of_unary, of_joint)
            accumulate(into_unary, self.unary, of_unary.reshape(len(unary), -1))
            if len(self.joint):
                accumulate(into_joint, self.joint, of_joint.reshape(len(unary), -1))

        return log_z.reshape(len(unary), -1).sum(1), backward

    def sample(self, unary: Array, joint: Array, states: Array, random: np.random.Generator) -> None:
        own = np.zeros((len(states), 1 + self.variables.shape[1]), np.intp)
        for variables, of_unary, of_joint in zip(self.variables, *self._rows(unary, joint), strict=True):
            self.elimination.sample(of_unary[None], of_joint[None], own, random)
            states[:, variables] = own[:, 1:]
