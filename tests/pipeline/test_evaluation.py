from collections import Counter
from itertools import product

import pytest

from mlnparse import Document
from mlnparse.pipeline.evaluation import Evaluation
from mlnparse.pipeline.task import find_task
from mlnparse.text.document import Edge, Unit

TASK = find_task("discourse")


def graph(*edges):
    return Document(
        "abcde", units=tuple(Unit(i, i + 1) for i in range(5)), edges=tuple(Edge(*e) for e in edges)
    )


def test_the_four_measures_and_the_calibration_error():
    gold = graph((1, 0, "causal"), (2, 1, "causal"), (3, 2, "additional"), (4, 0, "multinuclear"))
    parsed = graph((1, 0, "causal", 0.95), (1, 2, "causal", 0.35), (3, 2, "causal", 0.35))
    measures = Evaluation.of(TASK, [gold], [parsed]).measures()
    right = {"relate": 3, "nuclearity": 2, "relation": 2, "both": 1}
    for name, count in right.items():
        assert measures[f"{name} precision"] == pytest.approx(count / 3)
        assert measures[f"{name} recall"] == pytest.approx(count / 4)
    assert measures["calibration error"] == pytest.approx((0.05 + 0.7) / 3)


def system(rights):
    return Evaluation(
        TASK,
        tuple(Counter({("both", "right"): r, ("both", "found"): 10, ("both", "gold"): 10}) for r in rights),
    )


def test_the_randomisation_test_matches_all_swaps_written_out():
    ours, theirs = [7, 6, 9, 5, 8, 4], [5, 6, 6, 6, 4, 3]
    gaps = [a - b for a, b in zip(ours, theirs, strict=True)]
    sums = [sum(s * g for s, g in zip(signs, gaps, strict=True)) for signs in product((1, -1), repeat=6)]
    exact = sum(abs(total) >= sum(gaps) for total in sums) / len(sums)
    assert system(ours).p_values(system(theirs), 20_000)["both F1"] == pytest.approx(exact, abs=0.01)
    assert system(ours).p_values(system(ours), 100)["both F1"] == 1


def test_more_documents_narrow_the_interval():
    (low, high), (closer_low, closer_high) = (system([3, 7] * n).intervals()["both F1"] for n in (5, 50))
    assert low < closer_low < 0.5 < closer_high < high
