"""What is left for the integer program: a smaller ground network, and factors beside it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mlnparse.inference.grounding.arrays import NONE, Array
from mlnparse.inference.grounding.circuit import gate_truth
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.world import Outcome, World
from mlnparse.inference.presolve.auxiliary import read_by
from mlnparse.inference.presolve.equivalences import equivalences
from mlnparse.inference.presolve.label_classes import classed_terms, with_classes
from mlnparse.inference.presolve.lifted import Feature, LiftedProblem
from mlnparse.inference.presolve.local_rules import Sites, local_rules
from mlnparse.inference.presolve.narrowing import narrowed
from mlnparse.inference.presolve.passes import Passes
from mlnparse.inference.presolve.patterns import Pattern, find_pattern
from mlnparse.inference.presolve.safe_labels import only_in_hard_factors
from mlnparse.inference.presolve.successors import with_successors
from mlnparse.inference.presolve.tables import Factors, combined
from mlnparse.inference.presolve.unfolding import unfolded
from mlnparse.inference.presolve.variables import Variables, label_nodes
from mlnparse.logic.compiled import Compiled, Term
from mlnparse.logic.normal import Gate

# The separation of a factor reads its whole table, so past this size single groundings do better.
_LARGEST_TABLE = 10_000
# With a smaller share of its cells possible, a table is slower than a column for each product.
_FEW_CELLS = 0.1


@dataclass(frozen=True)
class Reduced:
    """It has the hidden atoms of `whole`, then any auxiliary ones. Each world has the same score in both."""

    network: GroundNetwork
    factors: list[Factors]
    weights: Array
    whole: GroundNetwork
    passes: Passes
    only_in_hard_factors: list[Variables]
    tabled: list[Term]
    """The hard terms over hidden predicates alone that became factors."""
    sites: list[Sites]

    def outcome(self, world: Array, gap: float) -> Outcome:
        """`world` is the truth of every literal of the smaller network."""
        network, base = self.network, self.whole.compiled.base
        names = network.offsets.keys() - network.partial_gates
        known = {name: network.layout.by_key(name, world[network.nodes(name)]) for name in names}
        atoms = np.concatenate(([False], *(known.pop(name) for name in base)))
        for sites in self.sites:
            sites.fill_in(atoms)
        return Outcome(World(self.whole, atoms, known), gap, lambda: self.objective(world))

    def own_atoms(self, atoms: Array) -> Array:
        """The truth of the smaller network's hidden atoms, given that of the whole one's."""
        world, layout = World(self.whole, atoms), self.network.layout
        truths = {name: world.truth(name) for name in self.whole.compiled.base}
        support = replace(world.support, types=self.network.compiled.types)
        truths |= {gate.name: gate_truth(gate, support) for gate in self.network.compiled.auxiliary}
        return np.concatenate(([False], *(layout.by_node(name, truth) for name, truth in truths.items())))

    def objective(self, world: Array) -> float:
        soft = (self._values(factors, world).sum() for factors in self.factors if not factors.hard)
        return self.network.objective(world, self.weights) + float(sum(soft))

    def _states(self, slot: Variables, world: Array) -> Array:
        truth = world[label_nodes(self.network, slot)]
        return truth.argmax(1) + truth.any(1) if slot.optional else truth.argmax(1)

    def _values(self, factors: Factors, world: Array) -> Array:
        return factors.values([self._states(slot, world) for slot in factors.slots])

    def forbidden_states(self, world: Array) -> Iterator[Array]:
        """Where the world breaks a hard factor, a literal for each slot's state, as (slot, factor)."""
        for factors in (factors for factors in self.factors if factors.hard):
            if len(broken := self._values(factors, world).nonzero()[0]):
                literals = []
                for slot, variables in zip(factors.slots, factors.scopes[:, broken], strict=True):
                    labels = self._states(slot, world)[variables] - slot.optional
                    nodes = label_nodes(self.network, slot)[variables, np.maximum(labels, 0)]
                    literals.append(np.where(labels < 0, ~nodes, nodes))
                yield np.array(literals)
        yield from (found for sites in self.sites if (found := sites.forbidden(world)).size)


