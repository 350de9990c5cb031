"""Log Z, its gradients and exact draws, against the enumerator. MLNPARSE_PROGRAMS=2000 is the long check."""

import os
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from mlnparse import Evidence, InfeasibleError, LimitError, Program
from mlnparse.inference.marginals.exact import plan
from tests.enumerator import random_case
from tests.structured_cases import structured_case

PROGRAMS = int(os.environ.get("MLNPARSE_PROGRAMS", "100"))


def tensor_of(case, name, values):
    shape = [len(case.domains[kind]) for kind in case.types(name)]
    flat = [values.get(args, 0) for args in case.atoms(name)]
    return torch.tensor(flat, dtype=torch.float64).reshape(shape).requires_grad_()


def check(case):
    program, note = Program.from_text(case.source), case.source
    scores = {name: tensor_of(case, name, own) for name, own in case.scores.items()}
    soft = [number for number, rule in enumerate(case.rules) if rule[0] is not None]
    weights = {f"r{n}": torch.tensor(case.rules[n][0], dtype=torch.float64, requires_grad=True) for n in soft}
    real = tensor_of(case, "F", case.facts["W"]).requires_grad_("SUM" not in case.source)
    evidence = Evidence(case.domains, scores, case.facts | {"W": real})
    if (expected := np.logaddexp.reduce(case.totals)) == -np.inf:
        with pytest.raises(InfeasibleError):
            program.log_partition(evidence, weights)
        return
    log_z, shares = program.log_partition(evidence, weights), np.exp(case.totals - expected)
    assert log_z.item() == pytest.approx(expected, abs=1e-8), note
    if not log_z.requires_grad:
        return
    log_z.backward()
    for name, own in scores.items():
        marginals = [shares @ case.atom(name, args) for args in case.atoms(name)]
        assert own.grad.ravel().tolist() == pytest.approx(marginals, abs=1e-8), note
    slopes = dict.fromkeys(case.atoms("F"), 0.0)
    for number in soft:
        (weight, _, factor), count = case.rules[number], 0.0
        for binding, truth, amount in case.groundings(number):
            count += amount * (shares @ truth)
            if factor:
                slopes[tuple(binding[name] for name in factor)] += weight * (shares @ truth)
        assert weights[f"r{number}"].grad.item() == pytest.approx(count, abs=1e-8), note
    if real.requires_grad:
        assert real.grad.ravel().tolist() == pytest.approx(list(slopes.values()), abs=1e-8), note


@pytest.fixture
def used(monkeypatch):
    """How many sums each algorithm took part in."""
    counts, original = Counter(), plan.Sum.__init__

    def counting(self, own, *args):
        counts.update({type(algorithm).__name__ for algorithm in own.algorithms})
        original(self, own, *args)

    monkeypatch.setattr(plan.Sum, "__init__", counting)
    return counts


def test_random_programs(used):
    for seed in range(9 * 10**6, 9 * 10**6 + PROGRAMS):
        check(random_case(seed))
    print(used)
    assert used["Elimination"] and used["Trellis"]


def test_random_chains_and_forests(used):
    for seed in range(PROGRAMS):
        check(structured_case(seed))
    print(used)
    assert min(used["Chains"], used["Forest"]) > PROGRAMS // 10


def test_copies_of_a_component_sum_as_they_do_one_by_one(used, monkeypatch):
    rules = "P(x, k)\nQ(x)\nreal W(x)\nr: 1.5 (Q(x) ^ P(x, 0) => P(x, 1)) * W(x)\nCOUNT(k: P(x, k)) != 2."
    torch.manual_seed(0)
    shapes, found = ((2, 5, 3), (2, 5), (5,), ()), []
    p, q, w, weight = inputs = [torch.randn(s, dtype=torch.float64, requires_grad=True) for s in shapes]
    for fewest in (2, 99):
        monkeypatch.setattr(plan, "_FEWEST_COPIES", fewest)
        batch = [Evidence({}, {"P": p[n], "Q": q[n]}, {"W": w}) for n in range(2)]
        log_z = Program.from_text(rules).log_partition(batch, {"r": weight})
        slopes = torch.autograd.grad(log_z[0] + 3 * log_z[1], inputs)
        found.append(torch.cat([own.ravel() for own in (log_z, *slopes)]).tolist())
    assert found[0] == pytest.approx(found[1]) and used["Copies"] == used["Elimination"] > 0


