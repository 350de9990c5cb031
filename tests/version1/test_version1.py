"""What users of release 0.1.0 stored opens whole and gives the same results. Public names only."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

import mlnparse

STORED = Path(__file__).parent / "stored"
MODELS = sorted(path.name for path in (STORED / "models").iterdir())
RECORDS = sorted([*STORED.glob("records/*"), *STORED.glob("inputs/*.gold.jsonl")])
BATCH = STORED / "inputs" / "discourse.raw.jsonl"


def records(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def decisions(record):
    """What a parse decided, as a set of facts."""
    units, edges = record.get("units", ()), record.get("edges", ())
    return {
        *(("unit", u["start"], u["end"], u["label"], u.get("stance")) for u in units),
        *(("edge", edge["source"], edge["target"], edge["label"]) for edge in edges),
        ("thesis", record.get("thesis")),
    }


def results(parser, task, name, given):
    """Pairs of what the parser gives now and what the release gave."""
    inputs = mlnparse.read_documents(STORED / "inputs" / f"{task}.{given}.jsonl")
    now = [document.to_dict() for document in parser.pipe(inputs)]
    return list(zip(now, records(STORED / "records" / f"{name}.{given}.jsonl"), strict=True))


def assert_same(now, then):
    assert decisions(now) == decisions(then)
    for field in ("units", "edges"):
        confidences = [[item.get("confidence") for item in record.get(field, ())] for record in (now, then)]
        assert confidences[0] == pytest.approx(confidences[1], abs=0.002)
    for field in ("value", "interval", "scale", "raters"):
        expected = then.get("score", {}).get(field)
        assert now.get("score", {}).get(field) == pytest.approx(expected, abs=0.011)


def holds(now, then):
    """Whether `now` has everything that `then` has. Fields may have been added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], then[key]) for key in then if key != "format_version")
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize("given", ["raw", "units"])
@pytest.mark.parametrize("name", [name for name in MODELS if "transformer" not in name])
def test_a_model_folder_gives_what_it_gave(name, given):
    for now, then in results(mlnparse.load(STORED / "models" / name), name.split("-")[0], name, given):
        assert_same(now, then)


@pytest.mark.parametrize("given", ["raw", "units"])
@pytest.mark.parametrize("name", [name for name in MODELS if "transformer" in name])
def test_a_transformer_model_gives_what_it_gave_in_float_and_nearly_what_it_gave_in_int8(name, given):
    folder, task = STORED / "models" / name, name.split("-")[0]
    for now, then in results(mlnparse.load(folder, device="cpu:0"), task, f"{name}-float", given):
        assert_same(now, then)
    # These tiny models are full of near ties.
    pairs = results(mlnparse.load(folder), task, name, given)
    kept = sum(len(decisions(now) & decisions(then)) for now, then in pairs)
    assert kept >= 0.8 * sum(len(decisions(then)) for _, then in pairs)


@pytest.mark.parametrize("given", ["raw", "units"])
@pytest.mark.parametrize(("name", "keyword"), [("edited", "rules"), ("added", "add_rules")])
def test_an_edited_rule_file_gives_what_it_gave(name, keyword, given):
    parser = mlnparse.load(STORED / "models" / "discourse", **{keyword: STORED / "rules" / f"{name}.mln"})
    for now, then in results(parser, "discourse", name, given):
        assert_same(now, then)


@pytest.mark.parametrize("name", ["edited", "added"])
def test_an_edited_rule_file_still_fits_the_shipped_model(name):
    keyword = "rules" if name == "edited" else "add_rules"
    parser = mlnparse.load("discourse-fast", **{keyword: STORED / "rules" / f"{name}.mln"})
    document = parser(records(BATCH)[0])
    assert document.edges
    if name == "edited":
        assert all(edge.target < edge.source for edge in document.edges)
    else:
        assert {edge.source for edge in document.edges} == set(range(len(document.units))) - {1}


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.stem)
def test_records_open_whole(path):
    assert holds([document.to_dict() for document in mlnparse.read_documents(path)], records(path))


def rows(path):
    if path.suffix == ".jsonl":
        return records(path)
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))
    header, *body = openpyxl.load_workbook(path).active.values
    return [dict(zip(header, row, strict=True)) for row in body]


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx"])
def test_a_half_finished_batch_is_finished(tmp_path, suffix):
    output = shutil.copytree(STORED / "batch", tmp_path / "batch") / f"results.{suffix}"
    command = ["parse", BATCH, "--model", STORED / "models" / "discourse", "-o", output, "--resume"]
    done = subprocess.run([sys.executable, "-m", "mlnparse", *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    expected = records(STORED / "records" / "discourse.raw.jsonl")
    assert [(row["id"], row["text"]) for row in rows(output)] == [(r["id"], r["text"]) for r in expected]
    for row, then in zip(rows(output)[:3], expected, strict=False):
        score = row["score"]["value"] if suffix == "jsonl" else float(row["score"])
        assert score == pytest.approx(then["score"]["value"], abs=0.011)
    # The first row was finished, so it keeps the release's own remarks.
    remarks = rows(output)[0]["feedback"]
    then = expected[0]["feedback"]
    assert remarks == (then if suffix == "jsonl" else "\n".join(remark["message"] for remark in then))
