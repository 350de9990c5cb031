"""The lower layers of a RoBERTa-style transformer, run straight from its safetensors file.

Importing `transformers` and building its model takes longer than parsing a class's essays, and would read
four layers and a vocabulary table that are not needed.
"""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from mlnparse.encoders.quantised import QuantisedLinear

HEAD_WIDTH = 64
FIRST_POSITION = 2


class Transformer:
    """Gives the states of the layers numbered in `kept` (from 1). With `sample` ids, it runs in int8."""

    def __init__(
        self, path: str, kept: Sequence[int], sample: Sequence[int] | None = None, device: str = "cpu"
    ) -> None:
        self._file = safe_open(path, "pt")
        self._kept = tuple(kept)
        self._device = device
        self._quantised = sample is not None
        self._modules: dict[str, Callable[[Tensor], Tensor]] = {}
        # The table is mapped, not read: only the rows of the tokens that occur take memory.
        self._words = self._file.get_tensor("roberta.embeddings.word_embeddings.weight")
        self._positions = (
            self._tensor("embeddings.position_embeddings.weight")
            + self._tensor("embeddings.token_type_embeddings.weight")[0]
        )
        self(sample or [0])  # builds every module, so that later calls change nothing

    @torch.inference_mode()
    def __call__(self, ids: Sequence[int]) -> Tensor:
        """Map one window of token ids to states of shape (tokens, kept layers, width)."""
        count = len(ids)
        states = self._words[torch.tensor(ids)].to(self._device)
        states = self._norm("embeddings", states + self._positions[FIRST_POSITION : FIRST_POSITION + count])
        kept = []
        for number in range(max(self._kept)):
            layer = f"encoder.layer.{number}"
            parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
            heads = self._linear(states, *parts).view(1, count, 3, -1, HEAD_WIDTH).permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(*heads)[0].transpose(0, 1).reshape(count, -1)
            states = self._output(f"{layer}.attention.output", attended, states)
            inner = functional.gelu(self._linear(states, f"{layer}.intermediate.dense"))
            states = self._output(f"{layer}.output", inner, states)
            if number + 1 in self._kept:
                kept.append(states)
        return torch.stack(kept, 1).cpu()

    def _output(self, name: str, inputs: Tensor, residual: Tensor) -> Tensor:
        return self._norm(name, self._linear(inputs, f"{name}.dense").add_(residual))

    def _linear(self, inputs: Tensor, *names: str) -> Tensor:
        if names[0] not in self._modules:
            weight, bias = (
                torch.cat([self._tensor(f"{n}.{part}") for n in names]) for part in ("weight", "bias")
            )
            self._modules[names[0]] = (
                QuantisedLinear(weight, bias, inputs)
                if self._quantised
                else partial(functional.linear, weight=weight, bias=bias)
            )
        return self._modules[names[0]](inputs)

    def _norm(self, name: str, states: Tensor) -> Tensor:
        if name not in self._modules:
            weight, bias = (self._tensor(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
            self._modules[name] = partial(
                functional.layer_norm, normalized_shape=weight.shape, weight=weight, bias=bias
            )
        return self._modules[name](states)

    def _tensor(self, name: str) -> Tensor:
        tensor: Tensor = self._file.get_tensor(f"roberta.{name}")
        return tensor.to(self._device)
