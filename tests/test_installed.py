"""On a machine that has no wheels of PyTorch or python-mip."""

import csv
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest

import mlnparse

ROOT = Path(__file__).parents[1]
ESSAY, TRAINING = "examples/essay.en.txt", "data/ja-arguments/dev.jsonl"
SMOKERS = ["examples/smokers.mln", "examples/smokers.db"]
WITHOUT = """
import sys
class Absent:
    def find_spec(self, name, path=None, target=None):
        if name in ("torch", "pyro", "transformers", "onnx", "onnxruntime", "mip"):
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent())
from mlnparse.cli import run
run()
"""


def run(*arguments):
    return subprocess.run(
        [sys.executable, "-c", WITHOUT, *arguments], cwd=ROOT, capture_output=True, text=True
    )


@pytest.mark.parametrize("task", ["discourse", "argument", "roles", "reasons"])
def test_the_fast_models_run(task):
    done = run("parse", ESSAY, "--model", f"{task}-fast", "--format", "json")
    assert done.returncode == 0, done.stderr
    assert '"units"' in done.stdout


def test_the_engine_runs():
    assert "Cancer" in run("infer", *SMOKERS, "--marginals").stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["parse", ESSAY], ["package torch", "use a -fast model"]),
        (["train", "argument", TRAINING, "--fine-tune", "-o", "unwritten"], ["torch", "--scorer logistic"]),
        (["infer", *SMOKERS, "--solver", "cbc"], ["package mip", "use highs"]),
        (["parse", ESSAY, "-m", "discourse-fast", "--solver", "cbc"], ["package mip", "use highs"]),
        (["learn", *SMOKERS, "-q", "Smokes", "--intervals"], ["package pyro-ppl", "leave out --intervals"]),
    ],
)
def test_the_rest_says_what_is_missing(arguments, words):
    done = run(*arguments)
    assert done.returncode == 2
    assert all(word in done.stderr for word in words), done.stderr
    assert "Traceback" not in done.stderr


def test_one_rater_is_calibrated_and_several_say_what_is_missing(tmp_path):
    essays = islice(mlnparse.read_documents(ROOT / "data" / "ja-essays" / "dev.jsonl"), 12)
    rows = [(essay.text, essay.scores["intended"], essay.scores["intended"]) for essay in essays]
    with (tmp_path / "marked.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "rater1", "rater2"), *rows])
    command = ["calibrate", tmp_path / "marked.csv", "-m", "discourse-fast", "-o", tmp_path / "mine"]
    assert "give one column of marks" in run(*command).stderr
    assert run(*command, "--rater", "rater1").returncode == 0
