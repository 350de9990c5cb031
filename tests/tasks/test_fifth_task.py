"""The architecture page's example of a new task works as printed."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import mlnparse

ROOT = Path(__file__).parents[2]
BLOCKS = dict(re.findall(r"(?s)```(\w+)\n(.*?)```", (ROOT / "docs" / "architecture.md").read_text("utf-8")))


def with_point(essay):
    point = min(set(range(len(essay.units))) - {edge.source for edge in essay.edges})
    units = (replace(unit, label="point" if i == point else "other") for i, unit in enumerate(essay.units))
    return replace(essay, units=tuple(units), edges=())


def test_a_fifth_task_takes_one_module_and_one_rule_file(tmp_path, monkeypatch, capsys):
    from mlnparse.cli import main

    module = ModuleType("mlnparse.tasks.point")
    exec(BLOCKS["python"], vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setattr("mlnparse.pipeline.task.TASKS", ("point",))
    (tmp_path / "point.mln").write_text(BLOCKS["mln"])
    essays = [
        with_point(essay) for essay in mlnparse.read_documents(ROOT / "data" / "ja-essays" / "dev.jsonl")
    ]
    mlnparse.train("point", essays[:40], rules=tmp_path / "point.mln").model.save(tmp_path / "model")
    assert mlnparse.evaluate(mlnparse.load(tmp_path / "model"), essays[40:]).measures()["point F1"] >= 0.3

    command = ["parse", str(ROOT / "examples" / "essay.ja.txt"), "-m", str(tmp_path / "model"), "-f"]
    assert main([*command, "json"]) == 0
    assert [unit["label"] for unit in json.loads(capsys.readouterr().out)["units"]].count("point") == 1
    assert {main([*command, name]) for name in ("text", "html", "csv", "dot")} == {0}
