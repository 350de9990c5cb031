"""Vectors for spans of a text, pooled from the states of a transformer's tokens."""

import hashlib
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mlnparse.encoders.description import DEFAULT_ENCODER, EncoderDescription
from mlnparse.encoders.sources import WEIGHTS, file_of, reading
from mlnparse.encoders.tokens import FastTokenizer, PythonTokenizer, tokenizer_of
from mlnparse.errors import InputError
from mlnparse.installed import importing
from mlnparse.scratch import replacing

MARGIN = 24
SPANS_AT_ONCE = 256

_LOADING = threading.Lock()


class Transformer(Protocol):
    """`form` names its arithmetic, and `window` is the most tokens that it takes, special ones included."""

    form: str
    window: int

    def __call__(self, ids: Sequence[int]) -> Tensor:
        """States of shape (tokens, layers, width)."""


class Encoder:
    """Reads one text at a time, so that a text's vectors never depend on its batch.

    A text longer than the window is read whole, in equal windows that overlap by a margin. If the variable
    `MLNPARSE_CACHE` names a folder, each text's states are kept there and read back.
    """

    def __init__(
        self,
        description: EncoderDescription,
        tokenizer: FastTokenizer | PythonTokenizer,
        transformer: Transformer,
    ) -> None:
        self.description, self.tokenizer, self.transformer = description, tokenizer, transformer
        # A task may ask twice about one text: for its words, then for the spans it found.
        self._remembered = lru_cache(maxsize=1)(self._cached_states)

    @torch.no_grad()
    def vectors(
        self, text: str, spans: Sequence[Sequence[int]], poolings: Sequence[str]
    ) -> NDArray[np.float16]:
        """One row for each (start, end) of `text`, with the encoder's width of numbers for each pooling.

        The poolings are the mean state of the span's tokens (`mean`; `low` in the lower layer), of its
        `first` two and `last` three tokens, and of the three tokens `before` it.
        """
        ids, offsets = self._tokens(text, spans)
        return pooled(self._remembered(ids), _in_tokens(spans, offsets), poolings).numpy()

    @torch.no_grad()
    def token_states(
        self, text: str, spans: Sequence[Sequence[int]]
    ) -> tuple[NDArray[np.float16], NDArray[np.intp]]:
        """Each token's state in the last layer, and the spans counted in tokens."""
        ids, offsets = self._tokens(text, spans)
        return self._remembered(ids)[:, -1].numpy(), _in_tokens(spans, offsets)

    def differentiable(self, text: str, spans: Sequence[Sequence[int]], poolings: Sequence[str]) -> Tensor:
        """The same, computed afresh and with gradients."""
        ids, offsets = self._tokens(text, spans)
        return pooled(self._states(ids, torch.float32), _in_tokens(spans, offsets), poolings)

    def _tokens(self, text: str, spans: Sequence[Sequence[int]]) -> tuple[tuple[int, ...], NDArray[np.int64]]:
        ids, offsets = self.tokenizer(text, spans)
        return tuple(ids or self.tokenizer.closing[:1] or [0]), np.array(offsets or [(0, 0)])

    def _cached_states(self, ids: tuple[int, ...]) -> Tensor:
        folder = os.environ.get("MLNPARSE_CACHE")
        if not folder:
            return self._states(ids, torch.float16)
        key = repr((self.description.stored(), self.transformer.form, ids))
        path = Path(folder, f"{hashlib.sha256(key.encode()).hexdigest()}.npy")
        if not path.exists():
            with replacing(path) as scratch, scratch.open("wb") as file:
                np.save(file, self._states(ids, torch.float16).numpy())
        return torch.from_numpy(np.load(path))

    def _states(self, ids: Sequence[int], dtype: torch.dtype) -> Tensor:
        opening, closing = self.tokenizer.opening, self.tokenizer.closing
        room = self.transformer.window - len(opening) - len(closing)
        margin = min(MARGIN, room // 4)
        count = 1 if len(ids) <= room else -(-len(ids) // (room - 2 * margin))
        for window in range(count):
            start, end = len(ids) * window // count, len(ids) * (window + 1) // count
            low = max(start - margin, 0)
            read = self.transformer([*opening, *ids[low : end + margin], *closing])[len(opening) :]
            if not window:
                states = torch.empty(len(ids), *read.shape[1:], dtype=dtype)
            states[start:end] = read[start - low : end - low]
        return states


def _in_tokens(spans: Sequence[Sequence[int]], offsets: NDArray[np.int64]) -> NDArray[np.intp]:
    """Each span of characters as a span of one or more tokens."""
    starts, ends = np.asarray(spans, dtype=np.int64).reshape(-1, 2).T
    first = np.searchsorted(offsets[:, 1], starts, "right").clip(max=len(offsets) - 1)
    return np.stack([first, np.maximum(np.searchsorted(offsets[:, 0], ends), first + 1)], 1)


def pooled(states: Tensor, spans: NDArray[np.intp], poolings: Sequence[str]) -> Tensor:
    """A row for each span of tokens, from states of shape (tokens, layers, width)."""
    first, last = spans.T
    ranges = {
        "mean": (-1, first, last),
        "low": (0, first, last),
        "first": (-1, first, np.minimum(first + 2, last)),
        "last": (-1, np.maximum(last - 3, first), last),
        "before": (-1, np.maximum(first - 3, 0), np.maximum(first, 1)),
    }
    vectors = states.new_empty(len(spans), len(poolings), states.shape[2])
    for column, pooling in enumerate(poolings):
        layer, lows, highs = ranges[pooling]
        for row in range(0, len(spans), SPANS_AT_ONCE):
            rows = slice(row, row + SPANS_AT_ONCE)
            vectors[rows, column] = _means(states[:, layer], lows[rows], highs[rows])
    return vectors.flatten(1)


def _means(states: Tensor, lows: NDArray[np.intp], highs: NDArray[np.intp]) -> Tensor:
    """The mean of states[low:high] for each pair. Tokens are added in one order on any processor."""
    counts = torch.from_numpy(highs - lows)
    tokens = torch.from_numpy(np.concatenate(list(map(np.arange, lows, highs))))
    rows = torch.repeat_interleave(counts)
    sums = torch.zeros(len(counts), states.shape[1]).index_add(0, rows, states[tokens].float())
    return sums / counts[:, None]


def shared_encoder(description: EncoderDescription, device: str = "cpu") -> Encoder:
    """The process's one encoder of a description on a device."""
    with _LOADING:
        return _shared(description, device)


def open_encoder(description: EncoderDescription, device: str = "cpu") -> Encoder:
    """The default encoder runs in int8 on the device `cpu`, where it can. All else runs in float."""
    check_device(device)
    if replace(description, centred=DEFAULT_ENCODER.centred) == DEFAULT_ENCODER and device == "cpu":
        with suppress(ImportError, NotImplementedError):
            from mlnparse.encoders.quantised import QuantisedTransformer

            tokenizer, path = tokenizer_of(description), file_of(description, WEIGHTS)
            with reading(description, path.parent):
                quantised = QuantisedTransformer(path, description.layers, description.centred)
            return Encoder(description, tokenizer, quantised)
    with importing("this encoder", "use a -fast model"):
        from mlnparse.encoders.pretrained import PretrainedTransformer

    transformer = PretrainedTransformer(description, device)
    return Encoder(description, tokenizer_of(description, transformer.tokenizer), transformer)


def check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError):
        raise InputError(f"PyTorch cannot use the device {device!r} here; try --device cpu") from None


_shared = lru_cache(maxsize=8)(open_encoder)
