"""The SVR of the shipped scores: both languages in one fit, with ordered pairs as soft constraints.

There are few real Japanese essays, so each corpus has weights of its own that are drawn towards shared ones
(Evgeniou and Pontil 2004). scikit-learn's SVR has no one-sided rows, so the primal is minimised directly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from mlnparse.grading.essay import Floats

# For each corpus, how freely it uses the weights that all share, and those of English, of Japanese, and of
# real Japanese essays. An essay counts as much as `IMPORTANCE` says.
SHARING = {"en": (1, 1.5, 0, 0), "ja": (1, 0, 1, 0.5), "written": (1, 0, 1, 0)}
IMPORTANCE = {"en": 1.0, "ja": 2.0, "written": 0.2}
PENALTY = 600.0
TUBE = 0.1
# How many essays one pair counts as, and how many the mean of one kind of change.
PAIR_IMPORTANCE = 0.5
MEAN_IMPORTANCE = 700.0
# How many times that a change counts when it should have no effect.
INVARIANCE = 6.0
# What a weight of the wrong sign costs.
SIGN_IMPORTANCE = 20_000.0


class Rated(NamedTuple):
    """A corpus's standardised features, (essay, feature), and its ratings."""

    rows: Floats
    ratings: Floats


class Change(NamedTuple):
    """Each copy's row less its original's, and the least that it should lose, as in `pairs.DROPS`."""

    corpus: str
    differences: Floats
    drop: float | None


def fit_ranking(corpora: dict[str, Rated], changes: Sequence[Change], signs: Floats) -> dict[str, Floats]:
    """For each corpus, its intercept and then its weights. `signs` is 1, -1 or, where it is free, 0."""
    centres = {name: rows.mean(0) for name, (rows, _) in corpora.items()}
    means = {name: ratings.mean() for name, (_, ratings) in corpora.items()}
    # Each term is a corpus, rows, the bounds within which their values cost nothing, and their importance.
    terms = [
        (
            name,
            rows - centres[name],
            ratings - means[name] - TUBE,
            ratings - means[name] + TUBE,
            IMPORTANCE[name],
        )
        for name, (rows, ratings) in corpora.items()
    ]
    for corpus, differences, drop in changes:
        bounds = (0.0, 0.0) if drop is None else (-np.inf, -drop)
        factor = INVARIANCE if drop is None else 1
        terms.append((corpus, differences, *bounds, factor * PAIR_IMPORTANCE))
        terms.append((corpus, differences.mean(0, keepdims=True), *bounds, factor * MEAN_IMPORTANCE))
    signed = np.diag(signs)[signs != 0]
    terms += [(name, signed, 0.0, np.inf, SIGN_IMPORTANCE) for name in corpora]
    shape = len(SHARING["en"]), len(centres["en"])

    def loss(flat: Floats) -> tuple[float, Floats]:
        parts = flat.reshape(shape)
        value, gradient = PENALTY * flat @ flat, 2 * PENALTY * parts
        for corpus, rows, low, high, importance in terms:
            predicted = rows @ (SHARING[corpus] @ parts)
            excess = predicted - predicted.clip(low, high)
            value += importance * excess @ excess
            gradient += np.outer(SHARING[corpus], 2 * importance * excess @ rows)
        return value, gradient.ravel()

    found = optimize.minimize(loss, np.zeros(np.prod(shape)), jac=True, method="L-BFGS-B", tol=1e-6)
    weights = {name: SHARING[name] @ found.x.reshape(shape) for name in corpora}
    return {name: np.append(means[name] - centres[name] @ own, own) for name, own in weights.items()}
