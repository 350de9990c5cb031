"""Passes on problems too large to enumerate, against the engine without them."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest

from mlnparse import Evidence, Program
from mlnparse.inference.map_inference import Options
from mlnparse.inference.presolve.passes import Passes
from tests.inference.test_against_enumerator import solved

SHORT_CYCLES = """
Gives(pair, pair)
*Suits(pair, pair)
Gives(i, j) => Suits(i, j).
COUNT(j: Gives(i, j)) <= 1.
COUNT(j: Gives(i, j)) = COUNT(k: Gives(k, i)).
Gives(a, b) ^ Gives(b, c) ^ Gives(c, d) => c = a v d = a.
"""
TREES = """
Uses(node, node)
*Road(node, node)
*End(node)
Joined(i) := EXIST j Uses(i, j)
Uses(i, j) => Road(i, j).
Uses(i, j) ^ !End(j) => Joined(j).
ACYCLIC Uses.
"""
ALARMS = """
Faulty(part)
*Trips(part, alarm)
Rings(a) := EXIST p (Faulty(p) ^ Trips(p, a))
"""
LOADS = """
Does(job, worker!)
*Hard(job)
COUNT(j: Does(j, w)) <= 5.
-1 COUNT(j: Does(j, w)) > 3
-0.7 COUNT(j: Does(j, w) ^ Hard(j)) = 2
"""
SITES = """
Does(job, worker!)
Hired(worker)
real Size(job)
Does(j, w) => Hired(w).
SUM(j: Does(j, w) * Size(j)) <= 25.
-3 Hired(w)
"""
SEATS = """
Sits(guest, seat!)
real Likes(guest, guest)
COUNT(g: Sits(g, s)) = 1.
2 (Sits(a, s) ^ Sits(b, t) ^ s <= t + 1 ^ t <= s + 1) * Likes(a, b)
"""
QUEENS = """
Sits(row, column!)
COUNT(r: Sits(r, c)) = 1.
Sits(r, c) ^ Sits(s, d) ^ r < s => s - r != d - c ^ s - r != c - d.
"""
STOPS = """
Stops(line, town)
Leg(line, town, town)
Leg(l, i, j) <=> i < j ^ Stops(l, i) ^ Stops(l, j) ^ !(EXIST k (i < k ^ k < j ^ Stops(l, k))).
COUNT(l: Stops(l, t)) <= 1.
"""
NESTED = """
Has(item, tag)
Overlap(p, q) := EXIST i (Has(i, p) ^ Has(i, q))
Within(p, q) := FORALL i (Has(i, p) => Has(i, q))
Overlap(p, q) => Within(p, q) v Within(q, p).
"""
LINKS = """
Refers(mention, entity!)
*Candidate(mention, entity)
real Related(entity, entity)
Refers(m, e) => Candidate(m, e).
1 (Refers(m, e) ^ Refers(n, f) ^ m != n) * Related(e, f)
"""
RELATIONS = (Path(__file__).parents[2] / "examples" / "gallery" / "relations.mln").read_text("utf-8")

CHECKS = """
One(bit)
*Covers(check, bit)
COUNT(b: One(b) ^ Covers(c, b)) = 0 v COUNT(b: One(b) ^ Covers(c, b)) = 2.
"""
FAMILIES = """
Parents(variable, option!)
*Lists(variable, option, variable)
Arc(p, c) := EXIST s (Parents(c, s) ^ Lists(c, s, p))
"""
ANCESTORS = """
Ancestor(variable, variable)
Arc(p, c) => Ancestor(p, c).
Ancestor(a, p) ^ Arc(p, c) => Ancestor(a, c).
!Ancestor(a, a).
"""
PATHS = """
Keep(word)
Next(word, word)
Next(i, j) => i < j ^ Keep(i) ^ Keep(j).
Keep(i) ^ i < 7 => COUNT(j: Next(i, j)) = 1.
Keep(j) ^ j > 0 => COUNT(i: Next(i, j)) = 1.
"""
RANKS = """
Shown(rank, item!)
*Sells(seller, item)
COUNT(r: Shown(r, i)) <= 1.
-2 Shown(r, i) ^ Shown(r + 1, j) ^ Sells(s, i) ^ Sells(s, j)
"""
ROBOTS = """
At(robot, time, cell!)
At(r, t, c) ^ At(r, t + 1, d) => c - d < 2 ^ d - c < 2.
COUNT(r: At(r, t, c)) <= 1.
!(At(r, t, c) ^ At(r, t + 1, d) ^ At(q, t, d) ^ At(q, t + 1, c) ^ r < q).
"""
HELICES = """
Pair(base, base)
*Candidate(base, base)
Pair(i, j) => Candidate(i, j).
Pair(i, j) => Pair(i + 1, j - 1) v Pair(i - 1, j + 1).
COUNT(j: Pair(i, j)) <= 1.
"""
CHECKLIST = """
Asks(symptom)
*Shows(patient, symptom)
*Ill(patient)
COUNT(s: Asks(s)) <= 3.
1 Ill(p) <=> COUNT(s: Asks(s) ^ Shows(p, s)) >= 2
"""


def shops(random):
    return Evidence({}, {"Shown": random.normal(size=(5, 9))}, {"Sells": random.random((3, 9)) < 0.5})


def corridor(random):
    return Evidence({}, {"At": random.normal(size=(2, 3, 10))})


def strand(random):
    return Evidence({}, {"Pair": random.normal(size=(60, 60))}, {"Candidate": random.random((60, 60)) < 0.05})


def patients(random):
    facts = {"Shows": random.random((40, 7)) < 0.5, "Ill": random.random(40) < 0.5}
    return Evidence({}, {"Asks": random.normal(size=7)}, facts)


def bits(random):
    return Evidence({}, {"One": random.normal(size=20)}, {"Covers": random.random((8, 20)).argsort(1) < 4})


def families(random):
    lists = (random.random((7, 5, 7)) < 0.25) & (np.arange(5) > 0)[:, None]
    return Evidence({}, {"Parents": random.normal(size=(7, 5))}, {"Lists": lists})


def words(random):
    return Evidence({}, {"Keep": random.normal(size=8), "Next": random.normal(size=(8, 8))})


def donors(random):
    return Evidence(
        scores={"Gives": random.normal(1, 1, (10, 10))}, facts={"Suits": random.random((10, 10)) < 0.3}
    )


def roads(random):
    facts = {"Road": random.random((9, 9)) < 0.4, "End": random.random(9) < 0.2}
    return Evidence(scores={"Uses": random.normal(size=(9, 9))}, facts=facts)


def alarms(random):
    scores = {"Faulty": random.normal(size=30), "Rings": random.normal(size=30)}
    return Evidence(scores=scores, facts={"Trips": random.random((30, 30)) < 0.15})


def loads(random):
    return Evidence({}, {"Does": random.normal(size=(14, 4))}, {"Hard": random.random(14) < 0.6})


def sizes(random):
    return Evidence({}, {"Does": random.normal(size=(8, 4))}, {"Size": random.integers(3, 12, 8)})


def guests(random):
    likes = np.triu(random.random((5, 5)) < 0.5, 1) * 1.0
    return Evidence({}, {"Sits": random.normal(size=(5, 5))}, {"Likes": likes})


def board(random):
    return Evidence({}, {"Sits": random.normal(size=(6, 6))})


def towns(random):
    return Evidence({}, {"Stops": random.normal(size=(2, 7)), "Leg": random.normal(size=(2, 7, 7))})


def tags(random):
    return Evidence({}, {"Has": random.normal(size=(6, 4))})


def entities(candidates, random):
    facts = {
        "Candidate": random.random((5, 12)).argsort(1) < candidates,
        "Related": random.normal(size=(12, 12)),
    }
    return Evidence({}, {"Refers": random.normal(size=(5, 12))}, facts)


def mentions(random):
    first, second = np.eye(4, dtype=bool)[random.integers(4, size=(2, 6))] & (np.arange(6) > 0)[:, None]
    scores = {"Type": random.normal(size=(5, 4)), "Relation": random.normal(size=(5, 5, 6))}
    return Evidence(scores=scores, facts={"First": first, "Second": second})


@pytest.mark.parametrize(
    ("name", "rules", "make"),
    [
        ("resolution", SHORT_CYCLES, donors),
        ("onward paths", TREES, roads),
        ("priced gates", ALARMS, alarms),
        ("safe labels", RELATIONS, mentions),
        ("ladders", LOADS, loads),
        ("switches", SITES, sizes),
        ("beam", SITES, sizes),
        ("possible cells", SEATS, guests),
        ("cliques", QUEENS, board),
        ("gomory", QUEENS, board),
        ("successors", STOPS, towns),
        ("unfolding", NESTED, tags),
        ("possible cells", LINKS, partial(entities, 6)),
        ("tables", LINKS, partial(entities, 6)),
        ("products", LINKS, partial(entities, 3)),
        ("local rules", CHECKS, bits),
        ("clusters", FAMILIES + "ACYCLIC Arc.", families),
        ("closures", FAMILIES + ANCESTORS, families),
        ("switches", PATHS, words),
        ("label classes", RANKS, shops),
        ("transitions", ROBOTS, corridor),
        ("propagation", HELICES, strand),
        ("polarity", CHECKLIST, patients),
    ],
    ids=[
        "short cycles",
        "trees",
        "alarms",
        "relations",
        "loads",
        "sites",
        "bins",
        "seats",
        "diagonals",
        "queens",
        "stops",
        "nested tags",
        "many candidates",
        "both orders",
        "few candidates",
        "parities",
        "parent sets",
        "ancestors",
        "paths",
        "sellers",
        "robots",
        "helices",
        "checklist",
    ],
)
def test_a_pass_fires_and_keeps_the_optimum(name, rules, make):
    program, passes = Program.from_text(rules), Passes()
    for seed in range(15):
        evidence = make(np.random.default_rng(seed))
        found = solved(program, evidence, Options(passes=passes))
        plain = solved(program, evidence, Options(passes=Passes(frozenset({name}))))
        assert found.optimal and found.score == pytest.approx(plain.score, abs=1e-6)
    assert name in passes.fired


def test_a_better_label_does_not_stand_in_for_a_lighter_one():
    program = Program.from_text("Has(part, model!)\nreal Price(model)\nSUM(p, m: Has(p, m) * Price(m)) <= 8.")
    evidence = Evidence({}, {"Has": np.array([[3, 1], [2, 1]])}, {"Price": np.array([5, 3])})
    assert program.solve(evidence).true("Has") == [(0, 0), (1, 1)]
