"""A theory as sums of conjunctions, which is all that inference sees of it.

However a rule is written, it becomes the same few disjoint conjunctions, so it runs at the same speed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from mlnparse.logic import syntax
from mlnparse.logic.normal import (
    MAX_DISJUNCTS,
    Conjunction,
    Gate,
    Literal,
    Literals,
    Normaliser,
    compare,
    renamed,
    simplified,
)
from mlnparse.logic.source import Piece, Statement
from mlnparse.logic.syntax import Atom, Call, Formula, Value, Variable
from mlnparse.logic.theory import Predicate, Rule, Theory


@dataclass(frozen=True, eq=False)
class Pairs:
    """A conjunction that holds for pairs within groups: k true members make `times` * k(k-1)/2 groundings."""

    members: Conjunction
    """Its last variable tells the members of a group apart; the others name the group."""
    times: int
    diagonal: bool
    """A member also pairs with itself."""
    equalities: tuple[str, ...]
    """Observed predicates that were read as `=`. The facts must bear that out."""


@dataclass(frozen=True, eq=False)
class Term:
    """Each true grounding adds `sign` * factor to the count of rule number `rule`, or breaks it if hard."""

    rule: int
    sign: int
    conjunction: Conjunction
    variables: tuple[str, ...]
    """All the rule's variables. Those that the conjunction lacks multiply its groundings."""
    factor: Call | None = None
    factor_sign: int = 1
    """The sign that the conjunction holds the factor to, or 0 if it may have either."""
    pairs: Pairs | None = None
    unsigned: Conjunction | None = None
    """The conjunction without its test of the factor's sign."""

    @cached_property
    def whole(self) -> Conjunction:
        """The conjunction over all the rule's variables."""
        return replace(self.conjunction, variables=self.variables)

    def with_conjunction(self, conjunction: Conjunction) -> "Term":
        """For a conjunction that the presolver found to say the same."""
        if conjunction is self.conjunction:
            return self
        return replace(self, conjunction=conjunction, pairs=None, unsigned=None)


@dataclass(frozen=True, eq=False)
class Copy:
    """A soft rule, or one of the copies that `*` makes of it."""

    rule: int
    sign: int
    """1 if the terms hold where the formula does, and -1 if they hold where it fails."""
    terms: tuple[Term, ...]
    everything: Term
    """True of every grounding."""


@dataclass(frozen=True, eq=False)
class Compiled:
    rules: tuple[Rule, ...]
    types: Mapping[str, tuple[str, ...]]
    base: tuple[str, ...]
    """The hidden predicates that are not defined."""
    gates: tuple[Gate, ...]
    """Only those in use, each after its inputs."""
    copies: tuple[Copy, ...]
    soft: tuple[Term, ...]
    hard: tuple[Term, ...]
    acyclic: tuple[tuple[int, str], ...]
    """The rule's number and its predicate."""
    tabled: frozenset[str] = frozenset()
    """The predicates that are also read by factors, which stand for terms that were taken out."""
    auxiliary: tuple[Gate, ...] = ()
    """The last hidden predicates, which the presolver added, as they follow from the others."""
    variants: dict[Any, Any] = field(default_factory=dict, init=False)
    """Where the presolver keeps what it makes of these rules."""

    @cached_property
    def gate_named(self) -> Mapping[str, Gate]:
        """The gates that depend on hidden atoms."""
        return {gate.name: gate for gate in self.gates if gate.hidden}

    def is_hidden(self, name: str) -> bool:
        return name in self.gate_named or name in self.base

    @cached_property
    def soft_by_conjunction(self) -> Mapping[Conjunction, tuple[Term, ...]]:
        """The soft terms, with those that differ only in their factor's sign together."""
        found: dict[Conjunction, tuple[Term, ...]] = {}
        for term in self.soft:
            key = term.unsigned or term.conjunction
            found[key] = (*found.get(key, ()), term)
        return found

    def without(self, terms: frozenset[Term], needed: frozenset[str], tabled: frozenset[str]) -> "Compiled":
        """Without these terms, and without the gates that are neither `needed` nor used by another."""
        if (key := (terms, needed, tabled)) not in self.variants:
            soft, hard = (tuple(t for t in kind if t not in terms) for kind in (self.soft, self.hard))
            self.variants[key] = replace(self, tabled=tabled).with_terms(soft, hard, needed)
        return self.variants[key]

    def with_terms(self, soft: Sequence[Term], hard: Sequence[Term], needed: frozenset[str]) -> "Compiled":
        """With these terms, and the gates that they use or that are `needed`."""
        gates = _gates_in_use(self.gates, [*soft, *hard], needed | self.tabled | {n for _, n in self.acyclic})
        return replace(self, gates=gates, copies=(), soft=tuple(soft), hard=tuple(hard))


