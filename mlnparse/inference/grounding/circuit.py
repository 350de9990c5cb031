"""Ground gates: how every defined atom, quantifier and count follows from the hidden atoms."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlnparse.inference.grounding.arrays import (
    FALSE,
    TRUE,
    Array,
    distinct,
    joined,
    nodes_of,
    totals,
    with_negations,
)
from mlnparse.inference.grounding.bindings import Bindings, Scope
from mlnparse.inference.grounding.deadline import check_deadline
from mlnparse.inference.grounding.joins import join, join_all, too_large
from mlnparse.inference.grounding.layout import Layout
from mlnparse.inference.grounding.relations import MAX_KEY, Relation
from mlnparse.logic.normal import Conjunction, Gate
from mlnparse.logic.syntax import Value

# A sum equals its bound if they differ by less than this share of all its weights, so 0.1 + 0.2 <= 0.3.
_SUM_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Layer:
    """Gates over earlier nodes. Literal `outputs[g]` holds if at least `thresholds[g]` inputs do."""

    outputs: Array
    thresholds: Array
    gates: Array
    """The gate that each input feeds, in order."""
    inputs: Array
    disjunctive: bool
    """Every threshold is 1, and no gate has an input twice."""
    weights: Array | None = None
    """In a layer of sums, what each input counts for: a whole number above 0."""

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.gates, minlength=len(self.outputs))

    @cached_property
    def capacities(self) -> Array:
        """What each gate's inputs add up to when all hold."""
        return self.sizes if self.weights is None else totals(self.gates, self.weights, len(self.outputs))

    @cached_property
    def by_input(self) -> tuple[Array, Array]:
        """The inputs' nodes, sorted, and the order that sorts them."""
        order = nodes_of(self.inputs).argsort(kind="stable")
        return nodes_of(self.inputs)[order], order

    def sums(self, values: Array) -> Array:
        held = values[self.inputs]
        return totals(self.gates, held if self.weights is None else held * self.weights, len(self.outputs))


@dataclass(frozen=True)
class Circuit:
    """Nodes 1 to `base` - 1 are the hidden atoms, and those up to `size` - 1 are gates."""

    base: int
    size: int
    layers: tuple[Layer, ...]

    def evaluate(self, atoms: Array) -> Array:
        """The truth of every literal, given that of the first `base` nodes."""
        values = with_negations(np.concatenate((atoms[: self.base], np.zeros(self.size - self.base, bool))))
        for layer in self.layers:
            truth = layer.sums(values) >= layer.thresholds
            values[layer.outputs], values[~layer.outputs] = truth, ~truth
        return values

    def implied_false(self, false: Array) -> None:
        """Mark the inputs of every disjunction that the mask over literals holds false."""
        for layer in reversed(self.layers):
            if layer.disjunctive and (off := false[layer.outputs]).any():
                false[layer.inputs[off[layer.gates]]] = True


def hidden_literals(rows: Bindings, layout: Layout) -> Array:
    """The conjunction's hidden literals in each grounding, as (literal, grounding). With none, TRUE."""
    atoms = rows.conjunction.atoms
    literals = np.empty((len(atoms), rows.size), np.intp) if atoms else np.full((1, rows.size), TRUE)
    for place, (atom, positive) in enumerate(atoms):
        check_deadline()
        nodes = layout.nodes(atom.name, rows.keys(atom.args, rows.scope.types[atom.name]))
        literals[place] = nodes if positive else ~nodes
    return literals


Joined = dict[Conjunction, tuple[Bindings, Array]]
"""The groundings and hidden literals of the last gate's terms, which both gates of `COUNT(...) = 2` use."""


def ground_gate(
    gate: Gate, scope: Scope, layout: Layout, size: int, last: Joined
) -> Iterator[tuple[Layer, int]]:
    """A hidden gate's layers, each with the number of nodes so far. An input of several literals adds one."""
    for term in last.keys() - gate.terms:
        del last[term]
    heads, inputs, weights = [], [], []
    check_deadline()
    for number, term in enumerate(gate.terms):
        if term not in last:
            rows = join_all(term, scope)
            last[term] = rows, hidden_literals(rows, layout)
        rows, literals = last[term]
        heads.append(
            layout.nodes(gate.name, rows.variable_keys(gate.head.variables)) - layout.offsets[gate.name]
        )
        if gate.weights:
            weights.append(rows.numbers(gate.weights[number]).astype(float))
        if len(literals) == 1:
            inputs.append(literals[0])
            continue
        # A conjunction is the negation of the disjunction of its negated literals.
        conjunctions = np.arange(size, size + rows.size)
        inputs.append(conjunctions)
        size += rows.size
        gates = np.arange(rows.size).repeat(len(literals))
        yield _layer(~conjunctions, np.ones(rows.size, np.intp), gates, ~literals.T.ravel(), size), size
    nodes = np.arange(layout.offsets[gate.name], layout.ends[gate.name])
    outputs = ~nodes if gate.negated else nodes
    if gate.weights:
        yield (
            _sum_layer(gate, outputs, limits(gate, scope), joined(heads), joined(inputs), joined(weights)),
            size,
        )
    else:
        thresholds = layout.by_node(gate.name, thresholds_of(gate, scope))
        yield _layer(outputs, thresholds, joined(heads), joined(inputs), size), size


