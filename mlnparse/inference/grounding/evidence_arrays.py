"""Checks a user's evidence against the declarations, and turns it into arrays."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from mlnparse.errors import InputError, LimitError
from mlnparse.inference.grounding.arrays import NONE, Array, distinct
from mlnparse.inference.grounding.relations import MAX_KEY, Domain, Relation, constants_of
from mlnparse.logic.evidence import Entries, Evidence, read_facts, read_scores
from mlnparse.logic.reader import MAX_CONSTANTS
from mlnparse.logic.source import nearest, write_atom
from mlnparse.logic.syntax import Acyclic, Constant
from mlnparse.logic.theory import Predicate, Theory

MAX_ATOMS = 20_000_000
"""The most ground atoms of hidden and defined predicates in one problem."""

# A score this large is a mask, and fixes its atom as an infinite one does.
CERTAIN = 1e15


@dataclass(frozen=True)
class EvidenceArrays:
    """Evidence by position. Arrays over a predicate's atoms are flat."""

    domains: Mapping[str, Domain]
    relations: Mapping[str, Relation]
    """The observed predicates, reals and functions."""
    hidden: frozenset[str]
    """The predicates to infer, and the definitions that have scores or facts."""
    scores: Mapping[str, Array]
    fixed: Mapping[str, tuple[Array, Array]]
    """The keys of a hidden predicate's atoms that must be true, and of those that must be false."""
    masks: Mapping[str, tuple[Array, Array]]
    """Those of `fixed` that an infinite score fixes."""


def declared(theory: Theory, name: str) -> Predicate:
    if not isinstance(name, str) or name not in theory.predicates:
        raise InputError(f"the rules declare no predicate {name}; {nearest(name, theory.predicates)}")
    return theory.predicates[name]


def ground_evidence(theory: Theory, evidence: Evidence) -> EvidenceArrays:
    if not isinstance(evidence, Evidence):
        raise InputError(f"evidence must be an Evidence, not {type(evidence).__name__}")
    scores = {name: read_scores(declared(theory, name), given) for name, given in evidence.scores.items()}
    facts = {name: read_facts(declared(theory, name), given) for name, given in evidence.facts.items()}
    query = None if evidence.query is None else {declared(theory, name).name for name in evidence.query}
    domains = _domains(theory, evidence.domains, [*scores.items(), *facts.items()])
    graphs = {rule.formula.name for rule in theory.rules if isinstance(rule.formula, Acyclic)}
    relations, hidden, arrays, fixed, masks = {}, set(), {}, {}, {}
    for name, predicate in theory.predicates.items():
        if predicate.kind == "defined" and name not in scores and name not in facts:
            continue
        table, given = _Table(predicate, domains), facts.get(name)
        if predicate.kind in ("real", "function"):
            relations[name] = table.numbers(given)
            continue
        closed = predicate.kind == "observed"
        if query is not None and predicate.kind != "defined":
            closed = name not in query and (closed or given is not None)
        if closed and predicate.kind == "observed" and name in scores:
            raise InputError(f"{name} is observed, so it takes facts and no scores; remove the * to infer it")
        true, false, unknown = table.truths(given, closed and name not in scores)
        if closed and not len(unknown) and name not in scores and name not in graphs:
            relations[name] = Relation(table.shape, true)
            continue
        table.check_size()
        hidden.add(name)
        if name in scores:
            arrays[name], scored = table.scores(scores[name])
            if table.has_masks(arrays[name]):
                masks[name] = (
                    np.flatnonzero(arrays[name] >= CERTAIN),
                    np.flatnonzero(arrays[name] <= -CERTAIN),
                )
                true = distinct(np.concatenate((true, masks[name][0])))
                false = distinct(np.concatenate((false, masks[name][1])))
                arrays[name] = np.where(np.abs(arrays[name]) < CERTAIN, arrays[name], 0)
            unknown = np.union1d(unknown, np.arange(table.size)[scored]) if closed else unknown
        if closed:
            false = np.union1d(false, np.setdiff1d(np.arange(table.size), np.union1d(true, unknown)))
        if len(true) or len(false):
            fixed[name] = true, false
    return EvidenceArrays(domains, relations, frozenset(hidden), arrays, fixed, masks)


