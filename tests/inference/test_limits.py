"""Time limits, rankings, and what a solve leaves behind."""

import itertools
import subprocess
import sys

import numpy as np
import pytest

from mlnparse import Evidence, LimitError, Program
from mlnparse.inference import map_inference
from mlnparse.inference.grounding import deadline, joins
from mlnparse.inference.ilp import incumbent, solvers

CHAIN = Program.from_text("Tag(n, tag!)\nreal T(tag, tag)\n1 (Tag(i, a) ^ Tag(i + 1, b)) * T(a, b)")


def chain(size, labels):
    random = np.random.default_rng(0)
    return Evidence(
        scores={"Tag": random.normal(size=(size, labels))}, facts={"T": random.normal(size=(labels,) * 2)}
    )


def test_grounding_stops_at_the_limit(monkeypatch):
    chunks = []
    monkeypatch.setattr(map_inference, "GRACE", 0)
    monkeypatch.setattr(joins, "check_deadline", lambda: chunks.append(deadline.check_deadline()))
    with pytest.raises(LimitError, match="in time"):
        Program.from_text("P(n)\n1 P(a) ^ P(b) ^ P(c)").solve(Evidence({"n": 200}), time_limit=0)
    assert not chunks


def test_a_world_is_found_where_rounding_finds_none(monkeypatch):
    """One label everywhere is transitive, so the search has a world before it has solved any LP."""
    program = Program.from_text(
        "r = {Before, After, Same}\nR(e, e, r!)\nR(i, i, Same).\nR(i, j, Before) <=> R(j, i, After).\n"
        "R(i, j, a) ^ R(j, k, a) => R(i, k, a)."
    )
    monkeypatch.setattr(map_inference, "GRACE", 60)
    monkeypatch.setattr(incumbent, "repair", lambda *args: None)
    solution = program.solve(
        Evidence(scores={"R": np.random.default_rng(0).normal(size=(12, 12, 3))}), time_limit=0
    )
    assert not solution.optimal and (solution.array("R")[..., 0] == np.tri(12, k=-1).T).all()


def test_the_k_best_of_a_chain_need_no_solver(monkeypatch):
    monkeypatch.setattr(solvers, "Highs", None)
    evidence, paths = chain(6, 3), np.array([*itertools.product(range(3), repeat=6)])
    totals = evidence.scores["Tag"][range(6), paths].sum(1) + evidence.facts["T"][
        paths[:, :-1], paths[:, 1:]
    ].sum(1)
    ranking = CHAIN.k_best(evidence, 1_000)
    assert [world.score for world in ranking] == pytest.approx(sorted(totals, reverse=True))
    assert len({world.array("Tag").tobytes() for world in ranking}) == 729 and not ranking.timed_out


def test_a_short_ranking_starts_from_the_best_world_and_says_that_time_ran_out(monkeypatch):
    monkeypatch.setattr(map_inference, "GRACE", 60)
    ranking = CHAIN.k_best(chain(300, 5), 10, time_limit=0)
    assert ranking.timed_out and [world.score for world in ranking] == [CHAIN.solve(chain(300, 5)).score]


def test_an_array_has_the_true_atoms():
    program = Program.from_text("k = {A, B}\nP(n, k)\n*O(n)\nD(x) := P(x, B) ^ O(x)")
    solution = program.solve(Evidence(scores={"P": np.array([[1, 1], [-1, 1]])}, facts={"O": [1]}))
    assert [solution.array(name).tolist() for name in "POD"] == [[[1, 1], [0, 1]], [0, 1], [0, 1]]


def test_a_users_own_highs_model_may_have_any_number_of_threads():
    script = """
import highspy, mlnparse
program = mlnparse.Program.from_text("P(n)\\nCOUNT(x: P(x)) <= 1.\\n1 P(x) ^ P(y) ^ P(z)")
for _ in range(2):
    assert program.solve(mlnparse.Evidence({"n": 3})).score == 1
    own = highspy.Highs()
    own.silent()
    own.setOptionValue("threads", 3)
    own.maximize(own.addVariable(0, 2))
    assert own.getModelStatus() == highspy.HighsModelStatus.kOptimal
"""
    subprocess.run([sys.executable, "-c", script], check=True)
