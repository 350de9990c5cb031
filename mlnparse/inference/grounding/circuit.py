"""Ground gates: how every defined atom, quantifier and count follows from the hidden atoms."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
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
from mlnparse.inference.grounding.joins import join, join_all, too_large
from mlnparse.inference.grounding.relations import MAX_KEY, Relation
from mlnparse.logic.normal import Gate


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

    @cached_property
    def sizes(self) -> Array:
        return np.bincount(self.gates, minlength=len(self.outputs))

    @cached_property
    def by_input(self) -> tuple[Array, Array]:
        """The inputs' nodes, sorted, and the order that sorts them."""
        order = nodes_of(self.inputs).argsort(kind="stable")
        return nodes_of(self.inputs)[order], order

    def sums(self, values: Array) -> Array:
        return totals(self.gates, values[self.inputs], len(self.outputs))


@dataclass(frozen=True)
class Circuit:
    """Nodes 1 to `base` - 1 are the hidden atoms, and those up to `size` - 1 are gates."""

    base: int
    size: int
    layers: tuple[Layer, ...]

    def evaluate(self, atoms: Array) -> Array:
        """The truth of every literal, given that of the first `base` nodes. Further axes are more worlds."""
        gates = np.zeros((self.size - self.base, *atoms.shape[1:]), bool)
        values = with_negations(np.concatenate((atoms[: self.base], gates)))
        for layer in self.layers:
            if atoms.ndim == 1:
                truth = layer.sums(values) >= layer.thresholds
            else:
                running = np.zeros((len(layer.inputs) + 1, atoms.shape[1]), np.int32)
                np.cumsum(values[layer.inputs], 0, out=running[1:])
                ends = layer.sizes.cumsum()
                truth = running[ends] - running[ends - layer.sizes] >= layer.thresholds[:, None]
            values[layer.outputs], values[~layer.outputs] = truth, ~truth
        return values

    def implied_false(self, false: Array) -> None:
        """Mark the inputs of every disjunction that the mask over literals holds false."""
        for layer in reversed(self.layers):
            if layer.disjunctive and (off := false[layer.outputs]).any():
                false[layer.inputs[off[layer.gates]]] = True


def hidden_literals(rows: Bindings, offsets: Mapping[str, int]) -> Array:
    """The conjunction's hidden literals in each grounding, as (literal, grounding). With none, TRUE."""
    atoms = rows.conjunction.atoms
    literals = np.full((max(1, len(atoms)), rows.size), TRUE)
    for place, (atom, positive) in enumerate(atoms):
        keys = rows.keys(atom.args, rows.scope.types[atom.name])
        nodes = np.where(keys < 0, FALSE, keys + offsets[atom.name])
        literals[place] = nodes if positive else ~nodes
    return literals


def ground_gate(
    gate: Gate, scope: Scope, offsets: Mapping[str, int], size: int
) -> Iterator[tuple[Layer, int]]:
    """A hidden gate's layers, each with the number of nodes so far. An input of several literals adds one."""
    heads, inputs = [], []
    for term in gate.terms:
        rows = join_all(term, scope)
        literals = hidden_literals(rows, offsets)
        heads.append(rows.variable_keys(gate.head.variables))
        if len(literals) == 1:
            inputs.append(literals[0])
            continue
        inputs.append(np.arange(size, size := size + rows.size))
        gates = np.arange(rows.size).repeat(len(literals))
        yield _layer(~inputs[-1], np.ones(rows.size, np.intp), gates, ~literals.T.ravel(), size), size
    thresholds = _thresholds(gate, scope)
    nodes = offsets[gate.name] + np.arange(len(thresholds))
    yield _layer(~nodes if gate.negated else nodes, thresholds, joined(heads), joined(inputs), size), size


def _layer(outputs: Array, thresholds: Array, gates: Array, inputs: Array, size: int) -> Layer:
    keys = (gates * (2 * size) + (inputs + size))[inputs != FALSE]
    disjunctive = bool((thresholds == 1).all())
    keys = distinct(keys) if disjunctive else np.sort(keys)
    gates, inputs = np.divmod(keys, 2 * size)
    return Layer(outputs, thresholds, gates, inputs - size, disjunctive)


def _thresholds(gate: Gate, scope: Scope) -> Array:
    if gate.threshold is None:
        return np.ones(math.prod(scope.shape(gate.name)), np.intp)
    heads = join_all(gate.head, scope)
    limits = np.zeros(heads.size)
    limits[heads.variable_keys(gate.head.variables)] = heads.numbers(gate.threshold).clip(-1, 2**40)
    return (np.floor(limits) + 1 if gate.strict else np.ceil(limits)).astype(np.intp)


def observed_gate(gate: Gate, scope: Scope) -> Relation:
    """The atoms of a gate over facts alone that reach its threshold."""
    shape, names = scope.shape(gate.name), gate.head.variables
    if math.prod(shape) > MAX_KEY:
        raise too_large(gate.head, math.prod(shape), MAX_KEY, "ground atoms")
    if gate.threshold is None:
        heads = [join_all(term, scope).variable_keys(names) for term in gate.terms]
        return Relation(shape, distinct(joined(heads)))
    thresholds = _thresholds(gate, scope)
    counts = np.zeros(len(thresholds), np.intp)
    for rows in (rows for term in gate.terms for rows in join(term, scope)):
        counts += np.bincount(rows.variable_keys(names), minlength=len(counts))
    return Relation.of_array(shape, counts >= thresholds)
