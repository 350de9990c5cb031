"""Max-margin learning: the truth should beat every other world by as much as it has wrong atoms."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from mlnparse.errors import InputError
from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.evidence_arrays import atom_keys
from mlnparse.inference.learning.examples import Labelled, Parameters, Truth, read_labels, rescored
from mlnparse.inference.map_inference import Options, best_world
from mlnparse.inference.problem import Problem
from mlnparse.installed import importing
from mlnparse.logic.evidence import Evidence, read_arguments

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


def structured_loss(problem: Problem, evidence: Evidence, labels: Truth, margin: float) -> Any:
    with importing("a loss with gradients", "learn the weights with mlnparse.learn"):
        import torch

    network, weights = problem.network, problem.weights
    labelled = read_labels(network, labels)
    if not (example := labelled.completed(network.scores, weights, problem.options)):
        raise InputError(f"the labels break {labelled.fault()[1]}; correct them, or leave this example out")
    truth, base = example.world, network.circuit.base
    for name, given in evidence.facts.items():
        values = given.values() if isinstance(given, Mapping) else [given]
        if torch.is_grad_enabled() and any(getattr(value, "requires_grad", False) for value in values):
            raise InputError(
                f"{name} requires a gradient, and facts get none; detach it, or define the atoms that it "
                "weighs, as in `Step(i, a, b) := Tag(i, a) ^ Tag(i + 1, b)`, and give it as their scores"
            )
    world = loss_augmented_world(example, network.scores, weights, margin, problem.options)
    wrong = int(np.count_nonzero((world[:base] != truth[:base]) & example.known))
    excess = network.objective(world, weights) - network.objective(truth, weights) + margin * wrong
    if excess < 0:  # The search ran out of time before it found a world as good as the truth.
        world, excess = truth, 0.0
    terms = []
    for name, given in evidence.scores.items():
        signs = world[network.nodes(name)] * 1.0 - truth[network.nodes(name)]
        if isinstance(given, torch.Tensor):
            # Only the atoms that differ are read, since others may be infinite.
            changed = given.reshape(-1)[signs.nonzero()[0].tolist()]
            terms.append((changed * changed.new_tensor(signs[signs != 0])).sum())
        elif isinstance(given, dict):
            predicate = network.theory.predicates[name]
            keys = atom_keys(
                predicate, [read_arguments(predicate, a) for a in given], network.evidence.domains
            )
            pairs = zip(signs[keys].tolist(), given.values(), strict=True)
            terms += [sign * score for sign, score in pairs if torch.is_tensor(score) and score.isfinite()]
    linear = sum(terms, torch.zeros(()))
    return linear - linear.detach() + excess
