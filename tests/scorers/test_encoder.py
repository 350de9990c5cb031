import numpy as np
import pytest
import torch

from mlnparse import InputError, ModelError
from mlnparse.scorers import encoder
from mlnparse.scorers.encoder import LAYERS, REPOSITORY, REVISION, download, shared_encoder
from mlnparse.scorers.transformer import Transformer

TEXT = "Buses should be free. 運賃が下がれば、車は減るからだ。 Fewer cars make for cleaner air."


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    monkeypatch.delenv("MLNPARSE_CACHE", raising=False)


def test_our_forward_pass_is_that_of_transformers_and_int8_stays_close():
    from transformers import AutoModel, AutoTokenizer

    ids = AutoTokenizer.from_pretrained(REPOSITORY, revision=REVISION)(TEXT).input_ids
    model = AutoModel.from_pretrained(REPOSITORY, revision=REVISION, add_pooling_layer=False)
    with torch.inference_mode():
        states = model(torch.tensor([ids]), output_hidden_states=True).hidden_states
    expected = torch.stack([states[layer][0] for layer in LAYERS], 1)
    assert torch.allclose(Transformer(download("model.safetensors"), LAYERS)(ids), expected, atol=1e-3)
    (ours,) = shared_encoder().vectors(TEXT, [(0, len(TEXT))], ["mean"])
    assert torch.cosine_similarity(torch.tensor(ours).float(), expected[1:-1, 1].mean(0), 0) > 0.99


def test_the_end_of_a_text_longer_than_the_window_is_read():
    start = " ".join(f"Item {number} is on the list." for number in range(120)) + " "
    endings = ["The river froze over.", "The river froze over in May.", "Taxes must be cut now."]
    same, similar, other = (
        shared_encoder()
        .vectors(start + ending, [(len(start), len(start + ending))], ["mean"])[0]
        .astype(float)
        for ending in endings
    )
    assert 0 < np.linalg.norm(same - similar) < np.linalg.norm(same - other)


def test_cached_states_are_the_states(tmp_path, monkeypatch):
    fresh = shared_encoder()._tokens_and_states(TEXT)[1]
    monkeypatch.setenv("MLNPARSE_CACHE", str(tmp_path / "new"))
    for _ in range(2):
        assert torch.equal(shared_encoder()._tokens_and_states(TEXT)[1], fresh)
    assert len(list(tmp_path.glob("new/*"))) == 1


def test_a_failed_download_names_the_fast_model(monkeypatch):
    def offline(*arguments, **options):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(ModelError, match=r"could not be downloaded.*discourse-fast"):
        encoder.Encoder("cpu")


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="--device cpu"):
        shared_encoder("abacus")
