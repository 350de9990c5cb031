"""Encoders other than the default."""

import json

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from mlnparse import ModelError
from mlnparse.encoders.encoder import open_encoder
from mlnparse.encoders.pretrained import describe
from tests.encoders.tiny import WIDTH, save_encoder

TEXT = "Buses go. Cars stop."
SPANS = [(0, 9), (10, 20)]


def vectors(folder, text=TEXT, spans=SPANS, poolings=("mean",)):
    return open_encoder(describe(folder)).vectors(text, spans, poolings)


@pytest.fixture
def folder(tmp_path):
    return save_encoder(tmp_path / "encoder")


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "distilbert", "deberta-v2", "modernbert"])
def test_the_poolings_are_means_of_the_whole_models_states(tmp_path, kind):
    folder = save_encoder(tmp_path, kind)
    ids = transformers.AutoTokenizer.from_pretrained(folder)(TEXT, return_tensors="pt").input_ids
    model = transformers.AutoModel.from_pretrained(folder)
    if kind == "modernbert":  # it normalises whichever layer is its last
        model.layers = model.layers[:2]
    with torch.no_grad():
        _, low, high, *_ = (states[0, 1:-1] for states in model(ids, output_hidden_states=True).hidden_states)
    expected = [high[8:], low[8:], high[8:10], high[-3:], high[5:8]]
    found = vectors(folder, poolings=("mean", "low", "first", "last", "before"))[1].reshape(5, WIDTH)
    assert np.allclose(found, torch.stack([states.mean(0) for states in expected]), atol=2e-3)


@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_every_length_is_read_whole_in_the_encoders_own_window(tmp_path, kind):
    encoder = open_encoder(describe(save_encoder(tmp_path, kind)))
    for length in [*range(55, 70), 90, 91, 600]:
        spans = [(place, place + 1) for place in range(length)]
        one, other = (encoder.vectors("a" * (length - 1) + last, spans, ["mean"]) for last in "bc")
        assert np.allclose(one.std(1), 1, atol=0.05)  # every token has a normalised state
        assert not np.allclose(one[-1], other[-1], atol=0.1)


def test_a_tokenizer_without_offsets_is_aligned_with_the_spans(folder):
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (folder / name).unlink()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"猫犬が走る寝。"]
    (folder / "vocab.txt").write_text("\n".join(words), "utf-8")
    kinds = {"word_tokenizer_type": "mecab", "subword_tokenizer_type": "character"}
    config = {"tokenizer_class": "BertJapaneseTokenizer", "mecab_kwargs": {"mecab_dic": "unidic_lite"}}
    (folder / "tokenizer_config.json").write_text(json.dumps(config | kinds))
    text = "猫が走る。\n犬が寝る。"
    ids = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt").input_ids
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(folder)(ids, output_hidden_states=True).hidden_states
    expected = torch.stack([states[2][0, 1:6].mean(0), states[2][0, 6:11].mean(0)])
    assert np.allclose(vectors(folder, text, [(0, 5), (6, 11)]), expected, atol=2e-3)


def test_weights_in_shards_are_read(folder):
    whole = vectors(folder)
    model = transformers.AutoModel.from_pretrained(folder)
    model.save_pretrained(folder / "shards", max_shard_size="10KB")
    for path in folder.glob("tokenizer*"):
        path.rename(folder / "shards" / path.name)
    assert len(list(folder.glob("shards/*.safetensors"))) > 1
    assert np.array_equal(vectors(folder / "shards"), whole)


def test_the_cache_keeps_each_encoders_states_apart(folder, tmp_path, monkeypatch):
    folders = [folder, save_encoder(tmp_path / "other", seed=1)]
    fresh = [vectors(each) for each in folders]
    monkeypatch.setenv("MLNPARSE_CACHE", str(tmp_path / "cache"))
    assert np.array_equal([vectors(each) for each in folders], fresh)
    monkeypatch.setattr("mlnparse.encoders.encoder.Encoder._states", None)
    assert np.array_equal([vectors(each) for each in folders], fresh)
    assert len(list(tmp_path.glob("cache/*"))) == 2


def pickled(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def with_own_code(folder):
    config = json.loads((folder / "config.json").read_text())
    own = {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config", "AutoModel": "mine.Model"}}
    (folder / "config.json").write_text(json.dumps(config | own))
    (folder / "mine.py").write_text("raise SystemExit('this must not run')")


def without_a_layer(folder):
    weights = load_file(folder / "model.safetensors")
    kept = {name: weight.clone() for name, weight in weights.items() if "layer.1." not in name}
    save_file(kept, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (pickled, "pickled weights are never read.*save_pretrained"),
        (with_own_code, "code from elsewhere is never run"),
        (without_a_layer, "lacks weights, such as encoder.layer.1"),
        (lambda folder: [path.unlink() for path in folder.glob("tokenizer*")], "has no tokenizer"),
        (lambda folder: (folder / "config.json").unlink(), "has no config.json"),
        (lambda folder: (folder / "config.json").write_text('{"model_type": "vit"}'), "no text encoder"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"\0" * 9), "cut short, save it again"),
        (lambda folder: folder.rename(folder.with_name("moved")), "is not a folder"),
    ],
)
def test_an_unusable_folder_is_refused_with_the_cause(folder, spoil, message):
    spoil(folder)
    with pytest.raises(ModelError, match=message):
        vectors(folder)
