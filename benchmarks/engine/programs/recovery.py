"""A seventh six, which recover a thing from traces. Written from the manual, and sized by the peers alone."""

from collections import defaultdict
from itertools import combinations, product

import numpy as np

from benchmarks.engine.programs.benchmark import Benchmark, noisy, noisy_labels
from benchmarks.engine.programs.models import Model, both
from benchmarks.engine.programs.networks import given


def same_sum(model, left, right):
    model.row([*left, *right], 0, 0, [1] * len(left) + [-1] * len(right))


SCAN = """
Filled(pixel)
*Crosses(ray, pixel)
*Adjacent(pixel, pixel)
real Measured(ray)
projections: COUNT(p: Crosses(r, p) ^ Filled(p)) = Measured(r).
smooth:      -0.5 Filled(p) ^ Adjacent(p, q) ^ !Filled(q)
"""


def make_scan(size, noise, random):
    """Discrete tomography: five discs on `size` squared pixels, summed along rows, columns and a diagonal."""
    y, x = np.divmod(np.arange(size * size), size)
    centres, radii = size * random.random((2, 5, 1)), size * random.uniform(0.1, 0.25, (5, 1))
    filled = (np.hypot(y - centres[0], x - centres[1]) < radii).any(0)
    crosses = np.vstack([np.unique(line)[:, None] == line for line in (y, x, y + x)])
    adjacent = np.abs(y[:, None] - y) + np.abs(x[:, None] - x) == 1
    return noisy(filled, noise, random), crosses, adjacent, (crosses & filled).sum(1)


def scan_model(data):
    (scores, crosses, adjacent, measured), model = data, Model()
    filled, pairs = model.columns(scores), np.argwhere(adjacent)
    for pixels, total in zip(crosses, measured.tolist(), strict=True):
        model.row(filled[pixels], total, total)
    pairs = filled[pairs[pairs[:, 0] < pairs[:, 1]]].tolist()
    for (p, q), differs in zip(pairs, model.columns([-0.5] * len(pairs)).tolist(), strict=True):
        model.at_most([p], [q, differs])
        model.at_most([q], [p, differs])
    return model


PHASING = """
Inherited(site)   // the father's copy has the variant; if not, the mother's has
Paternal(read)
*Variant(read, site)
*Reference(read, site)
real Quality(read, site)
extra:   -1.0 (Variant(r, s) ^ !(Paternal(r) <=> Inherited(s))) * Quality(r, s)
missing: -1.0 (Reference(r, s) ^ (Paternal(r) <=> Inherited(s))) * Quality(r, s)
"""


def make_reads(size, noise, random):
    """Weighted minimum error correction at heterozygous sites, with a prior from the parents' genotypes.

    There are as many reads as sites. A read spans three to seven, and a share `noise` of its calls is wrong.
    """
    inherited, paternal = random.random((2, size)) < 0.5
    offsets = np.arange(size) - random.integers(-2, size - 1, size=(size, 1))
    covers = (offsets >= 0) & (offsets < random.integers(3, 8, size=(size, 1)))
    calls = (paternal[:, None] == inherited) ^ (random.random((size, size)) < noise)
    quality = covers * random.uniform(1, 3, (size, size)).round(3)
    return noisy(inherited, 2, random), covers & calls, covers & ~calls, quality


def phasing_model(data):
    """One column a call, which is 1 if the call is corrected."""
    (scores, variant, _, quality), model = data, Model()
    inherited, paternal = model.columns(scores).tolist(), model.columns(np.zeros(len(quality))).tolist()
    calls = np.argwhere(quality)
    for (read, site), wrong in zip(calls.tolist(), model.columns(-quality[*calls.T]).tolist(), strict=True):
        side, phase = paternal[read], inherited[site]
        if variant[read, site]:
            model.at_most([side], [phase, wrong])
            model.at_most([phase], [side, wrong])
        else:
            model.at_most([side, phase], [wrong], 1)
            model.row([side, phase, wrong], lower=1)
    return model


ADDRESSES = """
Zip(record, zip!)
City(record, city!)
State(record, state!)
*MayBeZip(record, zip)
*MayBeCity(record, city)
zips:      Zip(r, z) => MayBeZip(r, z).
cities:    City(r, c) => MayBeCity(r, c).
one_city:  Zip(r, z) ^ Zip(q, z) ^ City(r, c) => City(q, c).
one_state: City(r, c) ^ City(q, c) ^ State(r, s) => State(q, s).
"""


