import numpy as np
import pytest

from mlnparse.grading.coherence import Burstiness, coherence_features
from mlnparse.grading.damage import DamageDetector, damage_row
from mlnparse.grading.position import PLACES, PositionModel, Sentences

KEYS = np.arange(5, dtype=np.uint32)
BURSTINESS = Burstiness(KEYS, np.array([0, 0, 1, 2, 3, 4], np.float16))
POSITIONS = PositionModel(KEYS, np.random.default_rng(0).normal(size=(5, len(PLACES))))


def coherence(bags):
    places = np.random.default_rng(0).normal(size=(len(bags), len(PLACES)))
    owners = np.arange(len(bags)).repeat(list(map(len, bags)))
    sentences = Sentences.sorted(np.concatenate(bags).astype(np.uint32), owners, places - places.mean(0))
    return coherence_features(sentences, POSITIONS, BURSTINESS)


@pytest.mark.parametrize(
    "bags",
    [
        [[7]],
        [[7], [8], [9]],
        [[7, 7], [8], [9]],
        [[3, 9]] * 3,
        [[0], [0], [0], [1]],
        [[3, 4], [4, 9], [9]] * 30,
    ],
)
def test_features_are_finite_however_much_the_sentences_share(bags):
    assert np.isfinite(damage_row(coherence(bags), len(bags))).all()


def test_a_chain_of_words_shows_order_and_only_topical_words_show_unity():
    chain = [[10 + place, 11 + place] for place in range(12)]
    name = "flow: 1 apart, by topical words"
    assert coherence(chain)[name] > 3 > 0 > coherence(chain[::2] + chain[1::2])[name]
    name = "unity: reach of 1 chains"
    assert [coherence([[word, 20], [word, 21], [22], [23]])[name] for word in (0, 4, 9)] == [0, 0.5, 0.5]


@pytest.mark.parametrize(
    ("biases", "penalties"),
    [((-0.1, -3), {}), ((0.5, -1), {"order": 0.5}), ((9, 0.25), {"order": 1}), ((9, 9), {"unity": 2})],
)
def test_only_the_worse_damage_costs_and_no_more_than_its_cost(biases, penalties):
    detector = DamageDetector(BURSTINESS, np.zeros((3, 2)), np.array(biases), np.array([1.0, 2.0]))
    assert DamageDetector.restore(detector.arrays()).penalties({"order: any": 1.0}, 10) == penalties
