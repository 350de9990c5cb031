"""A linear layer in 8-bit integers that stays close to its float form."""

import warnings

import torch
from torch import Tensor


class QuantisedLinear:
    """Multiplies in int8, with a scale for each token and each output.

    A few of a transformer's channels are far larger than the rest, and plain int8 rounds the rest away.
    So each input channel is first divided by a power of its size on `sample`, and its weights are multiplied
    by the same (Xiao et al. 2023, SmoothQuant).
    """

    def __init__(self, weight: Tensor, bias: Tensor, sample: Tensor) -> None:
        sizes = sample.abs().amax(0).clamp(min=0.5) ** 0.6
        weight = weight * sizes
        scales = weight.abs().amax(1).double().clamp(min=1e-9) / 127
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # torch has marked its quantised tensors as deprecated
            integers = torch.quantize_per_channel(
                weight, scales, torch.zeros(len(weight), dtype=torch.long), 0, torch.qint8
            )
        self._packed = torch.ops.quantized.linear_prepack(integers, None)
        self._shrink = 1 / sizes
        self._bias = bias

    def __call__(self, inputs: Tensor) -> Tensor:
        """Map (tokens, inputs) to (tokens, outputs)."""
        inputs = inputs * self._shrink
        peaks = torch.maximum(inputs.amax(1, keepdim=True), -inputs.amin(1, keepdim=True)).clamp_(min=1e-6)
        # Seven bits for the inputs: with eight, processors without VNNI overflow.
        outputs = torch.ops.quantized.linear_dynamic(inputs.div_(peaks), self._packed, True)
        return torch.addcmul(self._bias, outputs, peaks, out=outputs)
