"""A marking scale, and how well two sets of marks on it agree."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mlnparse.grading.essay import Floats

_STEPS = (100, 50, 10, 5, 1, 0.5, 1 / 3, 0.25, 0.2, 0.1, 0.05, 0.01)


@dataclass(frozen=True)
class Scale:
    """Marks run from `low` to `high` and are multiples of `step`."""

    low: float
    high: float
    step: float

    @classmethod
    def of(cls, marks: Floats, ends: tuple[float, float] | None = None) -> Self:
        """The coarsest scale that holds the marks; NaN is a gap. Marks on no grid get twenty steps."""
        given = marks[~np.isnan(marks)]
        low, high = ends or (given.min(), given.max())
        steps = (
            step
            for step in _STEPS
            if step <= high - low
            and np.allclose(given / step, (given / step).round(), rtol=0, atol=0.02 * (step < 1) + 1e-9)
        )
        return cls(float(low), float(high), float(next(steps, (high - low) / 20)))

    def steps(self, marks: Floats) -> Floats:
        """The nearest mark of the scale to each, counted in steps."""
        return np.floor(marks.clip(self.low, self.high) / self.step + 0.5)


@dataclass(frozen=True)
class Agreement:
    """Quadratic weighted kappa, and exact and adjacent agreement, are of marks rounded to the scale's steps.

    The share within half a point (the paper's accuracy), the mean absolute error and the standardised mean
    difference (positive where the second marks are higher) are of marks as they are.
    """

    essays: int
    qwk: float
    exact: float
    adjacent: float
    within_half: float
    mae: float
    smd: float

    @classmethod
    def of(cls, first: Floats, second: Floats, scale: Scale) -> Self:
        """Over the essays that have both marks, of which there must be one."""
        both = ~(np.isnan(first) | np.isnan(second))
        first, second = first[both], second[both]
        ours, theirs = scale.steps(first), scale.steps(second)
        chance = ours.var() + theirs.var() + (ours.mean() - theirs.mean()) ** 2
        pooled = ((first.var() + second.var()) / 2) ** 0.5
        return cls(
            len(first),
            float(1 - np.square(ours - theirs).mean() / chance) if chance else 1.0,
            float((ours == theirs).mean()),
            float((abs(ours - theirs) <= 1).mean()),
            float((abs(first - second) <= 0.5).mean()),
            float(abs(first - second).mean()),
            float((second.mean() - first.mean()) / pooled) if pooled else 0.0,
        )


def kappa_interval(first: Floats, second: Floats, scale: Scale) -> tuple[float, float]:
    """A 95% interval of the kappa between two full sets of marks, by resampling the essays."""
    random = np.random.default_rng(0)
    draws = (random.integers(len(first), size=len(first)) for _ in range(500))
    low, high = np.quantile([Agreement.of(first[d], second[d], scale).qwk for d in draws], [0.025, 0.975])
    return float(low), float(high)
