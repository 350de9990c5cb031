"""Six more problems, written after the engine had been tuned on those in operations.py."""

from itertools import product

import networkx as nx
import numpy as np

from benchmarks.engine.programs.benchmark import Benchmark, noisy, noisy_labels
from benchmarks.engine.programs.models import Model, both, highs
from mlnparse import Evidence

SUDOKU = """
Digit(row, column, digit!)
*InBox(row, column, box)
rows:    COUNT(c: Digit(r, c, d)) = 1.
columns: COUNT(r: Digit(r, c, d)) = 1.
boxes:   COUNT(r, c: Digit(r, c, d) ^ InBox(r, c, b)) = 1.
"""


def make_grid(size, noise, random):
    """A solved grid as a classifier of handwriting might score it."""
    side, (rows, columns) = round(size**0.5), np.indices((size, size))
    digits = random.permutation(size)[(side * rows + rows // side + columns) % size]
    return noisy_labels(digits, size, noise, random), np.eye(size, dtype=bool)[
        rows // side * side + columns // side
    ]


def sudoku_model(data):
    model = Model()
    digit = model.columns(data[0])
    boxes = np.array([digit[inside].T for inside in data[1].transpose(2, 0, 1)])
    for lines in (digit, digit.transpose(0, 2, 1), digit.transpose(1, 2, 0), boxes):
        for line in lines.reshape(-1, len(digit)).tolist():
            model.row(line, 1, 1)
    return model


TOUR = """
Next(city, city!)
Path(i, j) := Next(i, j) ^ j > 0
once:   COUNT(i: Next(i, j)) = 1.
moves:  !Next(i, i).
single: ACYCLIC Path.
"""


def make_cities(size, noise, random):
    places = random.random((size, 2))
    return -(
        10 * np.linalg.norm(places[:, None] - places, axis=2) + noise * random.random((size, size))
    ).round(3)


def subtours(scores):
    model = Model()
    step = model.columns(scores)
    model.row(step.diagonal(), 0, 0)
    for line in (*step, *step.T):
        model.row(line, 1, 1)

    def cuts(point):
        tours = list(map(list, nx.strongly_connected_components(nx.DiGraph(point[step] > 1e-6))))
        inside = [(step[np.ix_(tour, tour)].ravel().tolist(), len(tour)) for tour in tours]
        return [(steps, [1] * len(steps), -np.inf, size - 1) for steps, size in inside if len(tours) > 1]

    return highs(model, cuts)


AUCTION = """
Wins(bid)
*Wants(bid, good)
sold_once: Wins(a) ^ Wins(b) ^ Wants(a, g) ^ Wants(b, g) => a = b.
"""


def make_bids(size, noise, random):
    """Each bid is for a few goods that lie near each other."""
    wants = np.zeros((size, size // 3), bool)
    for row in wants:
        row[(random.integers(len(row)) + random.integers(8, size=random.integers(2, 6))) % len(row)] = True
    return (wants.sum(1) * np.exp(noise * random.normal(size=size))).round(3), wants


def auction_model(data):
    model = Model()
    wins = model.columns(data[0])
    for bids in data[1].T:
        model.row(wins[bids], upper=1)
    return model


TRACKING = """
Real(detection)
Follows(detection, detection)
*Near(detection, detection)
Starts(j) := Real(j) ^ !(EXIST i Follows(i, j))
near:    Follows(i, j) => Near(i, j) ^ Real(i) ^ Real(j).
forward: COUNT(j: Follows(i, j)) <= 1.
back:    COUNT(i: Follows(i, j)) <= 1.
"""


def make_detections(size, noise, random):
    """Ten detections a frame. Each may follow any of the frame before."""
    frames, objects = np.divmod(np.arange(size), 10)
    follows = noisy(objects[:, None] == objects, noise, random)
    return noisy(objects < 7, noise, random), follows, frames[:, None] + 1 == frames


def tracking_model(data):
    model, follows = Model(), np.zeros(data[2].shape, int)
    real = model.columns(data[0] - 3).tolist()
    follows[data[2]] = model.columns(data[1][data[2]] + 3)
    for number, detection in enumerate(real):
        model.at_most(follows[number, data[2][number]].tolist(), [detection])
        model.at_most(follows[data[2][:, number], number].tolist(), [detection])
    return model


SMOKERS = """
Smokes(person)
Cancer(person)
*Friends(person, person)
*Rivals(person, person)
ill:     1.5 Smokes(x) => Cancer(x)
friends: 1.1 Friends(x, y) => (Smokes(x) <=> Smokes(y))
rivals:  -0.8 Rivals(x, y) ^ Smokes(x) ^ Smokes(y)
"""


def make_people(size, noise, random):
    smokes = random.random(size) < 0.5
    friends = random.random((size, size)) < np.where(smokes[:, None] == smokes, 5, 1) / size
    rivals = random.random((size, size)) < 3 / size
    return noisy(smokes, noise, random), noisy(smokes, noise, random), np.triu(friends, 1), np.triu(rivals, 1)


def smoker_model(data):
    model = Model()
    smokes, cancer = (model.columns(scores).tolist() for scores in data[:2])
    for own, ill, broken in zip(smokes, cancer, model.columns([-1.5] * len(smokes)).tolist(), strict=True):
        model.at_most([own], [ill, broken])
    friends, rivals = (np.argwhere(pairs).tolist() for pairs in data[2:])
    for (x, y), differ in zip(friends, model.columns([-1.1] * len(friends)).tolist(), strict=True):
        model.at_most([smokes[x]], [smokes[y], differ])
        model.at_most([smokes[y]], [smokes[x], differ])
    for (x, y), together in zip(rivals, model.columns([-0.8] * len(rivals)).tolist(), strict=True):
        model.at_most([smokes[x], smokes[y]], [together], 1)
    return model


PROJECT = """
Starts(task, time!)
*Needs(task, task)
real Length(task)
order:   Needs(b, a) ^ Starts(a, s) ^ Starts(b, t) => s + Length(a) <= t.
workers: COUNT(a, s: Starts(a, s) ^ s <= t ^ t < s + Length(a)) <= 4.
"""


def make_tasks(size, noise, random):
    """Each task would like to start near some time, and some need an earlier task."""
    lengths, times = random.integers(1, 4, size=size), np.arange(size)
    wishes = -np.abs(times - 0.6 * times[:, None]) / 2 + noise * random.normal(size=(size, size))
    return wishes.round(3), np.tril(random.random((size, size)) < 1.5 / size, -3), lengths


def project_model(data):
    (wishes, needs, lengths), model = data, Model()
    starts = model.columns(wishes).tolist()
    for options in starts:
        model.row(options, 1, 1)
    for (b, a), time in product(np.argwhere(needs).tolist(), range(len(starts))):
        model.row(starts[b][: time + 1] + starts[a][max(0, time + 1 - lengths[a]) :], upper=1)
    for time in range(len(starts)):
        running = [
            own[max(0, time + 1 - length) : time + 1] for own, length in zip(starts, lengths, strict=True)
        ]
        model.row([column for own in running for column in own], upper=4)
    return model


BENCHMARKS = [
    Benchmark(
        "sudoku",
        SUDOKU,
        make_grid,
        lambda data: Evidence(scores={"Digit": data[0]}, facts={"InBox": data[1]}),
        both(sudoku_model),
        [(9, 1, 5), (9, 2.5, 5), (16, 1, 2), (16, 2, 1)],
        wordings={
            "pairs": "rows: Digit(r, c, d) ^ Digit(r, e, d) => c = e.\n"
            "columns: Digit(r, c, d) ^ Digit(s, c, d) => r = s."
        },
    ),
    Benchmark(
        "travelling salesman",
        TOUR,
        make_cities,
        lambda scores: Evidence(scores={"Next": scores}),
        {"HiGHS, lazy": subtours},
        [(15, 5, 10), (15, 0.5, 10), (60, 5, 2), (40, 0.5, 2)],
        wordings={"pairs": "once: Next(i, j) ^ Next(k, j) => i = k."},
    ),
    Benchmark(
        "auction",
        AUCTION,
        make_bids,
        lambda data: Evidence(scores={"Wins": data[0]}, facts={"Wants": data[1]}),
        both(auction_model),
        [(60, 0.5, 10), (60, 0.05, 10), (1_500, 0.5, 2), (600, 0.05, 2)],
        wordings={"COUNT": "sold_once: COUNT(b: Wins(b) ^ Wants(b, g)) <= 1."},
    ),
    Benchmark(
        "tracking",
        TRACKING,
        make_detections,
        lambda data: Evidence(
            {},
            {"Real": data[0], "Follows": data[1], "Starts": np.full(len(data[0]), -3.0)},
            {"Near": data[2]},
        ),
        both(tracking_model),
        [(50, 1, 10), (50, 3, 10), (600, 1, 2), (600, 3, 2)],
        wordings={
            "pairs": "forward: Follows(i, j) ^ Follows(i, k) => j = k.\n"
            "back: Follows(i, j) ^ Follows(k, j) => i = k."
        },
    ),
    Benchmark(
        "smokers with rivals",
        SMOKERS,
        make_people,
        lambda data: Evidence(
            {}, {"Smokes": data[0], "Cancer": data[1]}, {"Friends": data[2], "Rivals": data[3]}
        ),
        both(smoker_model),
        [(40, 1, 10), (40, 3, 10), (1_500, 1, 2), (1_500, 3, 2)],
        constant=lambda data: 1.5 * len(data[0]) + 1.1 * data[2].size,
        wordings={"clause": "ill: 1.5 !Smokes(x) v Cancer(x)"},
    ),
    Benchmark(
        "project scheduling",
        PROJECT,
        make_tasks,
        lambda data: Evidence(scores={"Starts": data[0]}, facts={"Needs": data[1], "Length": data[2]}),
        both(project_model),
        [(15, 0.3, 10), (15, 2, 10), (60, 0.3, 2), (60, 2, 2)],
        wordings={
            "EXIST": "order: Needs(b, a) ^ Starts(b, t) => EXIST s (Starts(a, s) ^ s + Length(a) <= t)."
        },
    ),
]
