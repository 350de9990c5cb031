"""Problems that have an algorithm of their own. As the engine does, each peer finds the world itself."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from ufal.chu_liu_edmonds import chu_liu_edmonds

from benchmarks.engine.programs.benchmark import Benchmark, gallery, noisy, noisy_labels
from mlnparse import Evidence

TAGS = ["O", *(f"{part}-{kind}" for kind in ("PER", "ORG", "LOC", "MISC") for part in "BI")]
INSIDE = np.array([tag[0] == "I" for tag in TAGS])
CONTINUES = np.array([[b[0] == "I" and a[2:] == b[2:] for a in TAGS] for b in TAGS])
BARRED = (INSIDE[:, None] & ~CONTINUES).T


def make_tags(size, noise, random):
    tags = []
    while len(tags) < size:
        begin = 1 + 2 * random.integers(4)
        tags += [0] * random.integers(1, 6) + [begin] + [begin + 1] * random.integers(3)
    return noisy_labels(np.array(tags[:size]), 9, noise, random), (random.normal(size=(9, 9)) / 2).round(3)


def tag_evidence(data):
    facts = {"Transition": data[1], "Inside": INSIDE, "Continues": CONTINUES}
    return Evidence({"token": len(data[0])}, {"Tag": data[0]}, facts)


def viterbi(data):
    scores, steps = data[0], np.where(BARRED, -np.inf, data[1])
    best, origins = np.where(INSIDE, -np.inf, scores[0]), []
    for row in scores[1:]:
        options = best[:, None] + steps
        origins.append(options.argmax(0))
        best = options.max(0) + row
    path = [best.argmax()]
    for row in reversed(origins):
        path.append(row[path[-1]])
    return best[path[0]]


def counted_viterbi(data):
    """A row of states for each number of B-PER tags so far, up to two."""
    scores, steps = data[0], np.where(BARRED, -np.inf, data[1])
    best, origins = np.full((3, 9), -np.inf), []
    best[0] = np.where(INSIDE, -np.inf, scores[0])
    for place, row in enumerate(scores):
        if place:
            options = best[:, :, None] + steps
            origins.append(options.argmax(1))
            best = options.max(1) + row
        best[:, 1] = -np.inf, best[0, 1], best[1, 1]
    path = [np.unravel_index(best.argmax(), best.shape)]
    for row in reversed(origins):
        count = path[-1][0] - (path[-1][1] == 1)
        path.append((count, row[count, path[-1][1]]))
    return best[path[0]]


def make_tree(size, noise, random):
    """Scores of heads, of grandparents and of siblings."""
    order, tree = random.permutation(size) + 1, np.zeros((size + 1, size + 1), bool)
    tree[order[0], 0] = True
    for place in range(1, size):
        chances = np.exp(-abs(order[:place] - order[place]) / 2)
        tree[order[place], random.choice(order[:place], p=chances / chances.sum())] = True
    triples = tree[:, :, None] & tree[None], tree[:, None] & tree[None]
    heads = noisy(tree, noise, random)
    grand, siblings = ((true + noise / 4 * random.normal(size=true.shape)).round(3) for true in triples)
    return heads, grand, siblings * np.triu(np.ones(tree.shape), 1)[..., None]


def spanning_tree(data):
    scores = data[0].copy()
    scores[:, 0] -= 1e4
    heads = chu_liu_edmonds(scores)[0]
    return data[0][np.arange(1, len(scores)), heads[1:]].sum()


LABELS = 85
PARENTS = (np.arange(LABELS) - 1) // 4
IS_PARENT = PARENTS[:, None] == np.arange(LABELS)


def make_labels(size, noise, random):
    truth = np.zeros((size, LABELS), bool)
    truth[np.arange(size)[:, None], random.integers(21, LABELS, size=(size, 2))] = True
    for label in range(LABELS - 1, 0, -1):
        truth[:, PARENTS[label]] |= truth[:, label]
    return noisy(truth, noise, random)


def tree_recurrence(scores):
    best = scores.T.copy()
    for label in range(LABELS - 1, 0, -1):
        best[PARENTS[label]] += np.maximum(best[label], 0)
    truth = best > 0
    for label in range(1, LABELS):
        truth[label] &= truth[PARENTS[label]]
    return best[0] @ truth[0]


CHAINS = [(40, 1, 40), (40, 2.5, 40), (500, 1, 10), (500, 2.5, 10)]
BENCHMARKS = [
    Benchmark(
        "tagging",
        gallery("tagging"),
        make_tags,
        tag_evidence,
        {"Viterbi": viterbi},
        CHAINS,
        wordings={
            "EXIST": "spans: Tag(i + 1, b) ^ Inside(b) => EXIST a (Tag(i, a) ^ Continues(b, a)).",
            "j = i - 1": "step: 1.0 (Tag(i, b) ^ Tag(j, a) ^ j = i - 1) * Transition(a, b)",
        },
    ),
    Benchmark(
        "tagging with a count",
        gallery("tagging") + "few: COUNT(i: Tag(i, B-PER)) <= 2.\n",
        make_tags,
        tag_evidence,
        {"Viterbi": counted_viterbi},
        CHAINS,
        wordings={"negated": "few: !(COUNT(i: Tag(i, B-PER)) >= 3)."},
    ),
    Benchmark(
        "dependencies",
        gallery("dependencies"),
        make_tree,
        lambda data: Evidence({"word": len(data[0])}, {"Head": data[0]}),
        {"Chu-Liu-Edmonds": spanning_tree},
        [(25, 1, 40), (25, 2.5, 40), (100, 1, 10), (100, 2.5, 10)],
        wordings={
            "pairs": "one_head: Head(d, h) ^ Head(d, g) => h = g.\nd > 0 => EXIST h Head(d, h).\n"
            "one_root: Head(a, 0) ^ Head(b, 0) => a = b."
        },
    ),
    Benchmark(
        "matching",
        gallery("matching"),
        lambda size, noise, random: noisy(np.eye(size)[random.permutation(size)], noise, random),
        lambda scores: Evidence(scores={"Align": scores}),
        {"SciPy": lambda scores: scores[linear_sum_assignment(scores, maximize=True)].sum()},
        [(30, 1, 40), (30, 2.5, 40), (300, 1, 10), (300, 2.5, 10)],
        wordings={"pairs": "once: Align(i, j) ^ Align(k, j) => i = k."},
    ),
    Benchmark(
        "hierarchy",
        gallery("hierarchy"),
        make_labels,
        lambda scores: Evidence(scores={"Has": scores}, facts={"Parent": IS_PARENT}),
        {"recurrence": tree_recurrence},
        [(100, 1, 40), (1_000, 2.5, 20), (10_000, 1, 5), (10_000, 2.5, 5)],
        wordings={"contrapositive": "inherited: Parent(c, p) ^ !Has(x, p) => !Has(x, c)."},
    ),
]