def atom_keys(predicate: Predicate, atoms: Iterable[tuple[Any, ...]], domains: Mapping[str, Domain]) -> Array:
    """The key of each atom, given by its constants."""
    atoms = list(atoms)
    keys = np.zeros(len(atoms), np.intp)
    for argument, type_name in enumerate(predicate.types):
        domain = domains[type_name]
        positions = domain.positions
        places = np.array([positions.get(atom[argument], -1) for atom in atoms], np.intp)
        if len(places) and places.min() < 0:
            atom = atoms[int(places.argmin())]
            known = f"they run from 0 to {domain.size - 1}" if domain.counted else None
            raise InputError(
                f"{write_atom(predicate.name, atom)}: {atom[argument]!r} is not a constant of {type_name}; "
                f"{known or nearest(atom[argument], domain.constants)}"
            )
        keys = keys * domain.size + places
    return keys


def _domains(
    theory: Theory, given: Mapping[str, Any], entries: list[tuple[str, Entries | Array]]
) -> dict[str, Domain]:
    """A type that neither `domains` nor the rules list has the constants that the evidence uses."""
    types = theory.types
    for name in given.keys() - types:
        raise InputError(f"the rules use no type {name}; {nearest(name, sorted(types))}")
    domains = {}
    for name in types:
        if name in given:
            domains[name] = _with_mentions(theory, name, _listed(name, given[name]))
        elif name in theory.constants:
            domains[name] = Domain(theory.known_constants(name))
        else:
            domains[name] = _gathered(theory, name, entries)
    return domains


def _with_mentions(theory: Theory, name: str, domain: Domain) -> Domain:
    """The domain, once it is seen to have every name that a rule uses for this type."""
    for constant, (statement, at) in theory.mentions.get(name, {}).items():
        if isinstance(constant, str) and constant not in domain.positions:
            if domain.counted:
                remedy = f"they run from 0 to {domain.size - 1}, unless `domains` gives their names"
            else:
                remedy = nearest(constant, domain.constants)
            raise statement.error(f"{constant} is not a constant of {name}; {remedy}", at)
    return domain


def _listed(name: str, constants: Any) -> Domain:
    constants = constants.tolist() if hasattr(constants, "tolist") else constants
    if isinstance(constants, int) and constants >= 0:
        constants = range(constants)
    elif isinstance(constants, str | set | frozenset) or not isinstance(constants, Iterable):
        raise InputError(f"the domain of {name} must be a size or a list of constants, not {constants!r}")
    elif not isinstance(constants, range) or len(constants) <= MAX_CONSTANTS:
        constants = tuple([_constant(name, constant) for constant in constants])
        if len(set(constants)) < len(constants):
            raise InputError(f"the domain of {name} lists a constant twice; list each once")
    if constants[MAX_CONSTANTS:]:
        raise LimitError(f"{name} has more than {MAX_CONSTANTS:,} constants, the limit; split the evidence")
    return Domain(constants)


def _constant(type_name: str, constant: Any) -> Constant:
    if isinstance(constant, str):
        return str(constant)
    if isinstance(constant, Integral) and abs(int(constant)) < 10**15:
        return int(constant)
    raise InputError(f"a constant of {type_name} must be a string or an integer below 1e15, not {constant!r}")


def _gathered(theory: Theory, name: str, entries: list[tuple[str, Entries | Array]]) -> Domain:
    seen: dict[Any, None] = dict.fromkeys(theory.known_constants(name))
    for predicate, given in ((theory.predicates[key], given) for key, given in entries):
        for argument in (place for place, other in enumerate(predicate.types) if other == name):
            if isinstance(given, dict):
                seen.update(dict.fromkeys(atom[argument] for atom in given))
            elif given.ndim == len(predicate.types):
                return _with_mentions(theory, name, Domain(range(given.shape[argument])))
            else:
                raise InputError(
                    f"the array for {predicate.name}({', '.join(predicate.types)}) has shape {given.shape}; "
                    "give one axis an argument, or a dictionary with a tuple for each key"
                )
        if predicate.returns == name and isinstance(given, dict):
            seen.update(dict.fromkeys(given.values()))
    for predicate in theory.predicates.values():
        if not seen and predicate.kind == "hidden" and name in predicate.types:
            raise InputError(
                f"the type {name} has no constants, so there is no {predicate.name} to infer; list them as "
                f"{name} = {{A, B}} in the rules, or give them in the evidence"
            )
    constants = [_constant(name, constant) for constant in seen]
    return Domain(tuple(constants if any(isinstance(c, str) for c in constants) else sorted(constants)))


