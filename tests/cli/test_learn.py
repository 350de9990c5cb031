import re
from pathlib import Path

import pytest

from mlnparse import Program

RULES = "Smokes(person)\r\nCancer(person)\r\n// mine\r\nrisk: Smokes(x) => Cancer(x)\r\nrare: 0 Cancer(x)\r\n"


@pytest.fixture
def files(tmp_path):
    lines = [f"{'!' * (n >= 40)}Smokes(P{n})" for n in range(80)] + [f"Cancer(P{n})" for n in range(10, 50)]
    (tmp_path / "a.mln").write_bytes(RULES.encode())
    (tmp_path / "a.db").write_text("\n".join(lines))
    return tmp_path / "a.mln", tmp_path / "a.db"


def test_weights_from_a_database(run, files, tmp_path):
    assert run("learn", *files, "--query", "Cancer", "--prior", 100, "-o", tmp_path / "b.mln").status == 0
    text = (tmp_path / "b.mln").read_bytes().decode()
    assert [rule.weight for rule in Program.from_text(text).rules] == pytest.approx([2.197, -1.099], abs=0.01)
    assert re.sub(r"-?[\d.]+ ", "", text) == RULES.replace("0 ", "")


def test_an_input_is_never_overwritten(run, files):
    assert run("learn", *files, "-o", files[0]).status == 2
    assert files[0].read_bytes().decode() == RULES


def test_only_labels_may_be_unknown(run, files):
    files[1].write_text("?Smokes(Anna)\nSmokes(Bob)")
    assert run("learn", *files).status == 0
    assert "query Smokes" in run("learn", *files, "--query", "Cancer").err


def test_an_added_rule_is_learned_beside_a_models_rules(run, tmp_path):
    essays = Path("data/ja-essays/dev.jsonl").read_text("utf-8").splitlines()[:8]
    (tmp_path / "gold.jsonl").write_text("\n".join(essays), "utf-8")
    (tmp_path / "mine.mln").write_text("// far\nfar: 0 Link(i, j) ^ i > j + 5\n")
    status, out, err = run(
        "learn", tmp_path / "mine.mln", tmp_path / "gold.jsonl", "--model", "discourse-fast"
    )
    assert status == 0 and "1 weight(s) from 8 of 8" in err
    assert re.fullmatch(r"// far\nfar: -?\d\.\d+ Link\(i, j\) \^ i > j \+ 5\n", out)
    assert "add --model" in run("learn", "examples/smokers.mln", tmp_path / "gold.jsonl").err


def test_notes_at_the_output_are_kept_as_a_backup(run, files, tmp_path):
    (notes := tmp_path / "notes.md").write_text("mine")
    assert "notes.backup-1.md" in run("learn", *files, "-o", notes).err
    assert run("learn", *files, "-o", notes, "--force").status == 0
    assert [path.read_text() for path in tmp_path.glob("*backup*")] == ["mine"]
    assert run("learn", *files, "-o", files[1], "--force").status == 2
