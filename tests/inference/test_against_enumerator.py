"""Every question, on random small programs. MLNPARSE_PROGRAMS=10000 runs the long check."""

import os
from collections import Counter
from functools import lru_cache

import numpy as np
import pytest

from mlnparse import InfeasibleError, LimitError, Program
from mlnparse.inference.combinatorial import assignment, pairwise
from mlnparse.inference.grounding import ground_network as network
from mlnparse.inference.grounding import joins
from mlnparse.inference.ilp import beam, branching, cliques, cut_loop, gate_rows, relaxation
from mlnparse.inference.ilp import branch_and_cut as search
from mlnparse.inference.local_search.moves import Moves
from mlnparse.inference.map_inference import Options, best_world
from mlnparse.inference.marginals.exact import plan
from mlnparse.inference.presolve import label_classes, narrowing, reduction, tables
from mlnparse.inference.presolve.passes import PASSES, Passes
from mlnparse.inference.solution import Solution
from tests.enumerator import random_case
from tests.inference.shapes import shaped_case

PROGRAMS = int(os.environ.get("MLNPARSE_PROGRAMS", "300"))


def feasible_cases(seeds, shaped=False):
    for case in (shaped_case(seed) if shaped and seed % 2 else random_case(seed) for seed in seeds):
        if np.isfinite(case.totals.max()):
            yield case, Program.from_text(case.source)


def check_best_world(seed, solver=None):
    check_case(random_case(seed), Options(solver=solver))


def solved(program, evidence, options):
    problem = program.problem(evidence, options)
    outcome = best_world(problem.network, problem.weights, options, np.inf)
    return outcome and Solution(problem, outcome)


compiled = lru_cache(1)(Program.from_text)


def check_case(case, options, whole=True):
    solution, note = solved(compiled(case.source), case.evidence, options), case.source
    if case.totals.max() == -np.inf:
        assert solution is None, note
        return
    assert solution, note
    world = case.number_of(solution)
    assert solution.optimal and solution.gap == 0, note
    assert case.totals[world] == pytest.approx(case.totals.max(), abs=1e-6), note
    assert solution.score == pytest.approx(case.totals[world], abs=1e-6), note
    if not whole:
        return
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


@pytest.fixture
def every_pass(monkeypatch):
    """Passes that wait for large problems run on these small ones too."""
    monkeypatch.setattr(assignment, "_FEWEST_CELLS", 1)
    monkeypatch.setattr(pairwise, "_FEWEST_CUT_EDGES", 1)
    monkeypatch.setattr(narrowing, "_FEW_WITH_FACTS", 0)
    monkeypatch.setattr(narrowing, "_FEW_WITHOUT", 0)
    monkeypatch.setattr(narrowing, "_WORTHWHILE", 0.99)
    monkeypatch.setattr(cut_loop, "_FEWEST_ROWS", 16)
    monkeypatch.setattr(search, "_KERNEL", 0)
    monkeypatch.setattr(branching, "_HUB_ROWS", 0)
    monkeypatch.setattr(branching, "_HUB_RATIO", 1)
    monkeypatch.setattr(joins, "_BAND", 0)
    monkeypatch.setattr(label_classes, "_CLASS_SIZE", 1)


