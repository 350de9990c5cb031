"""Problems whose factors have two variables: finds a chain, a forest or a cut in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mlnparse.inference.combinatorial.max_product import best_states, best_truths, forest_levels
from mlnparse.inference.combinatorial.min_cut import best_cut
from mlnparse.inference.combinatorial.viterbi import Trellis
from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.presolve.cardinality import cardinality
from mlnparse.inference.presolve.lifted import Feature, LiftedProblem
from mlnparse.inference.presolve.patterns import Pattern
from mlnparse.inference.presolve.tables import MAX_CELLS, Factors, summed_by_scope
from mlnparse.inference.presolve.variables import Variables
from mlnparse.logic.syntax import Node, Variable, free_variables

# A step of Viterbi costs the square of its states, and past this many the LP is quicker.
_MOST_STATES = 200
# With more breaks than this in a chain, its pieces are better solved side by side, as a forest.
_MOST_BREAKS = 16
# Importing SciPy's graphs takes as long as an LP with a few thousand edges.
_FEWEST_CUT_EDGES = 500


class Answer(NamedTuple):
    """The best hidden atoms under all but the features `left`, which can only cost."""

    algorithm: str
    truths: list[Array]
    """For each hidden predicate."""
    score: float
    left: Sequence[Feature]


def pairwise_answers(lifted: LiftedProblem) -> Iterator[Answer]:
    """The best answer, if an algorithm applies. For a chain, all the others follow in order."""
    if (split := _split(lifted)) is None:
        return
    patterns, left = split
    if answer := _by_decomposer(lifted, patterns, left):
        yield answer
        return
    # An answer that ignores a rule such as "at least three" is unlikely to meet it by chance.
    hopeless = any(own.weight is None and not all(sign for _, sign in own.conjunction.atoms) for own in left)
    if hopeless and len(lifted.variables) > 1 and lifted.is_nearly_all_false:
        return
    families = {feature: lifted.factors(feature, pattern) for feature, pattern in patterns.items()}
    graph = _Graph.of(lifted, [factors for factors in families.values() if factors is not None])
    if graph is None or None in families.values():
        return
    passes, constant = lifted.passes, lifted.unary.constant
    if passes.allows("viterbi") and (chain := graph.chain(lifted, left)):
        trellis, left = chain
        for score, states in trellis.paths():
            yield Answer("viterbi", graph.truths(states), score + constant, left)
        return
    levels = None
    if passes.allows("max-product") and len(graph.index) < len(graph.gains):
        levels = forest_levels(graph.ends, graph.tables, graph.index, len(graph.gains))
    if levels is not None:
        score, states = best_states(graph.gains, levels)
        yield Answer("max-product", graph.truths(states), score + constant, left)
    elif passes.allows("minimum cut") and graph.is_worth_a_cut and not hopeless:
        tables = graph.tables[graph.index]
        if (truth := best_cut(graph.gains, graph.ends, tables)) is not None:
            states = truth.astype(np.intp)
            score = graph.gains[np.arange(len(states)), states].sum()
            score += tables[np.arange(len(tables)), *states[graph.ends]].sum()
            yield Answer("minimum cut", graph.truths(states), float(score) + constant, left)


def _split(lifted: LiftedProblem) -> tuple[dict[Feature, Pattern], list[Feature]] | None:
    """The features on one or two variables, and the rest. None if any of the rest can earn, or is a score."""
    patterns, left = {}, []
    for feature in lifted.features:
        if lifted.is_on_one_atom(feature):
            continue
        pattern = lifted.pattern(feature)
        fits = pattern and len(pattern.slots) <= 2
        if pattern and fits:
            own = [lifted.variables.get(slot.name) for slot in pattern.slots]
            fits = all(v and v.axis == slot.axis for v, slot in zip(own, pattern.slots, strict=True))
        if pattern and fits and not (pattern.is_dense and lifted.only_costs(feature)):
            patterns[feature] = pattern
        elif lifted.only_costs(feature) and not (feature.definition and feature.weight):
            left.append(feature)
        else:
            return None
    # Where the rest may well be broken, an algorithm is worth a try only if it would save the LP some work.
    coupled = any(len(pattern.slots) == 2 and not pattern.is_local for pattern in patterns.values())
    return (patterns, left) if coupled or not (left or lifted.network.compiled.acyclic) else None


@dataclass(frozen=True)
class _Graph:
    """All the predicates' variables, numbered in a row, with states padded to one number."""

    predicates: list[Variables]
    gains: Array
    ends: Array
    tables: Array
    index: Array

    @classmethod
    def of(cls, lifted: LiftedProblem, families: list[Factors]) -> "_Graph | None":
        predicates = list(lifted.variables.values())
        states, counts = max((own.states for own in predicates), default=1), [own.count for own in predicates]
        starts = dict(zip(predicates, np.cumsum([0, *counts]).tolist(), strict=False))
        edges = sum(len(factors) for factors in families if len(factors.slots) == 2)
        if not sum(counts) or sum(counts) * states > 2 * MAX_CELLS:
            return None
        is_cut = states == 2 and edges >= _FEWEST_CUT_EDGES
        if (edges > 2 * len(families) * sum(counts) and not is_cut) or edges * states**2 > 4 * MAX_CELLS:
            return None
        gains = np.full((sum(counts), states), -np.inf)
        for own in predicates:
            _fill(gains[starts[own] : starts[own] + own.count, : own.states], own, lifted)
        every, pairs = Variables("", (len(gains), states), 1, False), []
        for factors in filter(len, families):
            scopes = factors.scopes + np.array([[starts[slot]] for slot in factors.slots])
            tables = factors.gains()
            if any(slot.states < states for slot in factors.slots):
                tables = np.pad(tables, [(0, 0), *((0, states - slot.states) for slot in factors.slots)])
            if len(scopes) == 1:
                np.add.at(gains, scopes[0], tables[factors.index])
                continue
            joint = Factors((every, every), scopes, tables, factors.index)
            if (same := scopes[0] == scopes[1]).any():
                np.add.at(gains, scopes[0, same], tables.diagonal(0, 1, 2)[factors.index[same]])
                joint = joint.take((~same).nonzero()[0])
            pairs.append(joint)
        if not (pairs := list(filter(len, pairs))):
            return cls(
                predicates,
                gains,
                np.zeros((2, 0), np.intp),
                np.zeros((0, states, states)),
                np.zeros(0, np.intp),
            )
        joint = summed_by_scope(pairs)
        return cls(predicates, gains, joint.scopes, joint.tables, joint.index)

    @property
    def is_worth_a_cut(self) -> bool:
        return self.gains.shape[1] == 2 and len(self.index) >= _FEWEST_CUT_EDGES

    def truths(self, states: Array) -> list[Array]:
        found, start = [], 0
        for own in self.predicates:
            found.append(own.truth(states[start : start + own.count]))
            start += own.count
        return found

    def chain(self, lifted: LiftedProblem, left: list[Feature]) -> tuple[Trellis, list[Feature]] | None:
        """If each edge joins a variable to the next: the trellis, and the features that it cannot hold."""
        size, states = self.gains.shape
        steps, tables = self.ends[1] - self.ends[0], self.tables
        if len(self.predicates) > 1 or not len(steps) or size - 1 - len(steps) > _MOST_BREAKS:
            return None
        if abs(steps[0]) != 1 or (steps != steps[0]).any():
            return None
        tables = tables if steps[0] > 0 else tables.transpose(0, 2, 1)
        index = np.full(size - 1, len(tables))
        index[self.ends.min(0)] = self.index
        if len(steps) < size - 1:
            tables = np.concatenate((tables, np.zeros((1, states, states))))
        trellis, still_left = Trellis(self.gains, tables, index, np.arange(states)), []
        for feature in left:
            counted = _with_counts(trellis, lifted, feature)
            trellis = counted or trellis
            still_left += [] if counted else [feature]
        return trellis, still_left


