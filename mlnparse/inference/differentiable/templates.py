"""What examples share if they differ only in their numbers: a ground network, and plans for its sums."""

import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from mlnparse.errors import InputError, LimitError
from mlnparse.inference.differentiable.weights import Weights
from mlnparse.inference.grounding.arrays import NONE, Array
from mlnparse.inference.grounding.evidence_arrays import ground_evidence
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.marginals.exact.plan import Plan, not_exact
from mlnparse.inference.problem import Grounder
from mlnparse.logic.evidence import Evidence
from mlnparse.logic.syntax import Call, walk

T = TypeVar("T")

# The least recently used go once the nodes and cells of all that is kept pass this. Each takes some 50 bytes.
_KEPT, _LEAST_SIZE = 10_000_000, 2_000


@dataclass(frozen=True, eq=False)
class Template:
    network: GroundNetwork
    """Its scores are 0, and its open `reals` are 1."""
    scored: tuple[str, ...]
    """The predicates that have scores or are to be shown."""
    shown: tuple[str, ...]
    reals: tuple[str, ...]
    fixed: Array
    """The literals that facts on hidden predicates make false."""
    structure: Hashable
    """Equal for templates that differ only in `fixed`."""


class Templates:
    """A program's recent templates and plans. Threads may share it."""

    def __init__(self, grounder: Grounder) -> None:
        self.grounder, self.theory = grounder, grounder.theory
        theory, self._lock, self._size = self.theory, threading.Lock(), 0
        self._kept: dict[Hashable, tuple[Any, int]] = {}
        parts: list[Any] = [rule.formula for rule in theory.rules]
        parts += [definition.formula for definition in theory.definitions.values()]
        parts += [argument for rule in theory.rules if rule.factor for argument in rule.factor.args]
        read = {node.name for part in parts for node in walk(part) if isinstance(node, Call)}
        self.factors = {name for name, own in theory.predicates.items() if own.kind == "real"} - read
        """The reals that only multiply weights, so that grounding does not depend on their values."""

    def weights(self, given: Mapping[str, Any] | None = None) -> Weights:
        return self._written if given is None else Weights.named(self.theory, given)

    @cached_property
    def _written(self) -> Weights:
        return Weights.named(self.theory, {})

    def template(
        self,
        key: Hashable,
        blank: Callable[[], Evidence],
        reals: tuple[str, ...],
        shown: tuple[str, ...] | None,
    ) -> Template:
        """`blank` gives the evidence with scores of 0 and `reals` of 1. None shows every hidden predicate."""

        def build() -> tuple[Template, int]:
            arrays = ground_evidence(self.theory, blank())
            for name in {*(shown or ())} - arrays.hidden - self.theory.definitions.keys():
                raise InputError(f"{name} is given and not inferred; name hidden or defined predicates")
            network = self.grounder.network(replace(arrays, hidden=arrays.hidden | {*(shown or ())}))
            names = network.compiled.base if shown is None else shown
            facts = [(own.keys.tobytes(), own.values.tobytes()) for own in arrays.relations.values()]
            constants = [domain.constants for domain in arrays.domains.values()]
            scored = tuple(dict.fromkeys([*arrays.scores, *names]))
            structure = network.compiled, scored, reals, *constants, *facts
            template = Template(network, scored, names, reals, network.ruled_out(), structure)
            return template, max(network.ends.values(), default=0) + sum(len(keys) // 8 for keys, _ in facts)

        return self._recalled((key, shown), build)

    def plan(self, template: Template, rules: frozenset[int], ruled_out: Array = NONE) -> Plan:
        def build() -> tuple[Plan, int]:
            try:
                plan = Plan(template.network, rules, template.scored, template.reals, ruled_out)
            except LimitError as error:
                raise not_exact(str(error)) from None
            return plan, plan.size

        return self._recalled((template.structure, rules, ruled_out.tobytes()), build)

    def _recalled(self, key: Hashable, build: Callable[[], tuple[T, int]]) -> T:
        with self._lock:
            if found := self._kept.pop(key, None):
                self._kept[key] = found
                return found[0]
        value, size = build()
        with self._lock:
            if key not in self._kept:
                self._kept[key], self._size = (value, size + _LEAST_SIZE), self._size + size + _LEAST_SIZE
            while self._size > _KEPT and len(self._kept) > 8:
                self._size -= self._kept.pop(next(iter(self._kept)))[1]
        return value
