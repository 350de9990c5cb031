"""SparseMAP (Niculae et al. 2018), by the active set method with the solver as its oracle.

It finds the mixture of possible worlds with the most expected score, less half the squared length of the
hidden atoms' marginals. Few worlds take part, and the marginals are piecewise linear in the scores.
"""

from dataclasses import replace

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.map_inference import Options, best_world

RIDGE = 1e-10
"""Keeps the system regular when one world's atoms are a combination of the others'."""

_TOLERANCE = 1e-7


def sparse_mixture(
    network: GroundNetwork, weights: Array, ruled_out: Array, steps: int, options: Options
) -> Array | None:
    """The mixture's atoms, as (world, node), after at most `steps` solves. None if there is no world."""
    worlds, scores, shares = np.zeros((0, network.base)), np.zeros(0), np.zeros(0)
    for _ in range(steps):
        means, shifted = shares @ worlds, dict(network.evidence.scores)
        for name in network.compiled.base:
            shifted[name] = shifted.get(name, 0) - means[network.nodes(name)]
        variant = network.variant(network.compiled, replace(network.evidence, scores=shifted))
        if not (outcome := best_world(variant, weights, options, options.deadline(), ruled_out)):
            return None
        atoms, merit = outcome.found.atoms[: network.base], outcome.objective()
        if len(worlds) and (
            merit < shares @ scores - means @ means + _TOLERANCE or (worlds == atoms).all(1).any()
        ):
            break
        worlds, scores = np.vstack((worlds, atoms)), np.append(scores, merit + means @ atoms)
        kept, shares = _best_shares(worlds @ worlds.T, scores, np.append(shares, not len(shares)))
        worlds, scores = worlds[kept], scores[kept]
    return worlds > 0


def _best_shares(overlaps: Array, scores: Array, shares: Array) -> tuple[Array, Array]:
    """Move towards the best shares of any sign, and drop each world whose share reaches 0 on the way."""
    kept = np.arange(len(shares))
    while True:
        system = np.ones((len(kept) + 1,) * 2)
        system[:-1, :-1], system[-1, -1] = overlaps[np.ix_(kept, kept)] + RIDGE * np.eye(len(kept)), 0
        best = np.linalg.solve(system, np.append(scores[kept], 1))[:-1]
        if not len(falling := (best < 0).nonzero()[0]):
            return kept, best
        reaches = shares[falling] / (shares - best)[falling]
        dropped = falling[reaches.argmin()]
        kept, shares = np.delete(kept, dropped), np.delete(shares + reaches.min() * (best - shares), dropped)
