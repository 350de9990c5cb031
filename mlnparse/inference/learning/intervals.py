"""Credible intervals for learned parameters, from a Pyro model of the pseudo-likelihood."""

from statistics import NormalDist

import numpy as np
import pyro
import torch
from pyro.distributions import Normal
from pyro.infer.autoguide import AutoLaplaceApproximation, init_to_value
from scipy import sparse

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.learning.examples import Parameters
from mlnparse.inference.learning.pseudo_likelihood import Choices

LEVEL = 0.95

# With fewer examples than this, the spread of their gradients is too noisy to use.
_ENOUGH_EXAMPLES = 30


def half_widths(choices: Choices, parameters: Parameters, mode: Array) -> Array:
    """How far each parameter's interval reaches on either side of the mode.

    Pseudo-likelihood counts the same data several times over, so its posterior is too narrow. It is widened
    by the sandwich formula: from the spread among examples or, with few, by the most that groups overlap.
    """
    covariance, precision = _laplace(choices, parameters, mode), np.eye(len(mode)) / parameters.deviation**2
    if not (free := parameters.lowest < parameters.highest).all():
        # Held weights are known, so the others are conditioned on them.
        covariance = np.linalg.inv(np.linalg.inv(covariance) + np.diag(1e9 * ~free))
    count = int(choices.examples.max(initial=-1)) + 1
    if count >= _ENOUGH_EXAMPLES:
        shares = choices.probabilities(mode)[1]
        by_example = sparse.csr_array((shares, (choices.examples, np.arange(len(shares)))))
        spread = count * np.atleast_2d(np.cov((by_example @ choices.features).toarray(), rowvar=False))
    else:
        spread = choices.overlap * (np.linalg.inv(covariance) - precision)
    variances = np.maximum(np.diag(covariance @ (spread + precision) @ covariance), np.diag(covariance))
    return NormalDist().inv_cdf((1 + LEVEL) / 2) * np.sqrt(variances)


def _laplace(choices: Choices, parameters: Parameters, mode: Array) -> Array:
    """The covariance of the Gaussian that matches the posterior at its mode."""
    entries = choices.features.tocoo()
    rows, places, groups = (torch.from_numpy(a).long() for a in (entries.row, entries.col, choices.groups))
    values, offsets = torch.from_numpy(entries.data), torch.from_numpy(choices.offsets)
    zeros = torch.zeros(int(choices.groups.max(initial=-1)) + 1, dtype=torch.float64)

    def model() -> None:
        vector = pyro.sample(
            "vector", Normal(torch.from_numpy(parameters.prior), parameters.deviation).to_event(1)
        )
        scores = offsets.index_add(0, rows, values * vector.index_select(0, places))
        tops = zeros.scatter_reduce(0, groups, scores.detach(), "amax")
        sums = (-tops).exp().index_add(0, groups, (scores - tops[groups]).exp())
        pyro.factor("labels", -(sums.log() + tops).sum())

    # A scope and a forked generator leave the caller's own Pyro parameters and seed as they were.
    with pyro.get_param_store().scope(), torch.random.fork_rng([]):
        guide = AutoLaplaceApproximation(model, init_to_value(values={"vector": torch.from_numpy(mode)}))
        guide()
        return guide.laplace_approximation().get_posterior().covariance_matrix.detach().numpy()
