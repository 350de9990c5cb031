"""A linear-chain CRF over units: marginals and the best path."""

from collections.abc import Sequence

import numpy as np

from mlnparse.scorers.features import Floats, Integers
from mlnparse.structures.forward_backward import messages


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
    order = np.concatenate([starts[:count] + step for step, count in enumerate(running)])
    peaks, moves = labels.max(1), np.exp(transitions, dtype=np.float64)
    emitted = np.exp(labels - peaks[:, None], dtype=np.float64)
    found = messages(emitted[order], [moves] * len(running), running.tolist())
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    later = followers(lengths)
    arriving = found.arriving[places[later]] * weights[later, None]
    expected = moves * (found.forward[places[later - 1]].T @ arriving)
    partition = weights @ (np.log(found.totals[places]) + peaks)
    return float(partition), (found.forward * found.backward)[places], expected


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
