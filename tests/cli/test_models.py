"""The commands about models: train, evaluate and rules."""

import json
from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "data" / "ja-essays"


@pytest.fixture
def gold(tmp_path):
    path = tmp_path / "gold.jsonl"
    path.write_bytes(b"".join((DATA / "train.jsonl").read_bytes().splitlines(True)[:20]))
    return path


def test_a_trained_model_is_compared_with_a_shipped_one(run, gold, tmp_path):
    status, out, _ = run("train", "discourse", gold, "-o", tmp_path / "mine", "--set", "folds=2")
    assert (status, out) == (0, "")
    status, out, _ = run(
        "evaluate",
        DATA / "dev.jsonl",
        "-m",
        tmp_path / "mine",
        "--against",
        "discourse-fast",
        "--format",
        "json",
    )
    row = json.loads(out)["measures"]["both F1"]
    assert row["interval"][0] < row["value"] < row["baseline"]
    assert row["p"] < 0.05


def test_evaluate_shows_what_a_rule_loses(run, gold, tmp_path):
    (tmp_path / "bad.mln").write_text("!Edge(i, j, Causal).")
    status, out, _ = run("evaluate", gold, "-m", "discourse-fast", "--add-rules", tmp_path / "bad.mln")
    assert status == 0
    (line,) = (line for line in out.splitlines() if line.startswith("both recall"))
    assert float(line.split()[-2]) < -0.05


def test_shown_rules_pass_the_check(run, tmp_path):
    (tmp_path / "my.mln").write_text(run("rules", "show")[1], "utf-8")
    status, out, _ = run("rules", "check", tmp_path / "my.mln")
    assert status == 0 and "no mistakes" in out


def test_a_mistake_gets_its_place_and_the_nearest_name(run, tmp_path):
    (tmp_path / "my.mln").write_text("\n1.0 Lnik(i, j) => j < i\n")
    status, _, err = run("rules", "check", tmp_path / "my.mln", "--model", "discourse-fast")
    assert status == 2
    assert "my.mln:2:5" in err and "^" in err and "Link" in err


def test_rules_for_each_language_ask_which(run):
    status, _, err = run("rules", "show", "-m", "roles-fast")
    assert status == 2 and "--language" in err
    assert "CONCLUSION" in run("rules", "show", "-m", "roles-fast", "--language", "ja")[1]


def test_every_added_rule_file_counts(run, tmp_path):
    options = []
    for kind in ("Causal", "Additional"):
        (tmp_path / kind).write_text(f"!Edge(i, j, {kind}).")
        options += ["--add-rules", tmp_path / kind]
    out = run(
        "parse", DATA.parents[1] / "examples" / "essay.en.txt", "-m", "discourse-fast", "-f", "json", *options
    )[1]
    assert {edge["label"] for edge in json.loads(out)["edges"]} == {"multinuclear"}