def _fill(gains: Array, own: Variables, lifted: LiftedProblem) -> None:
    """Write one predicate's gains by (variable, state), with -inf for what its facts rule out."""
    gains[:, 0], gains[:, own.optional :] = 0, own.by_label(lifted.unary.gains[own.name])
    if own.name in lifted.unary.fixed:
        true, false = (own.by_label(mask) for mask in lifted.unary.masks(own.name))
        decided = true.sum(1, keepdims=True)
        gains[:, own.optional :][false | (decided > true)] = -np.inf
        gains[decided[:, 0] > 0, : own.optional] = -np.inf


def _with_counts(trellis: Trellis, lifted: LiftedProblem, feature: Feature) -> Trellis | None:
    """The trellis under a hard feature, if that bounds how often labels occur and the states stay few."""
    (own,) = lifted.variables.values()
    if feature.weight is not None or not feature.terms:
        return None
    bound = cardinality(lifted.network, feature.terms[0])
    if not bound or bound.counted.negated or len(bound.counted.axes) < len(own.shape):
        return None
    if bound.kept != (() if own.axis is None else (own.axis,)):
        return None
    for label, (lower, upper) in enumerate(zip(bound.lower.flat, bound.upper.flat, strict=True)):
        if lower > 0 or upper < own.count:
            states = len(trellis.labels) * (1 + (upper if upper < own.count else lower))
            if not 0 < states <= _MOST_STATES or len(trellis.tables) * states**2 > MAX_CELLS:
                return None
            trellis = trellis.counting(label + own.optional, max(int(lower), 0), upper)
    return trellis


