"""Labelled problems, and the parameters that learning fits to them."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlnparse.errors import InputError
from mlnparse.inference.grounding.arrays import Array, nodes_of
from mlnparse.inference.grounding.cycles import graph_of, short_cycles, strong_components
from mlnparse.inference.grounding.evidence_arrays import atom_keys, declared, ground_evidence
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.joins import join
from mlnparse.inference.grounding.violations import grounding_text, variable_values
from mlnparse.inference.map_inference import Options, best_world
from mlnparse.inference.problem import Grounder
from mlnparse.logic.evidence import Evidence, integer_array, read_facts
from mlnparse.logic.source import write_atom
from mlnparse.logic.theory import Predicate, Rule, Theory

Truth = Mapping[str, Any]
"""For each hidden predicate, its true atoms in any form that `Evidence.facts` takes. The others are false.

An array may also be of 0 and 1 or, for a predicate with one `!` argument, of that argument's positions.
None, for an atom or for the whole predicate, is unknown.
"""

UNKNOWN = -100
"""The position that stands for no label, as in PyTorch's cross-entropy."""


@dataclass(frozen=True)
class Labelled:
    network: GroundNetwork
    world: Array
    """Unknown atoms are false in it until it is `completed`."""
    known: Array
    """A mask of the hidden atoms that have a label."""

    @property
    def partial(self) -> bool:
        return not self.known.all()

    def ruled_out(self) -> Array:
        """The literals that the labels make false."""
        atoms = self.known.nonzero()[0]
        return np.where(self.world[atoms], ~atoms, atoms)

    def completed(self, scores: Array, weights: Array, options: Options) -> "Labelled | None":
        """With the best world that agrees with the labels; None if there is none."""
        if not self.partial:
            return None if broken_rules(self.network, self.world) else self
        network = rescored(self.network, scores)
        outcome = best_world(network, weights, options, options.deadline(), self.ruled_out())
        return replace(self, world=outcome.world) if outcome else None

    def fault(self) -> tuple[list[str], str]:
        """For labels that no world agrees with: the hard rules that they break, and one place."""
        network = self.network
        if not self.partial:
            return broken_rules(network, self.world), first_fault(network, self.world)
        names = [rule.name for rule in _conflicting(self)] or ["the evidence"]
        return names, f"{' with '.join(names)}, whatever the unknown atoms are"


def rescored(network: GroundNetwork, scores: Array) -> GroundNetwork:
    network = copy.copy(network)
    network.scores = scores
    return network


def _conflicting(example: Labelled) -> list[Rule]:
    """Hard rules that cannot all hold under the labels, none of which can be left out."""
    network, grounder = example.network, Grounder(example.network.theory)
    needed = [rule for rule in network.compiled.rules if rule.hard]
    for rule in list(needed):
        others = [other for other in needed if other is not rule]
        fewer = grounder.network_of(others, network.evidence)
        if not best_world(fewer, np.zeros(len(others)), Options(), np.inf, example.ruled_out()):
            needed = others
    return needed


@dataclass(frozen=True)
class Parameters:
    """A vector of each rule's weight, then a scale and a bias for each predicate in `scored`."""

    rules: int
    scored: Sequence[str]
    prior: Array
    """The centre of the prior."""
    deviation: float
    lowest: Array
    highest: Array

    def node_features(self, network: GroundNetwork) -> list[tuple[int, Array]]:
        """For each scale and bias, its place in the vector and what it multiplies at each node."""
        features = []
        for number, name in enumerate(self.scored):
            if name in network.evidence.scores:
                own = np.zeros(network.circuit.size)
                own[network.nodes(name)] = 1
                features += [
                    (self.rules + 2 * number, own * network.scores),
                    (self.rules + 2 * number + 1, own),
                ]
        return features

    def scores(self, network: GroundNetwork, vector: Array) -> Array:
        """The nodes' scores under a vector's scales and biases."""
        features = self.node_features(network)
        return np.sum([vector[at] * values for at, values in features], 0) if features else network.scores

    def weights(self, network: GroundNetwork, vector: Array) -> Array:
        """A weight for each of the network's rules, which include those that `!` stands for."""
        return np.pad(vector[: self.rules], (0, len(network.compiled.rules) - self.rules))


