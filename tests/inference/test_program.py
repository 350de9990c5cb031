import copy
import itertools
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.engine import instances
from benchmarks.engine.instances import DECLARATIONS, REWORDINGS, RULES, random_essay
from mlnparse import Evidence, InfeasibleError, InputError, LimitError, Program
from mlnparse.inference.ilp.formulation import Formulation, impossible_literals
from mlnparse.inference.map_inference import Options
from mlnparse.inference.presolve.lifted import LiftedProblem
from mlnparse.inference.presolve.passes import Passes
from mlnparse.inference.presolve.reduction import reduced

DISCOURSE = Program.from_text(DECLARATIONS + RULES)
SMALL = Program.from_text(
    "kind = {A, B}\nEdge(unit, unit, kind)\n*Seen(unit)\nreal Size(unit)\n1 Seen(i) => Edge(i, i, A)"
)


def hard_problem():
    scores = np.random.default_rng(0).normal(size=(40, 40))
    return Program.from_text(instances.ENTITIES), Evidence(scores={"Same": scores})


@pytest.mark.parametrize("solver", ["highs", "cbc"])
def test_the_optimum_of_the_textbook_ilp(solver):
    from mip import MAXIMIZE, Model, xsum

    mentions = instances.Mentions(np.random.default_rng(1).normal(size=(9, 9)))
    model = Model(sense=MAXIMIZE, solver_name="CBC")
    model.verbose = 0
    same = {pair: model.add_var(var_type="B") for pair in itertools.combinations(range(9), 2)}
    model.objective = xsum(mentions.scores[pair] * column for pair, column in same.items())
    for triple in itertools.combinations(range(9), 3):
        for a, b, c in itertools.permutations(itertools.combinations(triple, 2)):
            model += same[a] + same[b] - same[c] <= 1
    model.optimize()
    solution = Program.from_text(instances.ENTITIES).solve(mentions.evidence(), solver=solver)
    assert solution.score == pytest.approx(model.objective_value)


def test_both_solvers_agree_on_essays():
    for essay in (random_essay(12, seed) for seed in range(4)):
        highs, cbc = (set(DISCOURSE.solve(essay.evidence(), solver=s).true("Link")) for s in ("highs", "cbc"))
        assert essay.value(highs) == pytest.approx(essay.value(cbc))


@pytest.mark.parametrize("wording", REWORDINGS)
def test_any_wording_gives_the_same_matrix_and_answer(wording):
    def matrix(program):
        problem = program.problem(essay.evidence(), Options())
        smaller = reduced(LiftedProblem(problem.network, problem.weights, Passes()))
        formulation = Formulation(smaller, impossible_literals(smaller.network))
        columns = np.count_nonzero(formulation.upper > formulation.lower)
        return columns, sum(map(len, formulation.rows)), len(formulation.penalties), len(formulation.bonuses)

    essay, program = random_essay(12, 0), Program.from_text(DECLARATIONS + REWORDINGS[wording])
    assert matrix(program) == matrix(DISCOURSE)
    assert program.solve(essay.evidence()).true("Edge") == DISCOURSE.solve(essay.evidence()).true("Edge")


def test_deleting_a_rule_removes_its_behaviour():
    evidence = Evidence({"unit": 2}, {"Edge": {(0, 1, "Causal"): 3, (1, 0, "Causal"): 2}})
    without = Program.from_text(DECLARATIONS + RULES.replace("no_cycles:", "//"))
    assert (0, 1) in DISCOURSE.solve(evidence).true("Link") and (1, 0) not in DISCOURSE.solve(evidence).true(
        "Link"
    )
    assert {(0, 1), (1, 0)} <= set(without.solve(evidence).true("Link"))


CHAIN_RULES = {
    "": lambda paths: 0,
    "EXIST i Role(i, C).": lambda paths: np.where((paths == 2).any(1), 0, -np.inf),
    "COUNT(i: Role(i, A)) = 2.": lambda paths: np.where((paths == 0).sum(1) == 2, 0, -np.inf),
    "Role(i, A) => Role(i + 1, B).": lambda p: np.where(
        ((p[:, :-1] == 0) & (p[:, 1:] != 1)).any(1), -np.inf, 0
    ),
    "-3 Role(i, a) ^ Role(i + 2, a)": lambda paths: -3 * (paths[:, :-2] == paths[:, 2:]).sum(1),
    "-2 Role(i, A) ^ !Role(i + 1, B)": lambda p: -2 * ((p[:, :-1] == 0) & (p[:, 1:] != 1)).sum(1),
}


