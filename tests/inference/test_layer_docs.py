"""Runs the layer's page, and its tutorial at a small size."""

import doctest
import runpy
from textwrap import indent

from mlnparse import Program, read_documents
from tests.inference.test_docs import ROOT, blocks

SCRIPT = ROOT / "examples" / "through_rules.py"


def test_the_examples():
    failed, attempted = doctest.testfile(
        str(ROOT / "docs" / "layer.md"), module_relative=False, encoding="utf-8"
    )
    assert attempted and not failed


def test_the_page_quotes_the_tutorials_files():
    assert Program.from_text(blocks("layer.md", "mln")[0]) == Program.load(SCRIPT.with_name("arguments.mln"))
    assert all(indent(code, "    ") in SCRIPT.read_text("utf-8") for code in blocks("layer.md", "python"))


def test_the_tutorial_beats_the_commonest_role(capsys):
    tutorial, folder = runpy.run_path(str(SCRIPT)), ROOT / "data" / "ja-arguments"
    tutorial["main"](folder / "train.jsonl", folder / "dev.jsonl", steps=30)
    roles = [unit.label for essay in read_documents(folder / "dev.jsonl") for unit in essay.units]
    assert float(capsys.readouterr().out.split()[0]) > max(map(roles.count, set(roles))) / len(roles) + 0.05
