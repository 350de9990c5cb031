"""Fitting the detector of damage, and the models of words that it needs. It takes no marks and no parse."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple, Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.perturbations import mixed, sentences_of
from mlnparse.grading.coherence import Burstiness, coherence_features
from mlnparse.grading.damage import DamageDetector, damage_row
from mlnparse.grading.essay import Floats, Integers, Keys
from mlnparse.grading.perturbation import shuffled
from mlnparse.grading.position import PositionModel, Sentences

# For shuffling, then for unrelated sentences: the share of undamaged essays that lose anything, the log-odds
# beyond those at which the whole cost is due, and that cost in marks.
FALSE_ALARMS = (0.009, 0.005)
RAMPS = (1.0, 1.5)
COSTS = np.array([1.2, 1.8])
MOST_WORDS = 12_000


class WordModels(NamedTuple):
    positions: PositionModel
    burstiness: Burstiness

    @classmethod
    def fit(cls, essays: Sequence[Sentences]) -> Self:
        return cls(PositionModel.fit(essays), _burstiness(essays))


def fit_detector(
    essays: Sequence[Sentences], folds: Integers, held_out: Sequence[WordModels], burstiness: Burstiness
) -> tuple[DamageDetector, Floats]:
    """The detector for undamaged essays in one language; and what it subtracts from each of them, from a
    shuffled copy and from a mixed one. `held_out` has, for each fold, models that never saw it.
    """
    features = _rows(essays, folds, held_out)
    sound = features[:, 0]
    weights, biases = [], []
    for kind, (false_alarms, ramp) in enumerate(zip(FALSE_ALARMS, RAMPS, strict=True), 1):
        rows = (np.concatenate([sound, features[:, kind]]) - sound.mean(0)) / sound.std(0)
        # The threshold lies far out among the sound essays, so those count for more.
        classifier = LogisticRegression(C=0.1, class_weight={0: 4, 1: 1}, max_iter=500)
        classifier.fit(rows, np.repeat([0, 1], len(sound)))
        weights.append(classifier.coef_[0] / sound.std(0) / ramp)
        biases.append(-np.quantile(sound @ weights[-1], 1 - false_alarms))
    detector = DamageDetector(burstiness, np.array(weights).T, np.array(biases), COSTS)
    return detector, detector.subtracted(features).max(2)


def _rows(essays: Sequence[Sentences], folds: Integers, held_out: Sequence[WordModels]) -> Floats:
    """(essay, as written | shuffled | mixed, feature). A sentence's words do not depend on its place."""
    random, rows = Random(0), []
    bags = [[_bags(essay)] for essay in essays]
    donors = [[bags[place] for place in np.flatnonzero(folds == fold)] for fold in range(len(held_out))]
    for essay, own, fold in zip(essays, bags, folds, strict=True):
        copies = shuffled(own, random), mixed(own, donors[fold], random.choice([0.6, 1, 1]), random)
        versions = essay, *(_sentences(sentences_of(copy), essay.places) for copy in copies)
        rows.append([damage_row(coherence_features(v, *held_out[fold]), len(v.places)) for v in versions])
    return np.array(rows)


def _burstiness(essays: Sequence[Sentences]) -> Burstiness:
    """A word's rate in the other sentences of an essay that has it, over its rate anywhere."""
    counted = [np.unique(essay.keys, return_counts=True) for essay in essays]
    words, columns = np.unique(np.concatenate([own for own, _ in counted]), return_inverse=True)
    counts = np.concatenate([own for _, own in counted])
    sizes = np.repeat([len(essay.places) for essay in essays], [len(own) for own, _ in counted])
    rate = np.bincount(columns, counts) / sum(len(essay.places) for essay in essays)
    again, chances = np.bincount(columns, counts * (counts - 1)), np.bincount(columns, counts * (sizes - 1))
    # With 20 more chances at a rate a little above the usual, so that a rare word counts for much.
    logs = np.log((again + 20 * (rate + 0.02)) / (chances + 20) / (rate + 1e-4)).clip(0)
    kept = np.sort(np.argsort(-np.bincount(columns), kind="stable")[:MOST_WORDS])
    return Burstiness(words[kept], np.append(logs[kept], np.delete(logs, kept).mean()).astype(np.float16))


def _bags(essay: Sentences) -> list[Keys]:
    order = np.argsort(essay.owners, kind="stable")
    return np.split(essay.keys[order], np.bincount(essay.owners).cumsum()[:-1])


def _sentences(bags: Sequence[Keys], places: Floats) -> Sentences:
    owners = np.arange(len(bags)).repeat(list(map(len, bags)))
    return Sentences.sorted(np.concatenate(bags), owners, places)
