"""Pseudo-likelihood: the probability of each atom, and of each block of atoms, given all the others.

Where at most one atom of a block is true, it competes with the others. Single flips alone could never
compare two heads of one sentence, and could not move at all under an exactly-one rule.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse

from mlnparse.inference.grounding.arrays import NONE, Array, joined, totals
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.learning.examples import Labelled, Parameters
from mlnparse.inference.local_search.moves import Moves
from mlnparse.inference.local_search.neighbours import narrow_moves

Neighbours = Callable[[GroundNetwork, Array], tuple[Moves, Array, Array]]


@dataclass(frozen=True)
class Choices:
    """Each row is an alternative to the truth, which it outscores by `features @ parameters + offsets`."""

    features: sparse.csr_array
    offsets: Array
    groups: Array
    """Alternatives in one group exclude each other. Groups are numbered in order."""
    examples: Array
    """The example that each row is of."""
    overlap: int
    """The most groups that one grounding bears on."""
    touched: Array
    """For each rule, the first example in which a change, possible or not, alters its count; else -1."""

    def blind(self) -> Array:
        """The rules that ground in the data, and whose count no alternative alters."""
        sizes = abs(self.features).sum(0)[: len(self.touched)]
        return ((self.touched >= 0) & (sizes < 1e-9)).nonzero()[0]

    def probabilities(self, vector: Array) -> tuple[float, Array]:
        """The negative log pseudo-likelihood, and each alternative's probability."""
        scores = self.features @ vector + self.offsets
        tops = np.zeros(self.groups[-1] + 1 if len(scores) else 0)
        high = (scores > 0).nonzero()[0]
        np.maximum.at(tops, self.groups[high], scores[high])
        shares = np.exp(scores - tops[self.groups])
        sums = totals(self.groups, shares, len(tops)) + np.exp(-tops)
        return float((np.log(sums) + tops).sum()), shares / sums[self.groups]


def collect_choices(
    examples: Iterable[Labelled], parameters: Parameters, kinds: tuple[Neighbours, ...] = (narrow_moves,)
) -> Choices:
    first = np.full(parameters.rules, -1)
    features, offsets, groups, owners, overlap, count = [], [], [], [], 1, 0
    for number, example in enumerate(examples):
        for kind in kinds:
            matrix, shifts, labels, touched = _choices(example, parameters, kind)
            features.append(matrix)
            offsets.append(shifts)
            groups.append(labels + count)
            owners.append(np.full(len(labels), number, np.int32))
            count += int(labels[-1]) + 1 if len(labels) else 0
            first[touched & (first < 0)] = number
        network = example.network
        widest = max((len(term.conjunction.hidden) for term in network.compiled.soft), default=1)
        predicates = [network.theory.predicates[name] for name in network.compiled.base]
        overlap = max(overlap, widest * (1 + any(len(p.types) > 1 and not p.exclusive for p in predicates)))
    return Choices(
        sparse.vstack(features, "csr"),
        joined(offsets),
        joined(groups),
        joined(owners),
        overlap * len(kinds),
        first,
    )


def _choices(
    example: Labelled, parameters: Parameters, neighbours: Neighbours
) -> tuple[sparse.csr_array, Array, Array, Array]:
    network, world = example.network, example.world
    moves, listed, labels = neighbours(network, world)
    count = moves.count
    touched = np.zeros(parameters.rules, bool)
    fixed = np.zeros(2 * network.circuit.size, bool)
    fixed[network.ruled_out()] = True
    allowed = np.ones(count, bool)
    allowed[moves.moves[fixed[moves.nodes] | fixed[~moves.nodes]]] = False
    telling = np.zeros(count, bool)
    telling[moves.moves[np.pad(example.known, (0, network.circuit.size))[moves.nodes]]] = True
    entries = [(NONE, NONE, np.zeros(0))]

    def enter(place: int, changes: Array) -> None:
        rows = changes.nonzero()[0]
        entries.append((rows, np.full(len(rows), place), changes[rows]))

    for rule, changes in moves.counts():
        if network.compiled.rules[rule].hard:
            allowed &= changes == 0
        else:
            enter(rule, changes)
            touched[rule] |= changes[telling].any()
    for place, values in parameters.node_features(network):
        enter(place, moves.gains(values))
    rows, places, values = (joined(list(part)) for part in zip(*entries, strict=True))
    matrix = sparse.csr_array(
        (values, (rows.astype(np.int32), places.astype(np.int32))), (count, len(parameters.prior))
    )
    offsets = np.zeros(count) if parameters.scored else moves.gains(network.scores)
    kept = allowed[listed]
    if example.partial:
        # A group that changes no labelled atom would only echo the guesses at the unknown ones.
        kept &= np.isin(labels, labels[kept & telling[listed]])
    labels = labels[kept]
    rows = listed[kept][labels.argsort(kind="stable")]
    return matrix[rows], offsets[rows], np.sort(np.unique(labels, return_inverse=True)[1]), touched


def fit_pseudo_likelihood(choices: Choices, parameters: Parameters) -> Array:
    """The parameters at the mode of the posterior."""
    if (parameters.lowest == parameters.highest).all():
        return parameters.prior
    precision, transposed = parameters.deviation**-2, choices.features.T
    # L-BFGS needs far fewer steps when every parameter has about the same curvature.
    shares = choices.probabilities(parameters.prior)[1]
    units = (transposed.power(2) @ (shares * (1 - shares) + 1e-4) + precision) ** -0.5

    def objective(steps: Array) -> tuple[float, Array]:
        shift = steps * units
        loss, shares = choices.probabilities(parameters.prior + shift)
        return loss + precision * (shift @ shift) / 2, (transposed @ shares + precision * shift) * units

    bounds = optimize.Bounds(
        *((end - parameters.prior) / units for end in (parameters.lowest, parameters.highest))
    )
    options = {"maxiter": 500, "maxcor": 30, "ftol": 1e-11, "gtol": 1e-4}
    found = optimize.minimize(
        objective, 0 * units, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return (parameters.prior + found.x * units).round(12)
