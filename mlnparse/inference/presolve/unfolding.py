"""Unfolding (Tamaki and Sato 1984): a quantifier that only hard rules object to is written in its place.

    Overlap(p, q) := EXIST c (Has(c, p) ^ Has(c, q))
    Rivals(p, q) => !Overlap(p, q).

The gate needs a column for every c, p and q, and a broken rule takes a round of cuts to reach each layer. The
term `Rivals(p, q) ^ Has(c, p) ^ Has(c, q)` forbids the same worlds with no column, and its LP is as tight.
"""

import math
from dataclasses import replace

from mlnparse.inference.grounding.bindings import Scope
from mlnparse.inference.grounding.joins import MAX_EXAMINED
from mlnparse.logic.compiled import Compiled, Term
from mlnparse.logic.normal import Conjunction, Gate, Literal, renamed
from mlnparse.logic.syntax import Atom, Variable


def unfolded(compiled: Compiled, scope: Scope, needed: frozenset[str]) -> Compiled:
    """The rules without such gates, but for those `needed`, and those that would make a join too long."""
    if (key := ("unfoldable", needed)) not in compiled.variants:
        compiled.variants[key] = _unfoldings(compiled, needed)
    new = {
        term: longer
        for term, longer in compiled.variants[key].items()
        if math.prod(scope.domains[longer.types[name]].size for name in longer.variables) <= MAX_EXAMINED
    }
    if not new:
        return compiled
    if (variant := ("unfolded", needed, *new)) not in compiled.variants:
        hard = [term.with_conjunction(new.get(term, term.conjunction)) for term in compiled.hard]
        compiled.variants[variant] = compiled.with_terms(compiled.soft, hard, needed)
    return compiled.variants[variant]


def _unfoldings(compiled: Compiled, needed: frozenset[str]) -> dict[Term, Conjunction]:
    gates = {
        name: gate
        for name, gate in compiled.gate_named.items()
        if gate.is_existential and len(gate.terms[0].hidden) > 1
    }
    stay = {*needed, *compiled.tabled, *(name for _, name in compiled.acyclic)}
    readers = [term.conjunction for term in compiled.soft]
    readers += [term for gate in compiled.gate_named.values() for term in gate.terms]
    stay.update(atom.name for conjunction in readers for atom, _ in conjunction.atoms)
    for term in compiled.hard:
        for atom, positive in term.conjunction.atoms:
            # A rule on pairs of gates is one row for each group, which is tighter.
            plain = not term.pairs and all(isinstance(arg, Variable) for arg in atom.args)
            if atom.name in gates and (positive == gates[atom.name].negated or not plain):
                stay.add(atom.name)
    found: dict[Term, Conjunction] = {}
    for term in compiled.hard:
        for atom, positive in term.conjunction.atoms:
            if atom.name in gates and atom.name not in stay:
                found[term] = _unfold(found.get(term, term.conjunction), atom, positive, gates[atom.name])
    return found


def _unfold(conjunction: Conjunction, atom: Atom, positive: bool, gate: Gate) -> Conjunction:
    (body,) = gate.terms
    count = len(conjunction.variables)
    bound = {name: f"{name}#in{count}" for name in body.variables[len(atom.args) :]}
    terms = dict(zip(body.variables, [*atom.args, *map(Variable, bound.values())], strict=True))
    rest = tuple(literal for literal in conjunction.hidden if literal != Literal(atom, positive))
    return replace(
        conjunction,
        hidden=tuple(dict.fromkeys(rest + renamed(body.hidden, terms))),
        given=conjunction.given + renamed(body.given, terms),
        variables=(*conjunction.variables, *bound.values()),
        types={**conjunction.types, **{new: body.types[old] for old, new in bound.items()}},
        uses_facts=conjunction.uses_facts or body.uses_facts,
    )
