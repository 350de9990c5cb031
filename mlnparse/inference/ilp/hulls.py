"""Rows for a truth table over a few atoms: for each set of literals, the most of them that can hold at once.

These rank inequalities include every clause that the table implies, and every bound on a count. For an even
number of a, b and c they are the convex hull: a + !b + !c <= 2, its two turns, and a + b + c <= 2 (Jeroslow
1975). All 3^n sets are ranked at once, an atom at a time. A site gets only the row that it breaks most.
"""

from collections.abc import Iterator

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.deadline import check_deadline
from mlnparse.inference.grounding.ground_network import TOLERANCE, GroundNetwork
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.relaxation import Relaxation
from mlnparse.inference.ilp.separation import Probe
from mlnparse.inference.presolve.local_rules import Sites

_CHUNK = 1_000_000


class Hull:
    def __init__(self, sites: Sites, network: GroundNetwork) -> None:
        self.atoms, allowed = sites.nodes, sites.witnesses >= 0
        self.signs, self.bounds = network.memo_on_values(
            ("ranks", hash(allowed.tobytes()) % 256), [allowed], lambda: rank_inequalities(allowed)
        )
        self.size: float = len(self.atoms) * len(self.bounds)

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        step = 1 + _CHUNK // (1 + len(self.bounds))
        for start in range(0, len(self.atoms) if self.size else 0, step):
            check_deadline()
            excess = probe.literals[self.atoms[start : start + step]] @ self.signs.T - self.bounds
            worst = excess.argmax(1)
            if len(broken := (excess[np.arange(len(worst)), worst] > TOLERANCE).nonzero()[0]):
                yield self._rows(start + broken, worst[broken])

    def all_rows(self, relaxation: Relaxation, possible: Array, most: int) -> list[Rows] | None:
        if self.size > 10 * most:
            return None
        highest = possible[self.atoms] @ self.signs.T.clip(0) + ~possible[~self.atoms] @ self.signs.T.clip(
            max=0
        )
        sites, rows = (highest > self.bounds).nonzero()
        return None if len(sites) > most else [self._rows(sites, rows)] if len(sites) else []

    def _rows(self, sites: Array, rows: Array) -> Rows:
        signs = self.signs[rows]
        owners, places = signs.nonzero()
        return Rows.at_most(
            self.bounds[rows], (owners, self.atoms[sites[owners], places], signs[owners, places])
        )


def rank_inequalities(allowed: Array) -> tuple[Array, Array]:
    """`signs @ atoms <= bounds`, for a table in which bit i of an assignment's number is atom i."""
    width = len(allowed).bit_length() - 1
    ranks = np.where(allowed, 0, -100).astype(np.int8)
    # Each atom's two values give way to three cases: the set has its negation, neither, or the atom.
    for done in range(width):
        false, true = ranks.reshape(-1, 2, 3**done).transpose(1, 0, 2)
        ranks = np.stack(
            (np.maximum(false + 1, true), np.maximum(false, true), np.maximum(false, true + 1)), 1
        )
    # Of two sets that differ in one literal, the larger says more if their ranks are equal, and else less.
    kept = np.ones(3**width, bool)
    for place in range(width):
        own, mask = ranks.reshape(-1, 3, 3**place), kept.reshape(-1, 3, 3**place)
        equal = own[:, ::2] == own[:, 1:2]
        mask[:, ::2] &= equal
        mask[:, 1] &= ~(equal[:, 0] | equal[:, 1])
    kept[3**width // 2] = False
    sets = kept.nonzero()[0]
    signs = sets[:, None] // 3 ** np.arange(width) % 3 - 1.0
    return signs, ranks.ravel()[sets] - (signs < 0).sum(1).astype(float)
