"""A conjunction of unary literals is a box: in the table over its variables, a set of states on each axis."""

import numpy as np

from mlnparse.inference.grounding.arrays import Array, nodes_of, spread, summed, totals
from mlnparse.inference.marginals.exact.variables import Variables


class Boxes:
    """Box b lies in table `tables[b]`. Table v is that of variable v alone; those over several come after."""

    def __init__(self, variables: Variables, owners: Array, literals: Array, count: int) -> None:
        """`count` conjunctions, given as (conjunction, literal)."""
        self._variables, width = variables, len(variables.sizes)
        owners, literals = variables.expanded(owners, literals)
        counts, own = variables.counts(literals), variables.of[nodes_of(literals)]
        self.possible = np.ones(count, bool)
        self.possible[owners[counts == 0]] = False
        kept = (self.possible[owners] & (counts < variables.sizes[own])).nonzero()[0]
        keys = (owners * width + own)[kept]
        order = keys.argsort(kind="stable")
        keys, self._literals, counts = keys[order], literals[kept[order]], counts[kept[order]]
        # A side is one box's set of states for one variable.
        fresh = np.diff(keys, prepend=-1) > 0
        self._sides = fresh.cumsum() - 1
        self._owners, self._own = np.divmod(keys[fresh], width)
        self._axes = np.arange(len(self._owners)) - self._owners.searchsorted(self._owners)
        logs = np.log(np.minimum.reduceat(counts, fresh.nonzero()[0])) if len(keys) else counts
        self.work = np.exp(totals(self._owners, logs, count).clip(0, 100))
        """At least as many as the cells of each box."""
        self.work += totals(self._owners[self._sides], counts, count)
        self._number_tables(count, width)

    def _number_tables(self, count: int, width: int) -> None:
        """A table is an earlier one, its `parent`, with one more axis for the variable `last`."""
        self.tables = np.zeros(count, np.intp)
        self.tables[self._owners[self._axes == 0]] = self._own[self._axes == 0]
        self.parent, self.last = np.full(width, -1), np.arange(width)
        self.sizes = self._variables.sizes.astype(float)
        for axis in range(1, self._axes.max(initial=0) + 1):
            owners, own = self._owners[self._axes == axis], self._own[self._axes == axis]
            keys, back = np.unique(self.tables[owners] * width + own, return_inverse=True)
            parent, last = np.divmod(keys, width)
            self.tables[owners] = len(self.last) + back
            self.sizes = np.append(
                self.sizes, (self.sizes[parent] * self._variables.sizes[last]).clip(0, 1e100)
            )
            self.parent, self.last = np.append(self.parent, parent), np.append(self.last, last)

    def scope(self, table: int) -> tuple[int, ...]:
        """A table's variables, in rising order."""
        parent, last = int(self.parent[table]), int(self.last[table])
        return (last,) if parent < 0 else (*self.scope(parent), last)

    def cells(self, chosen: Array) -> tuple[Array, Array]:
        """For the boxes in a mask: (box, cell within its flat table), in the order of the boxes."""
        wanted = chosen[self._owners[self._sides]]
        owners, states = self._variables.states(self._literals[wanted])
        sides = self._sides[wanted][owners]
        if len(self._sides) > len(self._owners):
            most = int(self._variables.sizes.max())
            keys, times = summed(sides * most + states, np.ones(len(sides), np.intp))
            sides, states = np.divmod(keys[times == np.bincount(self._sides)[keys // most]], most)
        counts = np.bincount(sides, minlength=len(self._owners))
        starts, widths = counts.cumsum() - counts, np.bincount(self._owners, minlength=len(chosen))
        first_side = widths.cumsum() - widths
        boxes = (chosen & self.possible).nonzero()[0]
        cells = np.zeros(len(boxes), np.intp)
        for axis in range(widths[boxes].max(initial=0)):
            wide = widths[boxes] > axis
            side = np.where(wide, first_side[boxes] + axis, 0)
            rows, places = spread(starts[side], np.where(wide, counts[side], 1))
            boxes, cells, wide, side = boxes[rows], cells[rows], wide[rows], side[rows]
            cells[wide] = cells[wide] * self._variables.sizes[self._own[side[wide]]] + states[places[wide]]
        return boxes, cells