def read_labels(network: GroundNetwork, truth: Truth) -> Labelled:
    atoms, known = labelled_atoms(network, truth)
    return Labelled(network, network.circuit.evaluate(atoms), known)


def labelled_atoms(network: GroundNetwork, truth: Truth) -> tuple[Array, Array]:
    """Masks of the atoms that the labels or the evidence make true, and of those that are known."""
    if not isinstance(truth, Mapping):
        raise InputError(_not_by_name(network.theory, truth))
    atoms, known = np.zeros(network.base, bool), np.ones(network.base, bool)
    predicates = {name: declared(network.theory, name) for name in truth}
    for name in network.compiled.base:
        if name in network.evidence.fixed:
            atoms[network.evidence.fixed[name][0] + network.offsets[name]] = True
        if name not in truth:
            if name in network.evidence.fixed:
                continue
            raise InputError(f"the labels lack {name}; give its true atoms, or None if they are unknown")
        if truth[name] is None:
            known[network.nodes(name)] = False
        elif isinstance(given := read_facts(predicates[name], _as_mask(network, name, truth[name])), dict):
            listed = {args: value for args, value in given.items() if value or value is None}
            nodes = atom_keys(predicates[name], listed, network.evidence.domains) + network.offsets[name]
            unknown = np.array([value is None for value in listed.values()], bool)
            atoms[nodes[~unknown]], known[nodes[unknown]] = True, False
        elif given.shape == network.scope.shape(name):
            atoms[network.nodes(name)] |= given.ravel()
            known[network.nodes(name)] = ~_unknown(predicates[name], truth[name], given)
        else:
            raise InputError(
                f"the labels of {name} have shape {given.shape}, not {network.scope.shape(name)}"
            )
    return atoms, known


def _not_by_name(theory: Theory, truth: Any) -> str:
    hidden = (name for name, predicate in theory.predicates.items() if predicate.kind == "hidden")
    form = ", ".join(f'"{name}": ...' for name in hidden)
    return f"the labels must be a dictionary by predicate, as in {{{form}}}, not a {type(truth).__name__}"


def _as_mask(network: GroundNetwork, name: str, given: Any) -> Any:
    """Labels of 0 and 1, or positions of the `!` argument, as a boolean array. Other forms are unchanged."""
    predicate, shape = network.theory.predicates[name], network.scope.shape(name)
    if (array := integer_array(name, given)) is None:
        return given
    if _are_positions(predicate, array):
        (axis,) = predicate.exclusive
        if ((array < 0) & (array != UNKNOWN)).any() or array.max() >= shape[axis]:
            raise InputError(
                f"the labels of {name} are positions, and must run from 0 to {shape[axis] - 1}, or be "
                f"{UNKNOWN} where they are unknown"
            )
        return np.moveaxis(array[..., None] == np.arange(shape[axis]), -1, axis)
    if array.shape != shape or not np.isin(array, (0, 1)).all():
        return given
    # A tiny array of 0 and 1 could as well be a list of atoms, so it must come as booleans.
    rows = array.reshape(len(array), -1)
    like_atoms = array.ndim < 3 and rows.shape[1] == len(shape) and len(np.unique(rows, axis=0)) == len(rows)
    return given if like_atoms and all(d.counted for d in network.domains(name)) else array > 0


def _unknown(predicate: Predicate, given: Any, mask: Array) -> Array:
    """For labels that make this mask, which of its atoms are unknown, flat."""
    if (array := integer_array(predicate.name, given)) is None or not _are_positions(predicate, array):
        return np.zeros(mask.size, bool)
    return np.broadcast_to(np.expand_dims(array == UNKNOWN, predicate.exclusive), mask.shape).ravel()


