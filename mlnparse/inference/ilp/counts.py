"""Tighter rows for gates that compare a count or a sum with a threshold.

A gate's own rows must allow the sum anything from 0 to its capacity, and so bind it only loosely.

*Ladders.* With the gates g3 and g5 for "at least 3" and "at least 5" of one sum of 20 inputs, the convex hull
is 3 g3 + 2 g5 <= sum <= 2 + 2 g3 + 16 g5, with g5 <= g3. If a hard rule makes g5 false, the 16 is gone,
and if one bounds a count of these inputs and others, it shrinks.

*Switches.* If each input implies y, and y or a hard rule keeps the sum below 5, then sum <= 4 y. A site that
is half open then has half its capacity (Cornuejols, Sridharan and Thizy 1991).
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import permutations

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.grounding.arrays import (
    Array,
    distinct,
    hashed,
    joined,
    matches,
    spread,
    summed,
    totals,
)
from mlnparse.inference.grounding.circuit import Layer
from mlnparse.inference.grounding.deadline import check_deadline
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.logic.compiled import Compiled

# Sums with larger weights are scaled for the solver, and left alone here.
_HEAVIEST = 1_000
_MOST_INPUTS = 500_000
_MOST_IMPLICATIONS = 200_000


def _possible_inputs(layers: Sequence[Layer], false: Array) -> Layer:
    """The layers as one layer of sums, without the inputs that cannot hold."""
    firsts = np.cumsum([0, *(len(layer.outputs) for layer in layers)])
    gates = joined([layer.gates + first for layer, first in zip(layers, firsts, strict=False)])
    weights = joined([np.ones(len(own.inputs)) if own.weights is None else own.weights for own in layers])
    outputs, thresholds, inputs = (
        joined([getattr(layer, name) for layer in layers]) for name in ("outputs", "thresholds", "inputs")
    )
    kept, span = ~false[inputs], len(false)
    keys, weights = summed((gates * span + inputs + span // 2)[kept], weights[kept])
    return Layer(outputs, thresholds, keys // span, keys % span - span // 2, False, weights)


def _most(every: Layer, layers: Sequence[Layer], false: Array) -> Array:
    """The most that each gate's sum can be, where hard rules bound a count of some of its inputs."""
    assert every.weights is not None
    most, heaviest = every.capacities, np.zeros(len(every.outputs))
    np.maximum.at(heaviest, every.gates, every.weights)
    for layer in layers:
        check_deadline()
        if not layer.disjunctive and len(edges := false[layer.outputs][layer.gates].nonzero()[0]):
            count, bounds = len(layer.outputs) + 1, np.append((layer.thresholds - 1).clip(0), np.inf)
            owners = np.full(len(false), count - 1)
            owners[layer.inputs[edges]] = layer.gates[edges]
            keys, shares = summed(every.gates * count + owners[every.inputs], every.weights)
            gates, owners = np.divmod(keys, count)
            shares = np.minimum(shares, bounds[owners] * heaviest[gates])
            most = np.minimum(most, totals(gates, shares, len(most)))
    return most


def _is_modest(layer: Layer) -> bool:
    light = layer.weights is None or layer.weights.max(initial=0) <= _HEAVIEST
    return light and len(layer.inputs) <= _MOST_INPUTS


def _sums(layer: Layer, gates: Array, sign: float) -> tuple[Array, Array, Array]:
    """Entries that add each of these gates' sums to a row of its own."""
    assert layer.weights is not None
    rows, edges = spread(*matches(layer.gates, gates))
    return rows, layer.inputs[edges], sign * layer.weights[edges]


