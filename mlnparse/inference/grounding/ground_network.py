"""The rules grounded on one problem: its nodes, their scores, and each term's groundings on demand."""

import copy
import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.grounding.arrays import NONE, Array, joined, nodes_of
from mlnparse.inference.grounding.bindings import Bindings, Scope
from mlnparse.inference.grounding.circuit import (
    Circuit,
    Joined,
    Layer,
    ground_gate,
    hidden_literals,
    observed_gate,
)
from mlnparse.inference.grounding.cycles import Graph, graph_of, strong_components
from mlnparse.inference.grounding.evidence_arrays import MAX_ATOMS, EvidenceArrays
from mlnparse.inference.grounding.joins import MAX_GROUNDINGS, join, join_all, too_large
from mlnparse.inference.grounding.layout import Layout
from mlnparse.inference.grounding.relations import Domain, Relation, constants_of
from mlnparse.logic.compiled import Compiled, Term
from mlnparse.logic.normal import Conjunction, Gate
from mlnparse.logic.source import write_atom
from mlnparse.logic.syntax import Constant
from mlnparse.logic.theory import Theory

T = TypeVar("T")

TOLERANCE = 1e-6

# What does not depend on facts is kept for the next problem of the same size, up to this many nodes.
_SHARED_NODES = 20_000
# Scanning a kept table beats a join up to about this many combinations of a term's variables.
_TABLE = 200_000


class Groundings(NamedTuple):
    literals: Array
    """(literal, grounding)"""
    amounts: Array
    """What each adds to its rule's count when all its literals hold."""