def exclusions(theory: Theory, hidden: frozenset[str]) -> tuple[Rule, ...]:
    """The hard rules that `!` arguments stand for."""
    return tuple(
        _exclusion(predicate, "=" if predicate.name in hidden or predicate.kind == "defined" else "<=")
        for predicate in theory.predicates.values()
        if predicate.exclusive
    )


def _exclusion(predicate: Predicate, operator: str) -> Rule:
    marked = [f"{name}{'!' * (place in predicate.exclusive)}" for place, name in enumerate(predicate.types)]
    text = f"{predicate.name}({', '.join(marked)})"
    names = [f"x{place + 1}{'#' * (place in predicate.exclusive)}" for place in range(len(marked))]
    atom = Atom(predicate.name, tuple(map(Variable, names)))
    count = syntax.Count(tuple(names[place] for place in predicate.exclusive), operator, (atom, Value(1)))
    types = dict(zip(names, predicate.types, strict=True))
    statement = Statement(text, Piece("declaration", text), 0)
    return Rule(text, None, None, True, count, None, syntax.free_variables(count), types, statement)


def compile_rules(theory: Theory, rules: Sequence[Rule], hidden: frozenset[str]) -> Compiled:
    """`hidden` names the predicates to infer, and any definition whose atoms have scores or facts."""
    graphs = {rule.formula.name for rule in rules if isinstance(rule.formula, syntax.Acyclic)}
    hidden |= graphs & theory.definitions.keys()
    normaliser = Normaliser(theory, hidden)
    copies, hard, acyclic = [], [], []
    for number, rule in enumerate(rules):
        if isinstance(rule.formula, syntax.Acyclic):
            acyclic.append((number, rule.formula.name))
            continue
        guards, formulas = normaliser.prepare(rule)
        for formula in formulas:
            if rule.hard:
                ways = normaliser.disjuncts(formula, False)
                hard += [_term(normaliser, rule, number, -1, literals + guards) for literals in ways]
            else:
                copies.append(_copy(normaliser, rule, number, formula, guards))
    soft = [term for copy in copies for term in copy.terms]
    return Compiled(
        tuple(rules),
        normaliser.types,
        tuple(name for name in theory.predicates if name in hidden and name not in theory.definitions),
        _gates_in_use(list(normaliser.gates.values()), soft + hard, hidden),
        tuple(copies),
        tuple(soft),
        tuple(hard),
        tuple(acyclic),
    )


def _gates_in_use(gates: Sequence[Gate], terms: Sequence[Term], needed: frozenset[str]) -> tuple[Gate, ...]:
    used = set(needed) | {name for term in terms for name in _predicates(term.conjunction)}
    for gate in reversed(gates):
        if gate.name in used:
            used.update(name for term in gate.terms for name in _predicates(term))
    return tuple(gate for gate in gates if gate.name in used)


def _predicates(conjunction: Conjunction) -> Iterator[str]:
    for formula, _ in conjunction.hidden + conjunction.given:
        if isinstance(formula, Atom):
            yield formula.name.lstrip("!")


