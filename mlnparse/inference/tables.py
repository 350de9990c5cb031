"""Rules over two labelled items, such as transitions, as one table of joint values for each pair of items.

Rows tie a table's margins to the items' labels. The relaxation of a chain or a tree is then exact, where a
column for each conjunction would leave it far from integral.
"""

from dataclasses import dataclass

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.arrays import Array, joined, nodes_of, spread, totals
from mlnparse.inference.network import Network
from mlnparse.inference.rows import Rows
from mlnparse.inference.structure import Groups
from mlnparse.logic.compiled import Term

_MAX_CELLS = 8_000_000
# Tables pay on sparse graphs. Past this many for each item, and this many cells, lazy rows do better.
_TABLES_AN_ITEM = 4
_FEW_CELLS = 20_000


@dataclass(frozen=True)
class Tables:
    """Table t joins blocks `first[t]` and `second[t]`. Its cells start at `starts[t]`, a row for each first label."""

    terms: frozenset[Term]
    blocks: Groups
    first: Array
    second: Array
    starts: Array
    cells: Array
    """What each cell earns."""

    def cell_nodes(self) -> tuple[Array, Array, Array]:
        """For each cell: its table, and its place among the first block's labels and among the second's."""
        widths = self.blocks.sizes[self.second]
        tables, places = spread(np.zeros_like(self.starts), self.blocks.sizes[self.first] * widths)
        return tables, *np.divmod(places, widths[tables])

    def rows(self, first_column: int) -> Rows:
        blocks, parts = self.blocks, []
        tables, *places = self.cell_nodes()
        columns, block_starts = (
            first_column + np.arange(len(self.cells)),
            blocks.sizes.cumsum() - blocks.sizes,
        )
        for side, place in zip((self.first, self.second), places, strict=True):
            sizes = blocks.sizes[side]
            labels = blocks.members[spread(block_starts[side], sizes)[1]]
            cells = ((sizes.cumsum() - sizes)[tables] + place, columns, 1)
            part = Rows.at_most(np.zeros(len(labels)), cells, (np.arange(len(labels)), labels, -1))
            part.lower[:] = 0
            parts.append(part)
        return Rows.stack(parts)


def find_tables(network: Network, blocks: Groups, weights: Array, gains: Array) -> Tables | None:
    """Tables for the terms that suit them. What those earn from single literals is added to `gains`."""
    if not len(blocks.sizes):
        return None
    count = len(blocks.sizes)
    block_of, place_of = np.full(network.circuit.size, -1), np.zeros(network.circuit.size, np.intp)
    block_of[blocks.members] = blocks.labels
    place_of[blocks.members] = spread(np.zeros(count, np.intp), blocks.sizes)[1]
    terms, pairs, earned = [], [], []
    known = np.zeros(0, np.intp)
    for term in network.compiled.soft:
        atoms = term.conjunction.atoms
        if len(atoms) != 2 or not weights[term.rule]:
            continue
        if not all((block_of[network.nodes(atom.name)] >= 0).any() for atom, _ in atoms):
            continue
        try:
            literals, amounts = network.ground(term, _MAX_CELLS)
        except LimitError:
            continue
        owners = np.sort(block_of[nodes_of(literals)], 0)
        more = np.union1d(known, (owners[0] * count + owners[1])[owners[0] != owners[1]])
        cells = blocks.sizes[more // count] @ blocks.sizes[more % count]
        if (owners >= 0).all() and cells <= (
            _MAX_CELLS if len(more) <= _TABLES_AN_ITEM * count else _FEW_CELLS
        ):
            known = more
            terms.append(term)
            pairs.append(literals)
            earned.append(amounts * weights[term.rule])
    if not terms:
        return None
    nodes, values = _as_products(np.concatenate(pairs, 1), joined(earned), gains)
    nodes = np.where(block_of[nodes[0]] > block_of[nodes[1]], nodes[::-1], nodes)
    np.add.at(gains, nodes[0, nodes[0] == nodes[1]], values[nodes[0] == nodes[1]])
    apart = block_of[nodes[0]] != block_of[nodes[1]]
    nodes, values = nodes[:, apart], values[apart]
    first, second = np.divmod(known, count)
    sizes = blocks.sizes[first] * blocks.sizes[second]
    starts, tables = (
        sizes.cumsum() - sizes,
        known.searchsorted(block_of[nodes[0]] * count + block_of[nodes[1]]),
    )
    places = starts[tables] + place_of[nodes[0]] * blocks.sizes[second][tables] + place_of[nodes[1]]
    return Tables(frozenset(terms), blocks, first, second, starts, totals(places, values, sizes.sum()))


def _as_products(literals: Array, values: Array, gains: Array) -> tuple[Array, Array]:
    """Rewrite a ^ !b as a - a ^ b, until only atoms are multiplied."""
    for side in (0, 1):
        negated = literals[side] < 0
        np.add.at(gains, literals[1 - side, negated], values[negated])
        literals[side], values = nodes_of(literals[side]), np.where(negated, -values, values)
    return literals, values
