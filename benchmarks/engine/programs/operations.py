"""Six problems of other kinds, written after the engine's passes were."""

from itertools import combinations

import numpy as np

from benchmarks.engine.programs.benchmark import Benchmark, noisy, noisy_labels
from benchmarks.engine.programs.models import Model, both, highs
from mlnparse import Evidence

FACILITIES = """
Open(site)
Serves(client, site!)
open: Serves(c, s) => Open(s).
"""


def make_sites(size, noise, random):
    clients, sites = random.random((size, 2)), random.random((size // 3, 2))
    distances = 10 * np.linalg.norm(clients[:, None] - sites, axis=2)
    costs = distances + noise * random.random(distances.shape)
    return -costs.round(3), -(5 + 5 * random.random(len(sites))).round(3)


def facility_model(data):
    model = Model()
    serves, opened = (model.columns(scores).tolist() for scores in data)
    for options in serves:
        model.row(options, 1, 1)
        for option, site in zip(options, opened, strict=True):
            model.at_most([option], [site])
    return model


COLOURING = """
Colour(node, colour!)
*Adjacent(node, node)
apart: Adjacent(x, y) ^ Colour(x, c) => !Colour(y, c).
"""


def make_graph(size, noise, random):
    """A graph of degree about 8 that six colours can colour."""
    colours = random.integers(6, size=size)
    edges = np.triu(random.random((size, size)) < 10 / size, 1) & (colours[:, None] != colours)
    return noisy_labels(colours, 6, noise, random), edges


def colouring_model(data):
    model = Model()
    colour = model.columns(data[0]).tolist()
    for options in colour:
        model.row(options, 1, 1)
    for x, y in np.argwhere(data[1]).tolist():
        for pair in zip(colour[x], colour[y], strict=True):
            model.row(list(pair), upper=1)
    return model


SEGMENTATION = """
Label(row, column, label!)
across: 1.0 Label(i, j, a) ^ Label(i, j + 1, a)
down:   1.0 Label(i, j, a) ^ Label(i + 1, j, a)
"""


def make_image(size, noise, random):
    centres, pixels = random.random((8, 2)) * size, np.indices((size, size)).transpose(1, 2, 0)
    return noisy_labels(np.linalg.norm(pixels[:, :, None] - centres, axis=3).argmin(2) % 4, 4, noise, random)


def potts_model(scores):
    model = Model()
    label = model.columns(scores)
    for options in label.reshape(-1, 4).tolist():
        model.row(options, 1, 1)
    for first, second in ((label[:, :-1], label[:, 1:]), (label[:-1], label[1:])):
        agree = model.columns(np.ones(first.size)).tolist()
        for both_have, one, other in zip(agree, first.ravel().tolist(), second.ravel().tolist(), strict=True):
            model.at_most([both_have], [one])
            model.at_most([both_have], [other])
    return model


RANKING = """
Above(item, item)
strict:     !Above(i, i).
total:      i != j => (Above(i, j) <=> !Above(j, i)).
transitive: Above(i, j) ^ Above(j, k) => Above(i, k).
"""


def linear_ordering(scores):
    model, upper, above = Model(), np.triu_indices(len(scores), 1), np.zeros(scores.shape, int)
    above[upper] = model.columns((scores - scores.T)[upper])
    model.row([0], 0, 1)
    i, j, k = np.array(list(combinations(range(len(scores)), 3))).T
    triangles = np.c_[above[i, j], above[j, k], above[i, k]]

    def cuts(point):
        sums = point[triangles] @ [1, 1, -1]
        return [(row, [1, 1, -1], 0, 1) for row in triangles[np.abs(sums - 0.5) > 0.5 + 1e-6].tolist()]

    return highs(model, cuts) + np.tril(scores, -1).sum()


JOBS = """
Runs(job, machine!)
real Load(job, machine)
real Capacity(machine)
fits: SUM(j: Runs(j, m) * Load(j, m)) <= Capacity(m).
"""


def make_jobs(size, noise, random):
    """Type C of Martello and Toth, where `noise` tightens the capacities."""
    loads = random.integers(5, 26, size=(size, 5))
    return -random.integers(10, 51, size=loads.shape) / 10, loads, (loads.sum(0) / 5 / noise).astype(int)


def job_model(data):
    model = Model()
    runs = model.columns(data[0])
    for options in runs:
        model.row(options, 1, 1)
    for jobs, loads, capacity in zip(runs.T, data[1].T, data[2], strict=True):
        model.row(jobs, upper=int(capacity), by=loads.tolist())
    return model


ROSTER = """
shift = {Off, Early, Late, Night}
Works(nurse, day, shift!)
real Needed(shift)
cover:  COUNT(n: Works(n, d, s)) >= Needed(s).
rest:   Works(n, d, Night) => !Works(n, d + 1, Early) ^ !Works(n, d + 1, Late).
nights: COUNT(d: Works(n, d, Night)) <= 4.
breaks: Works(n, d, Off) v Works(n, d + 1, Off) v Works(n, d + 2, Off)
        v Works(n, d + 3, Off) v Works(n, d + 4, Off).
"""


def make_wishes(size, noise, random):
    wishes = noise * random.normal(size=(size, 14, 4)) + [1, 0, 0, -1]
    return wishes.round(3), np.array([0, size // 4, size // 4, size // 6])


def roster_model(data):
    model = Model()
    works = model.columns(data[0])
    for day in works.transpose(1, 2, 0):
        for nurses, needed in zip(day[1:], data[1][1:], strict=True):
            model.row(nurses, lower=int(needed))
    for days in works.tolist():
        model.row([day[3] for day in days], upper=4)
        for number, day in enumerate(days):
            model.row(day, 1, 1)
            if number + 1 < len(days):
                model.row([day[3], *days[number + 1][1:3]], upper=1)
            if number + 4 < len(days):
                model.row([later[0] for later in days[number : number + 5]], lower=1)
    return model


BENCHMARKS = [
    Benchmark(
        "facility location",
        FACILITIES,
        make_sites,
        lambda data: Evidence(scores={"Serves": data[0], "Open": data[1]}),
        both(facility_model),
        [(30, 0.5, 10), (30, 8, 10), (150, 0.5, 2), (90, 8, 2)],
        wordings={"EXIST": "open: (EXIST c Serves(c, s)) => Open(s)."},
    ),
    Benchmark(
        "list colouring",
        COLOURING,
        make_graph,
        lambda data: Evidence(scores={"Colour": data[0]}, facts={"Adjacent": data[1]}),
        both(colouring_model),
        [(30, 1, 10), (30, 3, 5), (500, 1, 2), (150, 3, 2)],
        wordings={"differ": "apart: Adjacent(x, y) ^ Colour(x, c) ^ Colour(y, d) => c != d."},
    ),
    Benchmark(
        "segmentation",
        SEGMENTATION,
        make_image,
        lambda scores: Evidence(scores={"Label": scores}),
        {"HiGHS": lambda scores: highs(potts_model(scores))},
        [(10, 1, 10), (10, 3, 10), (50, 1, 1), (50, 3, 1)],
        wordings={
            "EXIST": "across: 1.0 EXIST a (Label(i, j, a) ^ Label(i, j + 1, a))\n"
            "down: 1.0 EXIST a (Label(i, j, a) ^ Label(i + 1, j, a))"
        },
    ),
    Benchmark(
        "ranking",
        RANKING,
        lambda size, noise, random: noisy(np.tri(size, k=-1), noise, random),
        lambda scores: Evidence(scores={"Above": scores}),
        {"HiGHS, lazy": linear_ordering},
        [(15, 2, 10), (15, 6, 10), (80, 2, 2), (35, 6, 2)],
        wordings={"no triangles": "transitive: !(Above(i, j) ^ Above(j, k) ^ Above(k, i))."},
    ),
    Benchmark(
        "generalised assignment",
        JOBS,
        make_jobs,
        lambda data: Evidence(scores={"Runs": data[0]}, facts={"Load": data[1], "Capacity": data[2]}),
        both(job_model),
        [(20, 1, 5), (20, 1.25, 5), (100, 1, 2), (60, 1.25, 2)],
        wordings={"slack": "fits: Capacity(m) - SUM(j: Runs(j, m) * Load(j, m)) >= 0."},
    ),
    Benchmark(
        "rostering",
        ROSTER,
        make_wishes,
        lambda data: Evidence(scores={"Works": data[0]}, facts={"Needed": data[1]}),
        both(roster_model),
        [(12, 0.5, 3), (12, 2, 3), (60, 0.5, 1), (60, 2, 1)],
        wordings={"next day": "rest: Works(n, d, Night) => Works(n, d + 1, Off) v Works(n, d + 1, Night)."},
    ),
]
