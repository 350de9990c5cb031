"""Leaves out of a large network the atoms that are false, and the gates that no rule reads.

The atoms that remain become an observed predicate `P?`, which joins every conjunction that needs `P` true, so
nothing is ever grounded for the others. In the other direction, a gate is grounded only for the arguments at
which its readers can ask for it, as the magic sets of Datalog do (Bancilhon et al. 1986). In

    Arg(s, r) ^ Continues(r, b) => EXIST u (Arg(u, b) ^ Before(u, s)).

the quantifier is needed only for the b that some role continues, and the s at which such a role can pay.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from mlnparse.inference.grounding.arrays import Array, distinct, joined
from mlnparse.inference.grounding.bindings import Scope
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.joins import join, join_all
from mlnparse.inference.grounding.relations import Relation
from mlnparse.inference.presolve.dual_fixing import useless_atoms
from mlnparse.inference.presolve.lifted import LiftedProblem
from mlnparse.inference.presolve.propagation import supported
from mlnparse.inference.presolve.semijoins import allowed_constants, argument_masks
from mlnparse.logic.compiled import Compiled, Term
from mlnparse.logic.normal import Conjunction, Gate, Literal
from mlnparse.logic.syntax import Atom, Value, Variable, free_variables

# With fewer groundings than these, a circuit is quicker to build whole; without facts it is also kept.
_FEW_WITH_FACTS = 3_000
_FEW_WITHOUT = 40_000
_LONG_JOIN = 200_000
# A predicate is narrowed if at most this share of its atoms is left.
_WORTHWHILE = 0.7


def narrowed(network: GroundNetwork, lifted: LiftedProblem, every_world: bool) -> GroundNetwork:
    """`network` is the lifted problem's, less any terms that became factors."""
    compiled, passes = network.compiled, lifted.passes
    sizes = [
        _combinations(term, network.scope) for gate in compiled.gate_named.values() for term in gate.terms
    ]
    total = network.base + sum(sizes)
    small = total < _FEW_WITH_FACTS or (
        total < _FEW_WITHOUT and not network.gates_use_facts and not lifted.is_nearly_all_false
    )
    if small and not (_has_a_long_join(network) and lifted.unary.fixed):
        return network
    kept = _possible_atoms(lifted, every_world) if passes.allows("dual fixing") else {}
    whole = {*network.evidence.scores, *network.evidence.fixed, *compiled.tabled}
    whole.update(name for _, name in compiled.acyclic)
    asked = frozenset(compiled.gate_named.keys() - whole if passes.allows("demand") else ())
    listed = _listed_reads(compiled, asked)
    if not kept and not listed and not (asked and network.gates_use_facts):
        return network
    passes.note("dual fixing", bool(kept))
    scope = _with_guards(network.scope, compiled)
    for name, keys in kept.items():
        scope.relations[f"{name}?"] = Relation(scope.shape(name), keys)  # type: ignore[index]
    for name, reads in listed.items():
        keys = joined([join_all(fact, scope).keys(atom.args, scope.types[name]) for atom, fact in reads])
        scope.relations[f"{name}??"] = Relation(scope.shape(name), distinct(keys[keys >= 0]))  # type: ignore[index]
    if _demand(_guarded(compiled, frozenset(kept), frozenset()), scope, asked) or listed:
        passes.note("demand")
    elif not kept:
        return network
    sparse = frozenset(
        [*kept, *(name for name, gate in compiled.gate_named.items() if _false_if_empty(gate))]
    )
    compiled = _guarded(compiled, sparse, asked)
    for gate in (gate for gate in compiled.gates if gate.name in sparse):
        heads = np.zeros(math.prod(scope.shape(gate.name)), bool)
        for rows in (rows for term in gate.terms for rows in join(term, scope)):
            heads[rows.variable_keys(gate.head.variables)] = True
        kept[gate.name] = heads.nonzero()[0]
        scope.relations[f"{gate.name}?"] = Relation(scope.shape(gate.name), kept[gate.name])  # type: ignore[index]
    return GroundNetwork(network.theory, compiled, network.evidence, {}, scope, kept, asked)


def _combinations(conjunction: Conjunction, scope: Scope) -> int:
    return math.prod(scope.domains[conjunction.types[name]].size for name in conjunction.variables)


def _has_a_long_join(network: GroundNetwork) -> bool:
    """Whether a soft rule on several atoms reads facts, and so is joined afresh for each problem."""
    return any(
        len(own.hidden) > 1 and own.uses_facts and _combinations(own, network.scope) > _LONG_JOIN
        for own in network.compiled.soft_by_conjunction
    )


def _possible_atoms(lifted: LiftedProblem, every_world: bool) -> dict[str, Array]:
    """The keys of the atoms that are left, for each predicate that loses enough."""
    optional = any(own.optional for own in lifted.variables.values())
    useless = useless_atoms(lifted) if optional and not every_world else {}
    possible = {name: ~(lifted.unary.masks(name)[1] | useless.get(name, False)) for name in lifted.variables}
    kept = _few(possible)
    if kept and lifted.passes.allows("propagation"):
        before, kept = kept, _few(supported(lifted.network, possible))
        lifted.passes.note("propagation", any(len(kept[name]) < len(before[name]) for name in before))
    return kept


