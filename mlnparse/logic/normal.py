"""One normal form for every way of writing a rule: conjunctions of literals that cost something.

Quantifiers, counts and definitions become gates: predicates that are true when enough of their
conjunctions are. What is left of a rule is the condition under which a grounding breaks it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, product
from typing import Any, NamedTuple

from mlnparse.logic import syntax
from mlnparse.logic.source import Statement
from mlnparse.logic.syntax import Atom, Call, Comparison, Connective, Formula, Term, Variable, Within
from mlnparse.logic.theory import Definition, Rule, Theory

# A disjunctive form longer than this gets a gate, which keeps the normal form linear in the formula.
MAX_DISJUNCTS = 16

_OPPOSITE = {"<": ">=", ">=": "<", ">": "<=", "<=": ">", "=": "!=", "!=": "="}
# The gates that each comparison of a count needs: "more than" (True), "at least" (False), or both.
_STRICT = {">=": [False], "<": [False], ">": [True], "<=": [True], "=": [False, True], "!=": [False, True]}


class Literal(NamedTuple):
    formula: Atom | Comparison | Within
    positive: bool = True

    def negated(self) -> "Literal":
        if isinstance(self.formula, Comparison):
            return compare(_OPPOSITE[self.formula.operator], *self.formula.args)
        return Literal(self.formula, not self.positive)


def compare(operator: str, left: Term, right: Term) -> Literal:
    """A comparison spelt one way: with `<`, `<=`, `=` or `!=`."""
    if operator[0] == ">" or (operator in ("=", "!=") and repr(left) > repr(right)):
        operator, left, right = operator.replace(">", "<"), right, left
    return Literal(Comparison(operator, (left, right)))


Literals = tuple[Literal, ...]


def renamed(literals: Literals, terms: dict[str, Term]) -> Literals:
    """With these terms in the place of variables."""
    changed = [(syntax.substitute(formula, terms), positive) for formula, positive in literals]
    return tuple(
        compare(formula.operator, *formula.args)
        if isinstance(formula, Comparison)
        else Literal(formula, sign)
        for formula, sign in changed
    )


@dataclass(frozen=True, eq=False)
class Conjunction:
    """Literals over typed variables. `hidden` are inferred; `given` follow from the evidence alone."""

    hidden: Literals
    given: Literals
    variables: tuple[str, ...]
    types: Mapping[str, str]
    statement: Statement
    uses_facts: bool
    name: str
    """The rule or definition that it comes from."""
    plans: dict[Any, Any] = field(default_factory=dict, init=False)
    """Where the grounder keeps its join orders."""

    @cached_property
    def possible(self) -> "Conjunction":
        """With the hidden literals as conditions too. A negated one reads `P!`, the atoms wholly true."""
        conditions = tuple(
            Literal(atom if positive else replace(atom, name=f"{atom.name}!"), positive)
            for atom, positive in self.atoms
        )
        return replace(self, given=conditions + self.given)

    @cached_property
    def as_given(self) -> "Conjunction":
        """With the hidden literals as conditions only."""
        return replace(self.possible, hidden=())

    @cached_property
    def atoms(self) -> tuple[tuple[Atom, bool], ...]:
        """The hidden literals, which are all atoms."""
        return tuple((atom, positive) for atom, positive in self.hidden if isinstance(atom, Atom))


@dataclass(frozen=True, eq=False)
class Gate:
    """`name(head)` holds if at least `threshold` groundings of `terms` do, or, if `negated`, fewer."""

    name: str
    head: Conjunction
    terms: tuple[Conjunction, ...]
    negated: bool
    threshold: Term | None
    strict: bool
    """More than `threshold`, rather than at least."""
    hidden: bool
    weights: tuple[Term, ...] = ()
    """For a sum, what a grounding of each term counts for. Otherwise each counts 1."""

    @cached_property
    def uses_facts(self) -> bool:
        numbers = [*self.weights, self.threshold] if self.threshold else []
        calls = any(isinstance(part, Call) for number in numbers for part in syntax.walk(number))
        return calls or any(term.uses_facts for term in self.terms)

    @property
    def is_existential(self) -> bool:
        """Whether it asks only if one conjunction has a grounding, as `EXIST` and `COUNT(...) > 0` do."""
        once = self.threshold in (None, syntax.Value(0 if self.strict else 1))
        return once and len(self.terms) == 1 and not self.weights

    @cached_property
    def itself(self) -> Conjunction:
        """The conjunction of just this gate's atom."""
        return replace(self.head, hidden=(Literal(Atom(self.name, self.value.args)),))

    @cached_property
    def value(self) -> Call:
        """A name for numbers that the evidence gives its atoms."""
        return Call("$", tuple(map(Variable, self.head.variables)))


