"""Products of two atoms that earn something, with one summed row for atoms that exclude each other.

A product z = p q needs z <= p and z <= q. If q1, q2, ... exclude each other, their products with one p obey
z1 + z2 + ... <= p, which is far tighter (the reformulation-linearisation technique: Sherali and Adams 1990).
If exactly one of them holds, a constant may move between p and all its products, so none need be negative.
"""

from typing import NamedTuple

import numpy as np

from mlnparse.inference.grounding.arrays import Array, joined, nodes_of, spread, summed
from mlnparse.inference.ilp.constraints import Groups, Rows


class Products(NamedTuple):
    nodes: Array
    """(2, product)"""
    gains: Array

    def take(self, chosen: Array) -> "Products":
        return Products(self.nodes[:, chosen], self.gains[chosen])


def normalised(literals: Array, values: Array, gains: Array, false: Array) -> Products:
    """Products of literals as distinct products of nodes. What is linear goes to `gains`, by literal."""
    possible = ~false[literals].any(0)
    literals, values = literals[:, possible], values[possible]
    for side in (0, 1):
        # p !q is p - p q.
        negated = literals[side] < 0
        np.add.at(gains, literals[1 - side, negated], values[negated])
        literals[side], values = nodes_of(literals[side]), np.where(negated, -values, values)
    same = literals[0] == literals[1]
    np.add.at(gains, literals[0, same], values[same])
    kept = ~(same | false[literals].any(0))
    return _distinct(literals[:, kept], values[kept])


def _distinct(nodes: Array, values: Array) -> Products:
    keys, values = summed((nodes.min(0) << 32) + nodes.max(0), values)
    keys, values = keys[values != 0], values[values != 0]
    return Products(np.array([keys >> 32, keys & (2**32 - 1)]), values)


def _shared_rows(products: Products, labels: Array, side: int) -> tuple[Array, Array]:
    """A row for each atom on one side with each group on the other: each product's row, and its size."""
    own, groups = products.nodes[side], labels[products.nodes[1 - side]].astype(np.intp)
    keys = np.where(groups < 0, ~np.arange(len(own)), (own << 32) + groups)
    _, rows, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    return rows, sizes[rows]


def without_exclusive(products: Products, exclusions: list[Array]) -> Products:
    for labels in exclusions:
        first, second = labels[products.nodes]
        products = products.take((first != second) | (first < 0))
    return products


def raised(products: Products, blocks: Groups, gains: Array, false: Array) -> Products:
    """Where an atom has a product with most of an exactly-one block, the least of them moves to the atom."""
    if not len(blocks.sizes) or not (products.gains < 0).any():
        return products
    labels = np.full(len(false), -1)
    labels[blocks.members] = blocks.labels
    sizes = [_shared_rows(products, labels, side)[1] for side in (0, 1)]
    nodes = np.where(sizes[0] >= sizes[1], products.nodes, products.nodes[::-1])
    inside = (labels[nodes[1]] >= 0).nonzero()[0]
    keys = (nodes[0, inside] << 32) + labels[nodes[1, inside]]
    keys, rows, counts = np.unique(keys, return_inverse=True, return_counts=True)
    floors = np.zeros(len(keys))
    np.minimum.at(floors, rows, products.gains[inside])
    atoms, groups = keys >> 32, keys & (2**32 - 1)
    chosen = ((floors < 0) & (counts > 1) & (2 * counts >= blocks.sizes[groups])).nonzero()[0]
    np.add.at(gains, atoms[chosen], floors[chosen])
    starts = blocks.sizes.cumsum() - blocks.sizes
    owners, places = spread(starts[groups[chosen]], blocks.sizes[groups[chosen]])
    more = np.array([atoms[chosen][owners], blocks.members[places]])
    values = np.concatenate((products.gains, -floors[chosen][owners]))
    return normalised(np.concatenate((products.nodes, more), 1), values, gains, false)


def sharing(products: Products, exclusions: list[Array]) -> Array:
    """A mask of the products that would share a row with another."""
    shared = np.zeros(len(products.gains), bool)
    for labels in exclusions:
        for side in (0, 1):
            shared |= _shared_rows(products, labels, side)[1] > 1
    return shared


def product_rows(products: Products, exclusions: list[Array], first: int) -> tuple[Rows, Rows]:
    """The summed rows, and the rows of single products, where their columns are numbered from `first`."""
    columns = first + np.arange(len(products.gains))
    # A pair is ordered by node, so one atom's products may have it on either side.
    both = Products(np.concatenate((products.nodes, products.nodes[::-1]), 1), np.tile(products.gains, 2))
    columns, alone, parts = np.tile(columns, 2), np.ones(len(both.gains), bool), []
    for labels in exclusions:
        rows, sizes = _shared_rows(both, labels, 0)
        if len(shared := (sizes > 1).nonzero()[0]):
            alone[shared] = False
            _, firsts, rows = np.unique(rows[shared], return_index=True, return_inverse=True)
            atoms = np.arange(len(firsts)), both.nodes[0, shared[firsts]], -1
            parts.append(Rows.at_most(np.zeros(len(firsts)), (rows, columns[shared], 1), atoms))
    each = np.arange(np.count_nonzero(alone))
    single = Rows.at_most(np.zeros(len(each)), (each, columns[alone], 1), (each, both.nodes[0, alone], -1))
    return Rows.stack(parts), single


def summed_conflicts(literals: Array, exclusions: list[Array]) -> Rows | None:
    """Forbidden products, as rows p + q1 + q2 + ... <= 1. None unless that at least halves their number."""
    best = None
    for labels in exclusions:
        for own, other in (literals, literals[::-1]):
            if len(own) and (labels[other] >= 0).all():
                atoms, rows = np.unique((own << 32) + labels[other], return_inverse=True)
                if 2 * len(atoms) <= len(own) and (best is None or len(atoms) < len(best[0])):
                    best = atoms >> 32, rows, other
    if best is None:
        return None
    atoms, rows, other = best
    # Two groundings may have the same literals.
    once = np.unique((other << 32) + rows, return_index=True)[1]
    return Rows.at_most(np.ones(len(atoms)), (rows[once], other[once], 1), (np.arange(len(atoms)), atoms, 1))


def stacked(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    return np.concatenate([literals for literals, _ in parts], 1), joined([values for _, values in parts])