def test_each_pass_on_and_off(every_pass, monkeypatch):
    """Each program is solved with all passes, then without each one that fired, then with none."""
    fired = Counter()
    for seed in range(PROGRAMS):
        case, passes = shaped_case(seed) if seed % 5 else random_case(seed), Passes()
        # Two programs in three skip the short searches, which would settle problems this small.
        stage = seed % 3
        monkeypatch.setattr(search, "_FEW_FRACTIONS", 0 if stage else 16)
        monkeypatch.setattr(search, "_NODES", 0 if stage else 100)
        monkeypatch.setattr(search, "_LARGE", 0 if stage == 2 else 10**6)
        # Every other one keeps its rows waiting, as a large problem does.
        lazy = seed % 2
        monkeypatch.setattr(cut_loop, "_FEW_ROWS", 0 if lazy else 800)
        monkeypatch.setattr(cliques, "_FEW_NODES", 0 if lazy else 300)
        monkeypatch.setattr(reduction, "_FEW_CELLS", 0.9 if lazy else 0)
        monkeypatch.setattr(gate_rows, "_FEW_ROWS", 0 if lazy else 80)
        monkeypatch.setattr(tables, "_FEW_ALLOWED", 0.9 if lazy else 0.4)
        # A beam this narrow drops points, and often proves nothing.
        monkeypatch.setattr(beam, "_WIDTH", 256 if lazy else 2)
        monkeypatch.setattr(beam, "_CORE", 60 if lazy else 2)
        monkeypatch.setattr(beam, "_CELLS", 1_000 if stage else 100_000)
        check_case(case, Options(passes=passes))
        known = passes.fired & set(list(PASSES)[:6])
        for skipped in [*({name} for name in passes.fired), *([list(PASSES)[:6]] if known else []), PASSES]:
            others = Passes(frozenset(skipped))
            check_case(case, Options(passes=others), whole=False)
            assert not others.fired & others.skipped
            passes.fired = passes.fired | others.fired
        fired.update(passes.fired)
    print(f"\nof {PROGRAMS:,} programs:", ", ".join(f"{name} {fired[name]:,}" for name in PASSES))
    assert PROGRAMS < 1_000 or fired.keys() == PASSES.keys()