def make_addresses(size, noise, random):
    """Repairs a table under two functional dependencies. As in HoloClean, a cell has a few candidates.

    A zip code has about five records, a city two zip codes, and there are three states.
    """
    zips = random.integers(size // 5, size=size)
    columns = (zips, size // 5), (zips // 2, size // 10), (zips // 2 % 3, 3)
    scores = [noisy_labels(labels, count, noise, random) for labels, count in columns]
    candidates = [
        (random.random((size, count)) + np.eye(count)[labels]).argsort(1).argsort(1) >= count - 3
        for labels, count in columns[:2]
    ]
    return *scores, *candidates


def address_model(data):
    """A dependency is a table with one value a key. A record takes a pair of candidates that is in it."""
    model, cells = Model(), []
    for scores, allowed in zip(data[:3], [*data[3:], np.ones(data[2].shape, bool)], strict=True):
        columns = model.columns(scores[allowed]).reshape(len(scores), -1).tolist()
        cells.append((np.nonzero(allowed)[1].reshape(len(scores), -1).tolist(), columns))
        for cell in columns:
            model.row(cell, 1, 1)
    for left, right in (cells[:2], cells[1:]):
        tables = defaultdict(dict)
        for keys, key_columns, values, value_columns in zip(*left, *right, strict=True):
            pairs = model.columns(np.zeros((len(keys), len(values))))
            for own, joint in zip(
                key_columns + value_columns, pairs.tolist() + pairs.T.tolist(), strict=True
            ):
                same_sum(model, [own], joint)
            for (key, value), pair in zip(product(keys, values), pairs.ravel().tolist(), strict=True):
                if value not in tables[key]:
                    tables[key][value] = int(model.columns(0))
                model.at_most([pair], [tables[key][value]])
        for table in tables.values():
            model.row(list(table.values()), upper=1)
    return model


SPECTRUM = """
Cut(mass)
Residue(mass, mass)
*Fits(mass, mass)
*Mirror(mass, mass)
*First(mass)
*Last(mass)
fits:   Residue(a, b) => Fits(a, b) ^ Cut(a) ^ Cut(b).
ends:   First(a) v Last(a) => Cut(a).
next:   Cut(a) ^ !Last(a) => COUNT(b: Residue(a, b)) = 1.
before: Cut(b) ^ !First(b) => COUNT(a: Residue(a, b)) = 1.
once:   Mirror(a, b) => !(Cut(a) ^ Cut(b)).
"""
RESIDUES = 57, 71, 87, 97, 99, 101, 103, 113, 114, 115, 128, 129, 131, 137, 147, 156, 163, 186


def make_spectrum(size, noise, random):
    """Sequences a peptide of `size` residues as an antisymmetric path, with four false peaks to a true one.

    A peak is a prefix or a suffix, so it gives two masses, which score alike and of which one may be cut.
    """
    true = np.cumsum([0, *random.choice(RESIDUES, size)])
    # A suffix also weighs a molecule of water. An odd sum keeps a mass from being its own mirror image.
    total = true[-1] + 18 + (true[-1] + 1) % 2
    peaks = np.r_[true[1:-1], random.integers(57, true[-1] - 57, size=4 * size)]
    masses = np.unique(np.r_[true, peaks, total - peaks])
    real = np.isin(masses, true)
    # Two true cuts may mirror each other by chance, and then both stay allowed.
    mirror = (masses[:, None] + masses == total) & ~(real[:, None] & real)
    heights = noisy(real | mirror[real].any(0), noise, random)
    heights = np.where(mirror.any(1), heights[np.minimum(mirror.argmax(1), np.arange(len(masses)))], heights)
    fits = np.isin(masses - masses[:, None], RESIDUES)
    residues = fits * (0.5 * random.normal(size=fits.shape) - 1).round(3)
    return heights, residues, fits, mirror, masses == 0, masses == true[-1]


def spectrum_model(data):
    """A unit of flow through the spectrum graph."""
    (heights, scores, fits, mirror, first, last), model = data, Model()
    cut, arcs = model.columns(heights), np.argwhere(fits)
    residues = model.columns(scores[*arcs.T])
    for ends, terminal in zip(arcs.T, (last, first), strict=True):
        model.row(cut[terminal], 1, 1)
        for mass in np.flatnonzero(~terminal).tolist():
            same_sum(model, [int(cut[mass])], residues[ends == mass].tolist())
    for pair in np.argwhere(np.triu(mirror)):
        model.row(cut[pair], upper=1)
    return model


CROSSWORD = """
Answer(clue, word)
Letter(square, letter!)
*Candidate(clue, word)
*Covers(clue, position, square)
*Spells(word, position, letter)
listed:   Answer(c, w) => Candidate(c, w).
one:      COUNT(w: Answer(c, w)) <= 1.
distinct: COUNT(c: Answer(c, w)) <= 1.
written:  Answer(c, w) ^ Covers(c, k, s) ^ Spells(w, k, l) => Letter(s, l).
"""


def make_crossword(size, noise, random):
    """A model proposes about ten answers to each clue, and a clue may stay blank.

    The grid has `size` squared squares, with black diagonals that leave words of three to five letters.
    """
    y, x = np.divmod(np.arange(size * size), size)
    squares, slots = np.where((y + x) % 6 == 5, -1, y * size + x).reshape(size, size), []
    for line in [*squares, *squares.T]:
        runs = (run[run >= 0] for run in np.split(line, np.flatnonzero(line < 0)))
        slots += [run for run in runs if len(run) >= 3]
    frequencies = 1 / np.arange(2, 28)
    grid, decoys = (
        random.choice(26, shape, p=frequencies / frequencies.sum())
        for shape in (size * size, (4 * len(slots), 5))
    )
    true = [tuple(grid[slot].tolist()) for slot in slots]
    others = (tuple(word[: len(true[index // 4])]) for index, word in enumerate(decoys.tolist()))
    words = sorted({*true, *others})
    covers, spells = np.zeros((len(slots), 5, size * size), bool), np.zeros((len(words), 5, 26), bool)
    for table, entries in (covers, slots), (spells, words):
        for own, entry in zip(table, entries, strict=True):
            own[np.arange(len(entry)), list(entry)] = True
    right = np.eye(len(words), dtype=bool)[[words.index(word) for word in true]]
    fitting = covers.sum((1, 2))[:, None] == spells.sum((1, 2))
    candidates = right | (fitting & (random.random(right.shape) < 9 / fitting.sum(1, keepdims=True)))
    return candidates * (3 + noisy(right, noise, random)).round(3), candidates, covers, spells


def crossword_model(data):
    """The answers to a clue that put the same letter in a square share a row."""
    (scores, candidates, covers, spells), model = data, Model()
    pairs, spelling = np.argwhere(candidates), spells.argmax(2).tolist()
    answers, writers = model.columns(scores[*pairs.T]), defaultdict(lambda: defaultdict(list))
    for side in pairs.T:
        for constant in np.unique(side):
            model.row(answers[side == constant], upper=1)
    slots = [np.nonzero(own)[1].tolist() for own in covers]
    for (clue, word), answer in zip(pairs.tolist(), answers.tolist(), strict=True):
        for square, letter in zip(slots[clue], spelling[word], strict=False):
            writers[square][letter, clue].append(answer)
    for groups in writers.values():
        letters = {letter: int(model.columns(0)) for letter in sorted({letter for letter, _ in groups})}
        model.row(list(letters.values()), upper=1)
        for (letter, _), group in groups.items():
            model.at_most(group, [letters[letter]])
    return model


SURFACE = """
Kept(face)
*Borders(face, edge)
*Angled(face, face)
watertight: COUNT(f: Kept(f) ^ Borders(f, e)) = 0 v COUNT(f: Kept(f) ^ Borders(f, e)) = 2.
simple:     -0.5 Kept(f) ^ Kept(g) ^ Angled(f, g) ^ f < g
"""


def make_building(size, noise, random):
    """As in PolyFit: planes cut space into `size` cubed cells, and some of their faces form a closed surface.

    The truth is three boxes on the ground. Each sharp edge costs a little.
    """
    solid = np.zeros((size + 2,) * 3, bool)
    for _ in range(3):
        (x, y), (wide, deep, high) = random.integers(1, size // 2 + 2, 2), random.integers(2, size + 1, 3)
        solid[x : min(x + wide, size + 1), y : min(y + deep, size + 1), 1 : high + 1] = True
    # In doubled coordinates, a face has one even coordinate and an edge has two.
    points = np.array(list(product(range(2 * size + 1), repeat=3)))
    faces, edges = (points[(points % 2 == 0).sum(1) == evens] for evens in (1, 2))
    normals = 1 - faces % 2
    true = solid[*((faces + normals + 1) // 2).T] != solid[*((faces - normals + 1) // 2).T]
    borders, angled = np.abs(faces[:, None] - edges).sum(2) == 1, np.zeros((len(faces),) * 2, bool)
    for around in map(np.flatnonzero, borders.T):
        angled[np.ix_(around, around)] = normals[around] @ normals[around].T == 0
    return noisy(true, noise, random), borders, angled


def surface_model(data):
    """An edge joins at most one pair of its faces, and a face is kept if it is in that pair."""
    (scores, borders, angled), model = data, Model()
    kept = model.columns(scores).tolist()
    for around in borders.T:
        faces = np.flatnonzero(around).tolist()
        pairs = list(combinations(faces, 2))
        joins = model.columns([-0.5 * angled[pair] for pair in pairs]).tolist()
        model.row(joins, upper=1)
        for face in faces:
            same_sum(model, [kept[face]], [j for j, pair in zip(joins, pairs, strict=True) if face in pair])
    return model


BENCHMARKS = [
    Benchmark(
        "tomography",
        SCAN,
        make_scan,
        given(["Filled"], ["Crosses", "Adjacent", "Measured"]),
        both(scan_model),
        [(8, 1, 10), (8, 5, 5), (40, 1, 2), (24, 5, 2)],
        wordings={"unlike": "smooth: -0.5 Adjacent(p, q) ^ p < q ^ !(Filled(p) <=> Filled(q))"},
    ),
    Benchmark(
        "haplotype phasing",
        PHASING,
        make_reads,
        given(["Inherited"], ["Variant", "Reference", "Quality"]),
        both(phasing_model),
        [(15, 0.02, 10), (15, 0.2, 5), (600, 0.02, 2), (40, 0.2, 2)],
        wordings={
            "errors": "Carries(r, s) := (Paternal(r) ^ Inherited(s)) v (!Paternal(r) ^ !Inherited(s))\n"
            "extra: -1.0 (Variant(r, s) ^ !Carries(r, s)) * Quality(r, s)\n"
            "missing: -1.0 (Reference(r, s) ^ Carries(r, s)) * Quality(r, s)"
        },
    ),
    Benchmark(
        "data repair",
        ADDRESSES,
        make_addresses,
        given(["Zip", "City", "State"], ["MayBeZip", "MayBeCity"]),
        both(address_model),
        [(30, 1, 10), (30, 3, 5), (300, 1, 2), (150, 4, 2)],
        wordings={
            "tables": "ZipIn(z, c) := EXIST r (Zip(r, z) ^ City(r, c))\n"
            "CityIn(c, s) := EXIST r (City(r, c) ^ State(r, s))\n"
            "one_city: COUNT(c: ZipIn(z, c)) <= 1.\n"
            "one_state: COUNT(s: CityIn(c, s)) <= 1."
        },
    ),
    Benchmark(
        "peptide sequencing",
        SPECTRUM,
        make_spectrum,
        given(["Cut", "Residue"], ["Fits", "Mirror", "First", "Last"]),
        both(spectrum_model),
        [(8, 1, 10), (8, 3, 10), (150, 1, 2), (100, 3, 2)],
        wordings={
            "links": "next: Cut(a) ^ !Last(a) => EXIST b Residue(a, b).\n"
            "before: Cut(b) ^ !First(b) => EXIST a Residue(a, b).\n"
            "Residue(a, b) ^ Residue(a, c) => b = c.\n"
            "Residue(a, c) ^ Residue(b, c) => a = b."
        },
    ),
    Benchmark(
        "crossword",
        CROSSWORD,
        make_crossword,
        given(["Answer"], ["Candidate", "Covers", "Spells"]),
        both(crossword_model),
        [(5, 1, 10), (5, 5, 5), (21, 1, 2), (15, 5, 2)],
        wordings={
            "crossings": "Writes(c, s, l) := EXIST w, k (Answer(c, w) ^ Covers(c, k, s) ^ Spells(w, k, l))\n"
            "written: Writes(c, s, l) ^ Writes(d, s, m) => l = m."
        },
    ),
    Benchmark(
        "surface reconstruction",
        SURFACE,
        make_building,
        given(["Kept"], ["Borders", "Angled"]),
        both(surface_model),
        [(3, 1, 10), (3, 4, 5), (8, 1, 2), (5, 4, 2)],
        wordings={
            "partners": "watertight: Kept(f) ^ Borders(f, e) => EXIST g (Kept(g) ^ Borders(g, e) ^ g != f).\n"
            "COUNT(f: Kept(f) ^ Borders(f, e)) <= 2."
        },
    ),
]
