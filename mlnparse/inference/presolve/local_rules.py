"""Hard rules that read a few atoms at a time through counts become truth tables, and need no gates.

`COUNT(e: Used(e) ^ At(e, v)) = 0 v COUNT(e: Used(e) ^ At(e, v)) = 2` would have four gates for each v, whose
rows let the LP take half of each case. The groundings that compare the same count make a *site*. Sites with
the same circuit share a table of the assignments that they allow, from which ilp/hulls.py takes its rows.

An *auxiliary* predicate has no score, and only these rules read it, as the h in `Half(v, h) => COUNT(...) =
2 * h`. Its atoms are projected out of the tables, and get their values once the rest have theirs.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.grounding.arrays import FALSE, Array, distinct, hashed, joined
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.joins import join_all
from mlnparse.inference.presolve.auxiliary import auxiliary_predicates, read_by
from mlnparse.inference.presolve.lifted import LiftedProblem
from mlnparse.inference.presolve.unrolled import Unrolled
from mlnparse.logic.compiled import Compiled, Term
from mlnparse.logic.normal import Conjunction

# The most atoms of a site, without its auxiliary atoms and with them.
_ATOMS = 10
_ALL_ATOMS = 16
_KINDS = 64
_MOST_INPUTS = 2_000_000


@dataclass(frozen=True)
class Sites:
    """Sites with one table. In an assignment's number, bit i is the truth of a site's atom i."""

    atoms: Array
    """(site, atom): nodes of the whole network."""
    auxiliary: Array
    """The same for the auxiliary atoms."""
    nodes: Array
    """The same as `atoms`, in the network that is searched."""
    witnesses: Array
    """For each assignment of the atoms, one of the auxiliary atoms that satisfies the rules; or else -1."""

    def within(self, network: GroundNetwork, whole: GroundNetwork) -> "Sites":
        """For a network that may lack some of the whole one's atoms."""
        if not network.layout.kept:
            return self
        sizes = {name: whole.ends[name] - whole.offsets[name] for name in whole.compiled.base}
        nodes = [network.layout.nodes(name, np.arange(size)) for name, size in sizes.items()]
        return replace(self, nodes=np.concatenate(([FALSE], *nodes))[self.atoms])

    def _witnesses_of(self, truths: Array) -> Array:
        return self.witnesses[truths @ (1 << np.arange(truths.shape[1]))]

    def forbidden(self, world: Array) -> Array:
        """The literals that hold at each site which the world breaks, as (literal, site)."""
        nodes = self.nodes[self._witnesses_of(world[self.nodes]) < 0].T
        return np.where(world[nodes], nodes, ~nodes)

    def fill_in(self, atoms: Array) -> None:
        """Give the auxiliary atoms among the whole network's their truth."""
        if width := self.auxiliary.shape[1]:
            atoms[self.auxiliary] = self._witnesses_of(atoms[self.atoms])[:, None] >> np.arange(width) & 1


def local_rules(
    lifted: LiftedProblem, taken: frozenset[Term], every_world: bool
) -> Iterator[tuple[frozenset[Term], list[Sites]]]:
    """Hard terms, none of those `taken`, and their sites. For `every_world`, no atom is auxiliary."""
    network, compiled = lifted.network, lifted.network.compiled
    unscored = frozenset[str]() if every_world else auxiliary_predicates(lifted)
    if (key := ("local rules", taken, unscored)) not in compiled.variants:
        compiled.variants[key] = list(_candidates(compiled, taken, unscored))
    for own, auxiliary in compiled.variants[key]:
        uses_facts = any(gate.uses_facts for gate in own.gates) or any(
            term.conjunction.uses_facts for term in own.hard
        )
        if sites := network.memo((own, "sites"), uses_facts, partial(_sites, network, own, auxiliary)):
            yield frozenset(own.hard), sites


