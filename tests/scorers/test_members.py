import numpy as np
import pytest

from mlnparse import InputError
from mlnparse.scorers.ensemble import Ensemble
from mlnparse.scorers.features import Bags, Features, Pairs, Shape, Targets
from mlnparse.scorers.folds import assign_folds, fit_ensemble
from mlnparse.scorers.likelihood import probabilities
from mlnparse.scorers.settings import Settings

SHAPE = Shape(labels=2, kinds=1)
SETTINGS = Settings(
    penalty=0.1, views=("mean",), hidden=16, epochs=12, batch=4, dropout=0.1, learning_rate=0.02
)


def document(random):
    """One unit is marked; it has label 1 and heads all the others."""
    count = int(random.integers(3, 7))
    marked = np.arange(count) == random.integers(count)
    sources, targets = np.nonzero(~np.eye(count, dtype=bool))
    features = Features(
        Bags.of([["marked" if mark else "plain"] for mark in marked]),
        Bags.of([[str(random.integers(9))] for _ in marked]),
        random.normal(size=(count, 1)),
        pairs=Pairs(sources, targets, np.zeros(len(sources), int), np.ones((len(sources), 1))),
        vectors=random.normal(size=(count, 4)) + 3 * marked[:, None],
    )
    return features, Targets(marked * 1, marked[targets, None] * 1.0, marked * 1.0, np.ones(count))


def fitted(kind):
    random = np.random.default_rng(0)
    parts, answers = zip(*(document(random) for _ in range(30)), strict=True)
    return fit_ensemble([kind], parts, answers, assign_folds(range(30), 2), SHAPE, SETTINGS)[0]


@pytest.mark.parametrize("kind", ["logistic", "network"])
def test_a_member_learns_a_plain_pattern_and_is_stored_whole(kind):
    ensemble = fitted(kind)
    features, answers = document(np.random.default_rng(1))
    beliefs = probabilities(ensemble.score(features), features, SHAPE)
    assert beliefs.labels.argmax(1).tolist() == answers.labels.tolist()
    assert np.array_equal(beliefs.edges > 0.5, answers.edges > 0)
    for again in (Ensemble.restore(*ensemble.stored(), Settings()), fitted(kind)):
        assert np.array_equal(again.score(features).edges, ensemble.score(features).edges)


def test_a_group_stays_in_one_fold():
    groups = ["a", "b", None, "a", "c", "b"]
    folds = assign_folds(groups, 3)
    assert (folds[0], folds[1], folds[2]) == (folds[3], folds[5], -1)
    assert {folds[0], folds[1], folds[4]} == {0, 1, 2}
    with pytest.raises(InputError, match="two or more"):
        assign_folds(["a", "a"], 3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"epoch": "3"}, "no setting 'epoch'"),
        ({"epochs": "many"}, "takes a value like"),
        ({"penalty": "nan"}, "zero or more"),
        ({"batch": "0"}, "above zero"),
        ({"dropout": "1"}, "below 1"),
        ({"views": "mean,top"}, "the views are"),
    ],
)
def test_a_bad_setting_is_named(change, message):
    with pytest.raises(InputError, match=message):
        Settings().changed(change)
