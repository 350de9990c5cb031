"""Sums over forests by the matrix-tree theorem (Tutte 1984; Koo et al. 2007).

Each source takes one target as its head, or is a root, and no cycle forms. A forest's probability is
proportional to exp(the sum of its edges' and roots' scores). A score of -inf forbids its choice.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# An inverse with entries up to this size has kept about ten digits.
_LARGEST_INVERSE = 1e5
_LOWEST = -1e300


def forest_marginals(edges: Array, roots: Array, single_root: bool = False) -> tuple[float, Array, Array]:
    """One text's log Z, and the probabilities of its edges (source, target, kind) and of its roots.

    Self-loops are ignored. If no forest is possible, log Z is -inf and every probability is 0.
    """
    edges, own = np.asarray(edges, float), np.arange(len(roots))
    if not len(roots):
        return 0.0, edges, np.zeros(0)
    kinds = np.ascontiguousarray(edges.transpose(2, 0, 1))
    peaks = kinds.max(0, initial=_LOWEST)
    shares = np.exp(kinds - peaks)
    totals = shares.sum(0)
    with np.errstate(divide="ignore"):
        scores = peaks + np.log(totals)
    scores[own, own] = roots
    (log_z,), (heads,) = head_marginals(scores[None], single_root)
    rooted = heads[own, own]
    heads[own, own] = 0
    return float(log_z), (shares * (heads / np.maximum(totals, 1))).transpose(1, 2, 0), rooted


def head_marginals(scores: Array, single_root: bool = False) -> tuple[Array, Array]:
    """Log Z and the marginals for scores of (batch, source, head), with the roots' scores on the diagonal."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        log_z, marginals, accurate = _by_inverse(scores, single_root)
        if not accurate.all():
            log_z[~accurate], marginals[~accurate] = _by_elimination(scores[~accurate], single_root)
    return log_z, marginals


def _diagonal(matrices: Array) -> Array:
    """A view that can be written to."""
    return np.einsum("bii->bi", matrices)


def _by_inverse(scores: Array, single_root: bool) -> tuple[Array, Array, Array]:
    """Fast, but a cycle that far outscores every way out of it cancels the determinant's digits.

    The Laplacian's columns add up to the roots' weights, so those can stand in for its first column.
    """
    peaks = np.maximum(scores.max(2), _LOWEST)
    weights = scores - peaks[:, :, None]
    np.exp(weights, out=weights)
    roots, degrees = _diagonal(weights).copy(), weights.sum(2)
    if single_root:
        _diagonal(weights)[:] = 0
        degrees = weights.sum(2)
    scale = roots.max(1, keepdims=True)
    laplacian = -weights
    _diagonal(laplacian)[:] = degrees
    laplacian[:, :, 0] = roots / scale
    signs, log_z = np.linalg.slogdet(laplacian)
    regular = (signs > 0) & (scale[:, 0] > 1e-200)
    laplacian[~regular] = np.eye(scores.shape[1])
    slopes = np.linalg.inv(laplacian.transpose(0, 2, 1))
    accurate = regular & (np.abs(slopes).max((1, 2)) < _LARGEST_INVERSE)
    rooted = slopes[:, :, 0] * roots / scale
    slopes[:, :, 0] = 0
    own = _diagonal(slopes).copy()
    marginals = np.subtract(own[:, :, None], slopes, out=slopes)
    marginals *= weights
    _diagonal(marginals)[:] = rooted if single_root else rooted + roots * own
    return log_z + peaks.sum(1) + np.log(scale[:, 0]), marginals.clip(0, 1, out=marginals), accurate


def _by_elimination(scores: Array, single_root: bool) -> tuple[Array, Array]:
    """Gaussian elimination in log space, with no subtraction (Grassmann, Taksar and Heyman 1985).

    Taking a source away reroutes each edge into it to where it leads, and its total weight is the pivot.
    """
    count, size, _ = scores.shape
    order = _reached_first(scores) if single_root else np.tile(np.arange(size), (count, 1))
    places = np.arange(count)[:, None, None], order[:, :, None], order[:, None, :]
    # Column 0 is for being a root, and column j + 1 for the head j.
    given = np.concatenate((_diagonal(scores[places])[:, :, None], scores[places]), 2)
    logs, log_z = given.copy(), np.zeros(count)
    pivots = np.zeros((count, size))
    for k in reversed(range(size)):
        first = int(single_root and k > 0)
        pivot = np.logaddexp.reduce(logs[:, k, first : k + 1], 1)
        log_z += pivot
        pivots[:, k] = np.where(pivot > -np.inf, pivot, 0)
        rerouted = logs[:, :k, k + 1, None] + (logs[:, k, : k + 1] - pivots[:, k, None])[:, None]
        np.logaddexp(logs[:, :k, : k + 1], rerouted, out=logs[:, :k, : k + 1])
    # The same steps backwards give the log of the derivative of log Z by each weight.
    slopes = np.full(logs.shape, -np.inf)
    for k in range(size):
        first, onward = int(single_root and k > 0), logs[:, k, : k + 1] - pivots[:, k, None]
        through = np.exp(slopes[:, :k, : k + 1] + logs[:, :k, k + 1, None] + onward[:, None])
        leaving = through.sum(1)
        leaving[:, first:] += (1 - leaving.sum(1, keepdims=True)) * np.exp(onward[:, first:])
        slopes[:, k, : k + 1] = _log_ratio(leaving, logs[:, k, : k + 1])
        slopes[:, :k, k + 1] = _log_ratio(through.sum(2), logs[:, :k, k + 1])
    found = np.minimum(np.exp(slopes + given), 1)
    _diagonal(found[:, :, 1:])[:] = found[:, :, 0]
    marginals = np.empty(scores.shape)
    marginals[places] = found[:, :, 1:]
    marginals[log_z == -np.inf] = 0
    return log_z, marginals


def _log_ratio(probabilities: Array, logs: Array) -> Array:
    return np.where((probabilities > 0) & (logs > -np.inf), np.log(probabilities) - logs, -np.inf)


def _reached_first(scores: Array) -> Array:
    """An order that starts with a source to which every other has a path, so that no pivot is 0."""
    size = scores.shape[1]
    reach = np.maximum(scores > -np.inf, np.eye(size))
    for _ in range(size.bit_length()):
        reach = np.minimum(reach @ reach, 1)
    return np.argsort(-reach.sum(1), 1)
