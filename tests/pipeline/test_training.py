import json
import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pytest

import mlnparse
from mlnparse import InputError, ModelError
from mlnparse.pipeline.parser import Parser

DATA = Path(__file__).parents[2] / "data" / "ja-essays"
TRAIN = [replace(d, scores={}) for d in islice(mlnparse.read_documents(DATA / "train.jsonl"), 40)]
DEV = list(islice(mlnparse.read_documents(DATA / "dev.jsonl"), 15))
QUICK = {"folds": 2, "iterations": 15}


@pytest.fixture(scope="module")
def model():
    return mlnparse.train("discourse", TRAIN, settings=QUICK).model


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "mine"
    model.save(folder)
    return folder


@pytest.fixture
def folder(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "copy")


def test_a_trained_model_beats_linking_to_the_previous_sentence(saved):
    previous = sum(
        edge.target == edge.source - 1 and edge.label == "additional" for d in DEV for edge in d.edges
    ) / sum(len(d.edges) for d in DEV)
    assert mlnparse.evaluate(mlnparse.load(saved), DEV).measures()["both F1"] > previous + 0.05


def test_a_saved_model_parses_as_it_did(model, saved):
    assert list(mlnparse.load(saved).pipe(DEV[:3])) == list(Parser(model).pipe(DEV[:3]))


def test_rule_weights_are_learned(model):
    written = model.task.program("any", model.pipelines["any"].labels)
    learned = model.pipelines["any"].program
    assert [rule.name for rule in learned.rules] == [rule.name for rule in written.rules]
    assert [rule.weight for rule in learned.rules] != [rule.weight for rule in written.rules]


def test_saving_keeps_a_users_files_and_refuses_other_folders(model, folder, tmp_path):
    (folder / "notes.txt").write_text("mine")
    model.save(folder)
    assert (folder / "notes.txt").read_text() == "mine"
    with pytest.raises(InputError, match="not a model folder"):
        model.save(tmp_path)


def test_a_failed_save_leaves_the_old_model(model, folder, monkeypatch):
    def full(arrays):
        raise OSError(28, "No space left on device")

    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    monkeypatch.setattr("mlnparse.pipeline.model.save", full)
    with pytest.raises(InputError, match="No space left"):
        model.save(folder)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
    assert list(folder.parent.iterdir()) == [folder]


@pytest.mark.parametrize("name", ["model.json", "scorer.safetensors"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_cut_file_is_a_clear_error(folder, name, kept):
    data = (folder / name).read_bytes()
    (folder / name).write_bytes(data[: int(kept * len(data))])
    with pytest.raises(ModelError, match="damaged"):
        mlnparse.load(folder)


def test_a_newer_folder_asks_for_an_upgrade(folder):
    description = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(description | {"format_version": 99}))
    with pytest.raises(ModelError, match="upgrade mlnparse"):
        mlnparse.load(folder)


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([], "no documents"),
        (["Only text."], "no labelled units"),
        ([replace(d, edges=()) for d in TRAIN], "no labels of the task"),
        ([replace(d, edges=(replace(d.edges[0], label="because"),)) for d in TRAIN], "'because', not one of"),
    ],
    ids=["none", "unlabelled", "no edges", "other labels"],
)
def test_unusable_training_data_is_named(documents, message):
    with pytest.raises(InputError, match=message):
        mlnparse.train("discourse", documents)
