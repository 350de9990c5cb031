"""Unit propagation through the circuit and the hard rules, and the circuit that is left after it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlnparse.inference.grounding.arrays import FALSE, TRUE, Array, joined
from mlnparse.inference.grounding.circuit import Layer

# Whatever later rounds would find is still enforced by the tables.
_ROUNDS = 10


@dataclass(frozen=True)
class Residual:
    """The undecided gates, over their undecided inputs.

    A gate whose output alone is decided gets a new node, and one of that node's literals is `forbidden`.
    """

    size: int
    layers: list[Layer]
    forbidden: Array
    false: Array
    """A mask of the literals that cannot hold."""

    def resolved(self, literals: Array) -> Array:
        """With TRUE or FALSE for those that are decided."""
        return np.where(self.false[literals], FALSE, np.where(self.false[~literals], TRUE, literals))


def propagate(layers: Sequence[Layer], prohibitions: Sequence[Array], false: Array) -> None:
    """Add to a mask of false literals. In a prohibition, of (literal, grounding), not all may hold."""
    known = -1
    for _ in range(_ROUNDS):
        _upwards(layers, false)
        if known == (known := int(np.count_nonzero(false))):
            return
        for literals in prohibitions:
            doubtful = ~false[~literals]
            false[literals[doubtful & (doubtful.sum(0) == 1)]] = True
        for layer in reversed(layers):
            _downwards(layer, false)
    _upwards(layers, false)


def _upwards(layers: Sequence[Layer], false: Array) -> None:
    for layer in layers:
        false[layer.outputs[layer.sums(~false) < layer.thresholds]] = True
        false[~layer.outputs[layer.sums(false[::-1]) >= layer.thresholds]] = True


def _downwards(layer: Layer, false: Array) -> None:
    off, on = false[layer.outputs], false[~layer.outputs]
    if not (off.any() or on.any()):
        return
    needed, spare = layer.thresholds - layer.sums(false[::-1]), layer.sums(~false) - layer.thresholds
    weights, gates = 1 if layer.weights is None else layer.weights, layer.gates
    undecided = ~(false[layer.inputs] | false[~layer.inputs])
    false[layer.inputs[undecided & off[gates] & (weights >= needed[gates])]] = True
    false[~layer.inputs[undecided & on[gates] & (weights > spare[gates])]] = True


def residual(layers: Sequence[Layer], false: Array) -> Residual:
    size = first = len(false) // 2
    left, forbidden = [], []
    for layer in layers:
        needed = layer.thresholds - layer.sums(false[::-1])
        live = (needed > 0) & (layer.sums(~false) >= layer.thresholds)
        if not live.any():
            continue
        kept = live[layer.gates] & ~(false[layer.inputs] | false[~layer.inputs])
        outputs = layer.outputs[live]
        decided = (false[outputs] | false[~outputs]).nonzero()[0]
        fresh = size + np.arange(len(decided))
        forbidden.append(np.where(false[outputs[decided]], fresh, ~fresh))
        outputs[decided], size = fresh, size + len(fresh)
        gates = (live.cumsum() - 1)[layer.gates[kept]]
        weights = None if layer.weights is None else layer.weights[kept]
        left.append(Layer(outputs, needed[live], gates, layer.inputs[kept], layer.disjunctive, weights))
    return Residual(size, left, joined(forbidden), widened(false, size - first))


def widened(mask: Array, more: int) -> Array:
    """A mask over literals with room for more nodes."""
    half = len(mask) // 2
    return np.concatenate((mask[:half], np.zeros(2 * more, bool), mask[half:]))
