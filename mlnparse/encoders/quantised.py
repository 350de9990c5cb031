"""The default encoder's lower layers in 8-bit integers, as an ONNX Runtime graph made from its weights.

On a CPU it is several times as fast as `transformers`, and starts sooner.
PyTorch's own int8 product is a plain loop on ARM and on x86 without AVX-512.

A few channels of a layer's input are far larger than the rest, and plain int8 rounds the rest away. So each
is first divided by a size, and its weights are multiplied by the same (Xiao et al. 2023, SmoothQuant). One of
the two gets only seven bits, since x86 processors without VNNI would overflow. The centred rounding is close
to float. The uncentred one has a bias, which the models trained on it have learned.

Rounding to integers turns a difference in a float's last bit into a whole step, and each layer makes more of
them. So the graph keeps to operators that give the same bits with AVX2 and AVX-512, and is run as written.
After changing it, raise `VERSION` and run benchmarks/speed/drift.py.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor

# Unless this is set before its import, ONNX Runtime reports its use to its makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime
from onnx import TensorProto, helper, numpy_helper

# The mean and spread of each linear layer's input channels, from benchmarks/build/channels.py.
CHANNELS = Path(__file__).with_name("channels.safetensors")
# The uncentred rounding's size for each of those channels. Stored models depend on them: never change them.
SIZES = Path(__file__).with_name("sizes.safetensors")
# Part of the key under which states are cached.
VERSION = 3
HEADS, HEAD_WIDTH = 12, 64
FIRST_POSITION = 2
LEAST_SPREAD = 0.1
# The operators that ONNX Runtime adds to the standard.
CONTRIBUTED = "com.microsoft"
INPUT = "input"


class QuantisedTransformer:
    """Gives the states of the layers numbered in `layers` (from 1)."""

    window = 512

    def __init__(self, path: Path, layers: Sequence[int], centred: bool) -> None:
        self.form = f"int8 {VERSION}"
        weights = safe_open(path, "pt")
        # The table is mapped, not read: only the rows of the tokens that occur take memory.
        self._words = weights.get_tensor("roberta.embeddings.word_embeddings.weight").numpy()
        positions = weights.get_tensor("roberta.embeddings.position_embeddings.weight")[FIRST_POSITION:]
        token_type = weights.get_tensor("roberta.embeddings.token_type_embeddings.weight")[0]
        self._positions = (positions + token_type).numpy()
        graph = _Graph(weights.get_tensor, load_file(CHANNELS if centred else SIZES), centred)
        self._session = _session(graph.serialised(range(max(layers)), layers))

    def __call__(self, ids: Sequence[int]) -> Tensor:
        """Map one window of token ids to states of shape (tokens, layers, width)."""
        embedded = self._words[list(ids)] + self._positions[: len(ids)]
        return torch.from_numpy(np.stack(self._session.run(None, {INPUT: embedded}), 1))


def quantised_layers(
    numbers: Sequence[int], weights: Callable[[str], Tensor], channels: Mapping[str, Tensor]
) -> Callable[[Tensor], Tensor]:
    """Higher layers, numbered from 0, as a map from one window's states to the last one's."""
    session = _session(_Graph(weights, channels, centred=True).serialised(numbers, [numbers[-1] + 1]))
    return lambda states: torch.from_numpy(session.run(None, {INPUT: states.numpy()})[0])


def _session(graph: bytes) -> Any:
    onnxruntime.disable_telemetry_events()  # on Windows, older releases ignore the variable
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # it would keep a plan for every length of text
    options.add_session_config_entry("session.force_spinning_stop", "1")  # PyTorch needs the cores next
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no other base class
        raise NotImplementedError("this build of ONNX Runtime cannot run the int8 graph") from error


class _Quantised(NamedTuple):
    """A layer's input x as (integers - zero) * steps * sizes + means, with a step for each token."""

    integers: str
    zero: str
    steps: str
    sizes: Tensor
    means: Tensor | None
    weight_levels: int