def ladders(layers: Sequence[Layer], false: Array) -> Rows:
    """Rows over literals for the gates that share a sum, where the mask `false` leaves one of them open."""
    layers = list(filter(_is_modest, layers))
    counts = (layer.outputs for layer in layers if not layer.disjunctive)
    if all((false[outputs] | false[~outputs]).all() for outputs in counts):
        return Rows.stack([])
    every = _possible_inputs(layers, false)
    assert every.weights is not None
    keys = np.zeros(len(every.outputs), np.uint64)
    np.add.at(keys, every.gates, hashed(every.inputs) * every.weights.astype(np.uint64))
    gates = ((every.thresholds > 0) & (every.thresholds <= every.capacities)).nonzero()[0]
    _, ladder, sizes = np.unique(keys[gates], return_inverse=True, return_counts=True)
    undecided = ~(false[every.outputs] | false[~every.outputs])[gates] & (every.thresholds[gates] > 1)
    most = _most(every, layers, false)
    undecided &= (sizes[ladder] > 1) | (most < every.capacities)[gates]
    wanted = totals(ladder, undecided, len(sizes)) > 0
    gates, ladder = gates[wanted[ladder]], (wanted.cumsum() - 1)[ladder[wanted[ladder]]]
    if not len(gates):
        return Rows.stack([])
    order = np.lexsort((every.thresholds[gates], ladder))
    gates, ladder = gates[order], ladder[order]
    rungs, outputs = every.thresholds[gates], every.outputs[gates]
    lowest = np.diff(ladder, prepend=-1) > 0
    below = np.where(lowest, 0, np.roll(rungs, 1))
    above = np.where(np.roll(lowest, -1), np.maximum(most[gates] + 1, rungs), np.roll(rungs, -1))
    higher = (~lowest).nonzero()[0]
    each = np.arange(len(higher))
    return Rows.stack(
        [
            Rows.at_most(
                0 * rungs[lowest], _sums(every, gates[lowest], -1), (ladder, outputs, rungs - below)
            ),
            Rows.at_most(rungs[lowest] - 1, _sums(every, gates[lowest], 1), (ladder, outputs, rungs - above)),
            Rows.at_most(0 * each, (each, outputs[higher], 1), (each, outputs[higher - 1], -1)),
        ]
    )


def has_conditional_bound(compiled: Compiled) -> bool:
    """Whether a hard rule bounds a count where an atom holds, and another ties the count's inputs to it."""
    pairs = {
        (first.name, one, second.name, other)
        for term in compiled.hard
        if len(term.conjunction.atoms) == 2
        for (first, one), (second, other) in permutations(term.conjunction.atoms)
    }
    return any(
        (atom.name, sign, switch, not on) in pairs
        for name, reached, switch, on in pairs
        if reached and (gate := compiled.gate_named.get(name)) and gate.threshold is not None
        for term in gate.terms
        for atom, sign in term.atoms
    )


def switched_sums(network: GroundNetwork, false: Array) -> Rows:
    """Rows over literals for the bounded sums whose inputs all imply one literal."""
    # For an "at most one" that always holds, the formulation's summed rows say as much.
    layers = [
        own
        for own in network.circuit.layers
        if _is_modest(own) and (own.thresholds > 1 + false[own.outputs]).any()
    ]
    if not layers or not len(pairs := _implications(network)):
        return Rows.stack([])
    every, span = _possible_inputs(layers, false), len(false)
    bounded = (every.thresholds > 0) & (every.thresholds <= every.capacities) & ~false[~every.outputs]
    edges = bounded[every.gates].nonzero()[0]
    starts, counts = matches(pairs // span, every.inputs[edges] % span)
    if counts.sum() > 10 * _MOST_IMPLICATIONS:
        return Rows.stack([])
    owners, places = spread(starts, counts)
    keys, votes = np.unique(every.gates[edges[owners]] * span + pairs[places] % span, return_counts=True)
    gates, switches = np.divmod(keys[votes == every.sizes[keys // span]], span)
    outputs = every.outputs[gates]
    kept = false[outputs] | (matches(pairs, switches * span + ~outputs % span)[1] > 0)
    kept &= ~false[::-1][switches]
    gates, switches = gates[kept], switches[kept]
    bounds = np.arange(len(gates)), np.where(2 * switches < span, switches, switches - span)
    return Rows.at_most(0 * gates, _sums(every, gates, 1), (*bounds, 1.0 - every.thresholds[gates]))


def _implications(network: GroundNetwork) -> Array:
    """Sorted keys of pairs of literals in which the first implies the second. A literal is here its index."""
    span = 2 * network.circuit.size
    layers = [layer for layer in network.circuit.layers if layer.disjunctive and _is_modest(layer)]
    found = [np.array([layer.inputs, ~layer.outputs[layer.gates]]) for layer in layers]
    for term in network.compiled.hard:
        if len(term.conjunction.hidden) == 2 and not term.pairs:
            with suppress(LimitError):
                found.append(network.ground(term, _MOST_IMPLICATIONS).literals)
    keys = [one % span * span + ~other % span for pair in found for one, other in (pair, pair[::-1])]
    return distinct(joined(keys))
