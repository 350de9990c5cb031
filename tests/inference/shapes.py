"""Random programs that start from a shape that some pass looks for, and then stray from it."""

import random

from tests.enumerator import HIDDEN, Case, Maker, with_evidence

NEXT = ("i", 1)


def atom(name, *args):
    return "atom", name, args


def no(formula):
    return "!", formula


def both(*parts):
    return "^", *parts


def weight(rng, hard=0.3):
    return None if rng.random() < hard else round(rng.gauss(0, 1.5), 2)


def signed(rng, formula):
    return formula if rng.random() < 0.7 else no(formula)


def label(rng, variable):
    return variable if rng.random() < 0.6 else rng.choice("AB")


def costing(rng, body, factor=None):
    """A hard rule against the body, or a soft one either way."""
    given = weight(rng)
    return (None, no(body), None) if given is None else (given, body, factor)


def bound(rng, name, body):
    return (
        None,
        ("COUNT", name, body, *rng.choice([("<=", 1), ("<=", 1), ("=", 1), ("=", 1), ("<=", 2), (">=", 1)])),
        None,
    )


def label_pair(rng, other, *conditions):
    first, second = atom("L", "i", label(rng, "a")), atom("L", other, label(rng, rng.choice("ab")))
    if rng.random() < 0.2:
        second = "EXIST", "b", both(atom("L", other, "b"), ("compare", "<=", "b", "B"))
    return both(signed(rng, first), signed(rng, second), *conditions)


def chain(rng, case):
    if rng.random() < 0.4:
        case.definitions["D"] = ["a", "b", "i"], both(atom("L", "i", "a"), atom("L", NEXT, "b"))
    rules = [
        costing(rng, label_pair(rng, NEXT), rng.choice([None, ("i", "i")])) for _ in range(rng.randint(1, 3))
    ]
    return rules + [bound(rng, "i", atom("L", "i", rng.choice("ABa"))) for _ in range(rng.randint(0, 2))]


def labelled_graph(rng, case):
    edge = atom("F", "i", "j")
    return [costing(rng, label_pair(rng, "j", edge), rng.choice([None, ("i", "j")])) for _ in range(2)]


def triples(rng, case):
    third = signed(rng, atom("L", "k", label(rng, "b")))
    order = ("compare", "<", "i", "j"), ("compare", "<", "j", "k")
    return [costing(rng, label_pair(rng, "j", third, *order)) for _ in range(3)]


def switched(rng, case):
    return [costing(rng, label_pair(rng, "j", atom("P", rng.choice("ij")))) for _ in range(3)]


def copies(rng, case):
    body = both(signed(rng, atom("E", "k", "i")), signed(rng, atom("E", "k", "j")))
    edge = rng.choice([("compare", "=", "j", NEXT), both(atom("F", "i", "j"), ("compare", "<", "i", "j"))])
    return [costing(rng, both(body, edge), rng.choice([None, ("i", "j")]))]


def agreement(rng, case):
    first, second, edge = atom("P", "i"), atom(rng.choice("PQ"), "j"), atom("F", "i", "j")
    bodies = [
        ("=>", both(edge, first), second),
        ("=>", edge, ("<=>", first, second)),
        both(edge, first, second),
    ]
    return [
        (rng.choice([None, 0.7, 1.3, 2]), body, None) for body in rng.sample(bodies[:2], rng.randint(1, 2))
    ] + [(0.4, bodies[2], None)]


def matching(rng, case):
    name, column = ("E", "j") if "E" in case.hidden else ("L", "a")
    chosen = atom(name, "i", column)
    return [bound(rng, column, chosen), bound(rng, "i", chosen)]


