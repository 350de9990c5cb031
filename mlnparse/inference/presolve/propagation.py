"""Propagation, before grounding: an atom is false if all that a hard rule makes it need is false.

    Pair(i, j) => Pair(i + 1, j - 1) v Pair(i - 1, j + 1).

Take the world in which every atom that is left holds. A gate with no negation holds there if it can hold at
all. So an atom that breaks such a rule in that world breaks it in every other.
"""

from collections.abc import Mapping

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.joins import join
from mlnparse.inference.grounding.world import World
from mlnparse.logic.compiled import Compiled
from mlnparse.logic.normal import Conjunction
from mlnparse.logic.syntax import Atom

# Another round follows while the last one removed more than this share of the atoms.
_PROGRESS = 0.1


def supported(network: GroundNetwork, possible: Mapping[str, Array]) -> Mapping[str, Array]:
    """The masks of each hidden predicate's possible atoms, less those that lack what they need."""
    compiled = network.compiled
    if "needs" not in compiled.variants:
        compiled.variants["needs"] = _needs(compiled)
    if not (needs := compiled.variants["needs"]):
        return possible
    atoms = np.concatenate(([False], *(possible[name] for name in compiled.base)))
    while True:
        before = atoms.copy()
        support = World(network, before).support
        for atom, conjunction in needs:
            for rows in join(conjunction.possible, support):
                keys = rows.keys(atom.args, compiled.types[atom.name])
                atoms[network.layout.nodes(atom.name, keys)] = False
        if np.count_nonzero(atoms) >= (1 - _PROGRESS) * np.count_nonzero(before):
            return {name: atoms[network.nodes(name)] for name in compiled.base}


def _needs(compiled: Compiled) -> list[tuple[Atom, Conjunction]]:
    """The hard terms of one hidden atom beside denials that no further true atom can make true."""
    monotone = set(compiled.base)
    for name, gate in compiled.gate_named.items():
        inputs = [literal for term in gate.terms for literal in term.atoms]
        if not (gate.negated or gate.weights) and all(sign and own.name in monotone for own, sign in inputs):
            monotone.add(name)
    found = []
    for conjunction in (term.conjunction for term in compiled.hard):
        held = [atom for atom, positive in conjunction.atoms if positive]
        denied = {atom.name for atom, positive in conjunction.atoms if not positive}
        if len(held) == 1 and held[0].name in compiled.base and denied and denied <= monotone:
            found.append((held[0], conjunction))
    return found
