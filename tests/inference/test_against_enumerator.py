"""Every question, on random small programs. MLNPARSE_PROGRAMS=10000 runs the long check."""

import os

import numpy as np
import pytest

from mlnparse import InfeasibleError, Program
from mlnparse.inference import network, relaxation, search
from tests.enumerator import random_case

PROGRAMS = int(os.environ.get("MLNPARSE_PROGRAMS", "300"))


def feasible_cases(seeds):
    for case in map(random_case, seeds):
        if np.isfinite(case.totals.max()):
            yield case, Program.from_text(case.source)


def check_best_world(seed, solver=None):
    case = random_case(seed)
    program, note = Program.from_text(case.source), f"seed {seed}\n{case.source}"
    if case.totals.max() == -np.inf:
        with pytest.raises(InfeasibleError):
            program.solve(case.evidence, solver=solver)
        return
    solution = program.solve(case.evidence, solver=solver)
    world = case.number_of(solution)
    assert solution.optimal and solution.gap == 0, note
    assert case.totals[world] == pytest.approx(case.totals.max(), abs=1e-6), note
    assert solution.score == pytest.approx(case.totals[world], abs=1e-6), note
    for name in case.definitions:
        assert solution.true(name) == sorted(a for a in case.atoms(name) if case.atom(name, a)[world]), note
    broken = [
        (f"r{number}", sorted(binding.items()), round(abs(weight * amount), 6))
        for number, (weight, _, _) in enumerate(case.rules)
        for binding, truth, amount in (case.groundings(number) if weight else ())
        if amount and truth[world] != (weight * amount > 0)
    ]
    listed = [(v.rule, sorted(v.variables.items()), round(v.cost, 6)) for v in solution.violations]
    assert sorted(listed) == sorted(broken), note


@pytest.mark.parametrize("part", range(10))
def test_best_world(part):
    for seed in range(part, PROGRAMS, 10):
        check_best_world(seed)


def test_best_world_by_cbc():
    for seed in range(-PROGRAMS // 5, 0):
        check_best_world(seed, "cbc")


@pytest.mark.parametrize("solver", ["highs", "cbc"])
def test_the_paths_for_large_problems(solver, monkeypatch):
    monkeypatch.setattr(relaxation, "_FEW_COLUMNS", 0)
    monkeypatch.setattr(relaxation, "_FIRST_COLUMNS_OF_A_ROW", 0)
    monkeypatch.setattr(network, "_TABLE", 0)
    monkeypatch.setattr(search, "_NODES", 1)
    for seed in range(10**6, 10**6 + PROGRAMS // (2 if solver == "highs" else 6)):
        check_best_world(seed, solver)


def test_k_best():
    for case, program in feasible_cases(range(2 * 10**6, 2 * 10**6 + PROGRAMS // 5)):
        expected = np.sort(case.totals[np.isfinite(case.totals)])[::-1][:5]
        worlds = [case.number_of(solution) for solution in program.k_best(case.evidence, 5)]
        assert len(set(worlds)) == len(worlds)
        assert case.totals[worlds] == pytest.approx(expected, abs=1e-6), case.source


def test_with_no_time_the_world_is_valid_and_the_gap_is_honest():
    for case, program in feasible_cases(range(3 * 10**6, 3 * 10**6 + PROGRAMS // 3)):
        solution = program.solve(case.evidence, time_limit=0)
        score = case.totals[case.number_of(solution)]
        assert score + solution.gap >= case.totals.max() - 1e-6, case.source
        assert np.isfinite(solution.gap) and solution.optimal == (solution.gap == 0)
