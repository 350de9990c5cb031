import numpy as np
import pytest
import torch

from mlnparse import InputError, ModelError
from mlnparse.encoders import encoder
from mlnparse.encoders.description import DEFAULT_ENCODER
from mlnparse.encoders.encoder import download, shared_encoder
from mlnparse.encoders.transformer import Transformer

TEXT = "Buses should be free. 運賃が下がれば、車は減るからだ。 Fewer cars make for cleaner air."


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    monkeypatch.delenv("MLNPARSE_CACHE", raising=False)


def test_our_forward_pass_is_that_of_transformers_and_int8_stays_close():
    from transformers import AutoModel, AutoTokenizer

    ids = AutoTokenizer.from_pretrained(DEFAULT_ENCODER.name, revision=DEFAULT_ENCODER.revision)(
        TEXT
    ).input_ids
    model = AutoModel.from_pretrained(
        DEFAULT_ENCODER.name, revision=DEFAULT_ENCODER.revision, add_pooling_layer=False
    )
    with torch.inference_mode():
        states = model(torch.tensor([ids]), output_hidden_states=True).hidden_states
    expected = torch.stack([states[layer][0] for layer in DEFAULT_ENCODER.layers], 1)
    assert torch.allclose(
        Transformer(download(DEFAULT_ENCODER, "model.safetensors"), DEFAULT_ENCODER.layers)(ids),
        expected,
        atol=1e-3,
    )
    (ours,) = shared_encoder(DEFAULT_ENCODER).vectors(TEXT, [(0, len(TEXT))], ["mean"])
    assert torch.cosine_similarity(torch.tensor(ours).float(), expected[1:-1, 1].mean(0), 0) > 0.99


def test_the_end_of_a_text_longer_than_the_window_is_read():
    start = " ".join(f"Item {number} is on the list." for number in range(120)) + " "
    endings = ["The river froze over.", "The river froze over in May.", "Taxes must be cut now."]
    same, similar, other = (
        shared_encoder(DEFAULT_ENCODER)
        .vectors(start + ending, [(len(start), len(start + ending))], ["mean"])[0]
        .astype(float)
        for ending in endings
    )
    assert 0 < np.linalg.norm(same - similar) < np.linalg.norm(same - other)


def test_cached_states_are_the_states(tmp_path, monkeypatch):
    fresh = shared_encoder(DEFAULT_ENCODER)._tokens_and_states(TEXT)[1]
    monkeypatch.setenv("MLNPARSE_CACHE", str(tmp_path / "new"))
    for _ in range(2):
        assert torch.equal(shared_encoder(DEFAULT_ENCODER)._tokens_and_states(TEXT)[1], fresh)
    assert len(list(tmp_path.glob("new/*"))) == 1


def test_a_failed_download_names_the_fast_model(monkeypatch):
    def offline(*arguments, **options):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(ModelError, match=r"could not be downloaded.*discourse-fast"):
        encoder.Encoder(DEFAULT_ENCODER, "cpu")


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="--device cpu"):
        shared_encoder(DEFAULT_ENCODER, "abacus")