class GroundNetwork:
    """Node 0 is false. Then come the atoms of the hidden predicates, up to `base`, and then the gates'."""

    def __init__(
        self,
        theory: Theory,
        compiled: Compiled,
        evidence: EvidenceArrays,
        shared: dict[Any, Any],
        scope: Scope | None = None,
        kept: Mapping[str, Array] | None = None,
        partial_gates: frozenset[str] = frozenset(),
    ) -> None:
        """`shared` is a store for problems that have these rules and these domains.

        The presolver gives the rest: the scope, the only atoms that are `kept` of some predicates, and the
        gates that are grounded only where a rule reads them.
        """
        self.partial_gates = partial_gates
        self.theory, self.compiled, self.evidence = theory, compiled, evidence
        relations = dict(evidence.relations)
        self.scope = scope or Scope(evidence.domains, relations, compiled.types, theory.predicates)
        self._own: dict[Any, Any] = {}
        self._shared = self._small = shared
        self.layout = self.memo("layout", False, lambda: self._layout(kept or {}))
        self.offsets, self.ends = self.layout.offsets, self.layout.ends
        self.base = max((self.ends[name] for name in compiled.base), default=1)
        if kept or self.layout.size > _SHARED_NODES:
            self._shared = self._own
        for gate in () if scope else compiled.gates:
            if not gate.hidden:
                relation = self.memo(gate, gate.uses_facts, partial(observed_gate, gate, self.scope))
                relations[f"!{gate.name}" if gate.negated else gate.name] = relation
        self.gates_use_facts = any(gate.uses_facts for gate in compiled.gate_named.values())

    @cached_property
    def circuit(self) -> Circuit:
        return self.memo("circuit", self.gates_use_facts, self._circuit)

    @cached_property
    def scores(self) -> Array:
        """Each node's score. A copy of the network may be given others."""
        scores = np.zeros(self.circuit.size)
        for name, own in self.evidence.scores.items():
            scores[self.nodes(name)] = self.layout.by_node(name, own)
        return scores

    def predicate_scores(self) -> Mapping[str, Array]:
        """The same by predicate, without grounding the circuit."""
        if "scores" not in vars(self):
            return self.evidence.scores
        scores = {name: self.scores[self.nodes(name)] for name in self.offsets}
        return {name: own for name, own in scores.items() if name in self.evidence.scores or own.any()}

    def ruling_out(self, literals: Array) -> "GroundNetwork":
        """The same network with evidence that these literals, of named predicates, are false."""
        fixed, nodes = dict(self.evidence.fixed), nodes_of(literals)
        for name, offset in self.offsets.items():
            if (own := (nodes >= offset) & (nodes < self.ends[name])).any():
                true, false = fixed.get(name, (NONE, NONE))
                keys, negated = nodes[own] - offset, literals[own] < 0
                fixed[name] = np.union1d(true, keys[negated]), np.union1d(false, keys[~negated])
        network = copy.copy(self)
        network.evidence = replace(self.evidence, fixed=fixed)
        return network

    def variant(self, compiled: Compiled, evidence: EvidenceArrays) -> "GroundNetwork":
        """The network of rules that the presolver made from these. It also keeps what the same facts give."""
        scope = replace(self.scope, types=compiled.types)
        network = GroundNetwork(self.theory, compiled, evidence, self._small.setdefault(compiled, {}), scope)
        facts = [
            array for relation in evidence.relations.values() for array in (relation.keys, relation.values)
        ]
        if network._shared is not network._own:
            network._own = network.memo_on_values("facts", facts, dict)
        return network

    def memo(self, key: Hashable, uses_facts: bool, build: Callable[[], T]) -> T:
        """What `build` returns, kept for this problem or, if it uses no facts, for others of its size."""
        store = self._own if uses_facts else self._shared
        if key not in store:
            store[key] = build()
        return store[key]

    def memo_on_values(self, key: Hashable, arrays: Sequence[Array], build: Callable[[], T]) -> T:
        """The same for what depends on a few arrays, such as facts. The last small result is kept."""
        if self._shared is self._own or sum(array.size for array in arrays) > _SHARED_NODES:
            return build()
        values = [(array.shape, array.tobytes()) for array in arrays]
        kept = self._shared.get(key)
        if kept is None or kept[0] != values:
            kept = self._shared[key] = values, build()
        return kept[1]

    def _layout(self, kept: Mapping[str, Array]) -> Layout:
        gates = self.compiled.gate_named
        sizes, size = {}, 1
        for name in (*self.compiled.base, *gates):
            sizes[name] = math.prod(self.scope.shape(name))
            size += sizes[name]
            if name in gates and size > MAX_ATOMS:
                raise too_large(gates[name].head, size, MAX_ATOMS, "ground atoms")
            if size > MAX_ATOMS:
                raise LimitError(
                    f"with {name} there are over {MAX_ATOMS:,} hidden atoms, the limit; split the evidence"
                )
        return Layout(sizes, kept)

    def _circuit(self) -> Circuit:
        size, layers, last = self.layout.size, [], Joined()
        for gate in self.compiled.gate_named.values():
            # A gate's nodes are numbered alike in the next problem only if none came from facts before it.
            varies = gate.uses_facts or size > self.layout.size
            own, size = self.memo((gate, size), varies, partial(self._layers, gate, size, last))
            layers += own
        return Circuit(self.base, size, tuple(layers))

    def _layers(self, gate: Gate, size: int, last: Joined) -> tuple[list[Layer], int]:
        layers, reached = [], size
        for layer, reached in ground_gate(gate, self.scope, self.layout, size, last):
            if reached > MAX_ATOMS:
                raise too_large(gate.head, reached, MAX_ATOMS, "ground atoms")
            layers.append(layer)
        return layers, reached

    def nodes(self, name: str) -> slice:
        return slice(self.offsets[name], self.ends[name])

    def domains(self, name: str) -> list[Domain]:
        return [self.scope.domains[type_name] for type_name in self.compiled.types[name]]

    def atoms(self, name: str, keys: Array) -> list[tuple[Constant, ...]]:
        """The arguments of the atoms with these keys, sorted; integers come before names."""
        domains = self.domains(name)
        atoms = constants_of(keys, domains)
        try:
            return sorted(atoms)
        except TypeError:
            return sorted(atoms, key=lambda atom: [(isinstance(c, str), c) for c in atom])

    def written(self, node: int) -> str:
        """The atom of a hidden or defined predicate's node, as in a `.db` file."""
        name = next(name for name, offset in self.offsets.items() if offset <= node < self.ends[name])
        return write_atom(name, self.atoms(name, np.array([node - self.offsets[name]]))[0])

    def ruled_out(self) -> Array:
        """The literals that the evidence makes false."""
        parts = [NONE]
        for name, (true, false) in self.evidence.fixed.items():
            parts += [~self.layout.nodes(name, true), self.layout.nodes(name, false)]
        return joined(parts)

    def multiplicity(self, term: Term, conjunction: Conjunction) -> float:
        """What one grounding counts for, factor aside, given the variables that the conjunction lacks."""
        loose = [conjunction.types[name] for name in term.variables if name not in conjunction.variables]
        return term.sign * math.prod([float(self.scope.domains[name].size) for name in loose], start=1.0)

    def amounts(self, term: Term, rows: Bindings) -> Array:
        times = self.multiplicity(term, rows.conjunction)
        return rows.value(term.factor) * times if term.factor else np.full(rows.size, times)

    def groundings(self, term: Term, rows: Bindings) -> Groundings:
        literals, amounts = hidden_literals(rows, self.layout), self.amounts(term, rows)
        return (
            Groundings(literals, amounts) if amounts[:1].all() else Groundings(literals[:, :0], amounts[:0])
        )

    def ground(self, term: Term, limit: int = MAX_GROUNDINGS) -> Groundings:
        """Every grounding of the term that the facts allow."""
        conjunction = term.conjunction
        return self.memo(
            term,
            conjunction.uses_facts,
            lambda: self.groundings(term, join_all(conjunction, self.scope, limit)),
        )

    def support(self, values: Array) -> Scope:
        """The scope in which a hidden atom holds if its value is above 0."""
        return replace(
            self.scope, relations=Support(self.scope, lambda name: values[self.nodes(name)], self.layout.kept)
        )

    def candidates(self, term: Term, support: Scope) -> Iterator[Groundings]:
        """Groundings that include all those with no literal wholly false."""
        if self.worth_a_table(term):
            yield self.ground(term)
        else:
            for rows in join(term.conjunction.possible, support):
                yield self.groundings(term, rows)

    def worth_a_table(self, term: Term) -> bool:
        """Whether the term is grounded whole and kept, and not joined afresh on each world."""
        return self.memo((term, "tabled"), False, lambda: self._is_small(term))

    def _is_small(self, term: Term) -> bool:
        conjunction = term.conjunction
        size = math.prod(self.scope.domains[conjunction.types[name]].size for name in conjunction.variables)
        return size <= _TABLE and not conjunction.uses_facts and self._shared is not self._own

    def counts(self, world: Array, weights: Array | None = None) -> Array:
        """Each soft rule's count in a world, less a constant. Rules with a zero weight are skipped."""
        counts, support = np.zeros(len(self.compiled.rules)), self.support(world)
        for term in self.compiled.soft:
            if term.conjunction.hidden and (weights is None or weights[term.rule]):
                for literals, amounts in self.candidates(term, support):
                    counts[term.rule] += amounts[world[literals].all(0)].sum()
        for rule, name in self.compiled.acyclic:
            if not self.compiled.rules[rule].hard:
                counts[rule] -= self.is_cyclic(name, world)
        return counts

    def is_cyclic(self, name: str, world: Array) -> bool:
        return bool(strong_components(self.graph(name, world)))

    def graph(self, name: str, values: Array) -> Graph:
        """The edges of a predicate whose literals' values are above 0."""
        return graph_of(values[self.nodes(name)], self.scope.shape(name)[0], self.layout.kept.get(name))

    def objective(self, world: Array, weights: Array) -> float:
        """A world's score, less a constant. A world is the truth of every literal."""
        return float(self.scores @ world[: self.circuit.size] + weights @ self.counts(world, weights))


