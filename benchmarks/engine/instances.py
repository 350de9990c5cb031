"""The problems that every method is given. Scores have three decimals, as clingo needs integers."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

import mlnparse

ESSAYS = Path(__file__).parents[2] / "data" / "ja-essays" / "dev.jsonl"
ONE_HEAD, ONE_ROOT, NO_CROSSING = 2.0, 1.0, 0.5

DECLARATIONS = """
kind = {Causal, Additional, Multinuclear}
Edge(unit, unit, kind)
Link(i, j) := EXIST k Edge(i, j, k)
Root(i)    := !(EXIST j Link(i, j))
Tied(i, j) := Link(i, j) v Link(j, i)
"""
RULES = """
one_head:    2.0 !(Link(i, j) ^ Link(i, k) ^ j < k)
one_root:    1.0 !(Root(i) ^ Root(j) ^ i < j)
no_crossing: 0.5 !(Tied(a, c) ^ Tied(b, d) ^ a < b ^ b < c ^ c < d)
no_cycles:   ACYCLIC Link.
one_kind:    COUNT(k: Edge(i, j, k)) <= 1.
equals_look_back: Edge(i, j, Multinuclear) => j < i.
"""
# The same rules in other words.
REWORDINGS = {
    "renamed and reordered": """
        r1: Edge(x, y, Multinuclear) => y < x.
        r2: 0.5 !(s < t ^ r < s ^ Tied(r, t) ^ q < r ^ Tied(q, s))
        r3: COUNT(z: Edge(x, y, z)) < 2.
        r4: 1.0 !(y > x ^ Root(y) ^ Root(x))
        r5: ACYCLIC Link.
        r6: 2.0 !(z < y ^ Link(x, y) ^ Link(x, z))""",
    "clauses": """
        2.0 !Link(i, j) v !Link(i, k) v j >= k
        1.0 !Root(i) v !Root(j) v i >= j
        0.5 !Tied(a, c) v !Tied(b, d) v a >= b v b >= c v c >= d
        ACYCLIC Link.
        !Edge(i, j, k) v !Edge(i, j, l) v k = l.
        !Edge(i, j, Multinuclear) v j < i.""",
    "implications": """
        2.0 Link(i, j) ^ j < k => !Link(i, k)
        1.0 Root(i) ^ Root(j) => i >= j
        0.5 Tied(a, c) ^ a < b ^ b < c ^ c < d => !Tied(b, d)
        ACYCLIC Link.
        Edge(i, j, k) ^ Edge(i, j, l) => k = l.
        j >= i => !Edge(i, j, Multinuclear).""",
    "conjunctions, weights negated": """
        -2.0 Link(i, j) ^ Link(i, k) ^ j < k
        -1.0 Root(i) ^ Root(j) ^ i < j
        -0.5 Tied(a, c) ^ Tied(b, d) ^ a < b ^ b < c ^ c < d
        ACYCLIC Link.
        !(Edge(i, j, k) ^ Edge(i, j, l) ^ k != l).
        !(Edge(i, j, Multinuclear) ^ j >= i).""",
    "j != k at half the weight": RULES.replace("2.0", "1.0")
    .replace("j < k", "j != k")
    .replace("1.0 !(Root(i) ^ Root(j) ^ i < j)", "0.5 !(Root(i) ^ Root(j) ^ i != j)"),
}

CHAIN = """
Label(unit, label!)
real Transition(label, label)
1.0 (Label(i, a) ^ Label(i + 1, b)) * Transition(a, b)
"""
ENTITIES = """
Same(mention, mention)
Same(i, j) => i < j.
Same(i, j) ^ Same(j, k) => Same(i, k).
Same(i, j) ^ Same(i, k) ^ j < k => Same(j, k).
Same(i, k) ^ Same(j, k) ^ i < j => Same(i, j).
"""


@dataclass(frozen=True)
class Essay:
    edges: np.ndarray
    roots: np.ndarray

    def evidence(self) -> mlnparse.Evidence:
        return mlnparse.Evidence({"unit": len(self.roots)}, {"Edge": self.edges, "Root": self.roots})

    def links(self) -> dict[tuple[int, int], float]:
        """Each pair's best allowed kind. The peers get this smaller problem, as anyone would write it."""
        edges = self.edges.copy()
        edges[(*np.triu_indices(len(edges)), 2)] = -np.inf
        return {(i, j): float(score) for (i, j), score in np.ndenumerate(edges.max(2)) if i != j}

    def value(self, links: set[tuple[int, int]]) -> float:
        """The scores less the penalties, worked out directly."""
        scores, degrees = self.links(), np.bincount([i for i, _ in links], minlength=len(self.roots))
        spans, roots = [sorted(link) for link in links], np.count_nonzero(degrees == 0)
        crossings = sum(a < b < c < d for a, c in spans for b, d in spans)
        pairs = ONE_HEAD * (degrees @ (degrees - 1)) + ONE_ROOT * roots * (roots - 1)
        return (
            sum(map(scores.get, links)) + self.roots[degrees == 0].sum() - pairs / 2 - NO_CROSSING * crossings
        )


