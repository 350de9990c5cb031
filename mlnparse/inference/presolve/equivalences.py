"""Atoms that the hard rules make equal, or opposite, so that one column can serve them all.

`Same(i, j) => Same(j, i).` has the groundings "Same(0, 1) implies Same(1, 0)" and its converse. The two atoms
are then one literal, the LP is half the size, and the rule needs no row. This is the equivalent-literal
substitution of SAT and MIP presolvers, for cycles of two implications.
"""

from typing import NamedTuple

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.grounding.arrays import Array, components
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.logic.compiled import Term

# A rule with more groundings than this for each hidden atom says something other than "equal".
_GROUNDINGS_AN_ATOM = 4


class Equivalences(NamedTuple):
    literals: Array
    """For each hidden atom's node, the literal with the lowest node that always has its value."""
    settled: frozenset[Term]
    """The hard terms that say nothing more."""


def equivalences(network: GroundNetwork) -> Equivalences | None:
    terms = network.memo("implications", False, lambda: _opposed_terms(network))
    uses_facts = any(term.conjunction.uses_facts for term in terms)
    return network.memo("equivalences", uses_facts, lambda: _equivalences(network, terms)) if terms else None


def _opposed_terms(network: GroundNetwork) -> list[Term]:
    """The hard terms on two hidden atoms for which some term has the same predicates with opposite signs."""
    signs = {
        term: sorted((atom.name, positive) for atom, positive in term.conjunction.atoms)
        for term in network.compiled.hard
        if len(term.conjunction.hidden) == 2
        and all(atom.name in network.compiled.base for atom, _ in term.conjunction.atoms)
    }
    return [term for term, own in signs.items() if sorted((n, not sign) for n, sign in own) in signs.values()]


def _equivalences(network: GroundNetwork, terms: list[Term]) -> Equivalences | None:
    base, forbidden = network.base, {}
    for term in terms:
        try:
            literals = network.ground(term, 1_000 + _GROUNDINGS_AN_ATOM * base).literals
        except LimitError:
            continue
        # Here a literal is numbered twice its node, and 1 more if it is negated.
        forbidden[term] = np.sort(np.where(literals < 0, 2 * ~literals + 1, 2 * literals), 0)
    if not forbidden:
        return None
    first, second = np.concatenate(list(forbidden.values()), 1)
    keys, converses = np.sort(first * 2 * base + second), (first ^ 1) * 2 * base + (second ^ 1)
    mutual = keys[keys.searchsorted(converses).clip(max=len(keys) - 1)] == converses
    mutual = (mutual & (first > 1) & (first >> 1 != second >> 1)).nonzero()[0]
    if not len(mutual):
        return None
    # Never both, and never neither: one is the other's negation.
    classes = components(first[mutual], second[mutual] ^ 1, 2 * base)
    if (classes[::2] == classes[1::2]).any():
        return None
    settled = [term for term, (a, b) in forbidden.items() if (classes[a] == classes[b ^ 1]).all()]
    lowest = classes[::2]
    return Equivalences(np.where(lowest & 1, ~(lowest >> 1), lowest >> 1), frozenset(settled))
