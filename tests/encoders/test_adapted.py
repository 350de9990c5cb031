"""The fine-tuned layers above the default encoder."""

import pickle
from dataclasses import replace

import pytest
import torch

from mlnparse.encoders.adapted import WINDOW, AdaptedLayers
from mlnparse.encoders.description import DEFAULT_ENCODER
from mlnparse.encoders.pretrained import PretrainedTransformer
from mlnparse.encoders.tokens import tokenizer_of
from mlnparse.pipeline.model import open_model
from tests.essays import ESSAYS


@pytest.fixture(scope="module")
def states():
    """An essay's states in layers 8 and 10, as `transformers` computes them."""
    ids, _ = tokenizer_of(DEFAULT_ENCODER)("".join(ESSAYS["ja"]), ())
    with torch.no_grad():
        return PretrainedTransformer(replace(DEFAULT_ENCODER, layers=(8, 10)), "cpu")(ids).unbind(1)


@pytest.fixture(scope="module")
def shipped():
    return open_model("discourse").pipelines["any"].stages["tagger_ja"].members[0][2].adapted


@torch.no_grad()
def test_untrained_adapters_leave_the_pretrained_layers(states):
    eighth, tenth = states
    torch.testing.assert_close(AdaptedLayers().layers(eighth), tenth, atol=1e-3, rtol=1e-3)


@torch.no_grad()
def test_int8_is_far_closer_to_float_than_the_adapters_move_it(states, shipped):
    eighth, tenth = states
    tuned = shipped.layers(eighth)
    assert 0 < (shipped(eighth) - tuned).norm() < (tenth - tuned).norm() / 5


@torch.no_grad()
def test_a_long_text_is_read_whole_in_windows(states, shipped):
    window = states[0].repeat(9, 1)[:WINDOW]
    assert torch.equal(shipped(window.repeat(3, 1)), shipped(window).repeat(3, 1))


@torch.no_grad()
def test_layers_that_have_run_can_be_sent_to_another_process(states, shipped):
    before = shipped(states[0])
    assert torch.equal(pickle.loads(pickle.dumps(shipped))(states[0]), before)
