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
from mlnparse.grading.moves import score_remarks
from mlnparse.grading.placing import PLACES, Placing
from mlnparse.grading.profile import Profile, profile_of
from mlnparse.grading.scope import Scope
from mlnparse.text.document import Document, Score

# What a text made only of repeats would lose, in standard deviations of the marks. It is a rule, not a fitted
# weight: honest essays repeat too little to learn it from.
REPETITION_COST = 3.0
PRIOR, PLACING = "prior", "placing"


@dataclass(frozen=True)
class Grader:
    """One linear SVR for the consensus, then one for each of several `raters`.

    A mark is `offsets + gains * (row @ weights - cost of repetition)`. `usual` is the mean row of the essays
    that it was fitted on, times the consensus' weights, summed by aspect; `fingerprints` are those essays'.
    `margin` is half the width of the 90% interval.

    Some features come from a `source`: the grader's own model of sentences' places, or an earlier grader,
    which lends its model of places and its mark.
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
    source: "Grader | Placing"

    def grade(self, essay: Essay) -> Document:
        """The essay's document with its score, or the reason for having none, and what moved it."""
        profile, ends = profile_of(essay), (self.scale.low, self.scale.high)
        # Thirty essays on one question know few words, so those that an earlier grader knows will do too.
        graders = [self, self.source] if isinstance(self.source, Grader) else [self]
        familiarity = max(grader.scope.familiarity(profile, grader.basis) for grader in graders)
        if reason := self.scope.refusal(essay, profile, familiarity):
            return replace(essay.document, score=Score(None, None, self.fitted_on, reason, ends))
        marks, moves = self.predict(profile)
        value, *by_rater = (round(mark, 2) for mark in marks.clip(*ends).tolist())
        interval = (
            max(floor(100 * (value - self.margin)) / 100, ends[0]),
            min(ceil(100 * (value + self.margin)) / 100, ends[1]),
        )
        score = Score(
            value, interval, self.fitted_on, None, ends, dict(zip(self.raters, by_rater, strict=True)) or None
        )
        remarks = score_remarks(moves, self.scale, str(essay.document.language))
        return replace(essay.document, score=score, feedback=remarks)

    def predict(self, profile: Profile) -> tuple[Floats, dict[str, float]]:
        """The marks, not yet clipped; and how far each aspect moves the first from the average."""
        profile, inherited = informed(profile, self.source)
        try:
            columns, values = self.basis.row(profile)
        except (KeyError, ValueError) as error:
            raise ModelError(
                f"the score was fitted on features that this parser lacks ({error}); calibrate it again"
            ) from None
        weights, (aspects, numbers) = self.weights[columns], self.aspects
        cost = REPETITION_COST * profile.repeated
        gain, sums = float(self.gains[0]), np.bincount(numbers[columns], values * weights[:, 0], len(aspects))
        moves = dict(
            zip(aspects, (gain * (sums - self.usual)).tolist(), strict=True), repetition=-gain * cost
        )
        del moves["constant"]
        if moves.pop(PRIOR, None) is not None:
            # The earlier grader's mark is the last of the named numbers. Its aspects take the credit for it.
            place = sum(map(len, self.basis.names.values()))
            rate = gain * float(self.weights[place, 0] / self.basis.spread[place - 1])
            moves |= {aspect: moves.get(aspect, 0.0) + rate * move for aspect, move in inherited.items()}
        return self.offsets + self.gains * (values @ weights - cost), moves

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
        if isinstance(self.source, Placing):
            arrays |= {
                "placing/keys": self.source.keys,
                "placing/weights": self.source.weights.astype(np.float16),
            }
        else:
            description[PRIOR], inherited = self.source.stored()
            arrays |= {f"{PRIOR}/{name}": array for name, array in inherited.items()}
        return description, arrays

    @classmethod
    def restore(cls, description: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Self:
        basis, outputs = Basis.restore(description["basis"], arrays), 1 + len(description["raters"])
        _, aspects, widths = zip(*basis.runs(), strict=True)
        source: Grader | Placing
        if PRIOR in description:
            inherited = {name.partition("/")[2]: a for name, a in arrays.items() if name.startswith(PRIOR)}
            source = cls.restore(description[PRIOR], inherited)
        else:
            keys = arrays["placing/keys"]
            source = Placing(
                keys, arrays["placing/weights"].astype(np.float32).reshape(len(keys), len(PLACES))
            )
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
            source,
        )


def informed(profile: Profile, source: Grader | Placing) -> tuple[Profile, dict[str, float]]:
    """The profile with the features that the source gives; and, of an earlier grader, what moved its mark."""
    if isinstance(source, Placing):
        return profile if PLACING in profile.numbers else profile.adding(
            PLACING, source.features(profile.placed)
        ), {}
    profile, _ = informed(profile, source.source)
    marks, moves = source.predict(replace(profile, repeated=0.0))
    return profile.adding(PRIOR, {PRIOR: float(marks[0])}), moves
