"""A text as an encoder's tokens, each with its place in the text."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from tokenizers import Tokenizer

from mlnparse.encoders.description import EncoderDescription
from mlnparse.encoders.sources import file_of, is_default, reading

Tokens = tuple[list[int], list[tuple[int, int]]]


class FastTokenizer:
    """A tokenizer of the `tokenizers` library. `opening` and `closing` are the ids around each window."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # a "</s>" in an essay is text
        self._tokenizer = tokenizer
        self.opening, self.closing = _surrounding(tokenizer.encode("a").ids, self("a", ())[0])

    def __call__(self, text: str, spans: Sequence[Sequence[int]]) -> Tokens:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return encoding.ids, encoding.offsets


class PythonTokenizer:
    """One that gives no offsets, as Japanese BERT's. It reads the pieces between the spans' ends."""

    def __init__(self, tokenizer: Any) -> None:
        tokenizer.split_special_tokens = True
        self._tokenizer = tokenizer
        self.opening, self.closing = _surrounding(tokenizer.encode("a"), self("a", ())[0])

    def __call__(self, text: str, spans: Sequence[Sequence[int]]) -> Tokens:
        ids, offsets = [], []
        for start, end in pairwise(sorted({0, len(text), *(int(cut) for span in spans for cut in span)})):
            piece = self._tokenizer.encode(text[start:end], add_special_tokens=False, verbose=False)
            ids += piece
            offsets += [(start, end)] * len(piece)
        return ids, offsets


def tokenizer_of(description: EncoderDescription, pretrained: Any = None) -> FastTokenizer | PythonTokenizer:
    """The default encoder's own file, or else a wrapper for `pretrained`, a tokenizer of `transformers`."""
    if is_default(description):
        path = file_of(description, "tokenizer.json")
        with reading(description, path.parent):
            return FastTokenizer(Tokenizer.from_file(str(path)))
    backend = getattr(pretrained, "backend_tokenizer", None)
    return FastTokenizer(backend) if backend else PythonTokenizer(pretrained)


def _surrounding(whole: list[int], inner: list[int]) -> tuple[list[int], list[int]]:
    start = next(place for place in range(len(whole) + 1) if whole[place : place + len(inner)] == inner)
    return whole[:start], whole[start + len(inner) :]
