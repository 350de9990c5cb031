"""The default encoder's next two layers, fine-tuned by low-rank adapters (Hu et al. 2022, LoRA).

They read the states at which the encoder stops, so the scorers of those states need no second pass. A model
stores only the adapters. The layers' own weights come from the encoder's file when they are first needed.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from mlnparse.encoders.description import DEFAULT_ENCODER
from mlnparse.encoders.sources import WEIGHTS, file_of

WIDTH, INNER_WIDTH, HEADS, WINDOW = 768, 3072, 12, 512
RANK = 32
# Counted from 0, as the weights' names do.
LAYERS = (8, 9)
_NAMES = {
    "attention": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attended": ("attention.output.dense",),
    "inner": ("intermediate.dense",),
    "output": ("output.dense",),
}
_SHAPES = {
    "attention": (WIDTH, 3 * WIDTH),
    "attended": (WIDTH, WIDTH),
    "inner": (WIDTH, INNER_WIDTH),
    "output": (INNER_WIDTH, WIDTH),
}


@cache
def pretrained(name: str, dtype: torch.dtype = torch.float32) -> Tensor:
    weights = safe_open(file_of(DEFAULT_ENCODER, WEIGHTS), "pt")
    tensor: Tensor = weights.get_tensor(name).to(dtype)
    return tensor


class Adapter(nn.Module):
    """Linear layers with one input, side by side, plus `up @ down`.

    `channels` holds the mean and spread of each channel of that input, for rounding it to int8.
    """

    channels: Tensor

    def __init__(self, names: list[str], inputs: int, outputs: int) -> None:
        super().__init__()
        self.names = names
        self.down, self.up = nn.Linear(inputs, RANK, bias=False), nn.Linear(RANK, outputs, bias=False)
        nn.init.zeros_(self.up.weight)
        self.register_buffer("channels", torch.stack([torch.zeros(inputs), torch.ones(inputs)]).flatten())

    def forward(self, states: Tensor) -> Tensor:
        dtype = states.dtype
        frozen = [
            functional.linear(states, pretrained(f"{name}.weight", dtype), pretrained(f"{name}.bias", dtype))
            for name in self.names
        ]
        down, up = self.down.weight.to(dtype), self.up.weight.to(dtype)
        return torch.addmm(torch.cat(frozen, 1), states @ down.T, up.T)

    def merged(self) -> dict[str, Tensor]:
        """Each linear layer's weight, with the adapter added."""
        # In double precision, so that the order in which a processor adds is lost in the rounding.
        changes = (self.up.weight.double() @ self.down.weight.double()).float().chunk(len(self.names))
        names = [f"{name}.weight" for name in self.names]
        return {name: pretrained(name) + change for name, change in zip(names, changes, strict=True)}


class AdaptedLayer(nn.ModuleDict):
    def __init__(self, number: int) -> None:
        super().__init__()
        self.prefix = f"roberta.encoder.layer.{number}"
        for part, names in _NAMES.items():
            self[part] = Adapter([f"{self.prefix}.{name}" for name in names], *_SHAPES[part])

    def forward(self, states: Tensor) -> Tensor:
        query, key, value = self["attention"](states).view(len(states), 3, HEADS, -1).permute(1, 2, 0, 3)
        # Spelled out, since PyTorch's fused attention is slow in bfloat16 on a CPU.
        shares = (query * query.shape[2] ** -0.5 @ key.mT).softmax(2)
        attended = (shares @ value).transpose(0, 1).flatten(1)
        states = self._norm("attention.output", states + self["attended"](attended))
        return self._norm("output", states + self["output"](functional.gelu(self["inner"](states))))

    def _norm(self, name: str, states: Tensor) -> Tensor:
        name = f"{self.prefix}.{name}.LayerNorm"
        weight, bias = pretrained(f"{name}.weight", states.dtype), pretrained(f"{name}.bias", states.dtype)
        return functional.layer_norm(states, (WIDTH,), weight, bias)


class AdaptedLayers(nn.Module):
    """Maps states of shape (tokens, width) to the same, in equal windows.

    Outside training, the layers run in int8 where ONNX Runtime can. Otherwise they compute in `arithmetic`.
    """

    arithmetic = torch.float32

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(*map(AdaptedLayer, LAYERS))

    def forward(self, states: Tensor) -> Tensor:
        run = self.layers if self.training else self._quantised or self.layers
        windows = states.to(self.arithmetic).tensor_split(-(-len(states) // WINDOW))
        return torch.cat([run(window) for window in windows]).float()

    def adapters(self) -> list[Adapter]:
        return [module for module in self.modules() if isinstance(module, Adapter)]

    def __getstate__(self) -> dict[str, Any]:
        """A session of ONNX Runtime cannot be sent to another process, which makes its own."""
        return {name: value for name, value in vars(self).items() if name != "_quantised"}

    @cached_property
    def _quantised(self) -> Callable[[Tensor], Tensor] | None:
        with suppress(ImportError, NotImplementedError), torch.no_grad():
            from mlnparse.encoders.quantised import quantised_layers

            merged = {name: weight for own in self.adapters() for name, weight in own.merged().items()}
            channels = {
                own.names[0].removeprefix("roberta."): own.channels.view(2, -1) for own in self.adapters()
            }
            return quantised_layers(LAYERS, lambda name: merged.get(name, pretrained(name)), channels)
        return None