class _Table:
    """Places one predicate's entries among its atoms."""

    def __init__(self, predicate: Predicate, domains: Mapping[str, Domain]) -> None:
        self.predicate, self.domains, self.name = predicate, domains, predicate.name
        self.shape = tuple([domains[type_name].size for type_name in predicate.types])
        self.size = math.prod(self.shape)
        self.check_size(MAX_KEY)

    def check_size(self, limit: int = MAX_ATOMS) -> None:
        if self.size > limit:
            raise LimitError(
                f"{self.name} has {self.size:,} ground atoms, and the limit is {limit:,}; declare it as "
                f"observed (*{self.name}) if it is, or split the evidence"
            )

    def truths(self, given: Entries | Array | None, closed: bool) -> tuple[Array, Array, Array]:
        """The sorted keys of the atoms given as true, as false and as unknown.

        If the rest are `closed` anyway, an array's false atoms, which may be millions, are left out.
        """
        if given is None:
            return NONE, NONE, NONE
        if not isinstance(given, dict):
            flat = self._flat(given)
            return flat.nonzero()[0], NONE if closed else (~flat).nonzero()[0], NONE
        keys = atom_keys(self.predicate, given, self.domains)
        states = np.array([2 if truth is None else truth for truth in given.values()], np.int8)
        return np.sort(keys[states == 1]), np.sort(keys[states == 0]), np.sort(keys[states == 2])

    def scores(self, given: Entries | Array) -> tuple[Array, Array | slice]:
        """Every atom's score, and which atoms were given one."""
        keys: Array | slice = slice(None)
        if isinstance(given, dict):
            flat, keys = np.zeros(self.size), atom_keys(self.predicate, given, self.domains)
            flat[keys] = list(given.values())
        else:
            flat = self._flat(given)
        return flat, keys

    def has_masks(self, scores: Array) -> bool:
        """Whether a score may be so large that it fixes its atom. The sum of squares tells in one pass."""
        with np.errstate(over="ignore"):
            squares = float(scores @ scores)
        if math.isnan(squares):
            atom = self._atom(np.isnan(scores).argmax())
            raise InputError(f"the score of {atom} is NaN; give a number, or -inf to rule the atom out")
        return squares >= CERTAIN**2

    def numbers(self, given: Entries | Array | None) -> Relation:
        """The values of a real, or the positions of a function's values."""
        if given is None or isinstance(given, dict):
            keys, values = atom_keys(self.predicate, given or {}, self.domains), list((given or {}).values())
            if returns := self.predicate.returns:
                if len(keys) < self.size:
                    missing = self._atom(np.setdiff1d(np.arange(len(keys) + 1), keys)[0])
                    raise InputError(f"the function {self.name} has no value for {missing}; give them all")
                value = Predicate(self.name, (returns,), "observed")
                places = atom_keys(value, zip(values), self.domains)
                return Relation(self.shape, np.sort(keys), places[keys.argsort()])
            numbers = np.array(values, float)
            order = keys.argsort()[numbers[keys.argsort()] != 0]
            relation = Relation(self.shape, keys[order], numbers[order])
        else:
            relation = Relation.of_array(self.shape, self._flat(given))
        if not (fine := np.abs(relation.values) < CERTAIN).all():
            atom, number = self._atom(relation.keys[fine.argmin()]), relation.values[fine.argmin()]
            hint = ". To forbid a case, write a hard rule, or score a definition -inf" * bool(number < 0)
            raise InputError(f"{atom} is {number}; a real must be a finite number below {CERTAIN:g}{hint}")
        return relation

    def _flat(self, array: Array) -> Array:
        if array.shape != self.shape:
            raise InputError(
                f"the array for {self.name}({', '.join(self.predicate.types)}) has shape {array.shape}, not "
                f"{self.shape}; give one axis an argument, as long as that type has constants"
                + self._mismatch(array)
            )
        return array.ravel()

    def _mismatch(self, array: Array) -> str:
        """The constants of the first type whose axis has another length, where a misspelt one shows."""
        if array.ndim != len(self.shape):
            return ""
        name = self.predicate.types[int(np.not_equal(array.shape, self.shape).argmax())]
        domain = self.domains[name]
        if domain.counted or domain.size > 12:
            return f" ({name} has {domain.size:,})"
        return f" ({name} has {', '.join(map(str, domain.constants))})"

    def _atom(self, key: Any) -> str:
        domains = [self.domains[type_name] for type_name in self.predicate.types]
        return write_atom(self.name, constants_of(np.array([key]), domains)[0])
