"""Training with an encoder of the user's, frozen or fine-tuned."""

import json
import random
import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import mlnparse
from mlnparse import Document, InputError, ModelError
from mlnparse.cli import main
from mlnparse.pipeline import fine_tuning
from mlnparse.text.document import Unit
from tests.encoders.tiny import save_encoder

DATA = Path(__file__).parents[2] / "data"
QUICK = {"folds": 2, "hidden": 16, "epochs": 4, "iterations": 5, "tuning_epochs": 1, "tuning_rate": 1e-3}


def invented(seed):
    """Sentences of one made-up word, whose role is whether it has a z. Only the encoder sees letters."""
    generator, text, units = random.Random(seed), "", []
    for _ in range(5):
        letters = generator.choices("abcdefghijklmnop", k=7)
        if marked := generator.random() < 0.5:
            letters[generator.randrange(3)] = "z"
        units.append(Unit(len(text), len(text) + 8, 0, "With" if marked else "Without"))
        text += "".join(letters) + ". "
    return Document(text, id=str(seed), language="en", units=tuple(units), meta={"group": f"g{seed // 2}"})


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def tuned(encoder, tmp_path_factory):
    settings = QUICK | {"tuning_epochs": 8, "tuning_rate": 3e-3, "dropout": 0.1, "epochs": 8}
    documents = map(invented, range(60))
    training = mlnparse.train("roles", documents, encoder=encoder, fine_tune=True, settings=settings)
    training.model.save(folder := tmp_path_factory.mktemp("tuned"))
    return training, folder


def test_fine_tuning_learns_what_the_frozen_encoder_hides(encoder, tuned):
    training, folder = tuned
    settings = vars(training.model.pipelines["en"].scorer.settings)
    frozen = mlnparse.train("roles", map(invented, range(60)), encoder=encoder, settings=settings).model
    unseen = [invented(seed) for seed in range(100, 140)]
    before, after = (
        mlnparse.evaluate(parser, unseen).measures()["macro F1"]
        for parser in (mlnparse.Parser(frozen), mlnparse.load(folder))
    )
    assert after > before + 0.15


def test_the_saved_encoder_is_the_one_that_training_read(tuned, tmp_path):
    training, folder = tuned
    mlnparse.load(folder).model.save(tmp_path / "copy")
    scored = training.held_out[0]
    reopened = mlnparse.load(tmp_path / "copy", device="cpu:0").read(scored.document)
    assert np.array_equal(reopened.features.vectors, scored.features.vectors)


def test_no_held_out_document_or_its_group_is_tuned_on(encoder, monkeypatch):
    seen, real = [], fine_tuning.fine_tuned

    def watched(inputs, *rest):
        seen.extend(features.text.strip() for features in inputs)
        return real(inputs, *rest)

    monkeypatch.setattr(fine_tuning, "fine_tuned", watched)
    documents = [*map(invented, range(20)), replace(invented(20), meta={"auxiliary": True})]
    held_out = mlnparse.train("roles", documents, encoder=encoder, fine_tune=True, settings=QUICK).held_out
    tuned_on = [document for document in documents if document.text.strip() in seen]
    assert (len(tuned_on), len(held_out)) == (13, 8)
    assert not {d.meta.get("group") for d in tuned_on} & {s.document.meta["group"] for s in held_out}


def test_the_same_seed_gives_the_same_folder_and_a_new_model_removes_the_weights(encoder, tmp_path):
    documents = list(map(invented, range(8)))
    for name in ("one", "two"):
        training = mlnparse.train("roles", documents, encoder=encoder, fine_tune=True, settings=QUICK)
        training.model.save(tmp_path / name)
    for name in ("encoder.en.safetensors", "scorer.en.safetensors", "model.json"):
        assert (tmp_path / "one" / name).read_bytes() == (tmp_path / "two" / name).read_bytes()
    mlnparse.train("roles", documents, settings=QUICK).model.save(tmp_path / "one")
    assert not list(tmp_path.glob("one/encoder*"))


@pytest.mark.parametrize(("task", "corpus"), [("discourse", "ja-essays"), ("argument", "ja-arguments")])
def test_the_command_trains_and_parses(encoder, tmp_path, capsys, task, corpus):
    with (DATA / corpus / "train.jsonl").open(encoding="utf-8") as file:
        records = [json.loads(line) | {"meta": {}} for line in islice(file, 5)]
    (data := tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, records)))
    changes = [f"--set={name}={value}" for name, value in QUICK.items()]
    options = ["--encoder", str(encoder), "--fine-tune", "--device", "cpu", *changes]
    assert main(["train", task, str(data), "-o", str(tmp_path / "mine"), *options]) == 0
    assert "the 2 documents that the encoder was not tuned on" in capsys.readouterr().err
    parser = mlnparse.load(tmp_path / "mine")
    scorers = [parser.pipeline().scorer, *parser.pipeline().stages.values()]
    described = {(s.encoder.name, s.encoder.layers, bool(s.encoder.tuned)) for s in scorers if s.encoder}
    assert described == {(str(encoder), (1, 2), True)}
    assert parser(records[0]).edges


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-1])])
def test_missing_or_changed_tuned_weights_are_damage(tuned, tmp_path, spoil):
    spoil(shutil.copytree(tuned[1], tmp_path / "copy") / "encoder.en.safetensors")
    with pytest.raises(ModelError, match=r"damaged.*fine-tuned encoder"):
        mlnparse.load(tmp_path / "copy")


def test_a_local_encoder_that_moved_or_changed_is_named(tmp_path):
    folder = save_encoder(tmp_path / "encoder")
    mlnparse.train("roles", map(invented, range(4)), encoder=folder, settings=QUICK).model.save(
        tmp_path / "m"
    )
    folder.rename(tmp_path / "moved")
    with pytest.raises(ModelError, match="no longer at"):
        mlnparse.load(tmp_path / "m", device="cpu:0")
    save_encoder(folder, seed=1)
    with pytest.raises(ModelError, match="has changed"):
        mlnparse.load(tmp_path / "m", device="cpu:0")
    description = tmp_path / "m" / "model.json"
    description.write_text(description.read_text().replace('/encoder"', '/moved"'))
    assert mlnparse.load(tmp_path / "m")(invented(9)).units[0].label


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (8, {"scorer": "logistic"}, "reads no encoder"),
        (4, {"fine_tune": True}, "three or more groups"),
        (8, {"device": "abacus"}, "--device cpu"),
        (8, {"fine_tune": True, "settings": {"tuning_share": 1}}, "below 1"),
    ],
)
def test_what_cannot_be_trained_is_refused(encoder, count, options, message):
    with pytest.raises(InputError, match=message):
        mlnparse.train("roles", map(invented, range(count)), encoder=encoder, **options)
