"""Rules over two labelled items, such as transitions, as one table of joint values for each pair of items.

Rows tie a table's margins to the items' labels. The relaxation of a chain or a tree is then exact, where a
column for each conjunction would leave it far from integral.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.grounding.arrays import NONE, Array, distinct, joined, nodes_of, spread
from mlnparse.inference.grounding.circuit import Layer
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.ilp.constraints import Groups, Rows
from mlnparse.logic.compiled import Term

_MAX_CELLS = 8_000_000
# Tables pay on sparse graphs. Past this many for each item, and this many cells, lazy rows do better.
_TABLES_AN_ITEM = 4
_FEW_CELLS = 20_000


class Blocks:
    """Disjoint groups of hidden atoms of which exactly one is true: the items, and their labels."""

    def __init__(self, groups: Groups, size: int) -> None:
        self.members, self.sizes, self.count = groups.members, groups.sizes, len(groups.sizes)
        self.starts = groups.sizes.cumsum() - groups.sizes
        self.of, self.place = (
            np.full(size if self.count else 0, -1),
            np.zeros(size if self.count else 0, np.intp),
        )
        self.of[groups.members] = groups.labels
        self.place[groups.members] = np.arange(len(groups.members)) - self.starts[groups.labels]

    def ordered(self, nodes: Array) -> tuple[Array, Array]:
        """Pairs of atoms, as (2, pair), with the lower block first; and a number for each pair of blocks."""
        first, second = self.of[nodes]
        swapped = first > second
        pairs = np.minimum(first, second) * self.count + np.maximum(first, second)
        return np.where(swapped, nodes[::-1], nodes) if swapped.any() else nodes, pairs

    def cells(self, pairs: Array) -> Array:
        return self.sizes[pairs // self.count] * self.sizes[pairs % self.count]


@dataclass(frozen=True)
class Tables:
    """A table for each pair of blocks. Its cells have a row for each label of the first block."""

    blocks: Blocks
    pairs: Array
    columns: Array
    """The column of each cell, table after table."""

    @cached_property
    def starts(self) -> Array:
        sizes = self.blocks.cells(self.pairs)
        return sizes.cumsum() - sizes

    def places(self, nodes: Array, pairs: Array) -> Array:
        """The cell of each pair of atoms that `Blocks.ordered` gave."""
        order, blocks = self.pairs.argsort(kind="stable"), self.blocks
        starts = self.starts[order][self.pairs[order].searchsorted(pairs)]
        return starts + blocks.place[nodes[0]] * blocks.sizes[blocks.of[nodes[1]]] + blocks.place[nodes[1]]

    def plus(self, pairs: Array, columns: Array) -> "Tables":
        return Tables(
            self.blocks, np.concatenate((self.pairs, pairs)), np.concatenate((self.columns, columns))
        )

    def rows(self, possible: Array) -> Rows:
        """Each label equals the sum of its cells. `possible` is a mask of the columns that can be above 0."""
        blocks, parts, live = self.blocks, [], possible[self.columns].nonzero()[0]
        sides, tables = np.divmod(self.pairs, blocks.count), self.starts.searchsorted(live, "right") - 1
        for side, place in zip(
            sides, np.divmod(live - self.starts[tables], blocks.sizes[sides[1]][tables]), strict=True
        ):
            sizes = blocks.sizes[side]
            labels = blocks.members[spread(blocks.starts[side], sizes)[1]]
            cells = (sizes.cumsum() - sizes)[tables] + place, self.columns[live], 1
            parts.append(Rows.at_most(np.zeros(len(labels)), cells, (np.arange(len(labels)), labels, -1)))
            parts[-1].lower[:] = 0
        return Rows.stack(parts)


def gate_tables(tables: Tables, layer: Layer, gates: Array) -> tuple[Tables, Array]:
    """Add the tables that some of these gates fill, as `Step(i, a, b) := Role(i, a) ^ Role(i + 1, b)` does.

    Also returns a mask of the gates that became cells.
    """
    blocks, used = tables.blocks, np.zeros(len(gates), bool)
    chosen = (gates & (layer.sizes == 2) & (layer.outputs < 0)).nonzero()[0]
    if not (blocks.count and layer.disjunctive and len(chosen)):
        return tables, used
    inputs = layer.inputs[layer.sizes.cumsum()[chosen] - np.array([[2], [1]])]
    owners = blocks.of[nodes_of(inputs)]
    fit = (inputs < 0).all(0) & (owners >= 0).all(0) & (owners[0] != owners[1])
    chosen, (nodes, pairs) = chosen[fit], blocks.ordered(~inputs[:, fit])
    found, counts = np.unique(pairs, return_counts=True)
    found = found[(counts == blocks.cells(found)) & ~np.isin(found, tables.pairs)]
    fit, columns = np.isin(pairs, found), np.zeros(blocks.cells(found).sum(), np.intp)
    columns[Tables(blocks, found, NONE).places(nodes[:, fit], pairs[fit])] = ~layer.outputs[chosen[fit]]
    if not columns.all():
        return tables, used
    used[chosen[fit]] = True
    return tables.plus(found, columns), used


def tabled_terms(network: GroundNetwork, blocks: Blocks, weights: Array) -> list[Term]:
    """The soft terms over two labels that tables suit."""
    terms: list[Term] = []
    known = NONE
    for term in network.compiled.soft if blocks.count else ():
        if weights[term.rule] and (literals := _label_pairs(network, blocks, term)) is not None:
            more = distinct(np.concatenate((known, blocks.ordered(nodes_of(literals))[1])))
            if blocks.cells(more).sum() <= (
                _MAX_CELLS if len(more) <= _TABLES_AN_ITEM * blocks.count else _FEW_CELLS
            ):
                terms, known = [*terms, term], more
    return terms


def term_tables(
    network: GroundNetwork, tables: Tables, terms: list[Term], weights: Array, gains: Array
) -> tuple[Tables, Array, Array]:
    """Tables for these terms too, in columns after the nodes; and the columns that earn something, with what.

    What the terms earn from single literals is added to `gains`.
    """
    literals = np.concatenate([network.ground(term).literals for term in terms], 1)
    values = joined([network.ground(term).amounts * weights[term.rule] for term in terms])
    for side in (0, 1):
        # a ^ !b is a - a ^ b.
        if (negated := literals[side] < 0).any():
            np.add.at(gains, literals[1 - side, negated], values[negated])
            literals[side], values = nodes_of(literals[side]), np.where(negated, -values, values)
    blocks, same = tables.blocks, literals[0] == literals[1]
    if not (apart := blocks.of[literals[0]] != blocks.of[literals[1]]).all():
        np.add.at(gains, literals[0, same], values[same])
        literals, values = literals[:, apart], values[apart]
    nodes, pairs = blocks.ordered(literals)
    new = np.setdiff1d(distinct(pairs), tables.pairs, assume_unique=True)
    tables = tables.plus(new, network.circuit.size + np.arange(blocks.cells(new).sum()))
    return tables, tables.columns[tables.places(nodes, pairs)], values


def forbidden_cells(network: GroundNetwork, tables: Tables, term: Term) -> Array:
    """The columns of the cells that a hard term over two labels rules out."""
    blocks = tables.blocks
    if not len(tables.pairs) or (literals := _label_pairs(network, blocks, term)) is None:
        return NONE
    literals = literals[:, np.isin(blocks.ordered(nodes_of(literals))[1], tables.pairs)]
    for side in (0, 1):
        # A negated label stands for each of the others in its block.
        nodes, negated = nodes_of(literals[side]), literals[side] < 0
        starts = blocks.starts[blocks.of[nodes]] + blocks.place[nodes] * ~negated
        owners, places = spread(starts, np.where(negated, blocks.sizes[blocks.of[nodes]], 1))
        literals, labels = literals[:, owners], blocks.members[places]
        kept = labels != ~literals[side]
        literals[side] = labels
        literals = literals[:, kept]
    return tables.columns[tables.places(*blocks.ordered(literals))]


def _label_pairs(network: GroundNetwork, blocks: Blocks, term: Term) -> Array | None:
    """The term's ground literals, if each grounding is over two labels and they are not too many."""
    atoms = term.conjunction.atoms
    if len(atoms) != 2 or not all((blocks.of[network.nodes(atom.name)] >= 0).any() for atom, _ in atoms):
        return None
    limit = _TABLES_AN_ITEM * len(blocks.members) * int(blocks.sizes.max())
    try:
        literals = network.ground(term, min(_MAX_CELLS, max(_FEW_CELLS, limit))).literals
    except LimitError:
        return None
    return literals if (blocks.of[nodes_of(literals)] >= 0).all() else None