def _copy(normaliser: Normaliser, rule: Rule, number: int, formula: Formula, guards: Literals) -> Copy:
    def effort(form: tuple[int, list[Literals]]) -> tuple[int, ...]:
        hidden = [[literal for literal in literals if normaliser.is_hidden(literal)] for literals in form[1]]
        atoms = [literal for literals in form[1] for literal in literals if isinstance(literal.formula, Atom)]
        return len(hidden), sum(not part for part in hidden), sum(not atom.positive for atom in atoms)

    forms = [(sign, _disjoint(normaliser.disjuncts(formula, sign > 0))) for sign in (-1, 1)]
    short = [(sign, ways) for sign, ways in forms if ways is not None]
    sign, ways = (
        min(short, key=effort) if short else (1, normaliser.disjuncts(normaliser.named(formula).formula))
    )
    if not (factor := rule.factor):
        terms = [_term(normaliser, rule, number, sign, literals + guards) for literals in ways]
        return Copy(number, sign, tuple(terms), _term(normaliser, rule, number, 1, guards))
    guards += (Literal(Atom(factor.name, factor.args)),)
    terms = []
    for literals in ways:
        either = normaliser.conjunction(literals + guards)
        if len(either.hidden) < 2:
            terms.append(Term(number, sign, either, rule.variables, factor, 0))
            continue
        # Costs can wait until they are incurred and bonuses cannot, so each sign has a term of its own.
        for factor_sign, operator in ((1, ">"), (-1, "<")):
            conjunction = normaliser.conjunction((*literals, *guards, compare(operator, factor, Value(0))))
            terms.append(
                Term(number, sign, conjunction, rule.variables, factor, factor_sign, unsigned=either)
            )
    everything = Term(number, 1, normaliser.conjunction(guards), rule.variables, factor, 0)
    return Copy(number, sign, tuple(terms), everything)


def _term(normaliser: Normaliser, rule: Rule, number: int, sign: int, literals: Literals) -> Term:
    conjunction = normaliser.conjunction(literals)
    return Term(number, sign, conjunction, rule.variables, pairs=_pairs(normaliser, conjunction))


def _disjoint(ways: list[Literals]) -> list[Literals] | None:
    """The same disjunction with no two conjunctions true at once, or None if that takes too many."""
    done: list[Literals] = []
    ways = sorted(ways, key=len)
    for place, way in enumerate(ways):
        pieces = [way]
        for earlier in ways[:place]:
            pieces = simplified([part for piece in pieces for part in _outside(piece, earlier)])
            if len(pieces) > MAX_DISJUNCTS:
                return None
        done += pieces
        if len(done) > MAX_DISJUNCTS:
            return None
    return done


def _outside(piece: Literals, other: Literals) -> list[Literals]:
    if any(literal.negated() in piece for literal in other):
        return [piece]
    rest = tuple(literal for literal in other if literal not in piece)
    return [(*piece, *rest[:place], literal.negated()) for place, literal in enumerate(rest)]


def _pairs(normaliser: Normaliser, conjunction: Conjunction) -> Pairs | None:
    """Recognise `P(x, u) ^ P(x, v)` with conditions that treat u and v alike, but for comparing them."""
    if len(conjunction.hidden) != 2:
        return None
    first, second = (set(syntax.free_variables(literal.formula)) for literal in conjunction.hidden)
    if len(first - second) != 1 or len(second - first) != 1:
        return None
    (one,), (other,) = first - second, second - first
    if conjunction.types[one] != conjunction.types[other]:
        return None
    # Which of one < other, one = other and one > other the conditions allow.
    orders, equalities = {"<", "=", ">"}, []
    own, mirrored = [], set[Literal]()
    for literal in conjunction.hidden + conjunction.given:
        names = syntax.free_variables(literal.formula)
        if one in names and other in names:
            if set(literal.formula.args) != {Variable(one), Variable(other)} or len(literal.formula.args) > 2:
                return None
            if isinstance(literal.formula, Atom):
                equalities.append(literal.formula.name)
            operator = getattr(literal.formula, "operator", "=" if literal.positive else "!=")
            allowed = "<>" if operator == "!=" else operator
            orders &= set(allowed if names[0] == one else allowed.translate(str.maketrans("<>", "><")))
            continue
        if other not in names:
            own.append(literal)
        if one not in names:
            mirrored.update(renamed((literal,), {other: Variable(one)}))
    if mirrored != set(own) or not orders - {"="}:
        return None
    group = tuple(name for name in conjunction.variables if name not in (one, other))
    members = normaliser.conjunction(tuple(own), (*group, one))
    return Pairs(members, len(orders - {"="}), "=" in orders, tuple(equalities))