@pytest.mark.parametrize("rules", list(itertools.combinations(CHAIN_RULES, 2)), ids=" ".join)
def test_chains_under_more_rules(rules):
    head = "role = {A, B, C}\nRole(unit, role!)\nStep(i, a, b) := Role(i, a) ^ Role(i + 1, b)\n"
    program, paths = (
        Program.from_text(head + "\n".join(rules)),
        np.array([*itertools.product(range(3), repeat=7)]),
    )
    for seed in range(8):
        random = np.random.default_rng(seed)
        roles, steps = 2 * random.normal(size=(7, 3)) - [0, 0, 4], 2 * random.normal(size=(7, 3, 3))
        steps[3, 1, 1] = -np.inf
        totals = roles[range(7), paths].sum(1) + steps[range(6), paths[:, :-1], paths[:, 1:]].sum(1)
        totals += sum(CHAIN_RULES[rule](paths) for rule in rules)
        solution = program.solve(Evidence(scores={"Role": roles, "Step": steps}))
        assert solution.optimal and solution.score == pytest.approx(totals.max())


def test_independent_hard_parts_are_solved_apart():
    program = Program.from_text("P(part, node)\n*Near(node, node)\nNear(i, j) => !(P(p, i) ^ P(p, j)).")
    ring = [(i, (i + 1) % 5) for i in range(5)]
    solution = program.solve(Evidence(scores={"P": np.ones((60, 5))}, facts={"Near": ring}))
    assert solution.optimal and len(solution.true("P")) == 2 * 60