def _few(masks: Mapping[str, Array]) -> dict[str, Array]:
    return {
        n: own.nonzero()[0] for n, own in masks.items() if np.count_nonzero(own) <= _WORTHWHILE * len(own)
    }


def _false_if_empty(gate: Gate) -> bool:
    limit = gate.threshold
    counts = limit is None or (isinstance(limit, Value) and float(limit.value) >= (0 if gate.strict else 1))
    return counts and not gate.negated and not gate.weights


def _listed_reads(compiled: Compiled, asked: frozenset[str]) -> dict[str, list[tuple[Atom, Conjunction]]]:
    """For the gates that are read only beside a fact on all their arguments: each such atom, and the fact."""
    if (key := ("listed reads", asked)) not in compiled.variants:
        readers = [term.conjunction for term in compiled.soft + compiled.hard]
        readers += [term for gate in compiled.gate_named.values() for term in gate.terms]
        found, unlisted = defaultdict[str, list[tuple[Atom, Conjunction]]](list), set[str]()
        for reader, atom in ((own, atom) for own in readers for atom, _ in own.atoms if atom.name in asked):
            needed = set(free_variables(atom))
            facts = [
                replace(reader, hidden=(), given=(own,), variables=free_variables(own.formula))
                for own in reader.given
                if own.positive
                and isinstance(own.formula, Atom)
                and needed <= set(free_variables(own.formula))
            ]
            if facts and len(needed) > 1:
                found[atom.name].append((atom, facts[0]))
            else:
                unlisted.add(atom.name)
        compiled.variants[key] = {name: reads for name, reads in found.items() if name not in unlisted}
    listed: dict[str, list[tuple[Atom, Conjunction]]] = compiled.variants[key]
    return listed


def _with_guards(scope: Scope, compiled: Compiled) -> Scope:
    """`P?` has the arguments of P, as has `G??` those of the gate G, and `G?0` its first."""
    types = dict(scope.types)
    for name in (*compiled.base, *compiled.gate_named):
        types[f"{name}?"] = types[f"{name}??"] = types[name]
        types |= {f"{name}?{axis}": (type_name,) for axis, type_name in enumerate(types[name])}
    return replace(scope, relations=dict(scope.relations), types=types)


def _demand(compiled: Compiled, scope: Scope, asked: frozenset[str]) -> bool:
    """Add to the scope the constants at which each argument of these gates is read. True if any is not."""
    wanted = {name: [np.zeros(size, bool) for size in scope.shape(name)] for name in asked}

    def read(conjunction: Conjunction, known: dict[str, Array]) -> None:
        if atoms := [atom for atom, _ in conjunction.atoms if atom.name in asked]:
            allowed = allowed_constants(conjunction, scope, known)
            for atom in atoms:
                for own, mask in zip(wanted[atom.name], argument_masks(atom, scope, allowed), strict=True):
                    own |= True if mask is None else mask

    for term in compiled.soft + compiled.hard:
        read(term.conjunction, {})
    for name, gate in reversed(list(compiled.gate_named.items())):
        for conjunction in gate.terms:
            read(conjunction, dict(zip(gate.head.variables, wanted.get(name, ()), strict=False)))
    for name, masks in wanted.items():
        for axis, mask in enumerate(masks):
            scope.relations[f"{name}?{axis}"] = Relation(mask.shape, mask.nonzero()[0])  # type: ignore[index]
    return not all(mask.all() for masks in wanted.values() for mask in masks)


def _guarded(compiled: Compiled, sparse: frozenset[str], asked: frozenset[str]) -> Compiled:
    """The rules with `P?` beside each `P` that is `sparse`, and with the demand in the gates `asked`."""

    def guard(conjunction: Conjunction, more: Iterable[Atom] = ()) -> Conjunction:
        atoms = [
            Atom(f"{a.name}?", a.args) for a, positive in conjunction.atoms if positive and a.name in sparse
        ]
        guards = tuple(map(Literal, [*atoms, *more]))
        return replace(conjunction, given=guards + conjunction.given) if guards else conjunction

    def guard_term(term: Term) -> Term:
        pairs = term.pairs and replace(term.pairs, members=guard(term.pairs.members))
        return replace(term, conjunction=guard(term.conjunction), pairs=pairs, unsigned=None)

    def guard_gate(gate: Gate) -> Gate:
        names = gate.head.variables if gate.name in asked else ()
        demand = [Atom(f"{gate.name}?{axis}", (Variable(name),)) for axis, name in enumerate(names)]
        if gate.name in _listed_reads(compiled, asked):
            demand.append(Atom(f"{gate.name}??", gate.value.args))
        return replace(gate, terms=tuple(guard(term, demand) for term in gate.terms))

    if (key := ("guarded", sparse, asked)) not in compiled.variants:
        soft, hard = tuple(map(guard_term, compiled.soft)), tuple(map(guard_term, compiled.hard))
        gates = tuple(map(guard_gate, compiled.gates))
        compiled.variants[key] = replace(compiled, gates=gates, soft=soft, hard=hard)
    return compiled.variants[key]
