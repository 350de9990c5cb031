"""Where an encoder's files are: in the hub's cache, or in a folder of the user's."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlnparse.encoders.description import DEFAULT_ENCODER, LOCAL, EncoderDescription
from mlnparse.encoders.hub import cached, download
from mlnparse.errors import MlnparseError, ModelError

CONFIG, WEIGHTS, SHARDS = "config.json", "model.safetensors", "model.safetensors.index.json"
# Nothing else is fetched, and so no code and no pickle.
TOKENIZER_FILES = (
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.txt", "vocab.json", "merges.txt", "bpe.codes", "entity_vocab.json"),
    *("sentencepiece.bpe.model", "spiece.model", "spm.model", "tokenizer.model"),
)


def pinned(name: str | os.PathLike[str]) -> tuple[str, str]:
    """The name and the present revision of a folder or, if there is no such folder, of a repository."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        return str(folder.resolve()), _digest(folder)
    if not isinstance(name, str) or folder.is_absolute() or name.startswith("."):
        raise ModelError(f"{name} is not a folder; an encoder is a folder, or a name on huggingface.co")
    return name, file_of(EncoderDescription(name, None, ()), CONFIG).parent.name


def is_default(description: EncoderDescription) -> bool:
    """Whether it is the default encoder, or was fine-tuned from it."""
    return (description.name, description.revision) == (DEFAULT_ENCODER.name, DEFAULT_ENCODER.revision)


def file_of(description: EncoderDescription, name: str) -> Path:
    if path := _found(description, name):
        return path
    raise ModelError(
        f"the encoder {description.name} has no {name}; check its name, or save it with transformers"
    )


def folder_of(description: EncoderDescription) -> Path:
    """A folder with all that `transformers` reads. A user's folder must be as it was in training."""
    folder = Path(description.name)
    if description.is_local and not folder.is_dir():
        raise ModelError(
            f"the model's encoder is no longer at {folder}; put it back, or write its new path in model.json"
        )
    if description.is_local and _digest(folder) != description.revision:
        raise ModelError(
            f"the encoder at {folder} has changed since the model was trained; restore it, or train again"
        )
    folder = file_of(description, CONFIG).parent
    # The weights come last, so once they and a tokenizer are on disk, the hub is asked nothing more.
    if not (_on_disk(description, WEIGHTS, SHARDS) and _on_disk(description, *TOKENIZER_FILES)):
        for name in ("tokenizer.json",) if is_default(description) else TOKENIZER_FILES:
            _found(description, name)
        if not _found(description, WEIGHTS):
            _found(description, SHARDS)
    if not _on_disk(description, WEIGHTS):
        if not (index := _on_disk(description, SHARDS)):
            raise ModelError(
                f"the encoder {description.name} has no {WEIGHTS}, and pickled weights are never read; "
                "if you trust them, load it with transformers, call save_pretrained, and name that folder"
            )
        with reading(description, folder):
            shards = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
            if not all(shard.endswith(".safetensors") for shard in shards):
                raise ValueError("its weights are not all safetensors")
        for shard in shards:
            file_of(description, shard)
    return folder


@contextmanager
def reading(description: EncoderDescription, folder: Path) -> Iterator[None]:
    """Put whatever goes wrong in the block down to the encoder's files in `folder`."""
    try:
        yield
    except (MlnparseError, MemoryError, NotImplementedError):
        raise
    except Exception as error:  # tokenizers raises Exception itself
        cause = str(error).strip().partition("\n")[0]
        # In the hub's cache, a revision's folder is REPOSITORY/snapshots/COMMIT.
        remedy = "save it again" if description.is_local else f"delete {folder.parents[1]} and run again"
        raise ModelError(
            f"the encoder {description.name} cannot be read ({cause}); "
            f"if a file is damaged or cut short, {remedy}"
        ) from error


def _on_disk(description: EncoderDescription, *names: str) -> Path | None:
    """The first of these files that needs no download."""
    for name in names:
        if not description.is_local:
            if path := cached(description.name, description.revision, name):
                return path
        elif (path := Path(description.name, name)).is_file():
            return path
    return None


def _found(description: EncoderDescription, name: str) -> Path | None:
    path = _on_disk(description, name)
    if path or description.is_local:
        return path
    return download(description.name, description.revision, name)


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name in (CONFIG, SHARDS, *TOKENIZER_FILES) or path.match("model*.safetensors"):
            with path.open("rb") as file:
                digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return LOCAL + digest.hexdigest()
