"""The gallery's problems from language processing that need an integer program."""

from itertools import combinations, product

import networkx as nx
import numpy as np

from benchmarks.engine.programs.benchmark import Benchmark, gallery, noisy, noisy_labels
from benchmarks.engine.programs.dedicated import make_tree
from benchmarks.engine.programs.models import Model, both, highs
from mlnparse import Evidence


def make_entities(size, noise, random):
    chances = 1 / np.arange(1, size // 4 + 1)
    entities = random.choice(len(chances), size, p=chances / chances.sum())
    return np.triu(noisy(entities[:, None] == entities, noise, random), 1)


def triangles(scores):
    model, upper = Model(), np.triu_indices(len(scores), 1)
    same = np.zeros(scores.shape, int)
    same[upper] = model.columns(scores[upper])
    same += same.T
    model.row([0], 0, 1)

    def cuts(point):
        values, found = point[same], []
        np.fill_diagonal(values, 0)
        for middle, row in enumerate(values):
            near = np.flatnonzero(row > 1e-6)
            excess = row[near, None] + row[near] - values[np.ix_(near, near)] - 1
            first, last = near[np.array(np.nonzero(np.triu(excess, 1) > 1e-6))]
            found.append(np.c_[same[middle, first], same[middle, last], same[first, last]])
        rows = np.random.default_rng(0).permutation(np.concatenate(found))[:20_000]
        return [(row, [1, 1, -1], -np.inf, 1) for row in rows.tolist()]

    return highs(model, cuts)


def second_order(data):
    (scores, grand, siblings), model, size = data, Model(), len(data[0])
    head = model.columns(scores)
    model.row(head[0], 0, 0)
    model.row(head.diagonal(), 0, 0)
    model.row(head[1:, 0], 1, 1)
    for word, columns in enumerate(head.tolist()[1:], 1):
        model.row(columns, 1, 1)
        for parent in (parent for parent in range(1, size) if parent != word):
            above = [other for other in range(size) if other not in (word, parent)]
            paths = model.columns(grand[word, parent, above]).tolist()
            model.row([*paths, columns[parent]], 0, 0, [1] * len(paths) + [-1])
            for path, link in zip(paths, head[parent, above].tolist(), strict=True):
                model.at_most([path], [link])
            for other in (other for other in range(word + 1, size) if other != parent):
                pair, links = (
                    int(model.columns(siblings[word, other, parent])),
                    [columns[parent], int(head[other, parent])],
                )
                if model.gains[pair] > 0:
                    model.at_most([pair], links[:1])
                    model.at_most([pair], links[1:])
                else:
                    model.at_most(links, [pair], 1)

    def cuts(point):
        rows = []
        for level in (1e-6, 0.3, 0.5):
            for words in map(list, nx.strongly_connected_components(nx.DiGraph(point[head] > level))):
                inside = head[np.ix_(words, words)].ravel()
                if len(words) > 1 and point[inside].sum() > len(words) - 1 + 1e-6:
                    rows.append((inside.tolist(), [1] * len(inside), -np.inf, len(words) - 1))
        return rows

    return highs(model, cuts)


SIGNATURES = {1: (1, 2), 2: (1, 3), 3: (2, 3), 4: (3, 3), 5: (1, 1)}
ARGUMENTS = np.zeros((2, 6, 4), bool)
for number, (one, two) in SIGNATURES.items():
    ARGUMENTS[0, number, one] = ARGUMENTS[1, number, two] = True


def make_relations(size, noise, random):
    types, relations = random.integers(4, size=size), np.zeros((size, size), int)
    for relation, (first, second) in SIGNATURES.items():
        relations[np.outer(types == first, types == second) & (random.random((size, size)) < 4 / size)] = (
            relation
        )
    np.fill_diagonal(relations, 0)
    return noisy_labels(types, 4, noise, random), noisy_labels(relations, 6, noise, random)


def relation_model(data):
    model = Model()
    types, relations = (model.columns(scores).tolist() for scores in data)
    for i, row in enumerate(relations):
        model.row(types[i], 1, 1)
        model.row([row[i][0]], 1, 1)
        for j, options in enumerate(row):
            model.row(options, 1, 1)
            for (side, mention), kind in product(enumerate((i, j)), (1, 2, 3)):
                model.at_most(
                    [options[r] for r, own in SIGNATURES.items() if own[side] == kind], [types[mention][kind]]
                )
    return model


def make_spans(size, noise, random):
    spans = np.array([(a, b) for a in range(size) for b in range(a + 1, min(size, a + 10) + 1)])
    true = np.sort(random.choice(size + 1, 10, replace=False)).reshape(5, 2)
    true[:, 1] = np.minimum(true[:, 1], true[:, 0] + 10)
    scores, (starts, ends), tokens = np.full((len(spans), 10), -4.0), spans.T, np.arange(size)
    for (start, end), role in zip(true, [0, 6, 1, 4, 9], strict=True):
        common = (np.minimum(ends, end) - np.maximum(starts, start)).clip(0)
        scores[:, role] += 7 * (common / (np.maximum(ends, end) - np.minimum(starts, start))) ** 2
    covers = (starts[:, None] <= tokens) & (tokens < ends[:, None])
    return (scores + noise * random.normal(size=scores.shape)).round(3), covers, ends[:, None] <= starts


def span_evidence(data):
    facts = {"Covers": data[1], "Before": data[2], "Core": ["A0", "A1", "A2", "A3"]}
    facts |= {"RefersTo": [("R-A0", "A0"), ("R-A1", "A1")], "Continues": [("C-A0", "A0"), ("C-A1", "A1")]}
    return Evidence({"span": len(data[0]), "token": data[1].shape[1]}, {"Argument": data[0]}, facts)


def span_model(data):
    (scores, covers, before), model = data, Model()
    argument = model.columns(scores)
    for spans in covers.T:
        model.row(argument[spans].ravel(), upper=1)
    for role in range(4):
        model.row(argument[:, role], upper=1)
    for role in (0, 1):
        # A reference or a continuation that scores 0 or less never pays.
        for span in np.flatnonzero(scores[:, 6 + role] > 0):
            model.at_most([int(argument[span, 6 + role])], argument[:, role].tolist())
        for span in np.flatnonzero(scores[:, 8 + role] > 0):
            model.at_most([int(argument[span, 8 + role])], argument[before[:, span], role].tolist())
    return model


def make_sentences(size, noise, random):
    words, has = random.integers(8, 41, size=size), np.zeros((size, 5 * size), bool)
    chances = 1 / np.arange(1, 5 * size + 1) ** 0.8
    for row, length in zip(has, words, strict=True):
        row[random.choice(len(row), length // 2, p=chances / chances.sum())] = True
    return words, has, (np.log1p(has.sum(0)) + noise * random.normal(size=5 * size)).clip(0).round(3)


def summary_model(data):
    (words, has, scores), model = data, Model()
    pick, covered = model.columns(np.zeros(len(words))), model.columns(scores).tolist()
    model.row(pick, upper=100, by=words.tolist())
    for concept, sentences in zip(covered, has.T, strict=True):
        model.at_most([concept], pick[sentences].tolist())
    return model


def order_of(first, second):
    if first == second:
        return 4
    if first[1] <= second[0] or second[1] <= first[0]:
        return int(second[1] <= first[0])
    if first[0] <= second[0] and second[1] <= first[1]:
        return 2
    return 3 if second[0] <= first[0] and first[1] <= second[1] else 5


COMPOSES, INVERSE = np.zeros((6, 6, 6), bool), np.eye(6, dtype=bool)[[1, 0, 3, 2, 4, 5]]
for p, q, r in product(combinations(range(6), 2), repeat=3):
    COMPOSES[order_of(p, q), order_of(q, r), order_of(p, r)] = True


def make_events(size, noise, random):
    starts = random.integers(2 * size, size=size)
    spans = list(zip(starts, starts + random.integers(1, size // 2, size=size), strict=True))
    orders = np.array([[order_of(first, second) for second in spans] for first in spans])
    return noisy_labels(orders, 6, noise, random) * np.triu(np.ones((size, size)), 1)[..., None]


def compositions(scores):
    model, upper, order = Model(), np.triu_indices(len(scores), 1), np.zeros(scores.shape, int)
    order[upper] = model.columns(scores[upper])
    for options in order[upper]:
        model.row(options, 1, 1)
    i, j, k = np.array(list(combinations(range(len(scores)), 3))).T
    first, second, whole, allowed = (
        order[i, j],
        order[j, k],
        order[i, k],
        COMPOSES.reshape(36, 6).T.astype(float),
    )

    def cuts(point):
        excess = (
            point[first][:, :, None] + point[second][:, None] - (point[whole] @ allowed).reshape(-1, 6, 6)
        )
        return [
            (
                [first[t, a], second[t, b], *whole[t, COMPOSES[a, b]]],
                [1, 1] + [-1] * COMPOSES[a, b].sum(),
                -np.inf,
                1,
            )
            for t, a, b in zip(*np.nonzero(excess > 1 + 1e-6), strict=True)
        ]

    return highs(model, cuts)


BENCHMARKS = [
    Benchmark(
        "coreference",
        gallery("coreference"),
        make_entities,
        lambda scores: Evidence(scores={"Same": scores}),
        {"HiGHS, lazy": triangles},
        [(50, 0.8, 10), (50, 1.5, 5), (300, 0.8, 2), (150, 1.3, 1)],
        wordings={
            "clauses": "symmetric: Same(i, j) <=> Same(j, i).\n"
            "transitive: !Same(j, i) v !Same(j, k) v Same(i, k)."
        },
    ),
    Benchmark(
        "second-order",
        gallery("second-order"),
        make_tree,
        lambda data: Evidence(scores=dict(zip(("Head", "Grandparent", "Siblings"), data, strict=True))),
        {"HiGHS, lazy": second_order},
        [(10, 1, 5), (10, 2, 3), (20, 1, 2), (20, 2, 1)],
        wordings={"pairs": "one_head: Head(d, h) ^ Head(d, g) => h = g.\nd > 0 => EXIST h Head(d, h)."},
    ),
    Benchmark(
        "relations",
        gallery("relations"),
        make_relations,
        lambda data: Evidence(
            {}, {"Type": data[0], "Relation": data[1]}, {"First": ARGUMENTS[0], "Second": ARGUMENTS[1]}
        ),
        both(relation_model),
        [(8, 1, 20), (8, 2.5, 20), (40, 1, 2), (40, 2.5, 1)],
        wordings={
            "prohibitions": "first: !(Relation(i, j, r) ^ First(r, t) ^ Type(i, u) ^ u != t).\n"
            "second: !(Relation(i, j, r) ^ Second(r, t) ^ Type(j, u) ^ u != t)."
        },
    ),
    Benchmark(
        "semantic-roles",
        gallery("semantic-roles"),
        make_spans,
        span_evidence,
        both(span_model),
        [(25, 1, 5), (25, 2.5, 5), (80, 1, 2), (80, 2.5, 2)],
        wordings={
            "pairs": "overlap: Argument(s, r) ^ Argument(u, q) ^ s < u => Before(s, u) v Before(u, s).\n"
            "Argument(s, r) ^ Argument(s, q) => r = q.\n"
            "unique: Core(r) ^ Argument(s, r) ^ Argument(u, r) => s = u."
        },
    ),
    Benchmark(
        "summary",
        gallery("summary"),
        make_sentences,
        lambda data: Evidence({}, {"Covered": data[2]}, {"Has": data[1], "Words": data[0]}),
        both(summary_model),
        [(50, 0.3, 3), (50, 1.5, 3), (300, 0.3, 1), (300, 1.5, 2)],
        wordings={"negated": "budget: !(SUM(s: Words(s) * Pick(s)) > 100)."},
    ),
    Benchmark(
        "temporal",
        gallery("temporal"),
        make_events,
        lambda scores: Evidence({}, {"Order": scores}, {"Inverse": INVERSE, "Composes": COMPOSES}),
        {"HiGHS, lazy": compositions},
        [(20, 1, 10), (20, 2, 3), (60, 1, 2), (40, 2, 2)],
        wordings={
            "triples": "transitive: Order(i, j, a) ^ Order(j, k, b) ^ Order(i, k, c) ^ i < j ^ j < k"
            " => Composes(a, b, c)."
        },
    ),
]