def tree(rng, case):
    root = no(("EXIST", "j", atom("E", "i", "j")))
    case.definitions["D"] = ["i"], root
    one_head = no(both(atom("E", "i", "j"), atom("E", "i", "k"), ("compare", "<", "j", "k")))
    heads = [
        (None, one_head, None),
        (None, ("COUNT", "j", atom("E", "i", "j"), "<=", 1), None),
        (None, ("COUNT", "i", atom("E", "i", "j"), "<=", 1), None),
    ]
    more = [
        bound(rng, "i", atom("D", "i")),
        bound(rng, "i", atom("E", "i", 0)),
        (None, ("<=>", atom("D", "i"), ("compare", "=", "i", 0)), None),
    ]
    return [rng.choice(heads), (None, ("ACYCLIC", "E"), None), *rng.sample(more, rng.randint(0, 2))]


def second_order(rng, case):
    case.definitions["G"] = ["i", "j", "k"], both(atom("E", "i", "j"), atom("E", "j", "k"))
    siblings = both(atom("E", "i", "k"), atom("E", "j", "k"), ("compare", "<", "i", "j"))
    if rng.random() < 0.5:
        case.definitions["G"] = ["i", "j", "k"], siblings
    return [bound(rng, "j", atom("E", "i", "j")), (weight(rng, 0), siblings, None)]


def tour(rng, case):
    """The edges of the acyclic graph are a definition, as where a tour leaves out its last step."""
    case.definitions["D"] = ["i", "j"], both(atom("E", "i", "j"), ("compare", ">", "j", 0))
    once = no(both(atom("E", "i", "k"), atom("E", "j", "k"), ("compare", "<", "i", "j")))
    rules = [bound(rng, "j", atom("E", "i", "j")), (None, once, None)]
    return [
        *rng.sample(rules, rng.randint(1, 2)),
        (rng.choice([None, 1.5]), ("ACYCLIC", "D"), None),
        (2, atom("E", "i", "j"), None),
    ]


def labelled_heads(rng, case):
    """Heads that are wanted, and penalties on a head with the labels at its ends."""
    one_head = no(both(atom("E", "i", "j"), atom("E", "i", "k"), ("compare", "<", "j", "k")))
    case.definitions["D"] = ["i"], no(("EXIST", "j", atom("E", "i", "j")))
    bodies = [
        both(atom("E", "i", "j"), atom("L", "i", own), signed(rng, atom("L", "j", rng.choice("AB"))))
        for own in "AB"
    ]
    bodies.append(both(atom("D", "i"), no(atom("L", "i", rng.choice("AB")))))
    return [
        (rng.choice([None, 3]), one_head, None),
        *((-rng.choice([2, 3.5, 5]), body, None) for body in bodies),
    ]


def relation(rng, case):
    symmetric = "=>", atom("E", "i", "j"), signed(rng, atom("E", "j", "i"))
    transitive = "=>", both(atom("E", "i", "j"), atom("E", "j", "k")), atom("E", "i", "k")
    return [(None, symmetric, None), (weight(rng, 0.7), transitive, None)]


def packing(rng, case):
    name = rng.choice([name for name in "EL" if name in case.hidden])
    first, second = (atom(name, unit, "a" if name == "L" else "k") for unit in "ij")
    near = "v", atom("F", "i", "j"), atom("F", "j", "i")
    return [(None, no(both(first, second, near, ("compare", "<", "i", "j"))), None)]


def frustrated(rng, case):
    """An odd cycle of conflicts in each of two predicates, so that the LP is fractional in two parts."""
    size = len(case.domains["n"])
    ring = "v", ("compare", "=", "j", NEXT), both(("compare", "=", "i", size - 1), ("compare", "=", "j", 0))
    rules = [(rng.choice([None, 6]), no(both(atom(name, "i"), atom(name, "j"), ring)), None) for name in "PQ"]
    return rules + [(5, atom(name, "i"), None) for name in "PQ"]


def budget(rng, case):
    name = rng.choice("PQ")
    limit = "SUM", "i", atom(name, "i"), None, rng.choice(["<=", "<", ">="]), rng.choice([-0.9, 0.9, 1.4])
    return [
        (None, limit, None),
        (rng.choice([-4, 4]), atom(name, "i"), ("i", "i")),
        (0.5, both(atom("P", "i"), atom("Q", "i")), None),
    ]


