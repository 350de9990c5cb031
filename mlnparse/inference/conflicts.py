"""When no world is possible: a set of hard rules and facts that conflict, none of which can be left out."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from mlnparse.errors import InfeasibleError, LimitError
from mlnparse.inference.grounding.arrays import NONE, Array
from mlnparse.inference.grounding.evidence_arrays import EvidenceArrays
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.map_inference import best_world
from mlnparse.inference.problem import Problem
from mlnparse.logic.source import write_atom
from mlnparse.logic.syntax import Atom, walk
from mlnparse.logic.theory import Rule, Theory

T = TypeVar("T")

_SECONDS = 10.0
# An observed predicate with more atoms than this is taken as background, and its facts are not named.
_NAMED_ATOMS = 50_000
_SHOWN = 30


@dataclass(frozen=True)
class Conflict:
    """`rules` are names, and `facts` are written as in a `.db` file."""

    rules: tuple[str, ...]
    facts: tuple[str, ...]
    minimal: bool = True
    """False if time ran out before every member was shown to be needed."""
    masked: tuple[str, ...] = ()
    """Those of `facts` that were given as infinite scores."""

    def __str__(self) -> str:
        masked = set(self.masked)
        parts = [f"the hard rule{'s' * (len(self.rules) > 1)} {', '.join(self.rules)}"] * bool(self.rules)
        for kind, atoms in (
            ("fact{}", [fact for fact in self.facts if fact not in masked]),
            ("infinite score{} of", [fact.lstrip("!") for fact in self.masked]),
        ):
            shown = [*atoms[:_SHOWN], *[f"and {len(atoms) - _SHOWN:,} more"] * (len(atoms) > _SHOWN)]
            parts += [f"the {kind.format('s' * (len(atoms) > 1))} {', '.join(shown)}"] * bool(atoms)
        return " with ".join(parts) + ("" if self.minimal else " (perhaps not all are needed)")


class ConflictError(InfeasibleError):
    """An `InfeasibleError` that carries its `conflict`."""

    def __init__(self, conflict: Conflict) -> None:
        super().__init__(conflict)
        self.conflict = conflict

    def __str__(self) -> str:
        return f"no world satisfies {self.conflict}; remove one of these, or give a rule a weight"


def infeasible(problem: Problem) -> ConflictError:
    """The error to raise when there is no world."""
    return ConflictError(find_conflict(problem))


def find_conflict(problem: Problem, assumed: Array = NONE) -> Conflict:
    """Why the problem has no world with the literals `assumed` false. Those are not listed."""
    return _Finder(problem, assumed).conflict()


class _Finder:
    def __init__(self, problem: Problem, assumed: Array) -> None:
        self.problem, network = problem, problem.network
        limit = problem.options.time_limit
        self.deadline = time.monotonic() + (_SECONDS if limit is None else min(_SECONDS, max(limit, 1)))
        self.minimal = True
        self.assumed = [
            (name, node - offset, literal < 0)
            for literal in assumed.tolist()
            for name, offset in network.offsets.items()
            if offset <= (node := max(literal, ~literal)) < network.ends[name]
        ]
        hidden = network.evidence.hidden | {name for name, _, _ in self.assumed}
        self.evidence = replace(network.evidence, scores={}, hidden=hidden)

    def conflict(self) -> Conflict:
        grounder = self.problem.grounder
        hard = [rule for rule in self.problem.network.compiled.rules if rule.hard]

        def rules_conflict(rules: Sequence[Rule]) -> bool:
            network = grounder.network_of(rules, self.evidence)
            return self._impossible(network, NONE)

        rules = self._needed(hard, rules_conflict)
        opened = _opened(grounder.theory, rules, self.evidence)
        try:
            network = grounder.network_of(rules, replace(opened, fixed={}))
        except LimitError:
            opened = self.evidence
            network = grounder.network_of(rules, replace(opened, fixed={}))
        # False facts come first, and so are left out first: true ones tell the reader more.
        literals = [
            node if truth == 0 else ~node
            for truth in (0, 1)
            for name, keys in opened.fixed.items()
            for node in (keys[1 - truth] + network.offsets[name]).tolist()
        ]
        needed = self._needed(literals, lambda some: self._impossible(network, np.array(some, np.intp)))
        masked = [
            literal
            for name, (true, false) in self.evidence.masks.items()
            for nodes in (~(true + network.offsets[name]), false + network.offsets[name])
            for literal in np.intersect1d(nodes, np.array(needed, np.intp)).tolist()
        ]
        names, facts = tuple(rule.name for rule in rules), tuple(_written(network, needed))
        return Conflict(names, facts, self.minimal, tuple(_written(network, masked)))

    def _impossible(self, network: GroundNetwork, false: Array) -> bool:
        nodes = [(network.offsets[name] + key, true) for name, key, true in self.assumed]
        false = np.array([*false, *(~node if true else node for node, true in nodes)], np.intp)
        try:
            weights = np.zeros(len(network.compiled.rules))
            return best_world(network, weights, self.problem.options, self.deadline, false) is None
        except LimitError:
            self.minimal = False
            return False

    def _needed(self, items: list[T], impossible: Callable[[Sequence[T]], bool]) -> list[T]:
        """Leave out ever smaller runs of items, as long as the rest still conflict."""
        run = len(items)
        while run:
            start = 0
            while start < len(items):
                if time.monotonic() > self.deadline:
                    self.minimal = False
                    return items
                if impossible(rest := items[:start] + items[start + run :]):
                    items = rest
                else:
                    start += run
            run = 0 if run == 1 else (min(run, len(items)) + 1) // 2
        return items


def _opened(theory: Theory, rules: Sequence[Rule], evidence_arrays: EvidenceArrays) -> EvidenceArrays:
    """The same evidence, with the rules' observed predicates made hidden and all their atoms fixed."""
    formulas, names = [rule.formula for rule in rules], set[str]()
    formulas += [
        theory.definitions[name].formula for name in evidence_arrays.hidden if name in theory.definitions
    ]
    while formulas:
        fresh = {part.name for part in walk(formulas.pop()) if isinstance(part, Atom)} - names
        names |= fresh
        formulas += [theory.definitions[name].formula for name in fresh if name in theory.definitions]
    relations, fixed = dict(evidence_arrays.relations), dict(evidence_arrays.fixed)
    for name in sorted(names & relations.keys()):
        if (size := math.prod(relations[name].shape)) <= _NAMED_ATOMS:
            true = relations.pop(name).keys
            fixed[name] = true, np.setdiff1d(np.arange(size), true)
    return replace(
        evidence_arrays, relations=relations, fixed=fixed, hidden=evidence_arrays.hidden | fixed.keys()
    )


def _written(network: GroundNetwork, false: list[int]) -> list[str]:
    literals, facts = np.array(false, np.intp), []
    for name, offset in network.offsets.items():
        for sign, nodes in (("", ~literals), ("!", literals)):
            keys = nodes[(nodes >= offset) & (nodes < network.ends[name])] - offset
            facts += [sign + write_atom(name, args) for args in network.atoms(name, keys)]
    return facts