@pytest.mark.parametrize("solver", ["highs", "cbc"])
def test_a_time_limit_gives_a_valid_world_and_a_gap(solver):
    program, evidence = hard_problem()
    solution = program.solve(evidence, time_limit=0.3, solver=solver)
    same = set(solution.true("Same"))
    assert not solution.optimal and 0 < solution.gap < np.inf and same
    assert all((i, k) in same for i, j in same for other, k in same if other == j)


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
@pytest.mark.parametrize("solver", ["highs", "cbc"])
def test_ctrl_c_stops_a_long_solve(solver):
    script = f"""
import signal
from tests.inference.test_program import hard_problem
from mlnparse.inference.ilp import branch_and_cut as search
from mlnparse.inference.ilp import solvers
signal.signal(signal.SIGINT, signal.default_int_handler)
search._NODES, search._NODE_GROWTH, adapter = 1, 1.1, solvers.{"Highs" if solver == "highs" else "Mip"}
inner = adapter.solve_integer
adapter.solve_integer = lambda *args: print(flush=True) or inner(*args)
program, evidence = hard_problem()
evidence.scores["Same"] = evidence.scores["Same"][:28, :28]
try:
    program.solve(evidence, solver="{solver}")
except KeyboardInterrupt:
    print("stopped")
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as child:
        child.stdout.readline()
        time.sleep(0.5)
        child.send_signal(signal.SIGINT)
        try:
            assert child.communicate(timeout=20)[0].strip() == "stopped" and child.returncode == 0
        finally:
            child.kill()


def test_threads_and_batches_give_the_same_answers():
    batch = [random_essay(6 + seed % 5, seed).evidence() for seed in range(30)]
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(Program.from_text(DECLARATIONS + RULES).solve, batch))
    assert [s.true("Edge") for s in threaded] == [s.true("Edge") for s in DISCOURSE.solve_all(batch)]


def test_ties_are_broken_the_same_way_whatever_came_before():
    tied = [
        replace(essay, edges=essay.edges.round()).evidence()
        for essay in map(random_essay, [12] * 8, range(8))
    ]
    forward = [DISCOURSE.solve(evidence).true("Edge") for evidence in tied]
    fresh = copy.deepcopy(DISCOURSE)
    assert [fresh.solve(evidence).true("Edge") for evidence in tied[::-1]] == forward[::-1]


def test_a_conflict_names_only_what_is_needed():
    program = DISCOURSE.extend("*Opinion(unit)\nthesis: Root(i) => Opinion(i).\nfirst: Link(2, 0).")
    with pytest.raises(InfeasibleError, match=r"no_cycles.* Edge\(0, 2, Causal\)") as caught:
        program.solve(
            Evidence({"unit": 4}, facts={"Opinion": [3], "Edge": [(0, 2, "Causal"), (1, 0, "Causal")]})
        )
    assert caught.value.conflict.rules == ("no_cycles", "first")
    assert caught.value.conflict.facts == ("Edge(0, 2, Causal)",)
    with pytest.raises(InfeasibleError) as caught:
        program.solve(Evidence({"unit": 3}, facts={"Opinion": [1], "Root": [0]}))
    assert set(caught.value.conflict.facts) == {"!Opinion(0)", "Root(0)"}


def test_penalties_leave_out_unearned_bonuses():
    solution = DISCOURSE.extend("bonus: 0.1 Link(i, j) ^ Root(j)").solve(random_essay(8, 0).evidence())
    assert solution.penalties == [v for v in solution.violations if v.rule != "bonus"] != solution.violations


def test_a_definition_cannot_be_replaced():
    with pytest.raises(InputError, match="Root is already defined"):
        DISCOURSE.extend("Root(i) := !Link(i, 0)")


def test_forms_of_evidence_agree():
    import torch

    scores = np.full((2, 2, 2), -0.5)
    scores[0, 1, 1], scores[1, 0, 0], scores[1, 0, 1] = 2, np.inf, -1e30
    named = {(i, j, "AB"[k]): score for (i, j, k), score in np.ndenumerate(scores)}
    tensor = torch.tensor(scores, dtype=torch.bfloat16, requires_grad=True)
    for given, seen in zip(
        (scores, named, tensor, scores.tolist(), scores),
        ([(1,)], [[1]], np.array([False, True]), {(1,): True, 0: False}, np.array([[1]])),
        strict=True,
    ):
        solution = SMALL.solve(Evidence(scores={"Edge": given}, facts={"Seen": seen}))
        assert solution.true("Edge") == [(0, 1, "B"), (1, 0, "A"), (1, 1, "A")]


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({"scores": {"Edge": np.zeros((2, 2))}}, r"shape \(2, 2\), not \(2, 2, 2\)"),
        ({"scores": {"Edge": {(0, 1, "B"): np.nan}}}, r"Edge\(0, 1, B\) is NaN"),
        ({"scores": {"Edge": {(0, 2, "B"): 1}}}, "2 is not a constant of unit"),
        ({"scores": {"Edge": {(0, 1, "b"): 1}}}, "did you mean B"),
        ({"scores": {"Edge": {(0, 1): 1}}}, "does not fit"),
        ({"scores": {"Edges": []}}, "did you mean Edge"),
        ({"scores": {"Edge": "high"}}, "array of numbers"),
        ({"scores": {"Seen": [1, 2]}}, "is observed"),
        ({"facts": {"Seen": np.array([0.2, 0.9])}}, "boolean array"),
        ({"facts": {"Seen": {0: 0.7}}}, "log-odds go in scores"),
        ({"facts": {"Size": [1, np.inf]}}, "finite"),
        ({"domains": {"units": 2}}, "did you mean unit"),
        ({"domains": {"unit": [1, 1]}}, "twice"),
        ({"domains": {"unit": -1}}, "a size or a list"),
        ({"domains": {"unit": 2, "kind": ["B"]}}, "A is not a constant of kind"),
        ({"domains": {}}, "unit has no constants"),
    ],
)
def test_bad_evidence(evidence, message):
    with pytest.raises(InputError, match=message):
        SMALL.solve(Evidence(**{"domains": {"unit": 2}, **evidence}))


@pytest.mark.parametrize("rule", ["Team(Ann, Red).", "!Team(Ann, Red).", "2 Team(Ann, Red)"])
def test_a_rule_about_a_name_is_not_dropped_when_an_array_numbers_the_type(rule):
    program = Program.from_text(f"team = {{Red, Blue}}\nTeam(person, team!)\n{rule}")
    scores = {"Team": np.eye(2)}
    with pytest.raises(InputError, match="Ann is not a constant of person; they run from 0 to 1"):
        program.solve(Evidence(scores=scores))
    named = program.solve(Evidence({"person": ["Bob", "Ann"]}, scores))
    assert (("Ann", "Red") in named.true("Team")) != rule.startswith("!")


def test_a_wrong_shape_shows_a_misspelt_constant():
    program = Program.from_text("team = {Red, Blue}\nTeam(person, team!)\n!Team(0, Bleu).")
    with pytest.raises(InputError, match="team has Red, Blue, Bleu"):
        program.solve(Evidence(scores={"Team": np.eye(2)}))


@pytest.mark.parametrize("make", [Program, Program.load])
def test_text_in_the_wrong_call_points_to_from_text(make):
    with pytest.raises(InputError, match="from_text"):
        make("P(unit)\n1 P(x)")


def test_bad_options_and_missing_weights():
    with pytest.raises(InputError, match="choose highs"):
        SMALL.solve(Evidence({"unit": 1}), solver="cplex")
    with pytest.raises(InputError, match="time limit"):
        SMALL.solve(Evidence({"unit": 1}), time_limit=float("nan"))
    with pytest.raises(InputError, match="no weight"):
        SMALL.extend("Seen(i)  => Edge(i, i, B)").solve(Evidence({"unit": 1}))


@pytest.mark.parametrize(
    "rule",
    [
        "wide: 1 P(a) ^ P(b) ^ P(c) ^ P(d) ^ a < b",
        "wide: 1 P(a) ^ P(b) ^ P(c) ^ a != b ^ b != c",
        "wide(a, b, c) := P(a) v P(b) v P(c)\n1 wide(a, b, c)",
    ],
)
def test_too_much_to_build_is_refused_by_name(rule):
    with pytest.raises(LimitError, match=r"<rules>:2:1: wide would need about"):
        Program.from_text(f"P(n)\n{rule}").solve(Evidence({"n": 700}))


def test_what_stays_lazy_or_sparse_is_not_refused():
    program = Program.from_text(
        "P(n)\n*Near(n, n)\n-1 P(a) ^ P(b) ^ P(c) ^ P(d) ^ a < b\n2 Near(a, b) ^ P(a) => P(b)"
    )
    scores = np.full(100_000, -0.1)
    scores[7] = 90
    solution = program.solve(Evidence(scores={"P": scores}, facts={"Near": [(7, 99_999)]}))
    assert solution.optimal and solution.true("P") == [(7,)]


def test_sampled_marginals_cross_between_worlds_that_hard_rules_keep_apart(monkeypatch):
    monkeypatch.setattr("mlnparse.inference.marginals.exact.plan.MAX_STATES", 0)
    program = Program.from_text("P(n)\nQ(n)\nP(x) <=> Q(x).\n0.001 P(x) ^ P(x + 1)\n1 P(x)")
    found = program.marginals(Evidence({"n": 15}))
    assert not found.exact and found.error < 0.06 and found["P"] == found["Q"]
    assert found.array("P").mean() == pytest.approx(1 / (1 + np.exp(-1)), abs=0.03)


def test_a_rule_on_having_a_head_keeps_the_cut_set_rows():
    """Every unit wants a head, so rows against single cycles would leave a search of all the forests."""
    program = Program.from_text("""
    role = {Claim, Premise}
    Role(unit, role!)
    Head(unit, unit!)
    Link(i, j) := Head(i, j) ^ i != j
    Role(i, Premise) <=> EXIST j Link(i, j).
    ACYCLIC Link.
    """)
    random = np.random.default_rng(0)
    scores = {"Role": random.normal([0, 4], 0.3, (12, 2)), "Head": random.normal(0, 0.3, (12, 12))}
    solution = program.solve(Evidence(scores=scores), time_limit=30)
    assert solution.optimal
    assert len(solution.true("Link")) == 11