@dataclass(frozen=True)
class Chain:
    labels: np.ndarray
    transitions: np.ndarray

    def evidence(self) -> mlnparse.Evidence:
        return mlnparse.Evidence(scores={"Label": self.labels}, facts={"Transition": self.transitions})

    def value(self, path: list[int]) -> float:
        return self.labels[range(len(path)), path].sum() + self.transitions[path[:-1], path[1:]].sum()


@dataclass(frozen=True)
class Mentions:
    scores: np.ndarray

    def evidence(self) -> mlnparse.Evidence:
        return mlnparse.Evidence(scores={"Same": self.scores})

    def value(self, pairs: set[tuple[int, int]]) -> float:
        return sum(self.scores[pair] for pair in pairs)


def random_essay(size: int, seed: int) -> Essay:
    """About 1.5 positive scores a sentence, likelier between near ones."""
    random = np.random.default_rng([size, seed])
    distances = np.abs(np.arange(size)[:, None] - np.arange(size))
    edges = random.normal(size=(size, size, 3)) * 1.5 - np.log(np.maximum(distances, 1))[..., None]
    edges[distances == 0] = -20
    return Essay((edges - np.sort(edges, None)[-int(1.5 * size) - 1]).round(3), np.zeros(size))


@cache
def _scorer() -> tuple[mlnparse.Parser, list[list[str]]]:
    essays = mlnparse.read_documents(ESSAYS)
    # Each essay as the stretches of text that end with its sentences.
    ends = [(essay.text + "\n", [0, *(unit.end for unit in essay.units[:-1]), None]) for essay in essays]
    return mlnparse.load("discourse-fast"), [[text[a:b] for a, b in pairwise(at)] for text, at in ends]


def trained_essay(size: int, seed: int) -> Essay:
    """The scorer's output on the first `size` sentences of the dev essays from number `seed` on."""
    parser, essays = _scorer()
    sentences = [sentence for essay in (essays * 3)[seed:] for sentence in essay]
    scores = parser.evidence("".join(sentences[:size])).scores
    return Essay(scores["Edge"].round(3), scores["Root"].round(3))


def random_chain(size: int, seed: int, labels: int = 7) -> Chain:
    random = np.random.default_rng([size, seed])
    transitions = random.normal(size=(labels, labels)) + 2 * np.eye(labels)
    return Chain((2 * random.normal(size=(size, labels))).round(3), transitions.round(3))


def random_mentions(size: int, seed: int) -> Mentions:
    """Entities of about five mentions, with about one pair's score in sixteen on the wrong side of 0."""
    random = np.random.default_rng([size, seed])
    entities = random.integers(size // 5, size=size)
    return Mentions(
        (np.where(entities[:, None] == entities, 2, -2) + 1.3 * random.normal(size=(size, size))).round(3)
    )
