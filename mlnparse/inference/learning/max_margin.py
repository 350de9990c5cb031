"""Max-margin learning: the truth should beat every other world by as much as it has wrong atoms."""

from collections.abc import Sequence

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.learning.examples import Labelled, Parameters, rescored
from mlnparse.inference.map_inference import Options, best_world

_FEWEST_STEPS = 300
_PASSES = 3
_RATE = 0.3


def loss_augmented_world(
    example: Labelled, scores: Array, weights: Array, margin: float, options: Options
) -> Array:
    """The best world under these node scores, when each wrong labelled atom also earns `margin`."""
    shifted, base = rescored(example.network, scores.copy()), example.network.circuit.base
    shifted.scores[1:base] += (np.where(example.world[:base], -margin, margin) * example.known)[1:]
    outcome = best_world(shifted, weights, options, options.deadline())
    return example.world if outcome is None else outcome.world


def fit_margin(examples: Sequence[Labelled], parameters: Parameters, options: Options) -> Array:
    """AdaGrad on the hinge loss and the prior, averaged over the second half of the steps."""
    vector, random = parameters.prior.copy(), np.random.default_rng(0)
    squares, total = np.full(len(vector), 1e-8), np.zeros(len(vector))
    passes = max(_PASSES, -(-_FEWEST_STEPS // len(examples)))
    order = np.concatenate([random.permutation(len(examples)) for _ in range(passes)])
    for step, example in enumerate(examples[number] for number in order):
        network, size = example.network, example.network.circuit.size
        scores, weights = parameters.scores(network, vector), parameters.weights(network, vector)
        if example.partial:
            example = example.completed(scores, weights, options) or example
        world = loss_augmented_world(example, scores, weights, 1, options)
        gradient = (vector - parameters.prior) / (parameters.deviation**2 * len(examples))
        gradient[: parameters.rules] += (network.counts(world) - network.counts(example.world))[
            : parameters.rules
        ]
        for at, values in parameters.node_features(network):
            gradient[at] += values @ (world[:size] * 1.0 - example.world[:size])
        squares += gradient**2
        vector = np.clip(vector - _RATE * gradient / np.sqrt(squares), parameters.lowest, parameters.highest)
        total += vector * (step >= len(order) // 2)
    return total / (len(order) - len(order) // 2)