def _candidates(
    compiled: Compiled, taken: frozenset[Term], unscored: frozenset[str]
) -> Iterator[tuple[Compiled, frozenset[str]]]:
    """Rules that compare counts twice in one term, or once beside an auxiliary atom; and those atoms' names.

    A lone comparison has rows that are as tight as a table's.
    """
    counts = {name for name, gate in compiled.gate_named.items() if gate.threshold is not None}
    reads = {term: read_by(compiled, term.conjunction) for term in compiled.hard}
    unscored = unscored - read_by(compiled, *(term.conjunction for term in taken))
    done = {term.rule for term in taken}
    for term in compiled.hard:
        names = [atom.name for atom, _ in term.conjunction.atoms]
        if term.rule in done or sum(name in counts for name in names) < 1 + unscored.isdisjoint(names):
            continue
        rules, auxiliary = {term.rule}, frozenset[str]()
        while more := {n for t in reads if t.rule in rules for n in reads[t] & unscored} - auxiliary:
            auxiliary |= more
            rules |= {other.rule for other in reads if reads[other] & more}
        if done.isdisjoint(rules):
            done |= rules
            others = frozenset([*compiled.soft, *(t for t in reads if t.rule not in rules)])
            yield replace(compiled, acyclic=()).without(others, frozenset(), frozenset()), auxiliary


def _check_inputs(network: GroundNetwork, term: Conjunction, gate: str) -> None:
    """Raise `LimitError` if the gate has too many inputs for a table, without grounding them all."""
    most = min(_ALL_ATOMS * math.prod(network.scope.shape(gate)), _MOST_INPUTS)
    combinations = math.prod(network.scope.domains[term.types[name]].size for name in term.variables)
    if combinations > max(most, 10_000 * bool(term.given)):
        join_all(term, network.scope, most)


def _sites(whole: GroundNetwork, compiled: Compiled, auxiliary: frozenset[str]) -> list[Sites]:
    """Of all the rules in `compiled`, or else none."""
    try:
        for name, gate in compiled.gate_named.items():
            for term in gate.terms:
                _check_inputs(whole, term, name)
        network = whole.variant(compiled, whole.evidence)
        if any(layer.sizes.max(initial=0) > _ALL_ATOMS for layer in network.circuit.layers):
            return []
        groundings = [network.ground(term, 8 * network.circuit.size).literals for term in compiled.hard]
    except LimitError:
        return []
    is_auxiliary = np.zeros(network.base, bool)
    for name in auxiliary:
        is_auxiliary[network.nodes(name)] = True
    widths = joined([np.full(own.shape[1], len(own)) for own in groundings])
    literals, owners = joined([own.T.ravel() for own in groundings]), np.arange(len(widths)).repeat(widths)
    forest = Unrolled(network.circuit, literals, 4 * _MOST_INPUTS)
    if not len(literals) or forest.too_large:
        return []
    site_of = forest.sites(owners, is_auxiliary)
    # Each site's atoms in order, the auxiliary ones last.
    span = 2 * network.base
    keys = site_of[forest.trees] * span + is_auxiliary[forest.atoms] * network.base + forest.atoms
    members = distinct(keys)
    starts = members.searchsorted(np.arange(site_of.max() + 2) * span)
    sizes = np.diff(starts)
    if sizes.max() > _ALL_ATOMS:
        return []
    places = members.searchsorted(keys) - starts[site_of[forest.trees]]
    hashes = forest.hashes(2 * places + is_auxiliary[forest.atoms])
    firsts = widths.cumsum() - widths
    sites, kinds = site_of[forest.roots[firsts]], np.zeros(len(sizes), np.uint64)
    np.add.at(kinds, sites, hashed(np.add.reduceat(hashes, firsts)))
    if len(found := distinct(kinds)) > _KINDS:
        return []
    tables, result = whole.memo("truth tables", False, dict[int, Array]), []
    for kind in found.tolist():
        alike = (kinds == kind).nonzero()[0]
        atoms = members[starts[alike, None] + np.arange(sizes[alike[0]])] % network.base
        if (width := np.count_nonzero(~is_auxiliary[atoms[0]])) > _ATOMS:
            return []
        if (witnesses := tables.get(kind)) is None:
            own = (sites == alike[0]).nonzero()[0]
            terms = [literals[firsts[place] : firsts[place] + widths[place]] for place in own]
            allowed = forest.allowed(atoms[0], terms).reshape(-1, 2**width)
            witnesses = np.where(allowed.any(0), allowed.argmax(0), -1)
            if len(tables) < 4 * _KINDS:
                tables[kind] = witnesses
        # The rules' own rows will show that there is no world.
        if witnesses.max() < 0:
            return []
        result.append(Sites(atoms[:, :width], atoms[:, width:], atoms[:, :width], witnesses))
    return result
