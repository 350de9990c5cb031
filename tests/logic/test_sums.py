"""Weighted sums, linear comparisons and Alchemy's named operators."""

import numpy as np
import pytest

from mlnparse import Evidence, Program
from mlnparse.errors import RuleError

HEAD = "Take(item)\nKeep(item)\nreal Cost(item)\nreal Budget()\n"


def taken(rule, costs, values=(3, 2, 2.5)):
    scores = {"Take": np.array(values), "Keep": np.full(len(values), -0.1)}
    evidence = Evidence(scores=scores, facts={"Cost": np.array(costs), "Budget": {(): 2.625}})
    return [item for (item,) in Program.from_text(HEAD + rule).solve(evidence).true("Take")]


@pytest.mark.parametrize(
    "rule",
    [
        "SUM(i: Take(i) * Cost(i)) <= 5.25.",
        "SUM(i: Cost(i) * Take(i)) <= 5.25.",
        "5.25 >= SUM(i: (Take(i) ^ i >= 0) * Cost(i)).",
        "SUM(i: i >= 0 ^ Take(i) * Cost(i) / 2) <= Budget().",
        "SUM(i: Take(i) * Cost(i)) <= 2 * Budget().",
        "SUM(i: Take(i) * (Cost(i) - 1)) + COUNT(i: Take(i)) - 5.25 <= 0.",
        "9 !(SUM(i: Take(i) * -Cost(i)) < -5.25)",
    ],
)
def test_a_budget_in_any_wording(rule):
    assert taken(rule, [4, 2.25, 3]) == [1, 2]
    assert taken(rule, [4, 2.26, 3]) == [0]


@pytest.mark.parametrize(
    ("costs", "bound", "count"),
    [([0.1, 0.2, 9], 0.3, 2), ([2 / 3] * 3, 2, 3), ([1 / 3, 1 / 3, 1 / 3 + 1e-9], 1, 2)],
)
def test_a_sum_is_compared_as_written_whatever_floats_and_solvers_round(costs, bound, count):
    assert len(taken(f"SUM(i: Take(i) * Cost(i)) <= {bound}.", costs)) == count


def test_counts_compare_with_counts():
    assert taken("2 * COUNT(i: Take(i)) <= COUNT(i: Keep(i)) + 1.", [0, 0, 0]) == [0, 2]
    assert taken("COUNT(i: Keep(i)) >= 3 * COUNT(i: Take(i)).", [0, 0, 0]) == [0]


@pytest.mark.parametrize("term", ["{0} * COUNT(i: Keep(i))", "{0} % 2", "{0} / 2", "succ({0})"])
def test_other_arithmetic_on_a_count_is_refused(term):
    with pytest.raises(RuleError, match="multiplied by a number"):
        Program.from_text(HEAD + term.format("COUNT(i: Take(i))") + " <= 1.")


def test_each_problem_has_its_own_budget(tmp_path):
    program = Program.from_text(HEAD + "1 Take(i)\nCOUNT(i: Take(i)) <= Budget().")
    assert len(program.solve(Evidence({"item": 4}, facts={"Budget": 3})).true("Take")) == 3
    (tmp_path / "one.db").write_text("Budget() = 1\nKeep(A)\nKeep(B)\n")
    assert len(program.solve(program.read_evidence(tmp_path / "one.db")).true("Take")) == 1


@pytest.mark.parametrize(
    ("named", "plain"),
    [
        ("greaterThan(i, plus(j, 1))", "i > j + 1"),
        ("lessThan(minus(i, 1), times(j, 2))", "i - 1 < j * 2"),
        ("greaterThanEq(dividedBy(i, 2), j)", "i / 2 >= j"),
        ("lessThanEq(mod(i, 2), j)", "i % 2 <= j"),
    ],
)
def test_named_operators(named, plain):
    one, other = (Program.from_text(f"{HEAD}1 Take(i) ^ Keep(j) ^ {test}") for test in (named, plain))
    assert one == other


def test_a_declared_name_is_no_operator():
    program = Program.from_text("lessThan(n, n)\nlessThan(1, 0).")
    assert (1, 0) in program.solve(Evidence({"n": 2})).true("lessThan")