def reduced(lifted: LiftedProblem, every_world: bool = False) -> Reduced:
    """With `every_world`, no world is dropped for being worse than another."""
    passes = lifted.passes
    classed = classed_terms(lifted) if passes.allows("label classes") else {}
    passes.note("label classes", bool(classed))
    tabled = _tabled(lifted, classed) if passes.allows("tables") else {}
    families = combined(tabled.values())
    passes.note("tables", bool(families))
    taken = frozenset(term for feature in tabled for term in feature.terms)
    local = (
        dict(local_rules(lifted, taken.union(classed), every_world)) if passes.allows("local rules") else {}
    )
    passes.note("local rules", bool(local))
    network = narrowed(_without(lifted, tabled, frozenset().union(*local), classed), lifted, every_world)
    sites = [own.within(network, lifted.network) for group in local.values() for own in group]
    loose = only_in_hard_factors(lifted, tabled)
    hard = [term for feature in tabled if feature.weight is None for term in feature.terms]
    plain = [
        term for term in hard if all(atom.name in lifted.variables for atom, _ in term.conjunction.atoms)
    ]
    return Reduced(network, families, lifted.weights, lifted.network, passes, loose, plain, sites)


def _without(
    lifted: LiftedProblem,
    tabled: Mapping[Feature, Factors],
    local: frozenset[Term],
    classed: Mapping[Term, list[Gate]],
) -> GroundNetwork:
    """The network less the features that became factors, and the terms of `local` rules."""
    network, scores, fixed = lifted.network, dict(lifted.scores), dict(lifted.network.evidence.fixed)
    for feature in (feature for feature in tabled if feature.definition):
        name = str(feature.definition)
        if feature.weight is not None:
            del scores[name]
        elif len(true := fixed.pop(name)[0]):
            fixed[name] = true, NONE
    terms = local.union(*(feature.terms for feature in tabled))
    read = frozenset(slot.name for factors in tabled.values() for slot in factors.slots)
    read |= read_by(network.compiled, *(term.conjunction for term in local)) if local else frozenset()
    needed = frozenset({*scores, *fixed})
    compiled = network.compiled.without(terms, needed, read)
    compiled = _rewritten(with_classes(compiled, classed) if classed else compiled, lifted, needed)
    return network.variant(compiled, replace(network.evidence, scores=scores, fixed=fixed))


def _rewritten(compiled: Compiled, lifted: LiftedProblem, needed: frozenset[str]) -> Compiled:
    """The same rules with smaller or tighter rows. The gates `needed` stay."""
    for name, rewrite in (
        ("successors", with_successors),
        ("unfolding", partial(unfolded, scope=lifted.network.scope)),
    ):
        if lifted.passes.allows(name):
            before, compiled = compiled, rewrite(compiled, needed=needed)
            lifted.passes.note(name, compiled is not before)
    return compiled


def _tabled(lifted: LiftedProblem, classed: Mapping[Term, list[Gate]]) -> dict[Feature, Factors]:
    """A feature whose rows are as tight as a table joins one only if its slots get a table anyway."""
    features = [feature for feature in lifted.features if classed.keys().isdisjoint(feature.terms)]
    patterns = {feature: pattern for feature in features if (pattern := _suitable(lifted, feature))}
    signatures = {feature: [(s.name, s.axis) for s in pattern.slots] for feature, pattern in patterns.items()}
    needed = [signatures[f] for f, pattern in patterns.items() if not _has_tight_rows(lifted, f, pattern)]
    # Several prohibitions on the same two items may merge into larger boxes.
    hard = Counter(p.slots for f, p in patterns.items() if f.weight is None and not p.is_potts)
    needed += [[(s.name, s.axis) for s in slots] for slots, count in hard.items() if count > 1]
    found = {f: lifted.factors(f, pattern) for f, pattern in patterns.items() if signatures[f] in needed}
    return {
        feature: factors
        for feature, factors in found.items()
        if factors is not None and _is_usable(lifted, factors)
    }


