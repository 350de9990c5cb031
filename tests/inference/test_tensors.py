"""Scores and labels in the forms that PyTorch users have them."""

import numpy as np
import pytest
import torch

from mlnparse import Evidence, InputError, Program
from mlnparse.inference.weight_learning import learn

TAGS = Program.from_text(
    "tag = {O, B, I}\nTag(tok, tag!)\nreal T(tag, tag)\ninside: Tag(i + 1, I) => !Tag(i, O).\n"
    "chain: 1 (Tag(i, a) ^ Tag(i + 1, b)) * T(a, b)"
)
SCORES = torch.tensor(np.random.default_rng(0).normal(size=(4, 3)))
GIVEN = Evidence(scores={"Tag": SCORES})
MASKED = Evidence(scores={"Tag": np.array([[0, -np.inf, 0]])})
GOLD = torch.tensor([1, 2, 0, 0])
HOT = torch.nn.functional.one_hot(GOLD)


@pytest.mark.parametrize("labels", [GOLD, HOT, HOT.float()])
def test_labels_as_positions_or_as_zeros_and_ones(labels):
    listed = {"Tag": list(enumerate("BIOO"))}
    assert TAGS.loss(GIVEN, {"Tag": labels}) == TAGS.loss(GIVEN, listed) > 0
    program = TAGS.extend("plain: 0 Tag(i, O)")
    assert learn(program, [(GIVEN, {"Tag": labels})]).weights == learn(program, [(GIVEN, listed)]).weights


@pytest.mark.parametrize(
    ("evidence", "labels", "message"),
    [
        (GIVEN, torch.tensor([0, 0, 2, 0]), r"inside \(i=1\)"),
        (GIVEN, torch.tensor([0, -1, 0, 0]), "from 0 to 2"),
        (GIVEN, [(0, "O")], r"Tag.*=1\)"),
        (MASKED, [(0, "B")], r"forbids Tag\(0, B\) to be true"),
        (Evidence({}, {"Tag": SCORES}, {"T": {("O", "I"): -np.inf}}), GOLD, "write a hard rule"),
    ],
)
def test_the_loss_names_what_is_wrong(evidence, labels, message):
    with pytest.raises(InputError, match=message):
        TAGS.loss(evidence, {"Tag": labels})


def test_a_cycle_in_the_labels_is_named():
    with pytest.raises(InputError, match=r"the cycle (1, 2|2, 1)"):
        Program.from_text("L(n, n)\nACYCLIC L.").loss(Evidence({"n": 3}), {"L": [(1, 2), (2, 1)]})


def test_transitions_train_as_the_scores_of_a_definition():
    program = TAGS.extend("Step(i, a, b) := Tag(i, a) ^ Tag(i + 1, b)")
    steps = torch.zeros(3, 3, requires_grad=True)
    program.loss(Evidence(scores={"Tag": SCORES, "Step": steps.expand(4, -1, -1)}), {"Tag": GOLD}).backward()
    assert steps.grad.abs().sum() > 0 and steps.grad.sum() == 0


def test_why_tells_a_mask_from_a_fact():
    text = str(TAGS.solve(MASKED).why("Tag", (0, "B")))
    assert "score is -inf" in text and "because of the infinite score of Tag(0, B)" in text


def test_one_evidence_is_no_batch():
    with pytest.raises(InputError, match="use solve"):
        TAGS.solve_all(GIVEN)
