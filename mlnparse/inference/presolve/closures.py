"""The classic way to forbid cycles, with an auxiliary transitive closure, becomes ACYCLIC.

    Arc(a, b) => Above(a, b).
    Above(a, b) ^ Arc(b, c) => Above(a, c).
    !Above(a, a).

Read each rule's atoms as edges between its variables. A path may imply `Above` of its ends, and a cycle may
be forbidden. All such rules hold if `Arc` is acyclic and `Above` is its closure. These three kinds also leave
no cycle, so they ask for just that.
"""

from collections.abc import Iterator
from dataclasses import replace
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

from mlnparse.inference.grounding.cycles import graph_of
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.world import Outcome, World
from mlnparse.inference.presolve.auxiliary import auxiliary_predicates, read_by
from mlnparse.inference.presolve.lifted import LiftedProblem
from mlnparse.logic.compiled import Compiled, Term
from mlnparse.logic.syntax import Variable


class Closure(NamedTuple):
    name: str
    edges: str
    """The predicate or definition that it is the closure of."""
    backwards: bool
    """Whether the two have their arguments in opposite orders."""
    terms: tuple[Term, ...]


def without_closures(lifted: LiftedProblem) -> tuple[GroundNetwork, list[Closure]] | None:
    """The network with ACYCLIC in place of the closures' rules, if there are any."""
    network, compiled, auxiliary = lifted.network, lifted.network.compiled, auxiliary_predicates(lifted)
    if not auxiliary:
        return None
    needed = frozenset({*lifted.scores, *network.evidence.fixed})
    if (key := ("closures", needed)) not in compiled.variants:
        closures = [own for name in sorted(auxiliary) for own in _closures(compiled, name)]
        acyclic = compiled.acyclic + tuple((own.terms[0].rule, own.edges) for own in closures)
        terms = frozenset(term for own in closures for term in own.terms)
        rest = replace(compiled, acyclic=acyclic).without(terms, needed, compiled.tabled)
        compiled.variants[key] = rest, closures
    rest, closures = compiled.variants[key]
    if not closures:
        return None
    return network.variant(rest, replace(network.evidence, scores=lifted.scores)), closures


def with_closures(outcome: Outcome, closures: list[Closure], whole: GroundNetwork) -> Outcome:
    """An outcome of the smaller network, as one of the whole."""
    atoms = outcome.found.atoms.copy()
    for name, edges, backwards, _ in closures:
        size = whole.scope.shape(name)[0]
        graph, reached = graph_of(outcome.found.truth(edges), size), np.zeros((size, size), bool)
        for vertex in TopologicalSorter(graph).static_order():
            targets = list(graph.get(vertex, ()))
            reached[vertex] = reached[targets].any(0)
            reached[vertex, targets] = True
        atoms[whole.nodes(name)] = (reached.T if backwards else reached).ravel()
    return replace(outcome, found=World(whole, atoms))


def _closures(compiled: Compiled, name: str) -> Iterator[Closure]:
    """One at most."""
    terms = tuple(term for term in compiled.hard if name in read_by(compiled, term.conjunction))
    others = {atom.name for term in terms for atom, _ in term.conjunction.atoms} - {name}
    types = compiled.types[name]
    if len(others) != 1 or len(types) != 2 or types[0] != types[1]:
        return
    (edges,) = others
    gate = compiled.gate_named.get(edges)
    if compiled.types[edges] != types or (gate and name in read_by(compiled, gate.itself)):
        return
    for backwards in (False, True):
        kinds = {_kind(term, name, backwards) for term in terms}
        if None not in kinds and {"edge", "step", "cycle"} <= kinds:
            yield Closure(name, edges, backwards, terms)
            return


def _kind(term: Term, name: str, backwards: bool) -> str | None:
    """None if the closure of an acyclic graph might break the rule. One that adds nothing is "implied"."""
    conjunction = term.conjunction
    plain = all(isinstance(arg, Variable) for atom, _ in conjunction.atoms for arg in atom.args)
    if conjunction.given or not plain or len(term.variables) != len(conjunction.variables):
        return None
    held = [atom for atom, positive in conjunction.atoms if positive]
    concluded = [atom for atom, positive in conjunction.atoms if not positive]
    ends = [atom.args[::-1] if backwards and atom.name != name else atom.args for atom in held]
    following = {own[0]: own[1] for own in ends}
    if not held or len(following) < len(held) or [atom.name for atom in concluded] not in ([], [name]):
        return None
    first, last = concluded[0].args if concluded else [next(iter(following))] * 2
    reached = first
    for _ in held:
        if reached not in following:
            return None
        reached = following.pop(reached)
    if reached != last:
        return None
    uses_closure = any(atom.name == name for atom in held)
    if not concluded:
        return "cycle" if uses_closure else "implied"
    if len(conjunction.variables) <= len(held):
        return "implied"
    return {(1, False): "edge", (2, True): "step"}.get((len(held), uses_closure), "implied")
