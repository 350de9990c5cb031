"""A linear-chain CRF over units: marginals and the best path."""

from collections.abc import Sequence

import numpy as np

from mlnparse.scorers.features import Floats, Integers


def forward_backward(
    labels: Floats, transitions: Floats, lengths: Sequence[int], weights: Floats
) -> tuple[float, Floats, Floats]:
    """Sum over all the paths of chains laid end to end, whose units' `weights` are equal within a chain.

    Returns the weighted log partition function, the marginals (units, labels), and the weighted expected
    number of each transition (from, to).
    """
    sizes = np.asarray(lengths)
    starts = (np.cumsum(sizes) - sizes)[np.argsort(-sizes, kind="stable")]
    running = len(sizes) - np.searchsorted(np.sort(sizes), np.arange(sizes.max()), "right")
    steps = [starts[:count] + step for step, count in enumerate(running)]
    peaks = labels.max(1)
    emitted = np.exp(labels - peaks[:, None], dtype=np.float64)
    moves = np.exp(transitions, dtype=np.float64)
    forward, backward, totals = emitted.copy(), np.ones_like(emitted), np.ones(len(labels))
    for step, units in enumerate(steps):
        reached = forward[units] * (forward[units - 1] @ moves) if step else forward[units]
        totals[units] = total = reached.sum(1)
        forward[units] = reached / total[:, None]
    emitted /= totals[:, None]
    for units in reversed(steps[1:]):
        backward[units - 1] = (emitted[units] * backward[units]) @ moves.T
    later = followers(lengths)
    expected = moves * (forward[later - 1].T @ (emitted * backward * weights[:, None])[later])
    return float(weights @ (np.log(totals) + peaks)), forward * backward, expected


def followers(lengths: Sequence[int]) -> Integers:
    """The units that are not first in their chain."""
    return np.delete(np.arange(sum(lengths)), np.cumsum([0, *lengths[:-1]]))


def viterbi(labels: Floats, transitions: Floats) -> list[int]:
    """The label numbers of one chain's best path."""
    best = labels[0].astype(np.float64)
    origins = np.zeros(labels.shape, np.intp)
    for unit in range(1, len(labels)):
        options = best[:, None] + transitions
        origins[unit] = options.argmax(0)
        best = options.max(0) + labels[unit]
    path = [int(best.argmax())]
    for row in origins[:0:-1].tolist():
        path.append(row[path[-1]])
    return path[::-1]