def spread_out(rng, case):
    return [
        (-rng.uniform(2, 4) // 0.01 / 100, label_pair(rng, "j", ("compare", "<", "i", "j")), None)
        for _ in range(3)
    ]


def consequent(rng, case):
    needs = "=>", atom("E", "i", "j"), signed(rng, atom("P", rng.choice("ij")))
    return [bound(rng, "j", atom("E", "i", "j")), bound(rng, "i", atom("E", "i", "j")), (None, needs, None)]


def support(rng, case):
    needs = "EXIST", "j", both(atom("L", "j", rng.choice("AB")), atom("F", "j", "i"))
    if rng.random() < 0.5:
        case.definitions["D"], needs = (["i"], needs), atom("D", "i")
    return [(weight(rng, 0.7), ("=>", both(atom("L", "i", "B"), atom("O", "i")), needs), None)]


def kinds(rng, case):
    case.definitions["D"] = ["i"], ("EXIST", "a", atom("L", "i", "a"))
    neighbours = both(atom("D", "i"), atom("D", "j"), atom("F", "i", "j"))
    return [(None, ("COUNT", "a", atom("L", "i", "a"), "<=", 1), None), costing(rng, neighbours)]


def circulation(rng, case):
    """Edges that need a next edge, and forbidden paths."""
    leaving, arriving = atom("E", "i", "j"), atom("E", "j", "i")
    case.definitions["D"] = ["i"], ("EXIST", "j", leaving)
    path = [atom("E", "i", "j"), atom("E", "j", "k")]
    conditions = [atom("F", "i", "k"), atom("O", "k"), ("compare", "!=", "i", "k"), atom("F", "k", "j")]
    thirds = [atom("E", "k", "i"), atom("E", "k", 0), atom("E", "i", "k"), atom("P", "k"), atom("D", "k")]
    thirds = [third for third in thirds if third[1] != "P" or "P" in case.hidden]
    rules = [(None, ("BALANCE", "j", leaving, arriving, rng.choice(["=", "=", "<=", ">="])), None)]
    for _ in range(rng.randint(1, 2)):
        more = [*rng.sample(thirds, rng.randint(0, 1)), *rng.sample(conditions, rng.randint(1, 2))]
        rules.append((None, no(both(*path, *more)), None))
    return rules + [bound(rng, "j", leaving)] * (rng.random() < 0.3) + [(1, leaving, None)]


def typed(rng, case):
    """Hard rules on labels, which often leave one label free."""
    edge = rng.choice([atom("F", "i", "j"), both(atom("F", "i", "j"), ("compare", "<", "i", "j"))])
    others = [atom("L", "j", rng.choice("AB")) for _ in range(2)]
    others += [atom("P", "j")] if "P" in case.hidden else []
    return [
        (None, no(both(atom("L", "i", rng.choice("AB")), signed(rng, own), edge)), None) for own in others
    ]


def steiner(rng, case):
    """An acyclic graph in which some edges need a next one, forwards or backwards."""
    edge = atom("E", *rng.choice(["ij", "ji"]))
    case.definitions["D"] = ["i"], ("EXIST", "j", edge)
    where = rng.choice([("compare", ">", "j", 0), atom("O", "j"), atom("F", "i", "j")])
    onward = "=>", both(edge, where), signed(rng, atom("D", rng.choice("jjji")))
    rules = [(None, onward, None), (rng.choice([None, None, None, 2]), ("ACYCLIC", "E"), None)]
    return rules + [bound(rng, "j", edge)] * (rng.random() < 0.5) + [(1, edge, None)]


def thresholds(rng, case):
    """Several rules on one count or sum, some of them under a condition."""
    chosen = atom("P", "j") if "Q" in case.hidden else atom("E", "i", "j")
    condition = atom("Q" if "Q" in case.hidden else "P", "i")
    summed, rules = rng.random() < 0.3, []
    for _ in range(rng.randint(1, 3)):
        sign = rng.choice(["<=", "<=", ">=", "=", "!="])
        if summed:
            test = "SUM", "j", chosen, None, sign, rng.choice([-0.5, 0.5, 1])
        else:
            test = "COUNT", "j", chosen, sign, rng.randint(1, 3)
        rules.append((weight(rng, 0.4), rng.choice([test, ("=>", condition, test)]), None))
    return rules + [(None, ("=>", chosen, signed(rng, condition)), None)] * (rng.random() < 0.5)


def capacities(rng, case):
    """Items that need an open site, which holds only so many."""
    chosen = atom("E", "j", "i")
    limits = ("COUNT", "j", chosen, "<=", rng.randint(1, 2)), ("SUM", "j", chosen, None, "<=", 0.9)
    limit = rng.choice(limits)
    return [
        (None, ("=>", chosen, atom("P", "i")), None),
        (None, rng.choice([limit, ("=>", atom("P", "i"), limit)]), None),
        (rng.choice([2, 4]), chosen, None),
        (-rng.choice([4, 7]), atom("P", "i"), None),
    ]


def choices(rng, case):
    """Atoms that exclude each other, and differ only in what they weigh."""
    chosen = atom("E", "i", "j")
    limit = "SUM", "j", chosen, None, rng.choice(["<=", ">="]), rng.choice([-0.3, 0.3])
    return [bound(rng, "j", chosen), (weight(rng, 0.7), limit, None)]


def seating(rng, case):
    """Neighbours earn by their labels, of which no two items may have the same."""
    near = "compare", rng.choice(["<=", ">="]), "a", "b"
    body = both(atom("L", "i", "a"), atom("L", "j", "b"), ("compare", "<", "i", "j"), near)
    return [bound(rng, "i", atom("L", "i", "a")), (rng.choice([2, 4]), body, rng.choice([None, ("i", "j")]))]


def candidates(rng, case):
    """Pairs of labels earn, in one order or both, and the facts leave some items fewer labels."""
    order = "compare", rng.choice(["<", "!="]), "i", "j"
    body = both(
        atom("L", "i", "a"), atom("L", "j", "b"), order, ("compare", rng.choice(["<", "!="]), "a", "b")
    )
    listed = [
        (None, ("=>", atom("L", "i", own), atom("F", "i", unit)), None) for unit, own in enumerate("AB")
    ]
    return [*listed, (rng.choice([2, 4]), body, rng.choice([None, ("i", "j")]))]


def consecutive(rng, case):
    """Rules and scores on members with no member between them. Some fall short of saying that."""
    labelled = "L" in case.hidden
    sign, observed = rng.choice([no, lambda own: own, lambda own: own]), rng.random() < 0.3

    def member(unit):
        own = sign(atom("L", unit, "a") if labelled else atom("P", unit))
        return both(own, atom("O", unit)) if observed else own

    inside = both(
        ("compare", "<", "i", "k"), ("compare", rng.choice(["<"] * 9 + ["<="]), "k", "j"), member("k")
    )
    empty = rng.choice(
        [no(("EXIST", "k", inside)), ("COUNT", "k", inside, "<=", 0), ("FORALL", "k", no(inside))]
    )
    parts = [("compare", "<", "i", "j"), member("i"), member("j")]
    body = both(*rng.sample(parts, rng.choice([3, 3, 3, 3, 2])), empty)
    rules = [costing(rng, both(body, atom("F", "i", "j"))), (weight(rng, 0), body, ("i", "j"))]
    if "E" in case.hidden:
        rules = [(weight(rng, 0.8), (rng.choice(["<=>", "<=>", "=>"]), atom("E", "i", "j"), body), None)]
    elif rng.random() < 0.5:
        case.definitions["D"] = ["a"] * labelled + ["i", "j"], body
    return rng.sample(rules, rng.randint(1, len(rules))) + [bound(rng, "i", member("i"))] * (
        rng.random() < 0.4
    )


def witnesses(rng, case):
    """Hard rules on whether two columns of a relation share a row, or one lies within the other."""
    first, second = atom("E", "k", "i"), atom("E", "k", "j")
    case.definitions["D"] = ["i", "j"], ("EXIST", "k", both(first, signed(rng, second)))
    parts = [
        atom("D", *rng.choice(["ij", "ji", "ii"])),
        no(("FORALL", "k", ("=>", first, second))),
        (
            "COUNT",
            "k",
            both(second, no(first), atom("O", "k")),
            rng.choice([">", ">", ">="]),
            rng.choice([0, 0, 1]),
        ),
    ]
    condition = rng.choice([("compare", "<", "i", "j"), atom("F", "i", "j"), atom("E", "i", "j")])
    body = both(*(signed(rng, part) for part in rng.sample(parts, rng.randint(1, 3))), condition)
    return [(weight(rng, 0.9), no(body), None)]


def degrees(rng, case):
    """Counts that may take only some values, perhaps by the value of an unscored atom."""
    edge = rng.choice(
        [atom("E", "i", "j"), atom("E", "j", "i"), both(atom("E", "j", 0), atom("F", "i", "j"))]
    )

    def count(body=edge):
        return "COUNT", "j", body, rng.choice(["=", "=", "!=", "<=", ">="]), rng.randint(0, 3)

    cases = (
        [atom("L", "i", "A"), atom("L", "i", "B")]
        if "L" in case.hidden
        else [atom("P", "i"), no(atom("P", "i"))]
    )
    case.unscored = rng.choice(["LP", "LP", ""])
    formulas = rng.choice(
        [
            [("=>", own, count()) for own in cases],
            [("v", count(), count())],
            [("<=>", atom("O", "i"), ("v", count(), count(signed(rng, atom("E", "j", "i")))))],
        ]
    )
    return [(None, formula, None) for formula in formulas]


def families(rng, case):
    """Each label brings its own set of edges."""
    ways = both(atom("L", "i", "A"), atom("F", "i", "j")), both(atom("L", "i", "B"), atom("F", "j", "i"))
    case.definitions["D"] = ["i", "j"], both(("v", *ways), ("compare", "!=", "i", "j"))
    return [(rng.choice([None, None, 2]), ("ACYCLIC", "D"), None), (-2, atom("L", "i", "C"), None)]


def ancestors(rng, case):
    """Rules that make E the transitive closure of D and forbid its cycles, or that nearly do."""
    ways = both(atom("P", "i"), atom("F", "i", "j")), both(atom("Q", "j"), atom("F", "j", "i"))
    case.definitions["D"] = ["i", "j"], both(("v", *ways), ("compare", "!=", "i", "j"))
    case.unscored, order = "E", rng.choice([1, -1])

    def edge(name, *ends):
        flipped = rng.random() < 0.05
        return atom(name, *ends[:: (order if name == "D" else 1) * (-1 if flipped else 1)])

    first, second = rng.choice(["DE", "ED", "EE", "EE", "DD"])
    formulas = [
        ("=>", edge("D", "i", "j"), edge("E", "i", "j")),
        ("=>", both(edge(first, "i", "j"), edge(second, "j", "k")), edge("E", "i", rng.choice("kkkkkj"))),
        no(rng.choice([edge("E", "i", "i"), both(edge(rng.choice("DE"), "i", "j"), edge("E", "j", "i"))])),
    ]
    return [(None, own, None) for own in formulas if rng.random() < 0.95] + [(1, atom("D", "i", "j"), None)]


def walks(rng, case):
    """A label that limits the next, and a rule on both and a third."""
    step = both(
        atom("L", "i", "a"), atom("L", NEXT, "b"), ("compare", rng.choice(["<", "=", "!="]), "a", "b")
    )
    first, second, third = (rng.choice("ABC") for _ in range(3))
    meeting = both(atom("L", "i", first), atom("L", NEXT, second), atom("L", "j", third), atom("F", "i", "j"))
    return [(None, no(step), None), costing(rng, meeting), bound(rng, "i", atom("L", "i", "A"))]


def sellers(rng, case):
    """Two rows of a matrix choose columns that share a class."""
    shared = atom("F", "i", "j"), signed(rng, atom("F", "i", "k"))
    body = both(atom("E", 0, "j"), atom("E", rng.choice([0, 1, 1, 2]), "k"), *shared)
    return [bound(rng, "j", atom("E", "i", "j")), costing(rng, body), bound(rng, "i", atom("E", "i", "j"))]


def stacks(rng, case):
    """Atoms that the facts thin out, and that need others."""
    near = atom("E", NEXT, "j"), signed(rng, atom("E", "j", "i")), ("EXIST", "k", atom("E", "j", "k"))
    case.definitions["D"] = ["i", "j"], ("v", *rng.sample(near, 2))
    case.unscored, edge = "D", atom("E", "i", "j")
    needed = rng.choice([atom("D", "i", "j"), ("COUNT", "k", atom("E", "k", "i"), ">=", 2), near[0]])
    return [(None, ("=>", edge, own), None) for own in (atom("F", "i", "j"), needed)]


# Each shape, with the hidden predicates and sizes that it may have.
SHAPES = [
    (chain, ["L", 4, 3], ["L", 6, 2]),
    (labelled_graph, ["L", 4, 3], ["L", 5, 2]),
    (triples, ["L", 4, 3]),
    (switched, ["LP", 3, 3], ["LP", 4, 2]),
    (copies, ["E", 3, 2]),
    (agreement, ["PQ", 5, 2]),
    (matching, ["E", 3, 2], ["L", 4, 3], ["L", 2, 3]),
    (tree, *[["E", 3, 2]] * 9, ["E", 4, 2]),
    (second_order, ["E", 3, 2]),
    (tour, ["E", 3, 2]),
    (labelled_heads, ["EL", 2, 3], ["EL", 3, 2]),
    (relation, ["E", 3, 2], ["EP", 3, 2]),
    (packing, ["L", 5, 2], ["L", 6, 2], ["L", 4, 3], ["E", 3, 2]),
    (frustrated, ["PQ", 3, 2], ["PQ", 5, 2]),
    (budget, ["PQ", 5, 2]),
    (spread_out, ["L", 4, 3], ["L", 5, 2]),
    (consequent, ["EP", 3, 2]),
    (support, ["L", 4, 3]),
    (kinds, ["L", 4, 3]),
    (circulation, ["E", 3, 2], ["EP", 3, 2]),
    (steiner, ["E", 3, 2]),
    (typed, ["L", 4, 3], ["LP", 3, 3]),
    (thresholds, ["PQ", 5, 2], ["EP", 3, 2]),
    (capacities, ["EP", 3, 2]),
    (choices, ["E", 3, 2]),
    (seating, ["L", 3, 3]),
    (candidates, ["L", 4, 3]),
    (consecutive, ["P", 6, 2], ["EP", 3, 2], ["L", 4, 2]),
    (witnesses, ["E", 3, 2]),
    (degrees, ["EP", 3, 2], ["EP", 3, 2], ["EL", 3, 2]),
    (families, ["L", 4, 3]),
    (ancestors, ["PQE", 3, 2]),
    (walks, ["L", 4, 3]),
    (sellers, ["E", 3, 2]),
    (stacks, ["E", 3, 2]),
]


def shaped_case(seed):
    rng = random.Random(seed)
    shape, *sizes = rng.choice(SHAPES)
    names, units, labels = rng.choice(sizes)
    domains = {"n": list(range(units)), "c": ["A", "B", "C"][:labels]}
    exclusive = rng.random() < (0.3 if shape in (packing, support, kinds, matching) else 0.8)
    case = Case(domains, {name: HIDDEN[name] for name in names}, exclusive)
    case.rules = shape(rng, case)
    if "L" in names and not exclusive and rng.random() < 0.4:
        case.rules.append(bound(rng, "a", atom("L", "i", "a")))
    if rng.random() < 0.3:
        case.rules.append(Maker(rng, case).rule())
    return with_evidence(rng, case)
