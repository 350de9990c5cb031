"""A sixth six, which select among candidates. Written from the manual, and sized by the peers alone."""

from collections import defaultdict
from itertools import pairwise, product

import networkx as nx
import numpy as np

from benchmarks.engine.programs.benchmark import Benchmark, noisy
from benchmarks.engine.programs.models import Model, both, highs
from benchmarks.engine.programs.networks import given

FOLDING = """
Pair(base, base, level)
*Candidate(base, base)
Stacked(i, j, l) := Pair(i + 1, j - 1, l) v Pair(i - 1, j + 1, l)
listed: Pair(i, j, l) => Candidate(i, j).
once:   COUNT(j, l: Pair(i, j, l) v Pair(j, i, l)) <= 1.
nested: !(Pair(i, j, l) ^ Pair(k, m, l) ^ i < k ^ k < j ^ j < m).
helix:  Pair(i, j, l) => Stacked(i, j, l).
"""


def make_strand(size, noise, random):
    """As in IPknot: pairs that score above 0 go on two levels, and only those of different levels may cross.

    The truth is helices of four pairs, between blocks of six bases that lie near each other.
    """
    bases, true = random.integers(4, size=size), np.zeros((size, size), bool)
    blocks = np.argsort(np.arange(size // 6) + 2 * random.normal(size=size // 6))
    for first, second in np.sort(6 * blocks[: size // 12 * 2].reshape(-1, 2)):
        left, right = first + np.arange(4), second + 5 - np.arange(4)
        bases[right], true[left, right] = 3 - bases[left], True
    # With A, C, G and U as 0 to 3, the pairs AU and CG add up to 3, and GU to 5.
    complementary, scores = np.isin(bases[:, None] + bases, (3, 5)), noisy(true, noise, random)
    return (scores[..., None] * [1, 0.5]).round(3), np.triu(complementary & (scores > 0), 4)


def folding_model(data, lazy=False):
    """Only a candidate beside another can stack. A row forbids a pair and all that cross it from one base."""
    (scores, candidates), model, padded = data, Model(), np.pad(data[1], 1)
    pairs = np.argwhere(candidates & (padded[2:, :-2] | padded[:-2, 2:]))
    paired, (left, right) = model.columns(scores[*pairs.T]), pairs.T
    for base in np.unique(pairs):
        model.row(paired[(left == base) | (right == base)].ravel(), upper=1)
    for (i, j), levels in zip(pairs.tolist(), paired.tolist(), strict=True):
        beside = paired[(left + right == i + j) & (np.abs(left - i) == 1)]
        for own, others in zip(levels, beside.T.tolist(), strict=True):
            model.at_most([own], others)

    def crossings(point=None):
        rows = []
        for level in paired.T:
            for pair in range(len(pairs)) if point is None else np.flatnonzero(point[level] > 1e-6):
                i, j = pairs[pair]
                groups = defaultdict(list)
                for other in np.flatnonzero((i < left) & (left < j) & (j < right)).tolist():
                    groups[left[other]].append(other)
                cliques = [level[[pair, *group]] for group in groups.values()]
                rows += [row.tolist() for row in cliques if point is None or point[row].sum() > 1 + 1e-6]
        return [(row, [1] * len(row), -np.inf, 1) for row in rows]

    if lazy:
        return model, crossings
    model.rows += crossings()
    return model


DEBATE = """
Accepted(argument)
*Attacks(argument, argument)
Defeated(a) := EXIST b (Accepted(b) ^ Attacks(b, a))
consistent: Accepted(a) => !Defeated(a).
complete:   Accepted(a) <=> (FORALL b (Attacks(b, a) => Defeated(b))).
"""


def make_debate(size, noise, random):
    """Dung's complete extensions. Most attacks are between two camps, and nine in ten are returned."""
    camps = random.random(size) < 0.5
    clashes = np.triu(random.random((size, size)) < np.where(camps[:, None] == camps, 2, 8) / size, 1)
    direction = random.random((size, size))
    return noisy(camps, noise, random), (clashes & (direction > 0.05)) | (clashes & (direction < 0.95)).T


def debate_model(data):
    (scores, attacks), model = data, Model()
    accepted, defeated = model.columns(scores), model.columns(np.zeros(len(scores)))
    for own, out, attackers in zip(accepted.tolist(), defeated.tolist(), attacks.T, strict=True):
        live, answered = accepted[attackers].tolist(), defeated[attackers].tolist()
        model.row([own, out], upper=1)
        model.at_most([out], live)
        model.at_most(answered, [own], len(answered) - 1)
        for attacker, answer in zip(live, answered, strict=True):
            model.at_most([attacker], [out])
            model.at_most([own], [answer])
    return model


CHECKLIST = """
Asks(symptom)
*Shows(patient, symptom)
*Ill(patient)
Flagged(p) := COUNT(s: Asks(s) ^ Shows(p, s)) >= 2
short:   COUNT(s: Asks(s)) <= 5.
correct: 1.0 Flagged(p) <=> Ill(p)
"""


def make_patients(size, noise, random):
    """Learns a checklist of up to five of 30 symptoms, of which two flag a patient, under the 0/1 loss.

    Five symptoms decide who is ill, but a share `noise` of the diagnoses is wrong.
    """
    shows = random.random((size, 30)) < 0.25
    ill = (shows[:, random.permutation(30)[:5]].sum(1) >= 2) ^ (random.random(size) < noise)
    return (-0.1 - 0.2 * random.random(30)).round(3), shows, ill


def checklist_model(data):
    """Each patient's row has the smallest big M."""
    (costs, shows, ill), model = data, Model()
    asks = model.columns(costs)
    model.row(asks, upper=5)
    for correct, shown, is_ill in zip(model.columns(np.ones(len(ill))).tolist(), shows, ill, strict=True):
        own = asks[shown].tolist()
        if is_ill:
            model.row([*own, correct], lower=0, by=[1] * len(own) + [-2])
        elif (most := min(len(own), 5)) > 1:
            model.row([*own, correct], upper=most, by=[1] * len(own) + [most - 1])
    return model


EXTRACTION = """
Picked(node)
*Member(node, class)
*Operand(node, class)
*Output(class)
Built(c)    := EXIST n (Picked(n) ^ Member(n, c))
Needs(c, d) := EXIST n (Picked(n) ^ Member(n, c) ^ Operand(n, d))
outputs:  Output(c) => Built(c).
operands: Picked(n) ^ Operand(n, c) => Built(c).
one:      COUNT(n: Picked(n) ^ Member(n, c)) <= 1.
finite:   ACYCLIC Needs.
"""


def make_egraph(size, noise, random):
    """The cheapest program in an e-graph, as in Tensat. `noise` spreads the costs of equivalent nodes.

    A class has three nodes, whose operands are among the next twelve classes. In a tenth of the classes,
    one node is cheap and undoes an earlier one, as a second transposition does.
    """
    classes = np.arange(3 * size) // 3
    operands = np.zeros((3 * size, size + 12), bool)
    for _ in range(2):
        operands[np.arange(3 * size), classes + random.integers(1, 13, size=3 * size)] = True
    costs = (1 + 2 * random.random(size))[classes] * np.exp(noise * random.normal(size=3 * size))
    for undone in np.flatnonzero(random.random(size) < 0.1):
        if len(users := classes[operands[:, undone]]):
            operands[3 * undone + 2], costs[3 * undone + 2] = np.arange(size + 12) == users[-1], 0.5
    return -costs.round(3), np.eye(size, dtype=bool)[classes], operands[:, :size], np.arange(size) < 4


def extraction_model(data, lazy=False):
    """The nodes of a class that share an operand share a row. So does each cycle of classes."""
    (scores, members, operands, outputs), model, needs = data, Model(), defaultdict(list)
    picked, built = model.columns(scores), model.columns(np.zeros(len(outputs))).tolist()
    for own, nodes, output in zip(built, members.T, outputs.tolist(), strict=True):
        model.row([*picked[nodes].tolist(), own], 0, 0, [1] * int(nodes.sum()) + [-1])
        if output:
            model.row([own], 1, 1)
    classes = members.argmax(1).tolist()
    for node, operand in np.argwhere(operands).tolist():
        needs[classes[node], operand].append(node)
    for (_, operand), nodes in needs.items():
        model.at_most(nodes, [built[operand]])

    def cycles(point=None):
        arcs, rows = [arc for arc, nodes in needs.items() if point is None or point[nodes].sum() > 1e-6], []
        for cycle in nx.simple_cycles(nx.DiGraph(arcs)):
            nodes = [node for arc in pairwise([*cycle, cycle[0]]) for node in needs[arc]]
            if point is None or point[nodes].sum() > len(cycle) - 1 + 1e-6:
                rows.append((nodes, [1] * len(nodes), -np.inf, len(cycle) - 1))
        return rows

    if lazy:
        return model, cycles
    model.rows += cycles()
    return model


RESULTS = """
Shown(rank, item!)
*Belongs(item, group)
*Sells(seller, item)
real Quota(group, rank)
once:   COUNT(r: Shown(r, i)) <= 1.
fair:   COUNT(r, i: r <= k ^ Shown(r, i) ^ Belongs(i, g)) >= Quota(g, k).
varied: -0.5 Shown(r, i) ^ Shown(r + 1, j) ^ Sells(s, i) ^ Sells(s, j)
"""


def make_results(size, noise, random):
    """Ranks a fifth of the items by discounted gain. Three groups overlap, and each has 30% of every prefix.

    The scorer takes `noise` from an item for each of its groups, and favours the first of six sellers.
    """
    ranks, sellers = np.arange(size // 5), random.integers(6, size=size)
    belongs = random.random((size, 3)).argsort(0) < 0.35 * size
    relevance = 5 + random.normal(size=size) - noise * belongs.sum(1) + (sellers == 0)
    quotas = np.tile(3 * (ranks + 1) // 10, (3, 1))
    return (
        (relevance / np.log2(ranks + 2)[:, None]).round(3),
        belongs,
        np.eye(6, dtype=bool)[sellers].T,
        quotas,
    )


def result_model(data):
    """A quota needs a row only at the ranks where it rises."""
    (scores, belongs, sells, quotas), model = data, Model()
    shown = model.columns(scores)
    for items in shown:
        model.row(items, 1, 1)
    for ranks in shown.T:
        model.row(ranks, upper=1)
    for members, quota in zip(belongs.T, quotas, strict=True):
        for rank in np.flatnonzero(np.diff(quota, prepend=0)):
            model.row(shown[: rank + 1, members].ravel(), lower=quota[rank])
    for rank, repeated in enumerate(model.columns([-0.5] * (len(shown) - 1)).tolist()):
        for items in sells:
            model.at_most(shown[rank : rank + 2, items].ravel().tolist(), [repeated], 1)
    return model


ROBOTS = """
At(robot, time, cell!)
*Starts(robot, cell)
*Adjacent(cell, cell)
start:     Starts(r, c) => At(r, 0, c).
move:      At(r, t, c) ^ At(r, t + 1, d) => c = d v Adjacent(c, d).
collision: COUNT(r: At(r, t, c)) <= 1.
swap:      !(At(r, t, c) ^ At(r, t + 1, d) ^ At(q, t, d) ^ At(q, t + 1, c) ^ r < q).
"""


def make_warehouse(size, noise, random):
    """Plans `size` steps on a floor of `size` squared, with shelves and `noise` robots a row.

    At each step a robot pays its distance from its goal, and a little for the traffic that is forecast.
    """
    floor = nx.grid_2d_graph(size, size)
    floor.remove_nodes_from(product(range(1, size - 1, 2), (x for x in range(size - 1) if x % 3)))
    robots, distances = int(noise * size), nx.floyd_warshall_numpy(floor)
    starts, goals = (random.permutation(len(floor))[:robots] for _ in range(2))
    scores = -distances[goals, None] - 0.3 * random.random((robots, size + 1, len(floor)))
    return scores.round(3), distances[starts] == 0, distances == 1


def robot_model(data):
    """Yu and LaValle's flow through time, for each robot over the cells that it can reach."""
    (scores, starts, adjacent), model = data, Model()
    steps = [np.flatnonzero(row).tolist() for row in adjacent | np.eye(len(adjacent), dtype=bool)]
    users = defaultdict(list)
    for own, start in zip(scores, starts.argmax(1).tolist(), strict=True):
        arrivals = {start: [int(model.columns(own[0, start]))]}
        model.row(arrivals[start], 1, 1)
        for time in range(1, len(own)):
            before, arrivals = arrivals, defaultdict(list)
            for cell, entering in before.items():
                leaving = model.columns(own[time, steps[cell]]).tolist()
                model.row(entering + leaving, 0, 0, [1] * len(entering) + [-1] * len(leaving))
                for target, move in zip(steps[cell], leaving, strict=True):
                    arrivals[target].append(move)
                    users[time, target].append(move)
                    if target != cell:
                        users[time, min(cell, target), max(cell, target)].append(move)
    for moves in users.values():
        if len(moves) > 1:
            model.row(moves, upper=1)
    return model


def lazily_too(build):
    return {"HiGHS, lazy": lambda data: highs(*build(data, lazy=True)), **both(build)}


BENCHMARKS = [
    Benchmark(
        "RNA folding",
        FOLDING,
        make_strand,
        given(["Pair"], ["Candidate"]),
        lazily_too(folding_model),
        [(60, 1, 10), (60, 3, 5), (400, 1, 2), (140, 3, 2)],
        wordings={
            "partners": "once: Pair(i, j, l) ^ Pair(i, k, m) => j = k ^ l = m.\n"
            "Pair(i, j, l) ^ Pair(k, j, m) => i = k.\n"
            "!(Pair(i, j, l) ^ Pair(j, k, m))."
        },
    ),
    Benchmark(
        "argumentation",
        DEBATE,
        make_debate,
        given(["Accepted"], ["Attacks"]),
        both(debate_model),
        [(40, 1, 10), (40, 4, 10), (1_000, 1, 2), (800, 4, 2)],
        wordings={
            "clauses": "consistent: !(Accepted(a) ^ Accepted(b) ^ Attacks(a, b)).\n"
            "complete: Accepted(a) ^ Attacks(b, a) => EXIST c (Accepted(c) ^ Attacks(c, b)).\n"
            "!Accepted(a) => EXIST b (Attacks(b, a) ^ !Defeated(b))."
        },
    ),
    Benchmark(
        "checklist learning",
        CHECKLIST,
        make_patients,
        given(["Asks"], ["Shows", "Ill"]),
        both(checklist_model),
        [(30, 0.02, 5), (30, 0.2, 3), (1_000, 0.02, 2), (80, 0.2, 1)],
        wordings={
            "two errors": "correct: 1.0 Ill(p) ^ COUNT(s: Asks(s) ^ Shows(p, s)) >= 2\n"
            "1.0 !Ill(p) ^ COUNT(s: Asks(s) ^ Shows(p, s)) <= 1"
        },
    ),
    Benchmark(
        "e-graph extraction",
        EXTRACTION,
        make_egraph,
        given(["Picked"], ["Member", "Operand", "Output"]),
        lazily_too(extraction_model),
        [(20, 1, 10), (20, 0.1, 5), (60, 1, 2), (50, 0.1, 2)],
        wordings={
            "classes": "operands: Needs(c, d) => Built(d).\n"
            "one: Picked(n) ^ Picked(m) ^ Member(n, c) ^ Member(m, c) => n = m."
        },
    ),
    Benchmark(
        "fair ranking",
        RESULTS,
        make_results,
        given(["Shown"], ["Belongs", "Sells", "Quota"]),
        both(result_model),
        [(50, 0.2, 10), (50, 1.5, 5), (150, 0.2, 2), (100, 1.5, 2)],
        wordings={
            "sellers": "Sold(r, s) := EXIST i (Shown(r, i) ^ Sells(s, i))\n"
            "varied: -0.5 Sold(r, s) ^ Sold(r + 1, s)"
        },
    ),
    Benchmark(
        "robot paths",
        ROBOTS,
        make_warehouse,
        given(["At"], ["Starts", "Adjacent"]),
        both(robot_model),
        [(4, 0.5, 10), (4, 1.5, 5), (13, 0.5, 2), (6, 1.5, 1)],
        wordings={
            "successors": "move: At(r, t, c) => EXIST d (At(r, t + 1, d) ^ (c = d v Adjacent(c, d))).\n"
            "collision: At(r, t, c) ^ At(q, t, c) => r = q."
        },
    ),
]
