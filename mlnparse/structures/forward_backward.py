"""Sums over the paths of linear chains, by the scaled forward-backward algorithm (Rabiner 1989)."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Messages(NamedTuple):
    """By unit, in the order given. A label's probability is `forward * backward`.

    That of a move from a to b is `forward[unit before, a] * moves[a, b] * arriving[unit, b]`.
    """

    forward: Array
    backward: Array
    arriving: Array
    totals: Array
    """Their product over a chain is the sum of its paths' weights."""


def messages(emitted: Array, moves: Sequence[Array] | Array, running: Sequence[int]) -> Messages:
    """`emitted` has the labels' weights for every chain's first unit, then for every second unit, and so on.

    `running` counts the chains at each step; the longest come first. `moves` has the weights between each
    step and the next, as (from, to) or (chain, from, to).
    """
    forward, backward = emitted.copy(), np.ones_like(emitted)
    totals, ones = np.empty((len(emitted), 1)), np.ones((emitted.shape[1], 1))
    starts = [0, *accumulate(running)]
    for step, count in enumerate(running):
        units = slice(starts[step], starts[step + 1])
        reached = forward[units]
        if step:
            reached *= _moved(forward[starts[step - 1] : starts[step - 1] + count], moves[step - 1])
        reached /= np.dot(reached, ones, out=totals[units])
    arriving = emitted / totals
    for step in range(len(running) - 1, 0, -1):
        before = slice(starts[step - 1], starts[step - 1] + running[step])
        backward[before] = onward = _moved(arriving[starts[step] : starts[step + 1]], moves[step - 1].mT)
        arriving[before] *= onward
    return Messages(forward, backward, arriving, totals[:, 0])


def _moved(weights: Array, moves: Array) -> Array:
    return weights.dot(moves) if moves.ndim == 2 else (weights[:, None] @ moves)[:, 0]
