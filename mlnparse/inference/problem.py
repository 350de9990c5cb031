"""Joins a theory to evidence, and keeps what the next problem can use again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from mlnparse.errors import InputError
from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.evidence_arrays import EvidenceArrays, declared
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.relations import Relation
from mlnparse.inference.map_inference import Options
from mlnparse.logic.compiled import Compiled, compile_rules, exclusions
from mlnparse.logic.syntax import Atom, walk
from mlnparse.logic.theory import Rule, Theory

_KEPT_SIZES = 64


class Grounder:
    """Compiles a theory once for each choice of hidden predicates. Threads may share it."""

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self._compiled = lru_cache(16)(self._compile)
        self._store = lru_cache(_KEPT_SIZES)(lambda *key: dict[Any, Any]())

    def _compile(self, hidden: frozenset[str]) -> Compiled:
        return compile_rules(self.theory, self.theory.rules + exclusions(self.theory, hidden), hidden)

    def network(self, evidence_arrays: EvidenceArrays) -> GroundNetwork:
        compiled = self._compiled(evidence_arrays.hidden)
        constants = [domain.constants for domain in evidence_arrays.domains.values()]
        store = self._store(compiled, *constants) if sum(map(len, constants)) < 10_000 else {}
        return GroundNetwork(self.theory, compiled, evidence_arrays, store)

    def network_of(self, rules: Sequence[Rule], evidence_arrays: EvidenceArrays) -> GroundNetwork:
        """Under only these rules."""
        return GroundNetwork(
            self.theory, compile_rules(self.theory, rules, evidence_arrays.hidden), evidence_arrays, {}
        )


@dataclass(frozen=True)
class Problem:
    """A program on one piece of evidence: what every question starts from."""

    grounder: Grounder
    network: GroundNetwork
    weights: Array
    """One for each of the network's rules; 0 for a hard one."""
    options: Options

    def observed(self, name: str) -> Relation | None:
        """A predicate's facts, or None if it is hidden or defined."""
        if declared(self.network.theory, name).kind in ("real", "function"):
            raise InputError(f"{name} has values, and is not true or false")
        return self.network.evidence.relations.get(name)

    def inferred(self) -> list[str]:
        """The hidden predicates, and the definitions that depend on them."""
        names = list(self.network.compiled.base)
        for name, definition in self.network.theory.definitions.items():
            if any(isinstance(part, Atom) and part.name in names for part in walk(definition.formula)):
                names.append(name)
        return names

    def showing(self, names: Sequence[str]) -> "Problem":
        """The same problem with nodes for these definitions, which have none if no rule uses them."""
        evidence_arrays = self.network.evidence
        if not (missing := [name for name in names if name not in self.network.offsets]):
            return self
        return replace(
            self,
            network=self.grounder.network(
                replace(evidence_arrays, hidden=evidence_arrays.hidden | {*missing})
            ),
        )


def written_weights(network: GroundNetwork) -> Array:
    """The weights in the rule file; 0 for a hard rule."""
    check_weighted(network.compiled.rules)
    return np.array([rule.weight or 0 for rule in network.compiled.rules], float)


def check_weighted(rules: Iterable[Rule]) -> None:
    for rule in rules:
        if rule.weight is None and not rule.hard:
            raise rule.statement.error(
                "this rule has no weight; put one in front, end it with a full stop to make it hard, or run "
                "`mlnparse learn`"
            )
