"""Downloads, against a stand-in for the hub's client."""

import errno
import shutil
import ssl
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, errors

from mlnparse import ModelError
from mlnparse.encoders.description import DEFAULT_ENCODER
from mlnparse.encoders.encoder import open_encoder
from mlnparse.encoders.pretrained import describe
from mlnparse.encoders.sources import file_of
from tests.encoders.tiny import WIDTH, save_encoder


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, and no hub."""
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    monkeypatch.setattr("mlnparse.encoders.hub.getproxies", dict)
    return tmp_path


def snapshot(cache, name, revision):
    folder = cache / f"models--{name.replace('/', '--')}" / "snapshots" / revision
    folder.mkdir(parents=True)
    return folder


def answered(status, kind=errors.HfHubHTTPError):
    return kind("no", response=SimpleNamespace(status_code=status, headers={}, request=None))


def wrapped(cause):
    error = errors.LocalEntryNotFoundError("Please check your connection")
    error.__cause__ = cause
    return error


def fail_with(monkeypatch, error):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setattr("huggingface_hub.hf_hub_download", fail)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (OSError(errno.ENOSPC, "full"), "is full; free some space, or set HF_HOME"),
        (RuntimeError("IO Error: No space left on device (os error 28)"), "is full"),
        (PermissionError(errno.EACCES, "Permission denied", "hub"), "cannot be written.*set HF_HOME"),
        (wrapped(errors.OfflineModeIsEnabled()), "HF_HUB_OFFLINE is set.*unset"),
        (wrapped(answered(429)), "limiting requests.*wait"),
        (wrapped(answered(503)), "is failing.*later"),
        (wrapped(answered(407)), "a proxy on the way.*HTTPS_PROXY"),
        (wrapped(ssl.SSLCertVerificationError()), "not trusted.*SSL_CERT_FILE"),
        (answered(401, errors.GatedRepoError), "accept its terms"),
        (answered(401, errors.RepositoryNotFoundError), "no such model"),
        (wrapped(ConnectionRefusedError()), "try again online"),
    ],
)
def test_a_failed_download_names_its_cause_and_remedy(cache, monkeypatch, error, message):
    fail_with(monkeypatch, error)
    with pytest.raises(ModelError, match=f"{message}.*discourse-fast"):
        open_encoder(DEFAULT_ENCODER)


def test_a_proxy_is_blamed_without_showing_its_password(cache, monkeypatch):
    fail_with(monkeypatch, wrapped(ConnectionRefusedError()))
    monkeypatch.setattr("mlnparse.encoders.hub.getproxies", lambda: {"https": "http://me:secret@proxy"})
    with pytest.raises(ModelError, match=r"the proxy did not reach.*HTTPS_PROXY") as raised:
        open_encoder(DEFAULT_ENCODER)
    assert "secret" not in str(raised.value)


@pytest.fixture(scope="module")
def whole():
    names = ("config.json", "tokenizer.json", "model.safetensors")
    return {name: file_of(DEFAULT_ENCODER, name) for name in names}


@pytest.mark.parametrize("device", ["cpu", "cpu:0"])
@pytest.mark.parametrize("cut", ["tokenizer.json", "model.safetensors"])
def test_a_cut_file_in_the_cache_names_the_folder_to_delete(whole, cache, cut, device):
    folder = snapshot(cache, DEFAULT_ENCODER.name, DEFAULT_ENCODER.revision)
    for name, path in whole.items():
        if name == cut:
            with path.open("rb") as file:
                (folder / name).write_bytes(file.read(100_000))
        else:
            (folder / name).symlink_to(path)
    with pytest.raises(ModelError, match=r"cut short, delete \S+--xlm-roberta-base and run again"):
        open_encoder(DEFAULT_ENCODER, device)


@pytest.mark.parametrize("absent", [answered(404, errors.RemoteEntryNotFoundError), wrapped(answered(404))])
def test_a_repository_is_pinned_and_fetched_once_without_code_or_pickles(cache, monkeypatch, absent):
    remote, folder, asked = save_encoder(cache / "remote"), snapshot(cache, "us/tiny", "a" * 40), []

    def download(repository, name, revision):
        asked.append(name)
        if not (remote / name).exists():
            raise absent
        return shutil.copy(remote / name, folder)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    description = describe("us/tiny")
    assert description.stored() == {"name": "us/tiny", "revision": "a" * 40, "layers": [1, 2]}
    assert open_encoder(description).vectors("Yes.", [(0, 4)], ["mean"]).shape == (1, WIDTH)
    assert not [name for name in asked if name.endswith((".py", ".bin"))]
    fail_with(monkeypatch, wrapped(errors.OfflineModeIsEnabled()))
    assert open_encoder(description).description == description
