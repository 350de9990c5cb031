"""Probabilities and their standard errors, from what several Markov chains counted."""

import numpy as np

from mlnparse.inference.grounding.arrays import Array

# An error allows for a rare region that the chains missed, with about this many worlds' share.
_UNSEEN = 16


def estimates(totals: Array, counts: Array) -> tuple[Array, Array, Array]:
    """Each node's probability, its standard error, and the share of its variance that lies between chains.

    `totals` is how often it held, as (chain, stretch, node), among `counts` worlds, as (chain, stretch).
    A spread among a few chains is often too small by chance, so the error is the largest of three.
    """
    mean, means = totals.sum((0, 1)) / counts.sum(), totals.sum(1) / counts.sum(1)[:, None]
    by_chain = _variance(totals.sum(1), counts.sum(1), mean)
    by_stretch = _variance(totals[counts > 0], counts[counts > 0], mean)
    measured = np.maximum(by_chain, by_stretch)
    # A chain's first world may be the last one's too, so it adds no certainty.
    fresh, varying = counts.sum() - len(counts), mean * (1 - mean)
    # A node that seldom changed shows no spread, but the others show how slowly the chains move.
    slowness = np.quantile(fresh * measured[varying > 0] / varying[varying > 0], 0.75) if varying.any() else 1
    independent = fresh / max(slowness, 1)
    smoothed = (mean * independent + _UNSEEN) / (independent + 2 * _UNSEEN)
    errors = np.sqrt(np.maximum(measured, smoothed * (1 - smoothed) / (independent + 1)))
    overall = means.mean(0)
    return mean, errors, means.var(0) / np.maximum(overall * (1 - overall), 1e-9)


def _variance(totals: Array, counts: Array, mean: Array) -> Array:
    """That of the mean, by batch means, were these batches independent."""
    deviations = totals - counts[:, None] * mean
    return (deviations**2).sum(0) / counts.sum() ** 2 * len(counts) / (len(counts) - 1)
