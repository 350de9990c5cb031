"""A fifth six, which decode noisy scores. They were written from the manual, and sized by the peers alone."""

from itertools import combinations, product

import networkx as nx
import numpy as np

from benchmarks.engine.programs.benchmark import Benchmark, noisy
from benchmarks.engine.programs.models import Model, both, highs
from benchmarks.engine.programs.networks import given

COMPRESSION = """
Keep(word)
Next(word, word)
*Head(word, word)
*Obligatory(word)
*Boundary(word)
ends:      Boundary(i) => Keep(i).
bigram:    Next(i, j) <=> i < j ^ Keep(i) ^ Keep(j) ^ !(EXIST k (i < k ^ k < j ^ Keep(k))).
modifier:  Keep(d) ^ Head(d, h) => Keep(h).
argument:  Keep(h) ^ Head(d, h) ^ Obligatory(d) => Keep(d).
half:      COUNT(i: Keep(i)) <= COUNT(i: !Keep(i)).
"""


def make_sentence(size, noise, random):
    """Clarke and Lapata's bigram model, over a projective tree between two boundary marks."""
    heads, depths = np.zeros((size, size), bool), np.zeros(size)
    phrases = [(1, size - 1, 0)]
    while phrases:
        start, end, head = phrases.pop()
        if start < end:
            word = int(random.integers(start, end))
            heads[word, head], depths[word] = True, depths[head] + 1
            phrases += [(start, word, word), (word + 1, end, word)]
    words = np.arange(size)
    keep = 2 + random.normal(size=size)
    bigrams = (words[:, None] + 1 == words) - 2 + noise * random.normal(size=(size, size))
    obligatory = (random.random(size) < 0.25) & (depths > 2)
    return keep.round(3), bigrams.round(3), heads, obligatory, (words == 0) | (words == size - 1)


