import numpy as np
import pytest

from mlnparse.grading.agreement import Agreement
from mlnparse.grading.summary import Report, verdict


def agreement(qwk, mae, essays=30):
    return Agreement(essays, qwk, 0, 0, 0, mae, 0)


def report(own, length, pairs=()):
    return Report(own, length, 0.9, {}, (), dict(pairs), [], np.zeros(0), np.zeros(0))


@pytest.mark.parametrize(
    ("qwk", "least", "mae", "length_qwk", "advice"),
    [
        (0.8, 0.6, 1, 0.5, "second opinion"),
        (0.8, 0.4, 1, 0.5, "may be chance"),
        (0.4, 0.3, 1, 0.5, "Do not rely"),
        (0.8, 0.6, 3, 0.5, "Do not rely"),
        (0.15, 0.1, 1, -0.1, "Do not rely"),
    ],
)
def test_the_advice_follows_the_figures(qwk, least, mae, length_qwk, advice):
    assert advice in verdict(report(agreement(qwk, mae), agreement(length_qwk, 2)), least, "en")


def test_the_errors_stand_beside_the_raters_own_in_the_essays_language():
    pairs = {("a", "b"): agreement(0.7, 1, 30), ("a", "c"): agreement(0.7, 3, 10)}
    error, raters, _ = verdict(report(agreement(0.8, 1.25), agreement(0, 4), pairs), 0.6, "ja").split("\n")
    assert error.index("平均1.25点") < error.index("平均4.00点")
    assert "平均1.50点" in raters
