"""A fitted score. It needs only NumPy; `fitting` makes one."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from math import ceil, floor
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mlnparse.errors import ModelError
from mlnparse.grading.agreement import Scale
from mlnparse.grading.coherence import coherence_features
from mlnparse.grading.damage import DamageDetector
from mlnparse.grading.domain import Domain
from mlnparse.grading.essay import Essay, Floats, Integers, Keys
from mlnparse.grading.moves import score_remarks
from mlnparse.grading.position import PLACES, PositionModel
from mlnparse.grading.profile import COHERENCE, POSITION, PRIOR, Profile, profile_of
from mlnparse.grading.vectoriser import Vectoriser
from mlnparse.text.document import Document, Score

# What a text made only of repeats would lose, in standard deviations of the marks. It is a rule, not a fitted
# weight: honest essays repeat too little to learn it from.
REPETITION_COST = 3.0


@dataclass(frozen=True)
class Grader:
    """One linear SVR for the consensus, then one for each of several `raters`.

    A mark is `offsets + gains * (row @ weights - cost of repetition)`. `usual` is the mean row of the essays
    that it was fitted on, times the consensus' weights, summed by aspect; `fingerprints` are those essays'.
    `margin` is half the width of the 90% interval.

    Some features come from a `source`: the grader's own model of sentences' places, or an earlier grader,
    which lends its model of places and its mark. A `detector` subtracts marks from a damaged text.
    `traits` has a grader for each line of a rubric.
    """

    fitted_on: str
    scale: Scale
    margin: float
    domain: Domain
    raters: tuple[str, ...]
    vectoriser: Vectoriser
    weights: Floats
    offsets: Floats
    gains: Floats
    usual: Floats
    fingerprints: Keys
    source: "Grader | PositionModel"
    detector: DamageDetector | None = None
    traits: Mapping[str, "Grader"] = field(default_factory=dict)

    def grade(self, essay: Essay) -> Document:
        """The essay's document with its score, or the reason for having none, and what moved it."""
        profile, ends = profile_of(essay, self.blocks), (self.scale.low, self.scale.high)
        # Thirty essays on one question know few words, so those that an earlier grader knows will do too.
        graders = [self, self.source] if isinstance(self.source, Grader) else [self]
        familiarity = max(grader.domain.familiarity(profile) for grader in graders)
        if reason := self.domain.refusal(essay, profile, familiarity):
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
        if self.traits:
            score = replace(score, traits={name: own.mark(profile) for name, own in self.traits.items()})
        remarks = score_remarks(moves, self.scale, str(essay.document.language))
        return replace(essay.document, score=score, feedback=remarks)

    def mark(self, profile: Profile) -> float:
        return round(float(self.predict(profile)[0][0].clip(self.scale.low, self.scale.high)), 2)

    def predict(self, profile: Profile) -> tuple[Floats, dict[str, float]]:
        """The marks, not yet clipped; and how far each aspect moves the first from the average."""
        profile, penalties = self.inspected(profile)
        inherited: dict[str, float] = {}
        if POSITION in self.blocks or PRIOR in self.blocks:
            profile, inherited = informed(profile, self.source)
        try:
            columns, values = self.vectoriser.row(profile)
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
            place = sum(map(len, self.vectoriser.names.values()))
            rate = gain * float(self.weights[place, 0] / self.vectoriser.spread[place - 1])
            moves |= {aspect: moves.get(aspect, 0.0) + rate * move for aspect, move in inherited.items()}
        for aspect, penalty in penalties.items():
            moves[aspect] = moves.get(aspect, 0.0) - penalty
        return self.offsets + self.gains * (values @ weights - cost) - sum(penalties.values()), moves

    def inspected(self, profile: Profile) -> tuple[Profile, dict[str, float]]:
        """With a detector: the profile with its coherence, and the marks that damage costs it, by aspect."""
        if not self.detector:
            return profile, {}
        sentences = profile.sentence_words
        coherence = coherence_features(sentences, self.positions, self.detector.burstiness)
        return profile.adding(COHERENCE, coherence), self.detector.penalties(coherence, len(sentences.places))

    def centred_on(self, mean_row: Floats) -> Self:
        """The grader with the moves of its scores measured from this row, that of an average essay."""
        usual = np.bincount(self.aspects[1], mean_row * self.weights[:, 0])
        return replace(self, usual=usual.astype(np.float64))

    @cached_property
    def blocks(self) -> frozenset[str]:
        """The blocks of features that it reads, or that the earlier grader does."""
        own = frozenset([*self.vectoriser.names, *self.vectoriser.vectors, *self.vectoriser.keys])
        own = own.union(*(trait.blocks for trait in self.traits.values()))
        return own | self.source.blocks if isinstance(self.source, Grader) else own

    @property
    def positions(self) -> PositionModel:
        return self.source.positions if isinstance(self.source, Grader) else self.source

    @cached_property
    def aspects(self) -> tuple[list[str], Integers]:
        """The aspects of an essay that the columns measure, and each column's number among them."""
        _, aspects, widths = zip(*self.vectoriser.runs(), strict=True)
        distinct = list(dict.fromkeys(aspects))
        return distinct, np.repeat([distinct.index(aspect) for aspect in aspects], widths)

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """A description for JSON, and the arrays for safetensors."""
        vectoriser, arrays = self.vectoriser.stored()
        domain, domain_arrays = self.domain.stored()
        arrays |= _prefixed("scope", domain_arrays)
        description: dict[str, Any] = {
            "fitted_on": self.fitted_on,
            "scale": asdict(self.scale),
            "margin": self.margin,
            "scope": domain,
            "raters": list(self.raters),
            "basis": vectoriser,
        }
        arrays |= {name: getattr(self, name) for name in ("offsets", "gains", "usual", "fingerprints")}
        arrays["weights"] = np.ascontiguousarray(self.weights, np.float16)
        if isinstance(self.source, PositionModel):
            arrays |= {
                "placing/keys": self.source.keys,
                "placing/weights": self.source.weights.astype(np.float16),
            }
        else:
            description[PRIOR], inherited = self.source.stored()
            arrays |= _prefixed(PRIOR, inherited)
        if self.detector:
            arrays |= _prefixed("damage", self.detector.arrays())
        for place, (name, trait) in enumerate(self.traits.items()):
            own, own_arrays = trait.stored()
            description.setdefault("traits", {})[name] = own
            arrays |= _prefixed(f"trait{place}", own_arrays)
        return description, arrays

    @classmethod
    def restore(cls, description: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Self:
        vectoriser, outputs = Vectoriser.restore(description["basis"], arrays), 1 + len(description["raters"])
        _, aspects, widths = zip(*vectoriser.runs(), strict=True)
        source: Grader | PositionModel
        if PRIOR in description:
            source = cls.restore(description[PRIOR], _under(PRIOR, arrays))
        else:
            keys = arrays["placing/keys"]
            source = PositionModel(
                keys, arrays["placing/weights"].astype(np.float32).reshape(len(keys), len(PLACES))
            )
        return cls(
            str(description["fitted_on"]),
            Scale(**{name: float(value) for name, value in description["scale"].items()}),
            float(description["margin"]),
            Domain.restore(description["scope"], _under("scope", arrays), vectoriser),
            tuple(description["raters"]),
            vectoriser,
            arrays["weights"].astype(np.float32).reshape(sum(widths), outputs),
            arrays["offsets"].reshape(outputs),
            arrays["gains"].reshape(outputs),
            arrays["usual"].reshape(len(set(aspects))),
            arrays["fingerprints"],
            source,
            DamageDetector.restore(damage) if (damage := _under("damage", arrays)) else None,
            {
                name: cls.restore(own, _under(f"trait{place}", arrays))
                for place, (name, own) in enumerate(description.get("traits", {}).items())
            },
        )


def informed(profile: Profile, source: Grader | PositionModel) -> tuple[Profile, dict[str, float]]:
    """The profile with the features that the source gives; and, of an earlier grader, what moved its mark."""
    if isinstance(source, PositionModel):
        return profile if POSITION in profile.numbers else profile.adding(
            POSITION, source.features(profile.sentence_words)
        ), {}
    profile, _ = informed(profile, source.source)
    marks, moves = source.predict(replace(profile, repeated=0.0))
    return profile.adding(PRIOR, {PRIOR: float(marks[0])}), moves


def _prefixed(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def _under(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return {name.partition("/")[2]: array for name, array in arrays.items() if name.startswith(f"{prefix}/")}
