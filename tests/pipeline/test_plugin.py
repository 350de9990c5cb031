"""The architecture page's example of a task in another package installs and works as printed."""

import json
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import mlnparse
from mlnparse.cli import main
from mlnparse.registry import load_task

ROOT = Path(__file__).parents[2]
BLOCKS = dict(re.findall(r"(?s)```(\w+)\n(.*?)```", (ROOT / "docs" / "architecture.md").read_text("utf-8")))


def with_point(essay):
    point = min(set(range(len(essay.units))) - {edge.source for edge in essay.edges})
    units = (replace(unit, label="point" if i == point else "other") for i, unit in enumerate(essay.units))
    return replace(essay, units=tuple(units), edges=())


def essays(name):
    return [with_point(essay) for essay in mlnparse.read_documents(ROOT / "data" / "ja-essays" / name)]


def test_the_example_imports_only_public_names():
    assert set(re.findall(r"from (mlnparse\S*)", BLOCKS["python"])) == {"mlnparse", "mlnparse.plugin"}


def test_an_installed_package_adds_a_task(tmp_path, monkeypatch, capsys):
    (tmp_path / "source" / "point").mkdir(parents=True)
    (tmp_path / "source" / "pyproject.toml").write_text(BLOCKS["toml"])
    (tmp_path / "source" / "point" / "__init__.py").write_text(BLOCKS["python"])
    install = [sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--target"]
    subprocess.run([*install, tmp_path / "site", tmp_path / "source"], check=True, capture_output=True)
    monkeypatch.syspath_prepend(tmp_path / "site")

    mlnparse.train("point", essays("train.jsonl")).model.save(tmp_path / "model")
    dev = essays("dev.jsonl")
    always_first = sum(essay.units[0].label == "point" for essay in dev) / len(dev)
    assert (
        mlnparse.evaluate(mlnparse.load(tmp_path / "model"), dev).measures()["point F1"] > always_first + 0.1
    )

    command = ["parse", str(ROOT / "examples" / "essay.ja.txt"), "-m", str(tmp_path / "model"), "-f"]
    assert main([*command, "json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert [unit["label"] for unit in record["units"]].count("point") == 1
    assert {main([*command, name]) for name in ("text", "html", "csv", "dot")} == {0}
    assert "The point" in capsys.readouterr().out

    monkeypatch.undo()
    load_task.cache_clear()
    with pytest.raises(mlnparse.ModelError, match=r"no task 'point'.* needs its package installed"):
        mlnparse.load(tmp_path / "model")
    assert mlnparse.Document.from_dict(record).to_dict() == record
