"""The rows that tighten the LP are valid, and close the gaps that they are there for."""

import itertools
from unittest.mock import Mock

import numpy as np
import pytest

from mlnparse import Evidence, Program
from mlnparse.inference.ilp import beam, branch_and_cut, knapsacks, solvers
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.gomory import gomory_cuts
from mlnparse.inference.ilp.mip import Decomposition
from mlnparse.inference.ilp.relaxation import Relaxation
from mlnparse.inference.ilp.solvers import Highs


@pytest.fixture
def no_branching(monkeypatch):
    monkeypatch.setattr(branch_and_cut, "_FEW_FRACTIONS", 0)
    monkeypatch.setattr(branch_and_cut.Search, "_branch", None)
    monkeypatch.setattr(branch_and_cut.Search, "_search_kernel", None)


def test_a_knapsack_cut_holds_for_every_packing():
    random, cuts = np.random.default_rng(0), 0
    subsets = np.array([*itertools.product((0, 1), repeat=9)])
    for _ in range(300):
        weights, values = random.integers(1, 20, 9).astype(float), random.choice([0, 1, 0.3, 0.5, 0.8], 9)
        room = float(np.ceil(weights @ values))
        if cut := knapsacks._cut(values, weights, room, Highs):
            coefficients, bound = cut
            assert (subsets[subsets @ weights <= room] @ coefficients).max() <= bound < values @ coefficients
            cuts += 1
    assert cuts > 100


def small_models(count):
    """Random models over ten columns, as LPs, with all their 0/1 points. Column 0 is 0, and column 1 is 1."""
    random = np.random.default_rng(0)
    points = np.array([(0, 1, *rest) for rest in itertools.product((0, 1), repeat=10)], float)
    for number in range(count):
        matrix = random.integers(-3, 6, (5, 12)) * (random.random((5, 12)) < 0.6) / (1 + number % 3)
        sums = matrix @ points[random.integers(len(points))]
        upper, lower = sums + random.choice([0, 0.5, 2], 5), sums - random.choice([0, 2, np.inf, np.inf], 5)
        rows = Rows(*matrix.nonzero(), matrix[matrix.nonzero()], lower, upper)
        feasible = ((points @ matrix.T <= upper + 1e-9) & (points @ matrix.T >= lower - 1e-9)).all(1)
        relaxation = Relaxation(random.normal(size=12), points.min(0), points.max(0), rows, Highs)
        yield relaxation, points[feasible]
        relaxation.solver.close()


def test_gomory_cuts_break_the_solution_and_no_whole_point():
    cuts = 0
    for relaxation, points in small_models(100):
        for _ in range(4):
            values = relaxation.solve(lambda: 60).values
            if rows := gomory_cuts(relaxation, values):
                assert (rows.activity(values) > rows.upper).all()
                assert all((rows.activity(point) <= rows.upper + 1e-8).all() for point in points)
                relaxation.add_rows(rows)
                cuts += len(rows)
    assert cuts > 200


def test_a_narrow_beam_bounds_what_it_drops_and_a_wide_one_finds_the_best(monkeypatch):
    monkeypatch.setattr(beam, "_WIDTH", 4)
    monkeypatch.setattr(beam, "_CORE", 3)
    missed = 0
    for relaxation, points in small_models(100):
        search = beam.Beam(relaxation, relaxation.solve(lambda: 60))
        best = max(points @ relaxation.costs)
        values, bound = search.narrow(-np.inf)
        assert bound >= best - 1e-9 and (values is None or (points == values).all(1).any())
        missed += values is None or values @ relaxation.costs < best - 1e-9
        values, bound = search.wide(best - 0.5)
        assert (points == values).all(1).any()
        assert [values @ relaxation.costs, bound] == pytest.approx([best, best])
        assert search.wide(best + 0.01) == (None, best + 0.01)
    assert missed > 10


def test_the_mip_solver_goes_on_after_its_lean_run(monkeypatch):
    monkeypatch.setitem(solvers._LEAN, "mip_max_nodes", 0)
    for relaxation, points in small_models(10):
        result = relaxation.solver.solve_integer(np.arange(11), 60, None)
        assert result.finished
        assert result.bound + relaxation.costs[1] == pytest.approx(max(points @ relaxation.costs))


