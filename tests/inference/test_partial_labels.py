"""An atom labelled None is unknown, and never false."""

import numpy as np
import pytest
import torch

from mlnparse import Evidence, InputError, Program
from mlnparse.inference.weight_learning import METHODS, learn

PROGRAM = Program.from_text(
    "kind = {A, B, C}\nKind(unit, kind!)\nMain(unit)\n"
    "often: 0 Main(i)\nagree: 0 Main(i) ^ Kind(i, A)\nnever: !(Main(i) ^ Kind(i, C))."
)


def sampled(count, often=-1.0, agree=2.0):
    """A third of the examples have every label, a third no Kind, and a third no Main."""
    random = np.random.default_rng(0)
    for number in range(count):
        scores = 1.5 * random.normal(size=(12, 3))
        joint = np.concatenate((scores, scores + often + [agree, 0, -np.inf]), 1)
        main, kind = np.divmod((joint + random.gumbel(size=joint.shape)).argmax(1), 3)
        truth = {"Kind": kind, "Main": main > 0} | [{}, {"Kind": None}, {"Main": None}][number % 3]
        yield Evidence({"unit": 12}, {"Kind": scores}), truth


def test_weights_are_recovered_from_partial_labels():
    learned = learn(PROGRAM, sampled(240))
    assert not learned.skipped
    assert learned.weights == pytest.approx({"often": -1, "agree": 2}, abs=0.25)


@pytest.mark.parametrize("method", METHODS)
def test_unknown_atoms_are_not_learned_as_false(method):
    program = Program.from_text("P(unit)\nalways: 0 P(i)")
    some = {"P": {0: True, 1: None, 2: None, 3: None}}
    learned = learn(
        program, [(Evidence({"unit": 4}), truth) for truth in [some, {"P": None}] * 10], method=method
    )
    assert learned.weights["always"] > 0.9 and not learned.skipped


def test_the_margin_maximises_unknown_atoms_out():
    scores = torch.tensor([[0.0, 1.0, 5.0], [3.0, 0.0, 0.0]], requires_grad=True)
    loss = PROGRAM.loss(Evidence(scores={"Kind": scores}), {"Main": [0], "Kind": None}, margin=0.5)
    loss.backward()
    assert loss.item() == 5 - 1 + 2 * 0.5
    assert scores.grad.tolist() == [[0, -1, 1], [0, 0, 0]]


def test_labels_that_no_completion_mends_are_named():
    evidence, bad = Evidence({"unit": 2}), {"Main": {0: True, 1: None}, "Kind": [(0, "C"), (1, "A")]}
    with pytest.raises(InputError, match="break never, whatever"):
        PROGRAM.loss(evidence, bad)
    assert learn(PROGRAM, [(evidence, bad), *sampled(3)]).skipped == {0: ["never"]}