def _is_usable(lifted: LiftedProblem, factors: Factors) -> bool:
    cells = math.prod(slot.states for slot in factors.slots if slot.axis is not None)
    return cells <= _LARGEST_TABLE or (lifted.passes.allows("transitions") and factors.allows_few_pairs)


def _suitable(lifted: LiftedProblem, feature: Feature) -> Pattern | None:
    """The feature's pattern, if it has several slots and its table may be worth making."""
    pattern = lifted.pattern(feature)
    if not pattern or len(pattern.slots) < 2 or any(term.pairs for term in feature.terms):
        return None
    if feature.terms and lifted.network.compiled.acyclic and pattern.quantifies:
        # The gate of "has some edge" is what the cut-set rows against cycles are stated over.
        return None
    if feature.definition and feature.weight is not None and _is_sparse(pattern):
        pattern = find_pattern(lifted.network.compiled, {}, feature.conjunction, feature.factor) or pattern
    labelled = [lifted.variables[slot.name] for slot in pattern.slots if slot.axis is not None]
    if not labelled:
        # The scores of a definition on two atoms are products, which need no gates.
        scores = feature.definition and feature.weight is not None and len(pattern.slots) == 2
        return pattern if scores and lifted.passes.allows("products") else None
    if feature.weight is None and feature.terms and _has_a_better_pass(lifted, feature, labelled):
        return None
    if _has_few_products(lifted, feature, labelled):
        return None
    may_be_a_flow = feature.weight is None and len(pattern.slots) == 2 and not pattern.indexed_by
    return pattern if may_be_a_flow or math.prod(own.states for own in labelled) <= _LARGEST_TABLE else None


def _is_sparse(pattern: Pattern) -> bool:
    """Whether it is a product of two atoms with one free label, so that a table would be nearly all 0."""
    atoms = pattern.slot_of
    return len(pattern.labels) == 1 and len(atoms) == 2 and all(atom in pattern.parts for atom in atoms)


def _has_few_products(lifted: LiftedProblem, feature: Feature, labelled: list[Variables]) -> bool:
    """Whether it is a bonus on two labels, of which the facts leave each item only a few candidates."""
    signs = sorted((atom.name, positive) for atom, positive in feature.conjunction.atoms)
    if len(signs) != 2 or signs != [(own.name, True) for own in labelled] or lifted.only_costs(feature):
        return False
    shares = [1 - lifted.unary.masks(own.name)[1].mean() for own in labelled]
    return math.prod(shares) < _FEW_CELLS and lifted.passes.allows("products")


def _has_a_better_pass(lifted: LiftedProblem, feature: Feature, labelled: list[Variables]) -> bool:
    """Whether a hard rule is an equivalence, or is on two atoms of which most are false.

    Atoms that may all be left out are better presolved one by one, and then summed or joined into cliques.
    """
    atoms = feature.conjunction.atoms
    if len(atoms) != 2:
        return False
    if len(set(labelled)) == 1 and labelled[0].optional:
        return len(labelled) == 1 or all(positive for _, positive in atoms)
    equal = equivalences(lifted.network) if lifted.passes.allows("equivalences") else None
    return equal is not None and feature.terms[0] in equal.settled


def _has_tight_rows(lifted: LiftedProblem, feature: Feature, pattern: Pattern) -> bool:
    """Whether it is a penalty whose groundings have nothing to share: one for each scope, or each label."""
    if feature.definition or not lifted.only_costs(feature):
        return False
    if pattern.labels:
        return pattern.is_potts or _is_sparse(pattern)
    return pattern.slot_of.keys() == {atom for atom, _ in feature.conjunction.atoms}