class _Graph:
    """Writes the forward pass. Each method adds nodes, and returns the name of their result."""

    def __init__(
        self, weights: Callable[[str], Tensor], channels: Mapping[str, Tensor], centred: bool
    ) -> None:
        self._weights, self._channels = weights, channels
        self._rounded = self._centred if centred else self._uncentred
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIBUTED, 1)]
        self._model = helper.make_model(helper.make_graph([], "encoder", [], []), opset_imports=opsets)
        self._model.ir_version = 8
        self._graph = self._model.graph

    def serialised(self, numbers: Sequence[int], outputs: Sequence[int]) -> bytes:
        """Run the layers `numbers`, counted from 0, and give the states of `outputs`, counted from 1."""
        self._graph.input.append(helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, None))
        states = INPUT if numbers[0] else self._norm("embeddings", INPUT)
        for number in numbers:
            layer = f"encoder.layer.{number}"
            attended = self._attention(f"{layer}.attention.self", states)
            states = self._output(f"{layer}.attention.output", attended, states)
            inner = self._linear(states, f"{layer}.intermediate.dense")
            states = self._output(f"{layer}.output", self._node("Gelu", inner, domain=CONTRIBUTED), states)
            if number + 1 in outputs:
                self._graph.output.append(helper.make_tensor_value_info(states, TensorProto.FLOAT, None))
        return bytes(self._model.SerializeToString())

    def _attention(self, name: str, states: str) -> str:
        rounded = self._rounded(states, f"{name}.query")
        query, key, value = (
            self._heads(self._product(rounded, f"{name}.{part}")) for part in ("query", "key", "value")
        )
        scores = self._node("FusedMatMul", query, key, domain=CONTRIBUTED, alpha=HEAD_WIDTH**-0.5, transB=1)
        # The softmax is spelled out because the operator of that name rounds differently on each processor.
        shares = self._node("Exp", self._node("Sub", scores, self._node("ReduceMax", scores, axes=[2])))
        totals = self._node("ReduceSum", shares, [2])
        attended = self._node("Div", self._node("MatMul", shares, value), totals)
        return self._node("Reshape", self._node("Transpose", attended, perm=[1, 0, 2]), [0, -1])

    def _heads(self, states: str) -> str:
        """From (tokens, width) to (heads, tokens, head width)."""
        return self._node("Transpose", self._node("Reshape", states, [0, HEADS, HEAD_WIDTH]), perm=[1, 0, 2])

    def _output(self, name: str, inputs: str, residual: str) -> str:
        return self._norm(name, self._node("Add", self._linear(inputs, f"{name}.dense"), residual))

    def _linear(self, inputs: str, name: str) -> str:
        return self._product(self._rounded(inputs, name), name)

    def _centred(self, inputs: str, name: str) -> _Quantised:
        """Eight bits, symmetric, for channels that are centred and divided by the root of their spread."""
        means, spreads = self._channels[name].float()
        # NumPy's root is correctly rounded on every processor.
        sizes = torch.from_numpy(np.sqrt(spreads.clamp(min=LEAST_SPREAD).numpy()))
        smoothed = self._node("Mul", self._node("Sub", inputs, means), 1 / sizes)
        peaks = self._node("ReduceMax", self._node("Abs", smoothed), axes=[1])
        steps, zero = self._node("Div", peaks, np.float32(127)), self._constant(np.uint8(128))
        return _Quantised(self._integers(smoothed, steps, zero), zero, steps, sizes, means, weight_levels=63)

    def _uncentred(self, inputs: str, name: str) -> _Quantised:
        """Seven bits, over the range that the window spans once each token is divided by its peak."""
        sizes = self._channels[name]
        smoothed = self._node("Mul", inputs, 1 / sizes)
        highs, lows = (self._node(reduction, smoothed, axes=[1]) for reduction in ("ReduceMax", "ReduceMin"))
        depths = self._node("Neg", lows)
        peaks = self._node("Max", highs, depths)
        above, below = (
            self._node("Relu", self._node("ReduceMax", self._node("Div", side, peaks), keepdims=0))
            for side in (highs, depths)
        )
        step = self._node("Div", self._node("Add", above, below), np.float32(127))
        # A peak often lies exactly between two integers. The models were trained with it rounded outwards.
        finer = self._node("Mul", step, np.float32(1 - 1e-6))
        zero = self._node("QuantizeLinear", below, finer)
        integers = self._integers(smoothed, self._node("Mul", peaks, finer), zero)
        return _Quantised(integers, zero, self._node("Mul", peaks, step), sizes, None, weight_levels=127)

    def _integers(self, values: str, steps: str, zero: str) -> str:
        steps = self._node("Reshape", steps, [-1])
        zeros = self._node("Expand", zero, self._node("Shape", steps))
        return self._node("QuantizeLinear", values, steps, zeros, axis=0)

    def _product(self, inputs: _Quantised, name: str) -> str:
        """A linear layer with a scale for each output. Its weights and bias undo the smoothing."""
        weight, bias = self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")
        if inputs.means is not None:
            # In double precision, so that the order in which a processor adds is lost in the rounding.
            bias = (bias + weight.double() @ inputs.means.double()).float()
        weight = weight * inputs.sizes
        scales = weight.abs().amax(1) / inputs.weight_levels
        integers = weight.div_(scales[:, None]).round_().to(torch.int8).T
        operands = (inputs.integers, integers, np.float32(1), scales, inputs.zero)
        product = self._node("MatMulIntegerToFloat", *operands, domain=CONTRIBUTED)
        return self._node("Add", self._node("Mul", product, inputs.steps), bias)

    def _norm(self, name: str, states: str) -> str:
        weight, bias = (self._tensor(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self._node("LayerNormalization", states, weight, bias)

    def _node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operator. An input is a value's name, or a constant."""
        output = f"value{len(self._graph.node)}"
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._graph.node.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _tensor(self, name: str) -> Tensor:
        return self._weights(f"roberta.{name}")