def atom_blocks(network: GroundNetwork) -> Array:
    """A block for each hidden atom, from 1, or 0 for none.

    A block's atoms differ only in their `!` arguments or, if there are none, share their first argument.
    """
    labels, count = [], 1
    for name in network.compiled.base:
        shape = network.scope.shape(name)
        inner = network.theory.predicates[name].exclusive or range(1, len(shape))
        outer = [1 if axis in inner else size for axis, size in enumerate(shape)]
        numbers = (count + np.arange(math.prod(outer))).reshape(outer)
        labels.append(np.broadcast_to(numbers * (len(inner) > 0), shape).ravel())
        count += math.prod(outer) * bool(math.prod(shape))
    return joined(labels)


class Support(dict[str, Relation]):
    """A scope's relations and, made when read, `P` for the hidden atoms above 0 and `P!` for those at 1."""

    def __init__(self, scope: Scope, values_of: Callable[[str], Array], kept: Mapping[str, Array]) -> None:
        super().__init__(scope.relations)
        self._scope, self._values_of, self._kept = scope, values_of, kept

    def __missing__(self, name: str) -> Relation:
        predicate = name.rstrip("!")
        values = self._values_of(predicate)
        if values.dtype != bool:
            values = values > (TOLERANCE if name == predicate else 1 - TOLERANCE)
        keys = self._kept[predicate][values] if predicate in self._kept else values.nonzero()[0]
        relation = self[name] = Relation(self._scope.shape(predicate), keys)
        return relation
