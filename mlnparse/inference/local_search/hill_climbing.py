"""Hill climbing: improves a world by local changes that keep every hard rule, for answers under a time limit.

It is iterated conditional modes (Besag 1986) over the moves of neighbours.py. A mention that scores better
with another cluster moves there, and this repeats until no move gains.
"""

import time

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.deadline import OutOfTimeError
from mlnparse.inference.grounding.ground_network import TOLERANCE, GroundNetwork
from mlnparse.inference.local_search.moves import Moves
from mlnparse.inference.local_search.neighbours import narrow_moves, wide_moves
from mlnparse.inference.local_search.repair import broken

# One round weighs every change, which past this many nodes takes longer than it is worth.
MAX_CLIMBED_NODES = 50_000
_TRIES = 60


def climb(network: GroundNetwork, weights: Array, false: Array, world: Array, deadline: float) -> Array:
    """A world that scores no less. `false` is a mask of the literals that may not hold."""
    kinds, failures = [narrow_moves, wide_moves], 0
    score = network.objective(world, weights)
    while failures < len(kinds) and time.monotonic() < deadline:
        try:
            gains = _gains(moves := kinds[0](network, world)[0], weights, false)
        except (LimitError, OutOfTimeError):
            break
        before, taken = score, np.zeros(network.circuit.base, bool)
        # The gains are those of each change alone, so each is checked again after the ones before it.
        for move in np.argsort(-gains)[:_TRIES]:
            if gains[move] <= TOLERANCE or time.monotonic() > deadline:
                break
            atoms = moves.nodes[(moves.moves == move) & (moves.nodes < len(taken))]
            if taken[atoms].any():
                continue
            changed = world[: len(taken)].copy()
            changed[atoms] ^= True
            changed = network.circuit.evaluate(changed)
            reached = network.objective(changed, weights)
            if reached > score + TOLERANCE and next(broken(network, changed, false), None) is None:
                world, score, taken[atoms] = changed, reached, True
        failures = 0 if score > before else failures + 1
        if failures:
            kinds.reverse()
    return world


def _gains(moves: Moves, weights: Array, false: Array) -> Array:
    gains = moves.gains(moves.network.scores)
    gains[moves.moves[false[np.where(moves.signs > 0, moves.nodes, ~moves.nodes)]]] = -np.inf
    for rule, changes in moves.counts():
        if moves.network.compiled.rules[rule].hard:
            gains[changes != 0] = -np.inf
        else:
            gains += weights[rule] * changes
    return gains
