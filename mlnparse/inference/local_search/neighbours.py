"""The worlds near a world. Hard rules may leave no single atom free, so some changes take many at once."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlnparse.inference.grounding.arrays import Array, joined
from mlnparse.inference.grounding.ground_network import GroundNetwork, atom_blocks
from mlnparse.inference.local_search.moves import Moves

# About the most atoms that the changes of one kind compare, for one predicate.
_MAX_CELLS = 20_000_000
_MAX_EXCHANGES = 5_000


def narrow_moves(network: GroundNetwork, world: Array) -> tuple[Moves, Array, Array]:
    """Changes of one atom or within one block. Also moves and their groups, in which a move may recur."""
    atoms = np.arange(1, network.circuit.base)
    blocks = atom_blocks(network)
    chosen, filled = np.zeros(len(atoms) + 1, np.intp), np.bincount(blocks, world[atoms], len(atoms) + 1)
    chosen[blocks[world[atoms]]] = atoms[world[atoms]]
    competing = (blocks > 0) & (filled[blocks] <= 1)
    # The first moves flip one atom each. The rest put another atom in the place of a block's true one.
    swaps = (competing & (filled[blocks] == 1) & ~world[atoms]).nonzero()[0]
    count, later = len(atoms) + len(swaps), len(atoms) + np.arange(len(swaps))
    nodes = np.concatenate((atoms, atoms[swaps], chosen[blocks[swaps]]))
    moves = Moves(network, world, np.concatenate((atoms - 1, later, later)), nodes, count)
    in_block = atoms - 1
    in_block[swaps] = later
    rows = np.concatenate((atoms - 1, in_block[competing]))
    return moves, rows, np.concatenate((atoms, len(atoms) + blocks[competing]))


def wide_moves(network: GroundNetwork, world: Array) -> tuple[Moves, Array, Array]:
    """Changes that move a constant or trade between blocks, in the form of `narrow_moves`."""
    groups = list(_wide_groups(network, world))
    flips = [nodes for group in groups for nodes in group]
    moves = Moves(network, world, _owners(flips), joined(flips), len(flips))
    return moves, np.arange(len(flips)), _owners(groups)


def _owners(parts: Sequence[Array] | Sequence[list[Array]]) -> Array:
    return np.arange(len(parts)).repeat(np.array([len(part) for part in parts], np.intp))


def square_relations(network: GroundNetwork) -> list[Array]:
    """The nodes of each hidden relation on one type that has no `!`, as a matrix."""
    predicates = (network.theory.predicates[name] for name in network.compiled.base)
    return [
        np.arange(network.offsets[p.name], network.ends[p.name]).reshape(network.scope.shape(p.name))
        for p in predicates
        if len(p.types) == 2 and p.types[0] == p.types[1] and not p.exclusive
    ]


def reassignments(truth: Array, constant: int, free: Array) -> Array:
    """The ways to relate a constant as another is related, or to nothing: in a clustering, to move it.

    Each is a mask of flips over its row and then its column, within the mask `free`. The set of ways does
    not depend on the atoms that they flip, so if one flips nothing, a choice among them is reversible.
    """
    patterns = np.concatenate((truth, truth.T), 1)
    own = patterns[constant].copy()
    patterns[constant] = False
    flips = (patterns ^ own) & free
    flips[:, [constant, len(truth) + constant]] = False
    return flips[list({row.tobytes(): at for at, row in enumerate(flips)}.values())]


def _wide_groups(network: GroundNetwork, world: Array) -> Iterator[list[Array]]:
    """Groups of alternatives to a world, each alternative as the nodes that it flips.

    A group and the world are the same set from whichever of them it is seen.
    """
    for nodes in square_relations(network):
        truth, free = world[nodes], np.ones(2 * len(nodes), bool)
        for constant in range(min(len(nodes), _MAX_CELLS // max(1, nodes.size))):
            flips, own = reassignments(truth, constant, free), np.append(nodes[constant], nodes[:, constant])
            if len(flips) > 1 and not flips.any(1).all():
                yield [own[mask] for mask in flips if mask.any()]
    for name in network.compiled.base:
        shape = network.scope.shape(name)
        if len(shape) > 1 and all(shape):
            nodes = np.arange(network.offsets[name], network.ends[name]).reshape(shape)
            inner = list(network.theory.predicates[name].exclusive or range(1, len(shape)))
            nodes = nodes.transpose([axis for axis in range(len(shape)) if axis not in inner] + inner)
            yield from _exchanges(nodes.reshape(-1, np.prod([shape[axis] for axis in inner])), world)


def _exchanges(blocks: Array, world: Array) -> Iterator[list[Array]]:
    """Two blocks with one true atom each trade them, as in an assignment. Near blocks come first."""
    truth = world[blocks]
    single, chosen = (truth.sum(1) == 1).tolist(), truth.argmax(1).tolist()
    for distance in range(1, min(len(blocks), 2 + _MAX_EXCHANGES // len(blocks))):
        for one, other in enumerate(range(distance, len(blocks))):
            if single[one] and single[other] and chosen[one] != chosen[other]:
                yield [blocks[[one, one, other, other], [chosen[one], chosen[other]] * 2]]