def test_a_common_divisor_rounds_a_sum(no_branching):
    program = Program.from_text("P(i)\nreal W(i)\nSUM(i: P(i) * W(i)) >= 8.")
    assert program.solve(Evidence({}, {"P": -np.arange(1, 5)}, {"W": np.full(4, 6)})).score == -3


def test_a_clause_on_sums_that_share_an_atom_is_tight(no_branching):
    """So stated, the stable matchings are the vertices of the LP (Vande Vate 1989)."""
    program = Program.from_text(
        "M(p, t)\nreal A(p, t)\nreal B(p, t)\nCOUNT(t: M(p, t)) <= 1.\nCOUNT(p: M(p, t)) <= 1.\n"
        "(EXIST u (M(p, u) ^ A(p, u) <= A(p, t))) v (EXIST q (M(q, t) ^ B(q, t) <= B(p, t)))."
    )
    for random in map(np.random.default_rng, range(5)):
        first, second = random.random((2, 10, 10))
        solution = program.solve(Evidence({}, {"M": random.random((10, 10))}, {"A": first, "B": second}))
        matched = solution.array("M")
        assert not ((first < first[matched][:, None]) & (second < second.T[matched.T])).any()


def test_penalties_with_one_literal_in_common_share_a_row(no_branching):
    """With the label and both heads at 1/2, no single grounding costs anything."""
    program = Program.from_text(
        "tag = {A, B}\nHead(n)\nTag(tag!)\nFit(n)\nCOUNT(j: Head(j)) = 1.\n-4 Head(j) ^ Tag(A) ^ !Fit(j)"
    )
    evidence = Evidence(
        {"n": 2}, {"Head": np.array([0.1, 0]), "Tag": np.array([1, 0]), "Fit": np.full(2, -9)}
    )
    assert program.solve(evidence).score == pytest.approx(0.1)


def test_an_lp_on_which_the_dual_simplex_method_stalls_is_solved_by_the_primal():
    solver, one, none = Highs(), np.ones(2), np.zeros(0, np.int32)
    solver.add_columns(np.array([2.0, 1.0]), 0 * one, one, np.zeros(2, np.int32), none, np.zeros(0))
    solver.add_rows(np.zeros(1), np.ones(1), np.zeros(1, np.int32), np.arange(2, dtype=np.int32), one)
    real, strategies = solver._highs, []

    def run():
        strategies.append(real.getOptionValue("simplex_strategy")[1])
        return real.run()

    def status():
        return real.getModelStatus() if strategies[-1] == solvers._PRIMAL else solver._status.kUnknown

    solver._highs = Mock(wraps=real, run=run, getModelStatus=status)
    assert solver.relax(10).bound == 2
    assert real.getOptionValue("simplex_strategy")[1] == solvers._DUAL


def test_the_search_ends_if_the_mip_solver_breaks_a_row_within_its_tolerance(monkeypatch):
    solve, calls = Decomposition.solve, []

    def lax(self, *arguments):
        calls.append(result := solve(self, *arguments))
        assert len(calls) < 20
        result.values[self.integers :] *= 1 - 1e-5
        return result._replace(bound=result.bound + 1e-5)

    monkeypatch.setattr(Decomposition, "solve", lax)
    monkeypatch.setattr(branch_and_cut.Search, "_branch", lambda *_: False)
    monkeypatch.setattr(branch_and_cut, "_GOMORY_ROUNDS", 0)
    program = Program.from_text("L(i, c!)\n4 L(i, a) ^ L(j, b) ^ i < j ^ a != b")
    scores = np.random.default_rng(0).normal(size=(5, 3))
    best = max(
        scores[range(5), labels].sum() + 4 * sum(a != b for a, b in itertools.combinations(labels, 2))
        for labels in itertools.product(range(3), repeat=5)
    )
    assert program.solve(Evidence({}, {"L": scores})).score == pytest.approx(best)
    assert len(calls) > 1
