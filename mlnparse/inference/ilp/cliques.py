"""Hard rules that forbid two atoms together, stated as cliques of the conflict graph (Padberg 1973).

If a, b and c conflict in pairs, the three rows for the pairs let each be 1/2. The one row a + b + c <= 1 does
not, and it is shorter. Cliques grow greedily from the atoms of the solution, and then take in any others that
fit. So "no two chosen spans overlap" gets the rows that "at most one span on each token" would.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.grounding.arrays import Array, matches, spread
from mlnparse.inference.grounding.deadline import check_deadline
from mlnparse.inference.grounding.ground_network import TOLERANCE
from mlnparse.inference.grounding.joins import join_all
from mlnparse.inference.ilp.constraints import Rows
from mlnparse.inference.ilp.formulation import Formulation
from mlnparse.inference.ilp.mip import fractional
from mlnparse.inference.ilp.penalties import Penalties
from mlnparse.inference.ilp.relaxation import Relaxation
from mlnparse.inference.ilp.separation import Probe
from mlnparse.logic.compiled import Term

# The graph is a matrix of bits. It holds the atoms that have been in a solution or that score above 0; or
# all, if they are few or a MIP solver is to get every row.
_MOST_NODES = 12_000
_FEW_NODES = 300
_FEW_EDGES = 200_000
_MOST_EDGES = 4_000_000
_VIOLATION = 0.01
_TIERS = np.array([0.7, 0.45, 0.25, TOLERANCE, -1])[:, None]


def is_conflict(term: Term) -> bool:
    """Whether a hard term forbids two atoms of one predicate. Between two predicates there is no triangle."""
    atoms = term.conjunction.atoms
    return [positive for _, positive in atoms] == [True, True] and atoms[0][0].name == atoms[1][0].name


class Cliques:
    """Sets of the graph's nodes are the bits of Python's integers."""

    size = np.inf

    def __init__(self, formulation: Formulation, terms: Sequence[Term]) -> None:
        self.formulation, self.network, self.terms = formulation, formulation.network, terms
        size = formulation.size
        self.used = np.zeros(size, bool)
        for atom in (atom for term in terms for atom, _ in term.conjunction.atoms):
            self.used[self.network.nodes(atom.name)] = True
        self.used &= ~formulation.false[:size]
        self.known, self.nodes, self.neighbours = np.zeros(size, bool), np.zeros(0, np.intp), list[int]()
        self.too_large, self.loops = False, self.nodes
        """`loops` are the atoms that conflict with themselves."""
        self.whole = np.count_nonzero(self.used) <= _FEW_NODES and self._build(self.used, _MOST_EDGES)

    @cached_property
    def pairs(self) -> Penalties:
        return Penalties(self.formulation, [(term, None) for term in self.terms])

    def _build(self, known: Array, limit: int) -> bool:
        nodes = known.nonzero()[0]
        if len(nodes) > _MOST_NODES:
            return False
        try:
            conflicts = [self._conflicts(term, known, limit) for term in self.terms]
        except LimitError:
            return False
        nodes = nodes[np.argsort(-self.network.scores[nodes], kind="stable")]
        places, matrix = np.full(len(known), -1), np.zeros((len(nodes), len(nodes)), bool)
        places[nodes] = np.arange(len(nodes))
        for literals in conflicts:
            first, second = places[literals]
            matrix[first, second] = matrix[second, first] = True
        self.loops = nodes[matrix.diagonal()]
        for exclusion in self.formulation.hard_exclusions:
            if (labels := exclusion[nodes]).max(initial=-1) >= 0:
                matrix |= (labels[:, None] == labels) & (labels >= 0)
        matrix[*_packed_pairs(Rows.stack(self.formulation.rows), places)] = True
        np.fill_diagonal(matrix, False)
        self.known, self.nodes, self.neighbours = known, nodes, _bits(matrix)
        return True

    def _conflicts(self, term: Term, known: Array, limit: int) -> Array:
        """(atom, grounding), among the `known` atoms."""
        network = self.network
        if not network.worth_a_table(term):
            rows = join_all(term.conjunction.possible, network.support(known), limit)
            return network.groundings(term, rows).literals
        literals = network.ground(term).literals
        return literals.compress(known[literals[0]] & known[literals[1]], 1)

    def cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        yield from (cliques := list(self.stronger_cuts(probe, relaxation)))
        # At an integral point, each conflict that the graph holds gives a clique.
        missed = self.too_large or len(self.loops) or len(fractional(probe.literals[self.nodes]))
        if missed and not cliques:
            yield from self.pairs.cuts(probe, relaxation)

    def stronger_cuts(self, probe: Probe, relaxation: Relaxation) -> Iterator[Rows]:
        values = probe.literals[: len(self.used)]
        held = (values > TOLERANCE) & self.used
        if not self.too_large and (held & ~self.known).any():
            known = self.known | held | (self.used & (self.network.scores > 0))
            self.too_large = not self._build(known, _MOST_EDGES)
        if cliques := [] if self.too_large else self._violated(values[self.nodes]):
            yield self._rows(cliques)

    def _violated(self, values: Array) -> list[list[int]]:
        tiers = _bits(values > _TIERS)
        found, covered, amounts = {}, [0] * len(values), values.tolist()
        for seed in np.argsort(-values, kind="stable")[: np.count_nonzero(values > TOLERANCE)].tolist():
            check_deadline()
            # An atom at 1 breaks a row with each neighbour above 0. Any other gets one try.
            while partners := self.neighbours[seed] & tiers[-2] & ~covered[seed]:
                best = next(own for tier in tiers if (own := partners & tier))
                members, bits = self._grown(seed, _lowest(best), tiers)
                if sum(amounts[member] for member in members) > 1 + _VIOLATION:
                    found[bits] = members
                for member in members:
                    covered[member] |= bits
                if amounts[seed] < 1 - TOLERANCE:
                    break
        return list(found.values())

    def _grown(self, seed: int, partner: int, tiers: list[int]) -> tuple[list[int], int]:
        """A maximal clique with these two, which takes its other members from the earliest tiers."""
        members, bits = [seed, partner], (1 << seed) | (1 << partner)
        candidates = self.neighbours[seed] & self.neighbours[partner]
        for tier in tiers:
            while options := candidates & tier:
                members.append(_lowest(options))
                bits |= 1 << members[-1]
                candidates &= self.neighbours[members[-1]]
        return members, bits

    def _rows(self, cliques: list[list[int]]) -> Rows:
        sizes = list(map(len, cliques))
        self.formulation.reduced.passes.note("cliques", max(sizes, default=0) > 2)
        members = self.nodes[np.array([member for clique in cliques for member in clique], np.intp)]
        return Rows.at_most(
            np.ones(len(sizes)), (np.arange(len(sizes)).repeat(np.array(sizes, np.intp)), members, 1)
        )

    def all_rows(self, relaxation: Relaxation, possible: Array, most: int) -> list[Rows] | None:
        self.whole = self.whole or self._build(self.used, min(10 * most, _FEW_EDGES))
        if not self.whole:
            return self.pairs.all_rows(relaxation, possible, most)
        if sum(map(int.bit_count, self.neighbours)) > 2 * most:
            return None
        cliques = self._violated(possible[self.nodes].astype(float))
        each = np.arange(len(self.loops))
        return [self._rows(cliques), Rows.at_most(np.zeros(len(each)), (each, self.loops, 1))]


def _packed_pairs(rows: Rows, places: Array) -> tuple[Array, Array]:
    """The places of each two nodes that share a row of the form "at most one". A node outside has -1."""
    packing = rows.upper == 1
    packing[rows.rows[(rows.coefficients != 1) | (rows.variables >= len(places))]] = False
    entries = packing[rows.rows].nonzero()[0]
    entries = entries[places[rows.variables[entries]] >= 0]
    owners, members = rows.rows[entries], places[rows.variables[entries]]
    starts, counts = matches(owners, owners)
    first, second = spread(starts, counts * (counts.sum() <= _MOST_EDGES))
    return members[first], members[second]


def _bits(masks: Array) -> list[int]:
    packed, width = np.packbits(masks, 1, bitorder="little").tobytes(), (masks.shape[1] + 7) // 8
    return [int.from_bytes(packed[row * width : (row + 1) * width], "little") for row in range(len(masks))]


def _lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1
