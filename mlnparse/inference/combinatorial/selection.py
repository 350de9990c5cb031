"""Problems in which each row of one predicate takes at most one column: assignments and arborescences.

The rows and the columns are two of the predicate's arguments. Any others are labels, of which the best wins.
"""

from itertools import permutations

import numpy as np

from mlnparse.inference.combinatorial.arborescence import best_heads
from mlnparse.inference.combinatorial.assignment import best_columns
from mlnparse.inference.combinatorial.pairwise import Answer
from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.presolve.cardinality import (
    Cardinality,
    Projection,
    cardinality,
    fixed_gate,
    projection,
)
from mlnparse.inference.presolve.lifted import Feature, LiftedProblem

Bounds = list[tuple[Cardinality, Feature | None]]


def selection_answer(lifted: LiftedProblem) -> Answer | None:
    compiled = lifted.network.compiled
    if len(lifted.variables) != 1:
        return None
    (own,) = lifted.variables.values()
    if len(own.shape) < 2 or not own.count or not (read := _read(lifted)):
        return None
    algorithm, axes = "assignment", tuple(range(len(own.shape)))
    if len(compiled.acyclic) == 1 and compiled.rules[compiled.acyclic[0][0]].hard:
        if not (graph := projection(compiled, compiled.acyclic[0][1])) or graph.negated:
            return None
        algorithm, axes = "arborescence", graph.axes
    for row, column in permutations(axes, 2) if lifted.passes.allows(algorithm) else ():
        if not any(bound.kept == (row,) and bound.upper.min() <= 1 for bound, _ in read[0]):
            continue
        selection = _Selection(lifted, row, column)
        if selection.apply(*read) and (algorithm == "arborescence" or np.isfinite(selection.upper).any()):
            chosen = selection.arborescence() if algorithm == "arborescence" else selection.assignment()
            return None if chosen is None else selection.answer(algorithm, chosen)
    return None


def _read(lifted: LiftedProblem) -> tuple[Bounds, list[tuple[Projection, Array]], list[Feature]] | None:
    """The bounds on counts, the scored definitions, and the rest. None if any of the rest can earn."""
    network, scored, left = lifted.network, [], []
    bounds: Bounds = [(bound, None) for term in lifted.implied if (bound := cardinality(network, term))]
    for feature in lifted.features:
        if lifted.is_on_one_atom(feature):
            continue
        name, bound = feature.definition, None
        if feature.weight is not None and name and (view := projection(network.compiled, name)):
            scored.append((view, lifted.scores[name].reshape(network.scope.shape(name))))
            continue
        if not lifted.only_costs(feature):
            return None
        if feature.weight is None and name:
            bound = fixed_gate(
                network, network.compiled.gate_named[name], network.evidence.fixed[name][1], False
            )
        elif feature.weight is None:
            bound = cardinality(network, feature.terms[0])
        if bound:
            bounds.append((bound, feature))
        else:
            left.append(feature)
    return bounds, scored, left


