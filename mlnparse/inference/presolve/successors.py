"""Neighbours among the members of an ordered type, as the edges of one path (Clarke and Lapata 2008).

    i < j ^ Keep(i) ^ Keep(j) ^ !(EXIST k (i < k ^ k < j ^ Keep(k)))

As a gate this has n^3 inputs, and costs nothing in an LP where every Keep is 1/2. Wherever it stands, it
becomes a new hidden atom Next(i, j) with i < j. A member has at most one edge out and one in, any other
constant has none, and there are at least as many edges as members less one. These 2n + 1 rows are the convex
hull. Membership may be any conjunction, and its other variables give a path each.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from mlnparse.logic.compiled import Compiled, Term
from mlnparse.logic.normal import Conjunction, Gate, Literal, Literals, compare, renamed
from mlnparse.logic.syntax import Atom, Value, Variable, free_variables


class _Gap(NamedTuple):
    """A gate that says "some member lies between `first` and `last`", in the names of its own variables."""

    gate: Gate
    first: str
    last: str
    between: str
    member: Literals

    @property
    def name(self) -> str:
        return f"#next({self.first}, {self.last}) in {self.gate.name}"

    def is_hidden(self, literal: Literal) -> bool:
        names = {self.name, self.gate.name, *(atom.name for atom, _ in self.gate.terms[0].atoms)}
        return isinstance(literal.formula, Atom) and literal.formula.name in names

    def member_at(self, end: str) -> Literals:
        return renamed(self.member, {self.between: Variable(end)})

    def neighbours(self, atom: Atom) -> Literals:
        """What makes the ends of this atom of the gate neighbours."""
        head = self.gate.head.variables
        order = compare("<", Variable(self.first), Variable(self.last))
        parts = (order, *self.member_at(self.first), *self.member_at(self.last))
        return (*renamed(parts, dict(zip(head, atom.args, strict=True))), Literal(atom, self.gate.negated))


def with_successors(compiled: Compiled, needed: frozenset[str]) -> Compiled:
    """The rules with a hidden predicate for each such relation. The gates `needed` stay."""
    if (key := ("successors", needed)) not in compiled.variants:
        changed = compiled
        for gap in (gap for gate in compiled.gate_named.values() for gap in _gaps(gate)):
            changed = _with_path(changed, gap, needed)
        compiled.variants[key] = changed
    return compiled.variants[key]


def _gaps(gate: Gate) -> Iterator[_Gap]:
    if not gate.is_existential or len((body := gate.terms[0]).variables) != len(gate.head.variables) + 1:
        return
    between = body.variables[-1]
    for first, last in permutations(gate.head.variables, 2):
        order = {compare("<", *map(Variable, pair)) for pair in ((first, between), (between, last))}
        member = tuple(literal for literal in body.hidden + body.given if literal not in order)
        names = free_variables(*(literal.formula for literal in member))
        one_type = body.types[first] == body.types[between] == body.types[last]
        if body.hidden and one_type and order <= set(body.given) and not {first, last} & set(names):
            yield _Gap(gate, first, last, between, member)


def _with_path(compiled: Compiled, gap: _Gap, needed: frozenset[str]) -> Compiled:
    soft = [term.with_conjunction(_folded(term.conjunction, gap)) for term in compiled.soft]
    ways = _folded_ways([term.conjunction for term in compiled.hard], gap)
    hard = [term.with_conjunction(way) for term, way in zip(compiled.hard, ways, strict=True) if way]
    gates = [_folded_gate(gate, gap) for gate in compiled.gates]
    if (*soft, *hard, *gates) == (*compiled.soft, *compiled.hard, *compiled.gates):
        return compiled
    degrees, forbidden = _path(gap)
    # The path's terms are true of every world, so no rule is ever blamed for them.
    hard += [Term(0, -1, conjunction, conjunction.variables) for conjunction in forbidden]
    types = {gate.name: tuple(gate.head.types[name] for name in gate.head.variables) for gate in degrees}
    extended = replace(
        compiled,
        types={**compiled.types, **types, gap.name: compiled.types[gap.gate.name]},
        base=(*compiled.base, gap.name),
        gates=(*gates, *degrees),
        auxiliary=(*compiled.auxiliary, _definition(gap)),
    )
    return extended.with_terms(soft, hard, needed)


def _atoms(conjunction: Conjunction, gap: _Gap) -> Iterator[Atom]:
    for atom, _ in conjunction.atoms:
        if atom.name == gap.gate.name and all(isinstance(arg, Variable) for arg in atom.args):
            yield atom


def _folded(conjunction: Conjunction, gap: _Gap) -> Conjunction:
    """With the new atom in place of its hidden parts. The conditions stay, since they narrow the join."""
    for atom in _atoms(conjunction, gap):
        if set(parts := gap.neighbours(atom)) <= {*conjunction.hidden, *conjunction.given}:
            rest = (literal for literal in conjunction.hidden if literal not in parts)
            return replace(conjunction, hidden=(*rest, Literal(Atom(gap.name, atom.args))))
    return conjunction


def _folded_ways(ways: Sequence[Conjunction], gap: _Gap) -> list[Conjunction | None]:
    """The same in a disjunction. Ways that each deny a hidden part become one, and the others None."""
    found: list[Conjunction | None] = [_folded(way, gap) for way in ways]
    for place, way in enumerate(ways):
        for atom in _atoms(way, gap) if found[place] is way else ():
            *parts, empty = gap.neighbours(atom)
            rest = {*way.hidden, *way.given} - {empty.negated()}
            siblings = {
                frozenset(other.hidden + other.given): number
                for number, other in enumerate(ways)
                if other.statement is way.statement and found[number] is other
            }
            denials = {part: siblings.get(frozenset({*rest, part.negated()}), place) for part in parts}
            if empty.negated() in way.hidden and place not in denials.values():
                conditions = tuple(part for part in parts if not gap.is_hidden(part))
                kept = (literal for literal in way.hidden if literal in rest)
                hidden = (*kept, Literal(Atom(gap.name, atom.args), False))
                found[place] = replace(
                    way,
                    hidden=hidden,
                    given=way.given + conditions,
                    uses_facts=way.uses_facts or gap.gate.uses_facts,
                )
                for part in filter(gap.is_hidden, parts):
                    found[denials[part]] = None
                break
    return found


def _folded_gate(gate: Gate, gap: _Gap) -> Gate:
    if gate.threshold is None:
        terms = tuple(way for way in _folded_ways(gate.terms, gap) if way)
    else:
        terms = tuple(_folded(term, gap) for term in gate.terms)
    return gate if terms == gate.terms else replace(gate, terms=terms)


def _conjunction(gap: _Gap, literals: Literals, *variables: str) -> Conjunction:
    """Over the variables that tell the paths apart, and then these."""
    body = gap.gate.terms[0]
    groups = [name for name in gap.gate.head.variables if name not in (gap.first, gap.last)]
    hidden = tuple(filter(gap.is_hidden, literals))
    given = tuple(literal for literal in literals if literal not in hidden)
    return replace(body, hidden=hidden, given=given, variables=(*groups, *variables))


def _definition(gap: _Gap) -> Gate:
    parts = gap.neighbours(Atom(gap.gate.name, gap.gate.value.args))
    body = _conjunction(gap, parts, gap.first, gap.last)
    return Gate(gap.name, gap.gate.head, (body,), False, None, False, True)


def _path(gap: _Gap) -> tuple[list[Gate], list[Conjunction]]:
    """Gates for "too many edges out", "too many in" and "too few in all", and all that is forbidden."""
    first, last, edge = gap.first, gap.last, Literal(Atom(gap.name, gap.gate.value.args))
    forward, gates = compare("<", Variable(first), Variable(last)), list[Gate]()
    for end, other, each in ((first, last, True), (last, first, True), (first, last, False)):
        edges = _conjunction(gap, (edge, forward), end, other)
        members = _conjunction(gap, gap.member_at(end), end)
        head = _conjunction(gap, (), end) if each else _conjunction(gap, ())
        terms, limit = ((edges, members), Value(0)) if each else ((members, edges), Value(1))
        name = f"{gap.name}, {len(gates)}"
        gates.append(Gate(name, head, terms, False, limit, True, True, weights=(Value(1), Value(-1))))
    backward = _conjunction(gap, (edge, forward.negated()), first, last)
    return gates, [backward, *(gate.itself for gate in gates)]
