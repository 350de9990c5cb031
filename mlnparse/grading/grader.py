"""A fitted score. It needs only NumPy; `fitting` makes one."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from math import ceil, floor
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mlnparse.errors import ModelError
from mlnparse.grading.agreement import Scale
from mlnparse.grading.basis import Basis
from mlnparse.grading.essay import Essay, Floats, Integers, Keys
from mlnparse.grading.feedback import graph_remarks, score_remarks
from mlnparse.grading.profile import Profile, profile_of
from mlnparse.grading.scope import Scope
from mlnparse.text.document import Document, Score

# What a text made only of repeats would lose, in standard deviations of the marks. It is a rule, not a fitted
# weight: honest essays repeat too little to learn it from.
REPETITION_COST = 3.0
PRIOR = "prior"


@dataclass(frozen=True)
class Grader:
    """One linear SVR for the consensus, then one for each of several `raters`.

    A mark is `offsets + gains * (row @ weights - cost of repetition)`. `usual` is the mean row of the essays
    that it was fitted on, times the consensus' weights, summed by aspect; `fingerprints` are those essays'.
    `margin` is half the width of the 90% interval. The mark of a `prior` grader is one of the features.
    """

    fitted_on: str
    scale: Scale
    margin: float
    scope: Scope
    raters: tuple[str, ...]
    basis: Basis
    weights: Floats
    offsets: Floats
    gains: Floats
    usual: Floats
    fingerprints: Keys
    prior: "Grader | None" = None

    def grade(self, essay: Essay) -> Document:
        """The essay's document with its score, or the reason for having none, and feedback."""
        profile, ends = profile_of(essay), (self.scale.low, self.scale.high)
        if reason := self.scope.refusal(essay, profile, self.basis):
            # A graph of text in another language means nothing.
            remarks = () if reason.startswith("another language") else graph_remarks(essay)
            return replace(
                essay.document, score=Score(None, None, self.fitted_on, reason, ends), feedback=remarks
            )
        marks, moves = self.predict(profile)
        value, *by_rater = (round(mark, 2) for mark in marks.clip(*ends).tolist())
        interval = (
            max(floor(100 * (value - self.margin)) / 100, ends[0]),
            min(ceil(100 * (value + self.margin)) / 100, ends[1]),
        )
        score = Score(
            value, interval, self.fitted_on, None, ends, dict(zip(self.raters, by_rater, strict=True)) or None
        )
        remarks = graph_remarks(essay) + score_remarks(moves, self.scale, str(essay.document.language))
        return replace(essay.document, score=score, feedback=remarks)

    def predict(self, profile: Profile) -> tuple[Floats, dict[str, float]]:
        """The marks, not yet clipped; and how far each aspect moves the first from the average."""
        inherited: dict[str, float] = {}
        if self.prior:
            profile, inherited = self.prior.informing(profile)
        try:
            columns, values = self.basis.row(profile)
        except (KeyError, ValueError) as error:
            raise ModelError(
                f"the score was fitted on features that this parser lacks ({error}); calibrate it again"
            ) from None
        weights, (aspects, numbers) = self.weights[columns], self.aspects
        cost = REPETITION_COST * profile.repeated
        shares = (
            np.bincount(numbers[columns], values * weights[:, 0], len(aspects)) - self.usual
        ) * self.gains[0]
        moves = dict(zip(aspects, shares.tolist(), strict=True)) | {
            "repetition": -cost * float(self.gains[0])
        }
        del moves["constant"]
        if moves.pop(PRIOR, None) is not None:
            # The prior is the last of the named numbers.
            place = sum(map(len, self.basis.names.values()))
            rate = float(self.gains[0] * self.weights[place, 0] / self.basis.spread[place - 1])
            moves |= {aspect: moves.get(aspect, 0.0) + rate * move for aspect, move in inherited.items()}
        return self.offsets + self.gains * (values @ weights - cost), moves

    def informing(self, profile: Profile) -> tuple[Profile, dict[str, float]]:
        """The profile with this grader's mark as one more feature, and what moved that mark."""
        marks, moves = self.predict(replace(profile, repeated=0.0))
        return replace(profile, numbers=profile.numbers | {PRIOR: {PRIOR: float(marks[0])}}), moves

    @cached_property
    def aspects(self) -> tuple[list[str], Integers]:
        """The aspects of an essay that the columns measure, and each column's number among them."""
        _, aspects, widths = zip(*self.basis.runs(), strict=True)
        distinct = list(dict.fromkeys(aspects))
        return distinct, np.repeat([distinct.index(aspect) for aspect in aspects], widths)

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """A description for JSON, and the arrays for safetensors."""
        basis, arrays = self.basis.stored()
        description = {
            "fitted_on": self.fitted_on,
            "scale": asdict(self.scale),
            "margin": self.margin,
            "scope": asdict(self.scope),
            "raters": list(self.raters),
            "basis": basis,
        }
        arrays |= {name: getattr(self, name) for name in ("offsets", "gains", "usual", "fingerprints")}
        arrays["weights"] = np.ascontiguousarray(self.weights, np.float16)
        if self.prior:
            description[PRIOR], inherited = self.prior.stored()
            arrays |= {f"{PRIOR}/{name}": array for name, array in inherited.items()}
        return description, arrays

    @classmethod
    def restore(cls, description: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Self:
        basis, outputs = Basis.restore(description["basis"], arrays), 1 + len(description["raters"])
        _, aspects, widths = zip(*basis.runs(), strict=True)
        inherited = {name.partition("/")[2]: a for name, a in arrays.items() if name.startswith(f"{PRIOR}/")}
        return cls(
            str(description["fitted_on"]),
            Scale(**{name: float(value) for name, value in description["scale"].items()}),
            float(description["margin"]),
            Scope(**description["scope"]),
            tuple(description["raters"]),
            basis,
            arrays["weights"].astype(np.float32).reshape(sum(widths), outputs),
            arrays["offsets"].reshape(outputs),
            arrays["gains"].reshape(outputs),
            arrays["usual"].reshape(len(set(aspects))),
            arrays["fingerprints"],
            cls.restore(description[PRIOR], inherited) if PRIOR in description else None,
        )