class _Selection:
    def __init__(self, lifted: LiftedProblem, row: int, column: int) -> None:
        (own,) = lifted.variables.values()
        self.lifted, self.name, self.shape, self.row, self.column = lifted, own.name, own.shape, row, column
        self.gains, self.constant = lifted.unary.gains[own.name].reshape(own.shape), lifted.unary.constant
        self.required = np.zeros(own.shape[row], bool)
        """The rows that must take a column."""
        self.lower, self.upper = np.zeros(own.shape[column]), np.full(own.shape[column], np.inf)
        """How many rows may take each column."""
        self.empty_rows = 0.0, np.inf
        self.left: list[Feature] = []

    def _spread(self, values: Array, axes: tuple[int, ...]) -> Array:
        """Values over some of the predicate's axes, shaped to broadcast against all of them."""
        shape = [size if axis in axes else 1 for axis, size in enumerate(self.shape)]
        return values.transpose(np.argsort(axes)).reshape(shape)

    def _by_row(self, values: Array, reduce: np.ufunc) -> Array:
        return reduce.reduce(values, tuple(axis for axis in range(values.ndim) if axis != self.row))

    def _rule_out(self, mask: Array) -> None:
        if mask.any():
            self.gains = np.where(mask, -np.inf, self.gains)

    def _require(self, mask: Array) -> None:
        """Each row with marked atoms must take one of them."""
        if mask.any():
            rows = self._by_row(mask, np.logical_or)
            self.required |= rows
            self._rule_out(self._spread(rows, (self.row,)) & ~mask)

    def apply(self, bounds: Bounds, scored: list[tuple[Projection, Array]], left: list[Feature]) -> bool:
        """Take in the problem, and say whether each row does take at most one atom."""
        self.left = list(left)
        for view, scores in scored:
            if self.row not in view.axes:
                return False
            self.gains = self.gains + self._spread(-scores if view.negated else scores, view.axes)
            self.constant += float(scores.sum()) if view.negated else 0
        true, false = self.lifted.unary.fixed.get(self.name, ([], []))
        if false:
            self.gains = self.gains.copy()
            self.gains.reshape(-1)[np.concatenate(false)] = -np.inf
        if not self._takes_one([bound for bound, _ in bounds]):
            return False
        if any(map(len, true)):
            mask = self.lifted.unary.masks(self.name)[0].reshape(self.shape)
            if self._by_row(mask, np.add).max() > 1:
                return False
            self._require(mask)
        for bound, feature in bounds:
            if not self._impose(bound):
                if feature is None:
                    return False
                self.left.append(feature)
        return True

    def _takes_one(self, bounds: list[Cardinality]) -> bool:
        pair, every = {self.row, self.column}, set(range(len(self.shape)))
        bounds = [bound for bound in bounds if not bound.counted.negated]
        plain = [bound for bound in bounds if set(bound.counted.axes) == every]
        if any(set(bound.kept) == pair and bound.upper.max() <= 1 for bound in plain):
            plain += [bound for bound in bounds if set(bound.counted.axes) == pair]
        unbounded = np.ones(len(self.required), bool)
        for bound in plain:
            if bound.kept == (self.row,):
                unbounded &= bound.upper > 1
        return bool(np.isinf(self.gains.compress(unbounded, self.row)).all())

    def _impose(self, bound: Cardinality) -> bool:
        """False if the bound is of no form that the algorithms know."""
        counted, kept, lower, upper = bound
        if self.row not in counted.axes or upper.min() < 0:
            return False
        if counted.negated:
            if len(counted.axes) > 1 or (kept and lower.max() > 1):
                return False
            if kept:
                self.required |= upper < 1
                self._rule_out(self._spread(lower > 0, kept))
            else:
                self.empty_rows = max(self.empty_rows[0], float(lower)), min(self.empty_rows[1], float(upper))
        elif self.row in kept:
            if self._by_row(self._spread(lower.clip(0), kept), np.add).max() > 1:
                return False
            self._rule_out(self._spread(upper < 1, kept))
            self._require(self._spread(lower > 0, kept))
        elif kept == (self.column,):
            self.lower, self.upper = np.maximum(self.lower, lower), np.minimum(self.upper, upper)
        else:
            return False
        return True

    def _pairs(self) -> Array:
        """(row, column, label)"""
        rest = [axis for axis in range(len(self.shape)) if axis not in (self.row, self.column)]
        return self.gains.transpose(self.row, self.column, *rest).reshape(
            len(self.required), len(self.upper), -1
        )

    def _matrix(self) -> Array:
        pairs = self._pairs()
        return pairs[:, :, 0] if pairs.shape[2] == 1 else pairs.max(2)

    def _within_bounds(self, chosen: Array) -> bool:
        empty, *_ = counts = np.bincount(chosen + 1, minlength=len(self.upper) + 1)
        in_columns = ((self.lower <= counts[1:]) & (counts[1:] <= self.upper)).all()
        return bool(in_columns) and self.empty_rows[0] <= empty <= self.empty_rows[1]

    def assignment(self) -> Array | None:
        chosen = best_columns(self._matrix(), self.required, self.lower, self.upper)
        valid = chosen is not None and self._within_bounds(chosen) and (chosen[self.required] >= 0).all()
        return chosen if valid else None

    def arborescence(self) -> Array | None:
        """A row with no column hangs from an extra root."""
        size = len(self.required)
        scores = np.empty((size, size + 1))
        scores[:, :size], scores[:, size] = self._matrix(), np.where(self.required, -np.inf, 0)
        np.fill_diagonal(scores, -np.inf)
        single = (np.append(self.upper, self.empty_rows[1]) == 1).nonzero()[0]
        attempts = [None, int(single[0])] if len(single) == 1 else [None]
        if len(single) == 1 and np.count_nonzero(scores.argmax(1) == single[0]) > 1:
            attempts.reverse()
        for column in attempts:
            heads = best_heads(scores) if column is None else _heads_with_one(scores, column)
            if heads is not None and self._within_bounds(chosen := np.where(heads == size, -1, heads)):
                return chosen
        return None

    def answer(self, algorithm: str, chosen: Array) -> Answer:
        rows = (chosen >= 0).nonzero()[0]
        options = self._pairs()[rows, chosen[rows]]
        rest = [axis for axis in range(len(self.shape)) if axis not in (self.row, self.column)]
        labels = np.unravel_index(options.argmax(1), [self.shape[axis] for axis in rest]) if rest else ()
        truth = np.zeros(self.shape, bool)
        truth.transpose(self.row, self.column, *rest)[rows, chosen[rows], *labels] = True
        return Answer(algorithm, [truth.ravel()], float(options.max(1).sum()) + self.constant, self.left)


def _heads_with_one(scores: Array, column: int) -> Array | None:
    """The best tree that uses a head once, if every tree uses it: a high price makes it least used."""
    price = 2 * len(scores) * np.abs(scores).max(where=np.isfinite(scores), initial=0) + 1
    priced = scores.copy()
    priced[:, column] -= price
    heads = best_heads(priced) if price < 1e8 else None
    return heads if heads is not None and np.count_nonzero(heads == column) == 1 else None
