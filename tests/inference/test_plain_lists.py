"""A plain list in place of atoms or an array is refused with the form that is wanted."""

import numpy as np
import pytest
import torch

from mlnparse import Evidence, InputError, Layer, Program, learn

PROGRAM = Program.from_text("tag = {O, B, I}\nTag(token, tag!)\nOn(token)\nagree: 0.5 On(i) => Tag(i, B)")
EVIDENCE = Evidence(scores={"Tag": torch.zeros(3, 3)})
TRUTH = {"Tag": [(0, "B"), (1, "I"), (2, "O")], "On": [(0,), (2,)]}


def learned(truth):
    return learn(PROGRAM, [(EVIDENCE, truth)]).weights["agree"]


def likelihood(truth):
    return Layer(PROGRAM).likelihood_loss(EVIDENCE, truth).item()


def margin(truth):
    return PROGRAM.loss(EVIDENCE, truth).item()


@pytest.mark.parametrize("use", [learned, likelihood, margin])
@pytest.mark.parametrize(
    ("truth", "remedy"),
    [
        (TRUTH | {"Tag": ["B", "I", "O"]}, r"tag of each token, give list\(enumerate\(names\)\)"),
        (TRUTH | {"Tag": {0: "B", 1: "I", 2: "O"}}, "enumerate"),
        (TRUTH | {"Tag": [1, 2, 0]}, "integer array or tensor of positions"),
        (TRUTH | {"Tag": np.array([1.0, 2.0, 0.0])}, "integer array or tensor of positions"),
        (TRUTH | {"Tag": [[0, 1, 0], [0, 0, 1], [1, 0, 0]]}, "boolean array"),
        (TRUTH | {"On": [1, 0, 1]}, "give True and False"),
        (TRUTH | {"On": [0.9, 0.1, 0.8]}, "log-odds go in scores"),
        (["B", "I", "O"], r'as in \{"Tag": \.\.\., "On": \.\.\.\}, not a list'),
    ],
)
def test_labels_in_a_plain_list(use, truth, remedy):
    with pytest.raises(InputError, match=remedy):
        use(truth)


@pytest.mark.parametrize("use", [learned, likelihood, margin])
def test_the_remedies_work(use):
    for remedy in {"Tag": list(enumerate("BIO"))}, {"Tag": np.array([1, 2, 0])}, {"On": [True, False, True]}:
        assert use(TRUTH | remedy) == pytest.approx(use(TRUTH))


def test_flags_as_facts_are_not_read_as_the_constants_0_and_1():
    scores = {"Tag": np.zeros((3, 3)), "On": [-1, -1, -1]}
    with pytest.raises(InputError, match="give True and False"):
        PROGRAM.solve(Evidence(scores=scores, facts={"On": [0, 0, 1]}))
    assert PROGRAM.solve(Evidence(scores=scores, facts={"On": [1, 0]})).true("On") == [(0,), (1,)]


@pytest.mark.parametrize("use", [PROGRAM.solve, PROGRAM.log_partition])
@pytest.mark.parametrize(
    ("scores", "remedy"),
    [
        ({"Tag": [0.5, 1.0, 2.0]}, r"Tag\(token, tag\) has shape \(3,\); give one axis an argument"),
        ({"On": [(0, 1.5), (1, -2.0)]}, "a dictionary with a tuple for each key"),
        ({"Tag": [torch.zeros(3, requires_grad=True)] * 2}, "torch.stack"),
        ([0.5, 1.0], "a predicate's name for each key"),
    ],
)
def test_scores_in_a_plain_list(use, scores, remedy):
    with pytest.raises(InputError, match=remedy):
        use(Evidence(scores=scores))


def test_evidence_alone_is_no_list_of_examples():
    with pytest.raises(InputError, match="list of pairs"):
        learn(PROGRAM, EVIDENCE)
