"""Programs whose hard rules leave no single atom free to change."""

import numpy as np
import pytest

from mlnparse import Evidence, InputError, LimitError, Program
from mlnparse.inference.ilp.formulation import impossible_literals
from mlnparse.inference.learning.examples import broken_rules
from mlnparse.inference.local_search.hill_climbing import climb
from mlnparse.inference.map_inference import Options
from mlnparse.inference.marginals.estimates import estimates
from mlnparse.inference.marginals.exact import plan
from mlnparse.inference.weight_learning import learn

CLUSTERS = Program.from_text(
    "Same(m, m)\nrefl: Same(x, x).\nsym: Same(x, y) => Same(y, x).\n"
    "trans: Same(x, y) ^ Same(y, z) => Same(x, z)."
)


def partitions(size):
    """Every clustering, as (world, mention, mention)."""
    labels = [()]
    for _ in range(size):
        labels = [(*old, new) for old in labels for new in range(max(old, default=-1) + 2)]
    return np.array(labels)[:, :, None] == np.array(labels)[:, None]


@pytest.mark.parametrize(("size", "exact"), [(7, True), (8, True), (7, False), (8, False)])
def test_marginals_of_a_clustering(monkeypatch, size, exact):
    if not exact:
        monkeypatch.setattr(plan, "MAX_STATES", 0)
    scores, worlds = np.random.default_rng(0).normal(size=(size, size)), partitions(size)
    truth = np.average(worlds, 0, np.exp((worlds * scores).sum((1, 2))))
    found = CLUSTERS.marginals(Evidence(scores={"Same": scores}))
    assert found.exact == exact and found.error < 0.06
    for atom, error in found.errors("Same").items():
        assert found["Same"][atom] == pytest.approx(truth[atom], abs=4 * error + 1e-9)


def test_a_long_chain_is_exact():
    program = Program.from_text("tag = {O, B, I}\nTag(tok, tag!)\nTag(i + 1, I) => !Tag(i, O).")
    scores, steps = 3 * np.random.default_rng(0).normal(size=(40, 3)), np.ones((3, 3))
    steps[0, 2], last = 0, np.exp(scores[0])
    for row in scores[1:]:
        last = last @ steps * np.exp(row)
    found = program.marginals(Evidence(scores={"Tag": scores}))
    assert found.exact and found.array("Tag")[-1] == pytest.approx(last / last.sum())


def test_an_error_allows_for_a_rare_mode_that_no_chain_reached():
    counts = np.full((8, 4), 32.0)
    (mean,), (error,), _ = estimates(counts[:, :, None], counts)
    assert mean == 1 and 0.015 < 4 * error < 0.03


def test_chains_that_do_not_mix_are_refused(monkeypatch):
    monkeypatch.setattr(plan, "MAX_STATES", 0)
    with pytest.raises(LimitError, match=r"chains disagree about P\("):
        Program.from_text("P(n)\nP(x) => P(y).").marginals(Evidence({"n": 20}), samples=400)


def test_a_weight_is_recovered_from_clusterings():
    program = CLUSTERS.extend("*Mail(m, m)\nmail: 0 Mail(x, y) ^ Same(x, y)")
    random, worlds, examples = np.random.default_rng(0), partitions(5), []
    for mail in random.random((200, 5, 5)) < 0.3:
        totals = 0.7 * (worlds & mail).sum((1, 2)) + random.gumbel(size=len(worlds))
        examples.append((Evidence(facts={"Mail": mail}), {"Same": worlds[totals.argmax()]}))
    assert learn(program, examples).weights["mail"] == pytest.approx(0.7, abs=0.15)


def test_a_weight_is_learned_from_assignments():
    program = Program.from_text(
        "A(w, j!)\n*Skill(w, j)\n*Never(w)\nCOUNT(w: A(w, j)) <= 1.\nskill: 0 A(w, j) ^ Skill(w, j)\n"
        "constant: 0 A(w, j)\nunused: 0 A(w, j) ^ Never(w)"
    )
    truth = np.eye(5, dtype=bool)[[2, 0, 1, 4, 3]]
    weights = learn(program, [(Evidence(facts={"Skill": truth}), {"A": truth})] * 5).weights
    assert weights["skill"] > 1.5 and weights["constant"] == weights["unused"] == 0


def test_a_rule_that_no_small_change_reaches_is_refused():
    program = Program.from_text("P(n)\nP(x) => P(y).\nall: 0 P(x)")
    with pytest.raises(InputError, match=r"cannot learn all: .* max-margin"):
        learn(program, [(Evidence({"n": 4}), {"P": range(4)})])


def test_climbing_from_singletons_reaches_a_planted_clustering():
    random = np.random.default_rng(0)
    labels = random.integers(0, 6, 30)
    planted = labels[:, None] == labels
    scores = np.where(planted, 1, -1) + random.normal(size=(30, 30))
    problem = CLUSTERS.problem(Evidence(scores={"Same": scores}), Options())
    network = problem.network
    start = network.circuit.evaluate(np.append(False, np.eye(30, dtype=bool)))
    world = climb(network, problem.weights, impossible_literals(network), start, np.inf)
    assert not broken_rules(network, world)
    assert network.objective(world, problem.weights) >= 0.95 * scores[planted].sum()


def test_a_timed_answer_is_no_worse_than_ignoring_the_soft_rules():
    trees = Program.from_text("H(n, n)\ni > 0 => COUNT(j: H(i, j)) = 1.\n!H(0, j).\nACYCLIC H.")
    program = trees.extend("-0.4 H(i, k) ^ H(j, k) ^ i < j\n0.3 H(i, j) ^ H(j, k) ^ k < i")
    scores = {"H": np.random.default_rng(0).normal(size=(30, 30))}
    plain = program.solve(Evidence({}, scores, {"H": trees.solve(Evidence({}, scores)).true("H")}))
    found = program.solve(Evidence({}, scores), time_limit=1.5)
    assert found.score >= plain.score - 1e-6 and type(found.optimal) is bool and type(found.gap) is float
