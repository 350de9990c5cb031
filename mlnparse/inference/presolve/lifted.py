"""A problem as variables, gains and factors, read from the rules without grounding the circuit."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.bindings import Scope
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.relations import DenseRelation, Relation
from mlnparse.inference.presolve.passes import Passes
from mlnparse.inference.presolve.patterns import Pattern, find_pattern
from mlnparse.inference.presolve.tables import (
    MAX_CELLS,
    Factors,
    Tabulator,
    ground_scopes,
    slots_of,
    without_idle,
)
from mlnparse.inference.presolve.variables import variables_of
from mlnparse.logic.compiled import Term
from mlnparse.logic.normal import Conjunction
from mlnparse.logic.syntax import Atom, Call, Variable

_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Feature:
    """A conjunction that earns `weight` x `factor` in each grounding that holds or, with no weight, may not.

    It is a term of a rule, or the scores or false atoms of a definition.
    """

    conjunction: Conjunction
    weight: float | None
    factor: Call | None = None
    terms: tuple[Term, ...] = ()
    """The terms that it stands for: two, where a rule has one for each sign of its factor."""
    definition: str | None = None
    values: Relation | None = None
    """For a definition, the factor's values."""


class LiftedProblem:
    def __init__(self, network: GroundNetwork, weights: Array, passes: Passes) -> None:
        self.network, self.weights, self.passes = network, weights, passes
        self.variables, self.implied = variables_of(network)
        self.scores = network.predicate_scores()
        self.features = [*self._rule_features(), *self._definition_features()]
        """All that bears on the best world, but for ACYCLIC, `implied`, definitions that are given as true,
        and the hidden atoms' own scores and facts."""
        self._factors: dict[tuple[Feature, Pattern], Factors | None] = {}
        self._patterns: dict[object, Pattern | None] = network.memo("patterns", False, dict)

    def _rule_features(self) -> Iterator[Feature]:
        network = self.network
        for term in network.compiled.hard:
            if term not in self.implied and network.multiplicity(term, term.conjunction):
                yield Feature(term.conjunction, None, terms=(term,))
        for conjunction, terms in network.compiled.soft_by_conjunction.items():
            weight = float(self.weights[terms[0].rule]) * network.multiplicity(terms[0], conjunction)
            if conjunction.hidden and weight:
                yield Feature(conjunction, weight, terms[0].factor, terms)

    def _definition_features(self) -> Iterator[Feature]:
        network = self.network
        for name, gate in network.compiled.gate_named.items():
            if name in self.scores:
                values = DenseRelation(network.scope.shape(name), self.scores[name])
                yield Feature(gate.itself, 1.0, gate.value, definition=name, values=values)
            if name in network.evidence.fixed and len(false := network.evidence.fixed[name][1]):
                given = Relation(network.scope.shape(name), false)
                yield Feature(gate.itself, None, gate.value, definition=name, values=given)

    def only_costs(self, feature: Feature) -> bool:
        """Whether leaving the feature out can only raise the best score."""
        if feature.weight is None or feature.factor is None:
            return feature.weight is None or feature.weight < 0
        values = (feature.values or self.network.scope.relations[feature.factor.name]).values
        return not (values * feature.weight > 0).any()

    def is_on_one_atom(self, feature: Feature) -> bool:
        atoms = feature.conjunction.atoms
        return len(atoms) == 1 and atoms[0][0].name in self.variables

    def pattern(self, feature: Feature) -> Pattern | None:
        key = feature.conjunction, feature.factor
        if key not in self._patterns and feature.conjunction.hidden:
            self._patterns[key] = find_pattern(self.network.compiled, self.variables, *key)
        return self._patterns.get(key)

    def factors(self, feature: Feature, pattern: Pattern) -> Factors | None:
        """None if the feature has too many scopes or cells."""
        if (feature, pattern) not in self._factors:
            self._factors[feature, pattern] = self._tabulated(feature, pattern)
        return self._factors[feature, pattern]

    def _tabulated(self, feature: Feature, pattern: Pattern) -> Factors | None:
        network, scope = self.network, self.network.scope
        if feature.factor and feature.values:
            scope = _with_relation(scope, feature.factor.name, feature.values, str(feature.definition))
        try:
            scopes, index, items = network.memo(
                pattern, pattern.items.uses_facts, lambda: ground_scopes(pattern, network.scope)
            )
        except LimitError:
            return None

        def build() -> Factors | None:
            slots = slots_of(pattern, self.variables, scope)
            tabulator = Tabulator(pattern, slots, scope)
            if not all(slot.count for slot in slots) or max(items.size, 1) * tabulator.cells > MAX_CELLS:
                return None
            return without_idle(Factors(slots, scopes, tabulator.tables(items, feature.factor), index))

        if feature.values:
            counts = build()
        else:
            facts = [scope.relations[name] for name in pattern.facts]
            arrays = [array for relation in facts for array in (relation.keys, relation.values)]
            counts = network.memo_on_values((pattern, "tables"), arrays, build)
        if counts is None or feature.weight == 1:
            return counts
        tables = counts.tables != 0 if feature.weight is None else counts.tables * feature.weight
        return Factors(counts.slots, counts.scopes, tables, counts.index)

    @cached_property
    def is_nearly_all_false(self) -> bool:
        """Whether the facts leave few of the hidden atoms, as a list of candidates does."""
        false = sum(len(keys) for _, parts in self.unary.fixed.values() for keys in parts)
        return false > _NEARLY_ALL * self.network.base

    @cached_property
    def unary(self) -> "Unary":
        """What the hidden atoms' scores and facts, and the rules on one atom, come to."""
        network, gains, constant = self.network, dict(self.scores), 0.0
        fixed = {name: ([true], [false]) for name, (true, false) in network.evidence.fixed.items()}
        for feature in filter(self.is_on_one_atom, self.features):
            ((atom, positive),), (term,) = feature.conjunction.atoms, feature.terms
            if (
                feature.weight is None
                and (unlisted := _unlisted(feature.conjunction, network.scope)) is not None
            ):
                fixed.setdefault(atom.name, ([], []))[positive].append(unlisted)
                continue
            literals, amounts = network.ground(term)
            keys = (literals[0] if positive else ~literals[0]) - network.offsets[atom.name]
            if feature.weight is None:
                fixed.setdefault(atom.name, ([], []))[positive].append(keys)
                continue
            amounts = amounts * self.weights[term.rule]
            size = network.ends[atom.name] - network.offsets[atom.name]
            own = np.bincount(keys, amounts if positive else -amounts, size)
            gains[atom.name] = gains.get(atom.name, 0.0) + own
            constant += 0 if positive else float(amounts.sum())
        for name in self.variables.keys() - gains.keys():
            gains[name] = np.zeros(network.ends[name] - network.offsets[name])
        return Unary(gains, constant, fixed)


