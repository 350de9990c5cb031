import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from mlnparse.grading.agreement import Agreement, Scale


@pytest.mark.parametrize("seed", range(10))
def test_kappa_is_scikit_learns(seed):
    random = np.random.default_rng(seed)
    marks = random.choice([1, 1.5, 2, 3, 3.5, 5], 40)
    scores = marks + random.normal(0.3, 1, 40)
    halves = [(2 * own.clip(1, 5)).round().astype(int) for own in (marks, scores)]
    expected = cohen_kappa_score(*halves, labels=range(2, 11), weights="quadratic")
    assert Agreement.of(marks, scores, Scale(1, 5, 0.5)).qwk == pytest.approx(expected)


def test_the_other_measures_skip_gaps():
    agreement = Agreement.of(np.array([1, 2, 3, 4, np.nan]), np.array([1.4, 3.2, 5, 4, 2]), Scale(1, 5, 1))
    assert (agreement.essays, agreement.exact, agreement.adjacent, agreement.within_half) == (
        4,
        0.5,
        0.75,
        0.5,
    )
    assert agreement.mae == pytest.approx(0.9)
    assert agreement.smd > 0


@pytest.mark.parametrize(
    ("marks", "step"),
    [
        ([1, 2, 5], 1),
        ([1, 2.5, np.nan], 0.5),
        ([55, 70, 100], 5),
        ([2, 2 + 1 / 3, 4], 1 / 3),
        ([0, 0.1234, 2], 0.1),
    ],
)
def test_a_scale_finds_its_step(marks, step):
    assert Scale.of(np.array(marks)).step == pytest.approx(step)
