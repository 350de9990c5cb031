"""Stochastic EM: unknown atoms are drawn given the labels, the weights are fitted, and both are repeated.

The best completion would agree with the rules more often than real labels do, and so inflate their weights.
"""

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.learning.examples import Labelled, Parameters
from mlnparse.inference.map_inference import Options

ROUNDS = 4


def imputed(
    example: Labelled, parameters: Parameters, vector: Array, random: np.random.Generator, options: Options
) -> Labelled | None:
    """A draw by perturb-and-MAP, exact where the unknown atoms and `!` blocks are independent."""
    network = example.network
    scores = parameters.scores(network, vector).copy()
    for name in network.compiled.base if example.partial else ():
        nodes = network.nodes(name)
        noise = random.gumbel if network.theory.predicates[name].exclusive else random.logistic
        scores[nodes] += noise(size=nodes.stop - nodes.start)
    return example.completed(scores, parameters.weights(network, vector), options)