def _are_positions(predicate: Predicate, array: Array) -> bool:
    return len(predicate.exclusive) == 1 and array.ndim == len(predicate.types) - 1


def first_fault(network: GroundNetwork, world: Array) -> str:
    """One place where a world breaks a hard rule or contradicts the evidence; empty if there is none."""
    compiled, support = network.compiled, network.support(world)
    for term in compiled.hard:
        for rows in (rows for rows in join(term.whole.possible, support) if rows.size):
            rule = compiled.rules[term.rule]
            return grounding_text(rule.name, variable_values(rows.take(np.arange(1)), rule.variables)[0])
    for number, name in ((n, name) for n, name in compiled.acyclic if compiled.rules[n].hard):
        domain = network.domains(name)[0]
        for members in strong_components(graph := graph_of(world[network.nodes(name)], domain.size)):
            cycle = (str(domain.constants[at]) for at in next(short_cycles(graph, members)))
            return f"{compiled.rules[number].name} (the cycle {', '.join(cycle)})"
    false = network.ruled_out()
    for node in nodes_of(false[world[false]])[:1]:
        said = "true" if world[node] else "false"
        return f"the evidence (a fact or an infinite score forbids {network.written(node)} to be {said})"
    return ""


def broken_rules(network: GroundNetwork, world: Array) -> list[str]:
    """The names of the hard rules that a world breaks, and "the evidence" if it contradicts that."""
    compiled, support = network.compiled, network.support(world)
    numbers = {
        rule
        for rule, name in compiled.acyclic
        if compiled.rules[rule].hard and network.is_cyclic(name, world)
    }
    for term in compiled.hard:
        if any(world[literals].all(0).any() for literals, _ in network.candidates(term, support)):
            numbers.add(term.rule)
    names = [compiled.rules[number].name for number in sorted(numbers)]
    return names + ["the evidence"] * bool(world[network.ruled_out()].any())


def with_domains(theory: Theory, evidence: Evidence, truth: Truth) -> Evidence:
    """The evidence with every type's constants listed, counting those that only the labels use."""
    if not isinstance(evidence, Evidence):
        raise InputError("an example is a pair of an Evidence and a dictionary of true atoms")
    if not isinstance(truth, Mapping):
        raise InputError(_not_by_name(theory, truth))
    if all(name in evidence.domains or name in theory.constants for name in theory.types):
        return evidence
    facts = dict(evidence.facts)
    for name, given in truth.items():
        if given is None:
            continue
        if (array := integer_array(name, given)) is None:
            facts[name] = given
        elif not _are_positions(predicate := declared(theory, name), array):
            like_a_mask = array.ndim == len(predicate.types) and np.isin(array, (0, 1)).all()
            facts[name] = array > 0 if like_a_mask else given
    domains = ground_evidence(theory, replace(evidence, facts=facts)).domains
    return replace(evidence, domains={name: domain.constants for name, domain in domains.items()})


def split_labels(theory: Theory, evidence: Evidence) -> tuple[Evidence, Truth]:
    """A training database as evidence and labels.

    Its query, or else every hidden predicate, is the labels. An atom that it does not list is false.
    """
    hidden = [name for name, predicate in theory.predicates.items() if predicate.kind == "hidden"]
    query = hidden if evidence.query is None else list(evidence.query)
    if any(theory.predicates[name].kind == "defined" for name in query):
        raise InputError("a definition follows from other atoms; put their predicates in the query instead")
    for name in evidence.facts.keys() - query:
        for args in (args for args, value in evidence.facts[name].items() if value is None):
            raise InputError(f"?{write_atom(name, args)} is unknown; give its truth, or query {name}")
    facts = {**{name: {} for name in hidden}, **evidence.facts}
    given = {name: atoms for name, atoms in facts.items() if name not in query}
    return replace(evidence, facts=given, query=query), {name: facts.get(name, {}) for name in query}
