"""How `stored/` was made: `python make.py FOLDER`, from the root of a checkout of release 0.1.0.

The folder stands for what users of that release keep. Never make it again with later code.
"""

import csv
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import mlnparse

SMALL = {"folds": 2, "max_features": 400, "iterations": 30}
NEURAL = SMALL | {"hidden": 8, "epochs": 12, "batch": 2, "learning_rate": 0.01, "dropout": 0.1}
# Name: the task, the scorer and its settings.
MODELS = {
    "discourse": ("discourse", "logistic", SMALL),
    "discourse-transformer": ("discourse", "transformer", NEURAL | {"views": "mean,low"}),
    "argument": ("argument", "logistic", SMALL),
    "argument-lstm": ("argument", "lstm", NEURAL | {"states": 8, "epochs": 4}),
    "argument-transformer": ("argument", "transformer", NEURAL | {"views": "mean,before", "epochs": 4}),
    "roles": ("roles", "logistic", SMALL),
    "roles-lstm": ("roles", "lstm", NEURAL | {"embedding": 4, "window": 3}),
    "reasons": ("reasons", "logistic", SMALL),
}
# Rows are written to the journal as they come, and the kill leaves it behind.
KILLED = """
import os, signal, mlnparse
from mlnparse.batch import open_writer
parser = mlnparse.load("models/discourse")
with open_writer("xlsx", "batch/results.xlsx") as writer:
    for document in list(mlnparse.read_documents("inputs/discourse.raw.jsonl"))[:2]:
        writer.write(parser(document))
    os.kill(os.getpid(), signal.SIGKILL)
"""


def command(*arguments):
    line = [sys.executable, "-m", "mlnparse", *map(str, arguments)]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout


def records(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def write(path, rows):
    Path(path).write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")


def relabelled(essay, task):
    """An essay as data for another task, with each sentence labelled by its edge."""
    kinds = {edge["source"]: edge["label"] for edge in essay["edges"]}
    names = {"causal": "reason"}
    if task == "roles":
        names = {"causal": "Ground", "additional": "Detail", "multinuclear": "Detail", None: "Claim"}
    units = [unit | {"label": names.get(kinds.get(n), "other")} for n, unit in enumerate(essay["units"])]
    return {"id": essay["id"], "text": essay["text"], "language": "ja", "task": task, "units": units}


def corpora(name):
    essays = records(f"data/ja-essays/{name}.jsonl")
    return {
        "discourse": essays,
        "argument": records(f"data/ja-arguments/{name}.jsonl"),
        "roles": [relabelled(essay, "roles") for essay in essays],
        "reasons": [relabelled(essay, "reasons") for essay in essays],
    }


def english(task):
    """The English examples, labelled by the shipped model. They are both trained on and parsed."""
    parser = mlnparse.load(f"{task}-fast")
    paths = sorted(Path("examples").glob("*.en.txt"))
    parsed = [parser({"id": path.stem, "text": path.read_text("utf-8")}).to_dict() for path in paths]
    kept = ("id", "text", "language", "task", "units", "edges")
    return [{key: record[key] for key in kept if key in record} for record in parsed if record.get("units")]


def write_inputs(task, documents):
    write(f"inputs/{task}.gold.jsonl", documents)
    raw = [{"id": d["id"], "text": d["text"]} for d in documents]
    write(f"inputs/{task}.raw.jsonl", raw)
    spans = [[{"start": u["start"], "end": u["end"]} for u in d["units"]] for d in documents]
    write(f"inputs/{task}.units.jsonl", [d | {"units": units} for d, units in zip(raw, spans, strict=True)])


def write_outputs(name, task, *options):
    for given in ("raw", "units"):
        command("parse", f"inputs/{task}.{given}.jsonl", *options, "-o", f"records/{name}.{given}.jsonl")


def main(folder):
    training, unseen = corpora("train"), corpora("dev")
    examples = {task: english(task) for task in training}
    for part in ("inputs", "models", "records", "rules", "batch"):
        Path(folder, part).mkdir(parents=True)
    os.chdir(folder)
    for task, documents in unseen.items():
        write_inputs(task, [*documents[:3], examples[task][0]])
    for name, (task, scorer, settings) in MODELS.items():
        documents = training[task][:24] + examples[task]
        if name != "discourse":
            documents = [document | {"scores": {}} for document in documents]
        mlnparse.train(task, documents, scorer=scorer, settings=settings).model.save(f"models/{name}")
        write_outputs(name, task, "-m", f"models/{name}")
        if scorer == "transformer":
            write_outputs(f"{name}-float", task, "-m", f"models/{name}", "--device", "cpu:0")

    with open("marked.csv", "w", encoding="utf-8", newline="") as file:
        levels = [(essay["text"], essay["scores"]["intended"]) for essay in unseen["discourse"][10:34]]
        marks = [(text, 2 * level, 2 * level - n % 3 // 2) for n, (text, level) in enumerate(levels)]
        csv.writer(file).writerows([("text", "rater1", "rater2"), *marks])
    command("calibrate", "marked.csv", "-m", "models/discourse", "-o", "models/discourse-calibrated")
    os.remove("marked.csv")
    write_outputs("discourse-calibrated", "discourse", "-m", "models/discourse-calibrated")

    shown = command("rules", "show", "-m", "models/discourse").decode()
    Path("rules/edited.mln").write_text(shown + "\nnear: Link(i, j) => j < i.\n", "utf-8")
    Path("rules/added.mln").write_text("one_root: !(Root(i) ^ Root(j) ^ i < j).\nRoot(1).\n", "utf-8")
    for name, option in (("edited", "--rules"), ("added", "--add-rules")):
        write_outputs(name, "discourse", "-m", "models/discourse", option, f"rules/{name}.mln")

    for suffix in ("jsonl", "csv"):
        path = Path(f"batch/results.{suffix}")
        command("parse", "inputs/discourse.raw.jsonl", "-m", "models/discourse", "-o", path)
        *done, cut, _ = path.read_bytes().splitlines(keepends=True)
        path.write_bytes(b"".join(done) + cut[: len(cut) // 2])
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL


if __name__ == "__main__":
    main(sys.argv[1])