def test_best_world_by_cbc():
    for seed in range(-PROGRAMS // 5, 0):
        check_best_world(seed, "cbc")


@pytest.mark.parametrize("solver", ["highs", "cbc"])
def test_the_paths_for_large_problems(solver, monkeypatch):
    monkeypatch.setattr(relaxation, "_FEW_COLUMNS", 0)
    monkeypatch.setattr(relaxation, "_FIRST_COLUMNS_OF_A_ROW", 0)
    monkeypatch.setattr(relaxation, "_FEW_ROWS", 0)
    monkeypatch.setattr(relaxation, "_SMALL_SHARE", 1)
    monkeypatch.setattr(network, "_TABLE", 0)
    monkeypatch.setattr(cut_loop, "_FEW_ROWS", 0)
    monkeypatch.setattr(joins, "_BAND", 0)
    monkeypatch.setattr(search, "_NODES", 1)
    monkeypatch.setattr(search, "_NODE_GROWTH", 1.1)
    monkeypatch.setattr(search, "_FEW_FRACTIONS", 0)
    for seed in range(10**6, 10**6 + PROGRAMS // (2 if solver == "highs" else 6)):
        check_best_world(seed, solver)


def test_k_best():
    for case, program in feasible_cases(range(2 * 10**6, 2 * 10**6 + PROGRAMS // 2), shaped=True):
        expected = np.sort(case.totals[np.isfinite(case.totals)])[::-1][:5]
        worlds = [case.number_of(solution) for solution in program.k_best(case.evidence, 5)]
        assert len(set(worlds)) == len(worlds)
        assert case.totals[worlds] == pytest.approx(expected, abs=1e-6), case.source


def test_with_no_time_the_world_is_valid_and_the_gap_is_honest():
    for case, program in feasible_cases(range(3 * 10**6, 3 * 10**6 + PROGRAMS // 2), shaped=True):
        solution = program.solve(case.evidence, time_limit=0)
        score = case.totals[case.number_of(solution)]
        assert score + solution.gap >= case.totals.max() - 1e-6, case.source
        assert np.isfinite(solution.gap) and solution.optimal == (solution.gap == 0)


def test_why():
    for case, program in feasible_cases(range(4 * 10**6, 4 * 10**6 + PROGRAMS // 3), shaped=True):
        solution = program.solve(case.evidence)
        world = case.number_of(solution)
        name = [*case.hidden, *case.definitions][
            len(case.source) % (len(case.hidden) + len(case.definitions))
        ]
        args = case.atoms(name)[-1]
        truth, why = case.atom(name, args), solution.why(name, args)
        flipped = np.where(truth != truth[world], case.totals, -np.inf).max()
        assert why.value == truth[world] and name in str(why)
        assert why.cost == pytest.approx(case.totals[world] - flipped, abs=1e-6), case.source
        assert (why.conflict is None) == np.isfinite(flipped)
        if name in case.hidden:
            other = world ^ (1 << list(case.worlds).index((name, args)))
            for number, (weight, _, _) in enumerate(case.rules):
                change = sum((1 * t[other] - t[world]) * amount for _, t, amount in case.groundings(number))
                expected = weight * change if weight is not None else -np.inf if change else 0
                assert why.rules.get(f"r{number}", 0) == pytest.approx(expected, abs=1e-6), case.source


def test_conflicts_are_minimal():
    checked = 0
    for case in map(random_case, range(5 * 10**6, 5 * 10**6 + PROGRAMS)):
        if case.allowed().any():
            continue
        with pytest.raises(InfeasibleError) as caught:
            Program.from_text(case.source).solve(case.evidence)
        conflict = caught.value.conflict
        written = {
            f"{'!' * (not t)}{n}({', '.join(map(str, a))})": {(n, a): t} for (n, a), t in case.fixed.items()
        }
        facts = {atom: t for fact in conflict.facts for atom, t in written.get(fact, {}).items()}
        assert not case.allowed(conflict.rules, facts).any(), case.source
        for rule in conflict.rules:
            assert case.allowed(set(conflict.rules) - {rule}, facts).any(), case.source
        # The enumerator cannot open the observed facts, so it judges only conflicts that do without them.
        hidden_only = (
            all(fact in written for fact in conflict.facts) and case.allowed(conflict.rules, {}).any()
        )
        for atom in facts if hidden_only else ():
            assert case.allowed(conflict.rules, {a: t for a, t in facts.items() if a != atom}).any(), (
                case.source
            )
        checked += 1
    assert checked > 10


def test_changes_of_counts_under_moves():
    random = np.random.default_rng(0)
    for case, program in feasible_cases(range(6 * 10**6, 6 * 10**6 + PROGRAMS // 3)):
        ground = program.problem(case.evidence, Options()).network
        base, soft = ground.circuit.base, [not rule.hard for rule in ground.compiled.rules]
        atoms, flips = random.random(base) < 0.3, random.random((6, base)) < 0.25
        atoms[0] = flips[:, 0] = False
        world, found = ground.circuit.evaluate(atoms), np.zeros((len(soft), 6))
        for rule, changes in Moves(ground, world, *flips.nonzero(), 6).counts():
            found[rule] += changes
        expected = [
            ground.counts(ground.circuit.evaluate(atoms ^ flip)) - ground.counts(world) for flip in flips
        ]
        assert found[soft] == pytest.approx(np.array(expected).T[soft]), case.source


def true_marginals(case):
    shares = np.exp(case.totals - case.totals.max())
    names = [*case.hidden, *case.definitions]
    return {
        (name, args): shares @ case.atom(name, args) / shares.sum()
        for name in names
        for args in case.atoms(name)
    }


@pytest.mark.parametrize("by_trellis", [False, True])
def test_exact_marginals(monkeypatch, by_trellis):
    if by_trellis:
        for name in ("as_path", "shape_of", "as_forest", "elimination_order"):
            monkeypatch.setattr(plan, name, lambda *_: None)
    for case, program in feasible_cases(range(7 * 10**6, 7 * 10**6 + PROGRAMS // 3)):
        found = program.marginals(case.evidence)
        assert found.exact
        for (name, args), probability in true_marginals(case).items():
            assert found[name][args] == pytest.approx(probability, abs=1e-9), case.source


def test_sampled_marginals_are_within_their_errors(monkeypatch):
    monkeypatch.setattr(plan, "MAX_STATES", 0)
    misses, refused = [], 0
    for case, program in feasible_cases(range(8 * 10**6, 8 * 10**6 + PROGRAMS // 10)):
        try:
            found = program.marginals(case.evidence, samples=1_000)
        except LimitError:  # Heavy weights can part a program's modes, and then no estimate is given.
            refused += 1
            continue
        for (name, args), probability in true_marginals(case).items():
            if error := found.errors(name)[args]:
                misses.append(abs(found[name][args] - probability) / error)
    assert len(misses) > 100 and refused <= PROGRAMS // 200
    assert max(misses) < 4 and np.mean(np.array(misses) < 2) > 0.9 and 0.3 < np.mean(misses) < 1.2
