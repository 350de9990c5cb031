"""The default encoder."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import mlnparse
from mlnparse import InputError
from mlnparse.encoders.description import DEFAULT_ENCODER
from mlnparse.encoders.encoder import open_encoder, shared_encoder
from mlnparse.scorers.settings import VIEWS

STORED = Path(__file__).parents[1] / "version1" / "stored"
TEXT = "Buses should be free. 運賃が下がれば、車は減るからだ。 Fewer cars make for cleaner air."
SPANS = [(0, 21), (22, 38), (39, len(TEXT))]


@pytest.fixture(scope="module")
def in_float():
    return shared_encoder(DEFAULT_ENCODER, "cpu:0").vectors(TEXT, SPANS, VIEWS)


def test_the_uncentred_rounding_keeps_the_bias_that_stored_models_have_learned():
    # The whole texts' `mean` and `low` vectors, from release 0.1.0 on a CPU with AVX-512.
    released = np.load(Path(__file__).with_name("released.npy")).astype(np.float32)
    documents = list(mlnparse.read_documents(STORED / "inputs" / "discourse.raw.jsonl"))

    def distance(centred):
        encoder = shared_encoder(replace(DEFAULT_ENCODER, centred=centred))
        vectors = [encoder.vectors(d.text, [(0, len(d.text))], ["mean", "low"]) for d in documents]
        return np.linalg.norm(np.concatenate(vectors) - released)

    assert distance(centred=False) < 0.2 * distance(centred=True)


def test_a_model_trained_in_float_asks_for_the_rounding_that_is_close_to_float(tmp_path):
    documents = mlnparse.read_documents(STORED / "inputs" / "reasons.gold.jsonl")
    settings = {"folds": 2, "epochs": 1, "hidden": 2, "iterations": 2}
    training = mlnparse.train("reasons", documents, scorer="transformer", device="cpu:0", settings=settings)
    training.model.save(tmp_path)
    assert mlnparse.load(tmp_path).pipeline().scorer.encoder == replace(DEFAULT_ENCODER, centred=True)


def test_centred_int8_stays_close_to_the_float_pass_of_transformers(in_float):
    encoder = shared_encoder(replace(DEFAULT_ENCODER, centred=True))
    assert encoder.transformer.form.startswith("int8")
    # Centred, since a few large channels make any two of this encoder's vectors alike.
    centre = in_float.mean(0, dtype=np.float32)
    error = encoder.vectors(TEXT, SPANS, VIEWS).astype(np.float32) - in_float
    assert 0 < np.linalg.norm(error) < 0.2 * np.linalg.norm(in_float - centre)


@pytest.mark.parametrize("missing", ["the package", "an operator"])
def test_without_the_int8_engine_it_runs_in_float(in_float, monkeypatch, missing):
    if missing == "the package":
        monkeypatch.delitem(sys.modules, "mlnparse.encoders.quantised", raising=False)
        monkeypatch.setitem(sys.modules, "onnxruntime", None)
    else:
        monkeypatch.setattr("mlnparse.encoders.quantised.HEADS", 12.0)  # no Reshape takes a float shape
    assert np.array_equal(open_encoder(DEFAULT_ENCODER).vectors(TEXT, SPANS, VIEWS), in_float)


def test_int8_is_the_same_on_any_number_of_threads_and_without_pytorchs_quantised_engine(monkeypatch):
    expected = shared_encoder(DEFAULT_ENCODER).vectors(TEXT * 6, SPANS, VIEWS)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    monkeypatch.setattr(torch.ops, "quantized", None, raising=False)
    assert np.array_equal(open_encoder(DEFAULT_ENCODER).vectors(TEXT * 6, SPANS, VIEWS), expected)


def test_the_default_model_turns_telemetry_off_in_time_and_never_imports_transformers():
    code = """
import os, sys, mlnparse
def check(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ.get("ORT_DISABLE_TELEMETRY") == "1"
sys.addaudithook(check)
mlnparse.load("reasons")("It is so.")
assert "onnxruntime" in sys.modules and "transformers" not in sys.modules
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", code], check=True, env=environment)


def test_the_end_of_a_text_longer_than_the_window_is_read():
    start = " ".join(f"Item {number} is on the list." for number in range(120)) + " "
    endings = ["The river froze over.", "The river froze over in May.", "Taxes must be cut now."]
    same, similar, other = (
        shared_encoder(DEFAULT_ENCODER)
        .vectors(start + ending, [(len(start), len(start + ending))], ["mean"])[0]
        .astype(float)
        for ending in endings
    )
    assert 0 < np.linalg.norm(same - similar) < np.linalg.norm(same - other)


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="--device cpu"):
        shared_encoder(DEFAULT_ENCODER, "abacus")