def test_draws_and_their_probabilities(used, monkeypatch):
    torch.manual_seed(0)
    cases = [make(seed) for seed in range(PROGRAMS // 4) for make in (random_case, structured_case)]
    for number, case in enumerate(cases):
        monkeypatch.setattr(plan, "_FEWEST_COPIES", 2 if number % 3 else 1)
        if (log_z := np.logaddexp.reduce(case.totals)) == -np.inf:
            continue
        worlds = Program.from_text(case.source).distribution(case.evidence)
        draws = worlds.sample((2000,))
        atoms = torch.cat([worlds.unpack(draws)[name].reshape(2000, -1) for name in case.hidden], 1)
        numbers = atoms.numpy().astype(int) @ 2 ** np.arange(atoms.shape[1])
        shares = np.exp(case.totals - log_z)
        found = np.bincount(numbers, minlength=len(shares))
        assert shares[numbers].all(), case.source
        assert (np.abs(found - 2000 * shares) < 5 * np.sqrt(2000 * shares) + 5).all(), case.source
        assert worlds.log_prob(draws[:5]).tolist() == pytest.approx(
            case.totals[numbers[:5]] - log_z, abs=1e-8
        )
    assert len(used) == 6


HEADS = "Link(w, w)\nRoot(i) := !(EXIST j Link(i, j))\nno_cycles: ACYCLIC Link.\n"
ONE_HEAD = "COUNT(j: Link(i, j)) <= 1.\n"
KINDS = "k = {A, B, C}\nEdge(w, w, k)\nLink(i, j) := EXIST a Edge(i, j, a)\nACYCLIC Link.\n"
N = 30


@pytest.mark.parametrize(
    ("source", "worlds"),
    [
        (HEADS + ONE_HEAD, (N + 1) ** (N - 1)),
        (HEADS + "!(Link(j, i) ^ Link(k, i) ^ j != k).", (N + 1) ** (N - 1)),
        (HEADS + ONE_HEAD + "COUNT(i: Root(i)) = 1.", N ** (N - 1)),
        (HEADS + ONE_HEAD + "Root(i) ^ Root(j) => i = j.\nRoot(4).", N ** (N - 2)),
        (HEADS + ONE_HEAD + "Root(i) <=> i = 0.\nCOUNT(i: Link(i, 0)) = 1.", (N - 1) ** (N - 2)),
        (HEADS + "i > 0 => COUNT(j: Link(i, j)) = 1.\n!Link(0, j).", N ** (N - 2)),
        (HEADS + "Link(i, j) => j < i.", 2 ** (N * (N - 1) // 2)),
        (
            "Head(w, w!)\nLink(i, j) := Head(i, j) ^ i != j\nACYCLIC Link.\nCOUNT(i: Head(i, i)) = 1.",
            N ** (N - 1),
        ),
        (KINDS + "COUNT(j, a: Edge(i, j, a)) <= 1.", (3 * N + 1) ** (N - 1)),
        (KINDS + ONE_HEAD + "COUNT(a: Edge(i, j, a)) <= 1.", (3 * N + 1) ** (N - 1)),
        (KINDS + "Edge(i, j, a) ^ Edge(i, m, b) => j = m ^ a = b.", (3 * N + 1) ** (N - 1)),
        (KINDS + ONE_HEAD, (7 * N + 1) ** (N - 1)),
        (HEADS + ONE_HEAD + "k = {A, B}\nKind(w, k!)\nRoot(i) => Kind(i, A).", (2 * N + 1) ** (N - 1)),
    ],
)
def test_cayleys_formula_in_many_wordings(source, worlds):
    log_z = Program.from_text(source).log_partition(Evidence({"w": N}))
    assert log_z.item() == pytest.approx(np.log(float(worlds)))


def test_a_wide_tree_of_labels_is_exact():
    program = Program.from_text("c = {A, B, C}\nL(n, c!)\n*Child(n, n)\nChild(i, j) => !(L(i, a) ^ L(j, a)).")
    evidence = Evidence({"n": 500}, facts={"Child": [(i, (i - 1) // 4) for i in range(1, 500)]})
    assert program.log_partition(evidence).item() == pytest.approx(np.log(3) + 499 * np.log(2))


def test_a_track_that_falls_far_behind_and_then_wins():
    program = Program.from_text("c = {A, B}\nL(n, c!)\nL(i, a) => L(i + 1, a).")
    scores = torch.tensor([[50.0, -50.0]] * 20 + [[-50.0, 50.0]] * 21, requires_grad=True)
    (log_z := program.log_partition(Evidence(scores={"L": scores}))).backward()
    assert log_z.item() == pytest.approx(50) and scores.grad[:, 1].min() == pytest.approx(1)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (HEADS, "no_cycles is summed only if .* at most one head"),
        (HEADS + ONE_HEAD + "siblings: 1 Link(i, k) ^ Link(i + 1, k)", "one root; see siblings\\."),
        (HEADS + ONE_HEAD + "few: COUNT(i: Root(i)) <= 3.", "one root; see few\\."),
        ("P(w)\nfine: 1 P(i)\ndense: 1 P(i) ^ P(j) ^ i < j", r"30 atoms, such as P\(0\), .* by dense\."),
    ],
)
def test_what_cannot_be_exact_is_refused_with_the_reason(source, reason):
    with pytest.raises(LimitError, match=f"{reason}.*mlnparse.Layer"):
        Program.from_text(source).log_partition(Evidence({"w": N}))


def test_what_the_evidence_fixes_can_make_a_sum_exact():
    program, scores = Program.from_text("P(w)\n1 P(i) ^ P(j) ^ i < j"), torch.full((N,), -torch.inf)
    scores[:2] = 0
    evidence = Evidence(scores={"P": scores})
    found = program.log_partition([evidence, replace(evidence, facts={"P": [0]})])
    assert found.exp().tolist() == pytest.approx([3 + np.e, 1 + np.e])


def test_the_marginals_of_a_forest_are_not_sampled():
    program, scores = (
        Program.from_text(HEADS + ONE_HEAD),
        torch.randn(N, N, dtype=torch.float64).requires_grad_(),
    )
    program.log_partition(evidence := Evidence(scores={"Link": scores})).backward()
    found = program.marginals(evidence)
    assert found.exact and found.array("Link") == pytest.approx(scores.grad.numpy())
    assert found.array("Root") == pytest.approx(1 - scores.grad.sum(1).numpy())
