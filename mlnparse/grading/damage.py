"""Detecting a text whose sentences are out of order, or belong to different essays.

The parser tidies any text into a graph, and one regression cannot both rank real essays and punish such
texts. So these are separate logistic classifiers, which read no parse and subtract only when they are sure.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mlnparse.grading.coherence import Burstiness
from mlnparse.grading.essay import Floats

# The aspect of the score that each classifier lowers: one finds shuffling, the other unrelated sentences.
ASPECTS = ("order", "unity")


@dataclass(frozen=True)
class DamageDetector:
    """`row @ weights + biases`, cut to 0 to 1, is the share of each kind's `costs` that is due.

    Its features of coherence are those that `burstiness` gives.
    """

    burstiness: Burstiness
    weights: Floats
    biases: Floats
    costs: Floats

    def penalties(self, coherence: Mapping[str, float], sentences: int) -> dict[str, float]:
        """The marks to subtract, by aspect. Only the worse kind counts: unrelated sentences have no order."""
        costs = self.subtracted(damage_row(coherence, sentences))
        return {ASPECTS[costs.argmax()]: float(costs.max())} if costs.any() else {}

    def subtracted(self, rows: Floats) -> Floats:
        """What each kind of damage would cost, in the last axis."""
        costs: Floats = self.costs * (rows @ self.weights + self.biases).clip(0, 1)
        return costs

    def arrays(self) -> dict[str, NDArray[Any]]:
        arrays = vars(self.burstiness) | {"weights": self.weights, "biases": self.biases, "costs": self.costs}
        return {name: np.ascontiguousarray(array) for name, array in arrays.items()}

    @classmethod
    def restore(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        keys, kinds = arrays["keys"], len(ASPECTS)
        return cls(
            Burstiness(keys, arrays["logs"].reshape(len(keys) + 1)),
            arrays["weights"].reshape(-1, kinds),
            arrays["biases"].reshape(kinds),
            arrays["costs"].reshape(kinds),
        )


def damage_row(coherence: Mapping[str, float], sentences: int) -> Floats:
    """The features, and the same times the log of length, since a long text shows its order more surely."""
    values = np.array(list(coherence.values()))
    return np.append(values, log(min(sentences, 40) / 16) * np.append(values, 1))
