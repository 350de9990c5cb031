"""A rule that reads two labels only through a class that they share is stated over the classes.

    -0.5 Shown(r, i) ^ Shown(r + 1, j) ^ Sells(s, i) ^ Sells(s, j)

A rank shows one item, so `EXIST i (Shown(r, i) ^ Sells(s, i))` holds as often as its body does. Such a gate
is a sum of columns. The rule then has one tight row for each seller, not a row for each two items.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from mlnparse.inference.presolve.lifted import LiftedProblem
from mlnparse.inference.presolve.variables import Variables
from mlnparse.logic.compiled import Compiled, Term
from mlnparse.logic.normal import Gate, Literal
from mlnparse.logic.syntax import Atom, Variable, free_variables

# The fewest labels that a class must have on average.
_CLASS_SIZE = 2


def classed_terms(lifted: LiftedProblem) -> dict[Term, list[Gate]]:
    """The terms that gain by it, each with a gate for each of its hidden atoms."""
    network = lifted.network

    def build() -> dict[Term, list[Gate]]:
        found = {}
        for number, term in enumerate(network.compiled.soft + network.compiled.hard):
            gates = list(_gates(term, lifted.variables, f"#class {number}"))
            if len(gates) == len(term.conjunction.atoms) > 1 and all(map(is_smaller, gates)):
                found[term] = gates
        return found

    def is_smaller(gate: Gate) -> bool:
        (body,), domains = gate.terms, network.scope.domains
        atom = body.atoms[0][0]
        classes = [
            domains[body.types[name]].size for name in body.variables if name not in free_variables(atom)
        ]
        return _CLASS_SIZE * math.prod(classes) <= lifted.variables[atom.name].labels

    return network.memo("classed terms", False, build)


def with_classes(compiled: Compiled, classed: Mapping[Term, list[Gate]]) -> Compiled:
    if (key := ("classes", *classed)) not in compiled.variants:
        gates = [gate for own in classed.values() for gate in own]
        types = {gate.name: tuple(gate.head.types[name] for name in gate.head.variables) for gate in gates}
        soft, hard = (
            tuple(_over(term, classed[term]) if term in classed else term for term in terms)
            for terms in (compiled.soft, compiled.hard)
        )
        compiled.variants[key] = replace(
            compiled, types={**compiled.types, **types}, gates=(*compiled.gates, *gates), soft=soft, hard=hard
        )
    return compiled.variants[key]


def _gates(term: Term, variables: Mapping[str, Variables], prefix: str) -> Iterator[Gate]:
    """For each atom whose label only facts read, beside a variable that no hidden atom has."""
    whole = term.conjunction
    taken = [name for atom, _ in whole.atoms for arg in atom.args for name in free_variables(arg)]
    for place, (atom, positive) in enumerate(() if term.factor else whole.atoms):
        axis = variables[atom.name].axis if positive and atom.name in variables else None
        if axis is None or not isinstance(label := atom.args[axis], Variable) or taken.count(label.name) > 1:
            return
        facts = tuple(own for own in whole.given if label.name in free_variables(own.formula))
        items = free_variables(atom)
        classes = [name for name in free_variables(*(own.formula for own in facts)) if name not in items]
        if not classes or set(classes) & set(taken):
            return
        head = (*(name for name in items if name != label.name), *classes)
        body = replace(whole, hidden=(Literal(atom),), given=facts, variables=(*head, label.name))
        empty = replace(whole, hidden=(), given=(), variables=head, uses_facts=False)
        yield Gate(f"{prefix}, {place}", empty, (body,), False, None, False, True)


def _over(term: Term, gates: list[Gate]) -> Term:
    whole, bodies = term.conjunction, [gate.terms[0] for gate in gates]
    labels = {body.variables[-1] for body in bodies}
    conjunction = replace(
        whole,
        hidden=tuple(Literal(Atom(gate.name, gate.value.args)) for gate in gates),
        given=tuple(own for own in whole.given if not any(own in body.given for body in bodies)),
        variables=tuple(name for name in whole.variables if name not in labels),
    )
    variables = tuple(name for name in term.variables if name not in labels)
    return replace(term.with_conjunction(conjunction), variables=variables)