class Normaliser:
    """Turns formulas into conjunctions, and collects the gates that they need, each after its inputs."""

    def __init__(self, theory: Theory, hidden: frozenset[str]) -> None:
        self.theory = theory
        self.hidden = set(hidden)
        self.types = {name: predicate.types for name, predicate in theory.predicates.items()}
        self.gates: dict[str, Gate] = {}
        self._owner: Rule | Definition
        self._known: dict[tuple[Formula, bool], list[Literals]] = {}
        for definition in theory.definitions.values():
            self.enter(definition)
            self._define(
                definition.name, definition.head, self._guard(definition.formula, in_definition=True)
            )

    def enter(self, owner: Rule | Definition) -> None:
        """Take variables' types, and the place for errors, from this statement."""
        self._owner, self._known = owner, {}

    def conjunction(self, literals: Literals, variables: tuple[str, ...] = ()) -> Conjunction:
        """Its variables are those given, then any others of the literals."""
        hidden = tuple(literal for literal in literals if self.is_hidden(literal))
        given = tuple(literal for literal in literals if not self.is_hidden(literal))
        formulas = [literal.formula for literal in literals]
        variables = tuple(dict.fromkeys(variables + syntax.free_variables(*formulas)))
        uses_facts = any(isinstance(literal.formula, Atom) for literal in given) or any(
            isinstance(part, Call) for formula in formulas for part in syntax.walk(formula)
        )
        owner = self._owner
        return Conjunction(hidden, given, variables, owner.types, owner.statement, uses_facts, owner.name)

    def is_hidden(self, literal: Literal) -> bool:
        return isinstance(literal.formula, Atom) and literal.formula.name in self.hidden

    def prepare(self, rule: Rule) -> tuple[Literals, list[Formula]]:
        """What a grounding of the rule needs in order to exist, and the rule's copies (several under `*`)."""
        self.enter(rule)
        formula = self._guard(rule.formula)
        nodes = [rule.formula, *([rule.factor] if rule.factor else [])]
        guards = [g for node in nodes for g in self._ranges(node) if not _bound_in(g)]
        return tuple(map(Literal, dict.fromkeys(guards))), star_copies(formula)

    def _ranges(self, node: syntax.Node) -> Iterator[Within]:
        """An argument that is computed, or an integer, may fall outside its type."""
        for part in reversed(list(syntax.walk(node))):
            if isinstance(part, Atom | Call):
                for term, type_name in zip(part.args, self.types[part.name], strict=True):
                    if isinstance(term, syntax.Arithmetic) or isinstance(getattr(term, "value", ""), int):
                        yield Within(type_name, (_plain(term),))

    def _guard(self, node: Any, in_definition: bool = False) -> Any:
        """A quantifier skips a binding that takes an argument outside its type; a definition reads false."""
        if isinstance(node, Variable):
            return _plain(node)
        guarded = syntax.rebuild(node, lambda child: self._guard(child, in_definition))
        if isinstance(node, syntax.Exists | syntax.Count | syntax.Sum):
            inner = {name for part in syntax.walk(node.args[0]) for name in getattr(part, "variables", ())}
            ranges = [
                guard
                for guard in self._ranges(node.args[0])
                if _bound_in(guard) & set(node.variables) and not _bound_in(guard) & inner
            ]
            return replace(guarded, args=(syntax.conjunction(*ranges, guarded.args[0]), *guarded.args[1:]))
        if in_definition and isinstance(node, Atom | Comparison):
            return syntax.conjunction(*(g for g in self._ranges(node) if not _bound_in(g)), guarded)
        return guarded

    def disjuncts(self, formula: Formula, positive: bool = True) -> list[Literals]:
        """The disjunctive normal form of the formula, or of its negation."""
        if (formula, positive) not in self._known:
            self._known[formula, positive] = simplified(self._expand(formula, positive))
        return self._known[formula, positive]

    def _expand(self, formula: Formula, positive: bool) -> list[Literals]:
        if isinstance(formula, syntax.Count | syntax.Linear):
            return self.disjuncts(self._counted(formula), positive)
        if not isinstance(formula, Connective):
            if isinstance(formula, Comparison):
                literal = compare(formula.operator, *formula.args)
            else:
                literal = Literal(formula) if isinstance(formula, Atom | Within) else self.named(formula)
            if (
                (gate := self.gates.get(getattr(literal.formula, "name", "")))
                and gate.negated
                and not gate.hidden
            ):
                literal = Literal(Atom(f"!{gate.name}", literal.formula.args), False)
            return [(literal if positive else literal.negated(),)]
        if formula.operator == "!":
            return self.disjuncts(formula.args[0], not positive)
        if formula.operator == "<=>":
            left, right = formula.args
            return self._product([(left, True), (right, positive)]) + self._product(
                [(left, False), (right, not positive)]
            )
        if (formula.operator == "^") == positive:
            return self._product([(part, positive) for part in formula.args])
        return [literals for part in formula.args for literals in self.disjuncts(part, positive)]

    def _product(self, parts: list[tuple[Formula, bool]]) -> list[Literals]:
        factors, size = [], 1
        for part, positive in parts:
            options = self.disjuncts(part, positive)
            if len(options) > 1 and size * len(options) > MAX_DISJUNCTS:
                options = self.disjuncts(self.named(part).formula, positive)
            factors.append(options)
            size *= len(options)
        return [tuple(chain.from_iterable(choice)) for choice in product(*factors)]

    def named(self, formula: Formula) -> Literal:
        """An atom that stands for the formula."""
        key = (Connective("gate", (formula,)), True)
        if key not in self._known:
            self._known[key] = [(Literal(self._define(None, syntax.free_variables(formula), formula)),)]
        return self._known[key][0][0]

    def _define(self, name: str | None, head: tuple[str, ...], formula: Formula) -> Atom:
        negated, bound = False, ()
        while isinstance(formula, Connective) and formula.operator == "!":
            negated, formula = not negated, formula.args[0]
        while isinstance(formula, syntax.Exists):
            bound, formula = (*bound, *formula.variables), formula.args[0]  # type: ignore[assignment]
        terms = self.disjuncts(formula)
        if not bound and len(terms) == 1 and sum(map(self.is_hidden, terms[0])) > 1:
            negated, terms = not negated, [(literal.negated(),) for literal in terms[0]]
        return self.gate(name, head, [self.conjunction(term, head + bound) for term in terms], negated)

    def gate(
        self,
        name: str | None,
        head: tuple[str, ...],
        terms: list[Conjunction],
        negated: bool = False,
        threshold: Term | None = None,
        strict: bool = False,
        weights: tuple[Term, ...] = (),
    ) -> Atom:
        name = name or f"#{len(self.gates)}"
        hidden = name in self.hidden or any(term.hidden for term in terms)
        gate = Gate(
            name, self.conjunction((), head), tuple(terms), negated, threshold, strict, hidden, weights
        )
        self.gates[name] = gate
        self.types[name] = self.types[f"!{name}"] = tuple(self._owner.types[variable] for variable in head)
        if gate.hidden:
            self.hidden.add(name)
        return Atom(name, tuple(map(Variable, head)))

    def _counted(self, count: syntax.Count | syntax.Linear) -> Formula:
        """The comparison in terms of gates for "at least" and "more than"."""
        key = (Connective("count", (count,)), True)
        if key not in self._known:
            head, terms, weights = syntax.free_variables(count), [], []
            limit = count.args[1] if isinstance(count, syntax.Count) else count.args[0]
            for part in [count] if isinstance(count, syntax.Count) else count.args[1:]:
                ways = self.disjuncts(part.args[0])
                if len(ways) > 1:
                    ways = self.disjuncts(self.named(part.args[0]).formula)
                terms += [self.conjunction(literals, head + part.variables) for literals in ways]
                if isinstance(part, syntax.Sum):
                    weights += [part.args[1] for _ in ways]
            kinds = _STRICT[count.operator]
            gates = [self.gate(None, head, terms, False, limit, strict, tuple(weights)) for strict in kinds]
            self._known[key] = [tuple(map(Literal, gates))]
        first, *second = (literal.formula for literal in self._known[key][0])
        formula = syntax.conjunction(first, *map(syntax.negation, second))
        return syntax.negation(formula) if count.operator in ("<", "<=", "!=") else formula


def star_copies(node: Any) -> list[Any]:
    """Each `*P(x)` gives a copy with `P(x)`, then one with `!P(x)`."""
    if isinstance(node, Atom):
        plain = replace(node, star=False)
        return [plain, syntax.negation(plain)] if node.star else [node]
    if not hasattr(node, "args"):
        return [node]
    return [replace(node, args=args) for args in product(*map(star_copies, node.args))]


def _plain(term: Any) -> Any:
    return Variable(term.name) if isinstance(term, Variable) else syntax.rebuild(term, _plain)


def _bound_in(guard: Within) -> set[str]:
    return {name for name in syntax.free_variables(guard) if "#" in name}


def simplified(options: list[Literals]) -> list[Literals]:
    """Without repeated literals, contradictions and repeated conjunctions."""
    kept: dict[frozenset[Literal], Literals] = {}
    for literals in options:
        members = frozenset(literals)
        if not any(literal.negated() in members for literal in members):
            kept.setdefault(members, tuple(dict.fromkeys(literals)))
    return list(kept.values())