@dataclass(frozen=True)
class Unary:
    gains: Mapping[str, Array]
    """For each hidden predicate, what each atom earns by being true. These arrays are not to be changed."""
    constant: float
    fixed: Mapping[str, tuple[list[Array], list[Array]]]
    """Keys of atoms that must be true, and of those that must be false."""

    def masks(self, name: str) -> tuple[Array, Array]:
        """`fixed` for one predicate, as masks of its atoms."""
        true, false = np.zeros((2, len(self.gains[name])), bool)
        for mask, parts in zip((true, false), self.fixed.get(name, ()), strict=False):
            for keys in parts:
                mask[keys] = True
        return true, false


def _unlisted(conjunction: Conjunction, scope: Scope) -> Array | None:
    """For `P(x, y) => Candidate(x, y)`, the keys that it rules out. A join would take 20 times as long."""
    ((atom, _),) = conjunction.atoms
    match conjunction.given:
        case ((Atom(name, args), False),) if (
            args == atom.args and scope.types[name] == scope.types[atom.name]
        ):
            if args == tuple(map(Variable, conjunction.variables)):
                unlisted = np.ones(math.prod(scope.shape(name)), bool)
                unlisted[scope.relations[name].keys] = False
                return unlisted.nonzero()[0]
    return None


def _with_relation(scope: Scope, name: str, relation: Relation, like: str) -> Scope:
    relations, types = {**scope.relations, name: relation}, {**scope.types, name: scope.types[like]}
    return replace(scope, relations=relations, types=types)