def _by_decomposer(
    lifted: LiftedProblem, patterns: dict[Feature, Pattern], left: list[Feature]
) -> Answer | None:
    """If the first argument only tells copies of one forest apart, ground one copy and solve all at once.

    In lifted inference such an argument is called a decomposer.
    """
    own, *more = lifted.variables.values() or [None]
    if more or not own or own.axis is not None or len(own.shape) < 2 or not own.count or lifted.unary.fixed:
        return None
    if not patterns or not lifted.passes.allows("decomposer"):
        return None
    families, size = [], own.count // own.shape[0]
    for feature, pattern in patterns.items():
        template = _first_copy(pattern)
        if not template or (factors := lifted.factors(feature, template)) is None:
            return None
        families.append(factors)
    if not (families := list(filter(len, families))):
        return None
    joint = summed_by_scope(families)
    levels = forest_levels(joint.scopes, joint.tables, joint.index, size)
    if levels is None or any(np.isinf(level.tables).all(2).any() for level in levels):
        return None
    score, truths = best_truths(lifted.unary.gains[own.name].reshape(-1, size), levels)
    return Answer("decomposer", [truths.ravel()], score + lifted.unary.constant, left)


def _first_copy(pattern: Pattern) -> Pattern | None:
    """The pattern at position 0 of its two slots' first argument, if no other part of it reads that."""
    if "first copy" not in pattern.items.plans:
        first, *same = {slot.items[0] for slot in pattern.slots}
        read: list[Node] = [arg for slot in pattern.slots for arg in slot.items[1:]]
        read += [formula for formula, _ in pattern.items.given]
        template = None
        if len(pattern.slots) == 2 and not same and isinstance(first, Variable):
            names = tuple(name for name in pattern.items.variables if name != first.name)
            if first.name not in (*free_variables(*read), *pattern.indexed_by):
                slots = tuple(slot._replace(items=slot.items[1:]) for slot in pattern.slots)
                template = replace(pattern, slots=slots, items=replace(pattern.items, variables=names))
        pattern.items.plans["first copy"] = template
    return pattern.items.plans["first copy"]
