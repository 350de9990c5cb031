"""Auxiliary predicates: hidden ones that only serve to state a hard rule.

No score, fact, soft rule or ACYCLIC depends on them. If a pass can restate the hard rules that read one, and
give its atoms their truth afterwards, the search need never see it.
"""

from mlnparse.inference.presolve.lifted import LiftedProblem
from mlnparse.logic.compiled import Compiled
from mlnparse.logic.normal import Conjunction


def read_by(compiled: Compiled, *conjunctions: Conjunction) -> frozenset[str]:
    """The hidden predicates, not defined, on which the conjunctions depend."""
    names = {atom.name for conjunction in conjunctions for atom, _ in conjunction.atoms}
    for name, gate in reversed(list(compiled.gate_named.items())):
        if name in names:
            names.update(atom.name for term in gate.terms for atom, _ in term.atoms)
    return frozenset(names.intersection(compiled.base))


def auxiliary_predicates(lifted: LiftedProblem) -> frozenset[str]:
    compiled, given = lifted.network.compiled, frozenset({*lifted.scores, *lifted.network.evidence.fixed})
    if (key := ("auxiliary", given)) not in compiled.variants:
        names = given | {name for _, name in compiled.acyclic}
        gates = [gate.itself for name, gate in compiled.gate_named.items() if name in names]
        read = read_by(compiled, *gates, *(term.conjunction for term in compiled.soft))
        compiled.variants[key] = frozenset(compiled.base) - names - read
    return compiled.variants[key]