def compression_model(data):
    (scores, bigrams, heads, obligatory, boundary), model = data, Model()
    keep, (firsts, seconds) = model.columns(scores), np.triu_indices(len(scores), 1)
    follows = model.columns(bigrams[firsts, seconds])
    model.row(keep[boundary], 2, 2)
    model.row(keep, upper=len(keep) // 2)
    for ends in (firsts, seconds):
        for word in np.unique(ends).tolist():
            own = follows[ends == word].tolist()
            model.row([*own, word], 0, 0, [1] * len(own) + [-1])
    for word, head in np.argwhere(heads).tolist():
        model.row([word, head], 0 if obligatory[word] else -np.inf, 0, [1, -1])
    return model


LINKING = """
Refers(mention, entity!)
*Candidate(mention, entity)
real Related(entity, entity)
listed:   Refers(m, e) => Candidate(m, e).
coherent: 1.0 (Refers(m, e) ^ Refers(n, f) ^ m < n) * Related(e, f)
"""


def make_mentions(size, noise, random):
    """Each mention has five candidates, whose scores weaken with `noise`.

    Entities of one topic are often related, and a text has two topics.
    """
    topics = np.arange(4 * size) % 8
    meant = np.eye(4 * size, dtype=bool)[random.choice(np.flatnonzero(topics < 2), size)]
    candidates = (random.random(meant.shape) - meant).argsort(1).argsort(1) < 5
    linked = random.random((4 * size, 4 * size)) < np.where(topics[:, None] == topics, 8, 1) / size
    related = np.triu(linked * random.random(linked.shape), 1).round(3)
    scores = (noisy(meant, noise, random) / noise**2).round(3)
    return scores * candidates, candidates, related + related.T


def linking_model(data):
    """The local polytope, without the pairs of entities that are unrelated."""
    (scores, candidates, related), model = data, Model()
    refers = model.columns(scores[candidates]).reshape(len(scores), -1).tolist()
    entities = candidates.nonzero()[1].reshape(len(scores), -1)
    for options in refers:
        model.row(options, 1, 1)
    for mentions in combinations(range(len(scores)), 2):
        gains = related[entities[mentions[0], :, None], entities[mentions[1]]]
        chosen = gains.nonzero()
        pairs = model.columns(gains[chosen])
        for mention, options in zip(mentions, chosen, strict=True):
            for option in set(options.tolist()):
                model.at_most(pairs[options == option].tolist(), [refers[mention][option]])
    return model


STRUCTURE = """
Parents(variable, option!)
*Lists(variable, option, variable)
Arc(p, c) := EXIST s (Parents(c, s) ^ Lists(c, s, p))
dag: ACYCLIC Arc.
"""


def make_families(size, noise, random):
    """BIC scores from 100 samples of a linear Gaussian network with about `noise` parents a variable.

    A variable's options are no parents, and its eleven best sets of one or two, so `size` is at least 6.
    """
    weights = np.triu(random.random((size, size)) < 2 * noise / size, 1) * random.uniform(
        0.4, 0.8, (size, size)
    )
    samples = random.normal(size=(100, size)) @ np.linalg.inv(np.eye(size) - weights)
    correlations, (first, second) = np.corrcoef(samples.T), np.triu_indices(size)
    scores, lists = np.zeros((size, 12)), np.zeros((size, 12, size), bool)
    for child, row in enumerate(correlations):
        one, two = np.array([first, second])[:, (first != child) & (second != child)]
        between = correlations[one, two] * (one != two)
        added = (row[two] - between * row[one]) ** 2 / (1 - between**2) * (one != two)
        bic = -50 * np.log(1 - row[one] ** 2 - added) - np.log(100) / 2 * (1 + (one != two))
        best = np.argsort(-bic)[:11]
        scores[child, 1:] = bic[best]
        lists[child, range(1, 12), one[best]] = lists[child, range(1, 12), two[best]] = True
    return scores.round(3), lists


def family_model(scores):
    model = Model()
    parents = model.columns(scores)
    for options in parents:
        model.row(options, 1, 1)
    return model, parents


def ordered_families(data):
    """Parents come earlier in a linear order, which is needed only within a strong component."""
    (model, parents), lists = family_model(data[0]), data[1]
    for component in map(sorted, nx.strongly_connected_components(nx.DiGraph(lists.any(1)))):
        before = {pair: int(model.columns(0)) for pair in combinations(component, 2)}
        for (a, b), earlier in before.items():
            if lists[b, :, a].any():
                model.at_most(parents[b, lists[b, :, a]].tolist(), [earlier])
            if lists[a, :, b].any():
                model.row([*parents[a, lists[a, :, b]].tolist(), earlier], upper=1)
        for a, b, c in combinations(component, 3):
            model.row([before[a, b], before[b, c], before[a, c]], 0, 1, [1, 1, -1])
    return model


def cluster_cuts(data):
    """As in GOBNILP: some variable of every cluster has no parent in it."""
    (model, parents), lists = family_model(data[0]), data[1]

    def cuts(point):
        arcs, clusters, rows = np.einsum("cs,csp->cp", point[parents], lists), set(), []
        for level in (1e-6, 0.3, 0.6):
            graph = nx.DiGraph(arcs > level)
            clusters.update(map(frozenset, nx.strongly_connected_components(graph)))
            clusters.update(map(frozenset, nx.simple_cycles(graph, length_bound=5)))
        for cluster in map(sorted, clusters):
            inside = parents[cluster][lists[cluster][:, :, cluster].any(2)]
            if point[inside].sum() > len(cluster) - 1 + 1e-6:
                rows.append((inside.tolist(), [1] * len(inside), -np.inf, len(cluster) - 1))
        return rows

    return highs(model, cuts)


PARITY = """
One(bit)
*Covers(check, bit)
*Odd(check)
parity: Odd(c) <=> COUNT(b: One(b) ^ Covers(c, b)) = 1
        v COUNT(b: One(b) ^ Covers(c, b)) = 3
        v COUNT(b: One(b) ^ Covers(c, b)) = 5.
"""


def make_signal(size, noise, random):
    """A word and its syndrome under Gallager's (3, 6) code. The word crosses a Gaussian channel."""
    checks = np.arange(size // 6)[:, None]
    covers = np.concatenate([random.permutation(size) // 6 == checks for _ in range(3)])
    word = random.integers(2, size=size)
    received = 2 * word - 1 + noise * random.normal(size=size)
    return (2 * received / noise**2).round(3), covers, covers @ word % 2 == 1


def parity_model(data):
    """Feldman's polytope: a row forbids each pattern of the wrong parity."""
    model = Model()
    one = model.columns(data[0])
    for bits, odd in zip(data[1], data[2].tolist(), strict=True):
        columns = one[bits].tolist()
        for signs in product((1, -1), repeat=6):
            if signs.count(1) % 2 != odd:
                model.row(columns, upper=signs.count(1) - 1, by=signs)
    return model


def adaptive_parity(data):
    """Taghavi and Siegel's adaptive decoder: of a check's rows, only the nearest can be broken."""
    model, bits = Model(), data[1].nonzero()[1].reshape(-1, 6)
    model.columns(data[0])
    model.row([0], 0, 1)

    def cuts(point):
        values = point[bits]
        ones = values > 0.5
        right = np.flatnonzero(ones.sum(1) % 2 == data[2])
        ones[right, np.abs(values[right] - 0.5).argmin(1)] ^= True
        signs, most = 2 * ones - 1, ones.sum(1) - 1
        broken = np.flatnonzero((signs * values).sum(1) > most + 1e-6)
        return [(bits[check].tolist(), signs[check].tolist(), -np.inf, most[check]) for check in broken]

    return highs(model, cuts)


PHYLOGENY = """
Has(cell, mutation)
Overlap(p, q) := EXIST c (Has(c, p) ^ Has(c, q))
Within(p, q)  := FORALL c (Has(c, p) => Has(c, q))
perfect: p < q ^ Overlap(p, q) => Within(p, q) v Within(q, p).
"""


def make_cells(size, noise, random):
    """Single cells from a tumour's tree of half as many mutations, as a variant caller might score them."""
    inherited = np.eye(size // 2, dtype=bool)
    for mutation in range(1, size // 2):
        inherited[mutation] |= inherited[random.integers(mutation)]
    return (noisy(inherited[random.integers(size // 2, size=size)], noise, random),)


def phylogeny_model(data):
    """As in PhISCS: no two mutations show all three of the patterns 11, 10 and 01."""
    model = Model()
    for first, second in combinations(model.columns(data[0]).T.tolist(), 2):
        together, only_first, only_second = shown = model.columns(np.zeros(3)).tolist()
        model.row(shown, upper=2)
        for one, other in zip(first, second, strict=True):
            model.at_most([one, other], [together], 1)
            model.at_most([one], [other, only_first])
            model.at_most([other], [one, only_second])
    return model


APPLIANCES = """
On(appliance, time)
real Watts(appliance)
real Cycle(appliance)
real Meter(time)
at_most:  SUM(a: On(a, t) * Watts(a)) <= Meter(t).
at_least: SUM(a: On(a, t) * Watts(a)) >= Meter(t) - 200.
starts:   -1.0 !On(a, t) ^ On(a, t + 1)
cycle:    !On(a, t) ^ On(a, t + 1) ^ t < u ^ u <= t + Cycle(a) => On(a, u).
"""


def make_readings(size, noise, random):
    """Which of ten appliances run, given a meter that also counts up to 200 watts of other loads."""
    watts, cycles = 10 * random.integers(10, 200, size=10), random.integers(2, 6, size=10)
    spells = cycles[:, None] + random.integers(6, size=(10, size))
    on = np.array([np.repeat((np.arange(size) + random.integers(2)) % 2, own)[:size] for own in spells])
    return noisy(on, noise, random), watts, cycles, watts @ on + random.integers(200, size=size)


def appliance_model(data):
    """Rajan and Takriti's rows for a minimum up time."""
    (scores, watts, cycles, meter), model = data, Model()
    on = model.columns(scores)
    for running, reading in zip(on.T, meter.tolist(), strict=True):
        model.row(running, reading - 200, reading, watts.tolist())
    for own, cycle in zip(on.tolist(), cycles.tolist(), strict=True):
        starts = model.columns([-1] * (len(own) - 1)).tolist()
        for time, start in enumerate(starts):
            model.at_most([own[time + 1]], [own[time], start])
            model.at_most(starts[max(0, time + 1 - cycle) : time + 1], [own[time + 1]])
    return model


BENCHMARKS = [
    Benchmark(
        "sentence compression",
        COMPRESSION,
        make_sentence,
        given(["Keep", "Next"], ["Head", "Obligatory", "Boundary"]),
        both(compression_model),
        [(20, 0.3, 10), (20, 2, 10), (100, 0.3, 2), (80, 2, 2)],
        wordings={
            "path": "bigram: Next(i, j) => i < j ^ Keep(i) ^ Keep(j).\n"
            "Keep(i) ^ (i = 0 v !Boundary(i)) => COUNT(j: Next(i, j)) = 1.\n"
            "Keep(j) ^ j > 0 => COUNT(i: Next(i, j)) = 1."
        },
    ),
    Benchmark(
        "entity linking",
        LINKING,
        make_mentions,
        given(["Refers"], ["Candidate", "Related"]),
        both(linking_model),
        [(12, 1, 10), (12, 2, 10), (150, 1, 2), (36, 2, 2)],
        wordings={"both orders": "coherent: 0.5 (Refers(m, e) ^ Refers(n, f) ^ m != n) * Related(e, f)"},
    ),
    Benchmark(
        "Bayesian network",
        STRUCTURE,
        make_families,
        given(["Parents"], ["Lists"]),
        {"HiGHS, lazy": cluster_cuts, **both(ordered_families)},
        [(8, 0.7, 5), (8, 2, 5), (60, 0.7, 2), (30, 2, 2)],
        wordings={
            "ancestors": "Ancestor(variable, variable)\n"
            "dag: !Ancestor(a, a).\n"
            "Arc(p, c) => Ancestor(p, c).\n"
            "Ancestor(a, p) ^ Arc(p, c) => Ancestor(a, c)."
        },
    ),
    Benchmark(
        "parity-check code",
        PARITY,
        make_signal,
        given(["One"], ["Covers", "Odd"]),
        {"HiGHS, lazy": adaptive_parity, **both(parity_model)},
        [(48, 0.6, 10), (48, 0.9, 5), (2_400, 0.6, 2), (120, 0.8, 2)],
        wordings={
            "pairs": "half = {0,...,3}\n"
            "Pairs(check, half!)\n"
            "parity: Pairs(c, h) ^ !Odd(c) => COUNT(b: One(b) ^ Covers(c, b)) = 2 * h.\n"
            "Pairs(c, h) ^ Odd(c) => COUNT(b: One(b) ^ Covers(c, b)) = 2 * h + 1."
        },
    ),
    Benchmark(
        "tumour phylogeny",
        PHYLOGENY,
        make_cells,
        given(["Has"], []),
        both(phylogeny_model),
        [(16, 1, 10), (16, 2.5, 5), (40, 1, 2), (24, 2, 2)],
        wordings={
            "three cells": "perfect: !(Has(a, p) ^ Has(a, q) ^ Has(b, p) ^ !Has(b, q)"
            " ^ !Has(c, p) ^ Has(c, q) ^ p < q)."
        },
    ),
    Benchmark(
        "load disaggregation",
        APPLIANCES,
        make_readings,
        given(["On"], ["Watts", "Cycle", "Meter"]),
        both(appliance_model),
        [(24, 1, 5), (24, 3, 3), (288, 1, 2), (96, 3, 1)],
        wordings={
            "COUNT": "cycle: !On(a, t) ^ On(a, t + 1) => COUNT(u: t < u ^ u <= t + Cycle(a) ^ !On(a, u)) = 0."
        },
    ),
]