def _layer(outputs: Array, thresholds: Array, gates: Array, inputs: Array, size: int) -> Layer:
    keys = (gates * (2 * size) + (inputs + size))[inputs != FALSE]
    disjunctive = bool((thresholds == 1).all())
    keys = distinct(keys) if disjunctive else np.sort(keys)
    gates, inputs = np.divmod(keys, 2 * size)
    return Layer(outputs, thresholds, gates, inputs - size, disjunctive)


def _sum_layer(
    gate: Gate, outputs: Array, bounds: Array, gates: Array, inputs: Array, weights: Array
) -> Layer:
    """Weights become whole numbers above 0, so that every later sum is exact."""
    kept = ((weights != 0) & (inputs != FALSE)).nonzero()[0]
    kept = kept[gates[kept].argsort(kind="stable")]
    gates, inputs, weights = gates[kept], inputs[kept], weights[kept]
    # -2 x is 2 !x - 2.
    bounds = bounds - totals(gates, np.minimum(weights, 0), len(outputs))
    inputs, weights = np.where(weights < 0, ~inputs, inputs), np.abs(weights)
    capacities = totals(gates, weights, len(outputs))
    scale = _whole_scale(weights, capacities.max(initial=0))
    bounds = bounds.clip(-1, 2 * capacities + 1)
    thresholds = _least_sum(gate, bounds * scale, _SUM_TOLERANCE * np.maximum(capacities, 1e-9) * scale)
    weights, divisors = np.maximum(np.rint(weights * scale), 1), np.zeros(len(outputs), np.int64)
    if weights.max(initial=1) > 1:
        # 6 x + 6 y >= 8 is x + y >= 2, which is tighter in the LP.
        np.gcd.at(divisors, gates, weights.astype(np.int64))
        weights, thresholds = weights / divisors[gates], -(-thresholds // np.maximum(divisors, 1))
    return Layer(outputs, thresholds, gates, inputs, False, weights)


def _whole_scale(weights: Array, capacity: float) -> float:
    """A power of ten that makes the weights whole or, if they have many decimals, as large as is exact."""
    for scale in (1, 10, 100, 1_000, 10_000):
        scaled = weights * scale
        if capacity * scale < 1e15 and (np.abs(scaled - np.rint(scaled)) <= 1e-13 * scaled).all():
            return scale
    return 1e15 / capacity


def _least_sum(gate: Gate, bounds: Array, tolerance: Array | float = 0) -> Array:
    return (np.floor(bounds + tolerance) + 1 if gate.strict else np.ceil(bounds - tolerance)).astype(np.intp)


def limits(gate: Gate, scope: Scope) -> Array:
    """What the count or sum of each of the gate's atoms is compared with."""
    size = math.prod(scope.shape(gate.name))
    assert gate.threshold is not None
    if isinstance(gate.threshold, Value):
        return np.full(size, float(gate.threshold.value))
    heads, found = join_all(gate.head, scope), np.zeros(size)
    found[heads.variable_keys(gate.head.variables)] = heads.numbers(gate.threshold)
    return found


def thresholds_of(gate: Gate, scope: Scope) -> Array:
    """The least count at which each of the gate's atoms holds."""
    if gate.threshold is None:
        return np.ones(math.prod(scope.shape(gate.name)), np.intp)
    return _least_sum(gate, limits(gate, scope).clip(-1, 2**40))


def observed_gate(gate: Gate, scope: Scope) -> Relation:
    """The atoms of a gate over facts alone that reach its threshold."""
    shape, names = scope.shape(gate.name), gate.head.variables
    if math.prod(shape) > MAX_KEY:
        raise too_large(gate.head, math.prod(shape), MAX_KEY, "ground atoms")
    if gate.threshold is None:
        heads = [join_all(term, scope).variable_keys(names) for term in gate.terms]
        return Relation(shape, distinct(joined(heads)))
    return Relation.of_array(shape, gate_truth(gate, scope))


def _true_counts(gate: Gate, scope: Scope) -> Array:
    counts = np.zeros(math.prod(scope.shape(gate.name)), np.intp)
    for term in gate.terms:
        for rows in join(term.possible, scope):
            np.add.at(counts, rows.variable_keys(gate.head.variables), 1)
    return counts


def gate_truth(gate: Gate, scope: Scope) -> Array:
    """The truth of the gate's atoms, in a scope that gives the truth of any hidden atoms."""
    if gate.weights:
        layout = Layout({gate.name: math.prod(scope.shape(gate.name))}, {})
        terms = tuple(term.as_given for term in gate.terms)
        ((layer, _),) = ground_gate(replace(gate, terms=terms), scope, layout, 0, {})
        return layer.sums(np.array([False, True])) >= layer.thresholds
    return (_true_counts(gate, scope) >= thresholds_of(gate, scope)) != gate.negated
