"""Index arithmetic for ragged arrays, and the encoding of literals.

A node is a ground atom or gate, numbered from 1. A literal is a node, or `~node` for its negation.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

FALSE, TRUE = 0, ~0
NONE: Array = np.zeros(0, np.intp)


def with_negations(values: Array) -> Array:
    """The nodes' values, extended so that any literal indexes its own."""
    return np.concatenate((values, ~values[::-1] if values.dtype == bool else 1 - values[::-1]))


def of_negations(values: Array) -> Array:
    """From values by literal, a view of each node's negation's value. `~n` indexes from the end."""
    return values[::-1][: len(values) // 2]


def nodes_of(literals: Array) -> Array:
    return np.maximum(literals, ~literals)


def spread(starts: Array, counts: Array) -> tuple[Array, Array]:
    """The ranges from each start, end to end: for each item, which range it is of, and the item."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, np.arange(len(owners)) + (starts + counts - counts.cumsum())[owners]


def every_pair(first: int, second: int) -> tuple[Array, Array]:
    """What `np.indices` gives for two axes, flat, in a third of its time."""
    return np.arange(first).repeat(second), np.arange(second)[None].repeat(first, 0).ravel()


def run_starts(ordered: Array) -> Array:
    """Where each run of equal keys starts."""
    fresh = np.ones(len(ordered), bool)
    fresh[1:] = ordered[1:] != ordered[:-1]
    return fresh.nonzero()[0]


def matches(ordered: Array, keys: Array) -> tuple[Array, Array]:
    """Where each key's run starts in a sorted array, and its length."""
    starts = ordered.searchsorted(keys)
    return starts, ordered.searchsorted(keys, "right") - starts


def distinct(keys: Array) -> Array:
    """Sorted and without repeats. On nearly sorted keys this is many times faster than `np.unique`."""
    keys = np.sort(keys, kind="stable")
    return keys[np.concatenate(([True], keys[1:] != keys[:-1]))] if len(keys) else keys


def summed(keys: Array, values: Array) -> tuple[Array, Array]:
    """The distinct keys in order, and the sum of each one's values."""
    order = keys.argsort(kind="stable")
    keys, values = keys[order], values[order]
    fresh = keys[1:] != keys[:-1]
    if fresh.all():
        return keys, values
    starts = np.concatenate(([0], fresh.nonzero()[0] + 1))
    return keys[starts], np.add.reduceat(values, starts)


def totals(groups: Array, values: Array, count: int) -> Array:
    """The sum of the values in each of `count` groups."""
    return np.bincount(groups, values, count).astype(float, copy=False)


def ranks(groups: Array, priorities: Array) -> Array:
    """Each item's place within its group, from 0, the highest priority first."""
    order = np.lexsort((-priorities, groups))
    places = np.empty(len(order), np.intp)
    places[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    return places


def shared_label(groups: Array, labels: Array, count: int) -> Array:
    """For each group, the label that all its items have; -1 if they differ or there are none."""
    found = np.full(count, -1)
    found[groups] = labels
    found[groups[found[groups] != labels]] = -1
    return found


def joined(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts) if parts else NONE


def components(first: Array, second: Array, count: int) -> Array:
    """A label for each of `count` items, shared by those that the pairs connect.

    SciPy has this, but importing it would double the start-up time of `infer`.
    """
    labels = np.arange(count)
    while len(first):
        np.minimum.at(labels, np.maximum(first, second), np.minimum(first, second))
        while ((jumped := labels[labels]) != labels).any():
            labels = jumped
        first, second = labels[first], labels[second]
        first, second = first[first != second], second[first != second]
    return labels


def grouped(labels: Array, count: int) -> list[Array]:
    """The positions that have each of `count` labels."""
    order = labels.argsort(kind="stable")
    return np.split(order, labels[order].searchsorted(np.arange(1, count)))[:count]


def hashed(values: Array) -> Array:
    """64 well-mixed bits for each integer (the finaliser of SplitMix64). Their sum is a hash of a set."""
    bits = values.astype(np.uint64) + 0x9E3779B97F4A7C15
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return bits ^ (bits >> 31)
