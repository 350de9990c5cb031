"""Vectors for spans of a text, from the first eight layers of XLM-RoBERTa."""

import hashlib
import logging
import os
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer

from mlnparse.encoders.description import EncoderDescription
from mlnparse.encoders.transformer import Transformer
from mlnparse.errors import InputError, ModelError
from mlnparse.files import replacing

WIDTH = 768
WINDOW = 510
MARGIN = 24
OPENING, CLOSING = 0, 2

# Shows the int8 layers how large each channel runs. Changing it changes every vector a little.
SAMPLE = (
    "私は、図書館の開館時間を延ばすべきだと考える。なぜなら、働く人は昼間に通えないからだ。"
    "確かに費用は増えるが、2020年の調査では利用者が三割増えた。 I think libraries should stay open later, "
    "because many people work all day. However, the court held (para. 12) "
    "that it costs too much! Do you agree?"
)

_LOADING = threading.Lock()


class Encoder:
    """Reads one text at a time, so that a text's vectors never depend on its batch.

    A text longer than the window is read whole, in equal windows that overlap by a margin. If the variable
    `MLNPARSE_CACHE` names a folder, each text's states are kept there and read back.
    """

    def __init__(self, description: EncoderDescription, device: str) -> None:
        self.description = description
        try:
            torch.empty(1, device=device)
        except (RuntimeError, AssertionError, ImportError):
            raise InputError(f"PyTorch cannot use the device {device!r} here; try --device cpu") from None
        self._tokenizer = Tokenizer.from_file(download(description, "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # a "</s>" in an essay is text
        self._form = "int8" if device == "cpu" else "float"
        sample = self._tokenizer.encode(SAMPLE).ids if device == "cpu" else None
        self._transformer = Transformer(
            download(description, "model.safetensors"), description.layers, sample, device
        )
        # A task may ask twice about one text: for its words, then for the spans it found.
        self._read = lru_cache(maxsize=1)(self._tokens_and_states)

    def vectors(
        self, text: str, spans: Sequence[Sequence[int]], poolings: Sequence[str]
    ) -> NDArray[np.float16]:
        """One row for each (start, end) of `text`, of `WIDTH` numbers for each pooling.

        The poolings are the mean state of the span's tokens (`mean`; `low` in layer 4), of its `first`
        two and `last` three tokens, and of the three tokens `before` it.
        """
        offsets, states = self._read(text)
        starts, ends = np.asarray(spans, dtype=np.int64).reshape(-1, 2).T
        first = np.searchsorted(offsets[:, 1], starts, "right").clip(max=len(offsets) - 1)
        last = np.maximum(np.searchsorted(offsets[:, 0], ends), first + 1)
        ranges = {
            "mean": (-1, first, last),
            "low": (0, first, last),
            "first": (-1, first, np.minimum(first + 2, last)),
            "last": (-1, np.maximum(last - 3, first), last),
            "before": (-1, np.maximum(first - 3, 0), np.maximum(first, 1)),
        }
        vectors = torch.empty(len(starts), len(poolings), WIDTH, dtype=torch.float16)
        for column, pooling in enumerate(poolings):
            layer, lows, highs = ranges[pooling]
            for row, (low, high) in enumerate(zip(lows.tolist(), highs.tolist(), strict=True)):
                vectors[row, column] = states[low:high, layer].mean(0, dtype=torch.float32)
        return vectors.flatten(1).numpy()

    def _tokens_and_states(self, text: str) -> tuple[NDArray[np.int64], torch.Tensor]:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        ids, offsets = encoding.ids or [CLOSING], np.array(encoding.offsets or [(0, 0)])
        folder = os.environ.get("MLNPARSE_CACHE")
        if not folder:
            return offsets, self._states(ids)
        key = hashlib.sha256(
            repr((self.description.revision, self.description.layers, SAMPLE, self._form, ids)).encode()
        ).hexdigest()
        path = Path(folder, f"{key}.npy")
        if not path.exists():
            with replacing(path) as scratch, scratch.open("wb") as file:
                np.save(file, self._states(ids).numpy())
        return offsets, torch.from_numpy(np.load(path))

    def _states(self, ids: list[int]) -> torch.Tensor:
        count = 1 if len(ids) <= WINDOW else -(-len(ids) // (WINDOW - 2 * MARGIN))
        states = torch.empty(len(ids), len(self.description.layers), WIDTH, dtype=torch.float16)
        for window in range(count):
            start, end = len(ids) * window // count, len(ids) * (window + 1) // count
            low = max(start - MARGIN, 0)
            read = self._transformer([OPENING, *ids[low : end + MARGIN], CLOSING])
            states[start:end] = read[1 + start - low : 1 + end - low]
        return states


def download(description: EncoderDescription, name: str) -> str:
    """The path of one of the encoder's files, fetched from the hub unless it is already on disk."""
    from huggingface_hub import hf_hub_download

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return hf_hub_download(description.name, name, revision=description.revision)
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        raise ModelError(
            f"the encoder {description.name} (1.1 GB) could not be downloaded from huggingface.co "
            f"({type(error).__name__}); try again online, or use a model that needs no download, "
            "such as discourse-fast"
        ) from error


def shared_encoder(description: EncoderDescription, device: str = "cpu") -> Encoder:
    """The process's one encoder for a device."""
    with _LOADING:
        return _encoder(description, device)


@cache
def _encoder(description: EncoderDescription, device: str) -> Encoder:
    return Encoder(description, device)
