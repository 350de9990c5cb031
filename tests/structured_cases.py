"""Random small programs for the enumerator that are chains and forests, in several wordings."""

import random

import numpy as np

from tests.enumerator import OBSERVED, Case


def atom(name, *args):
    return "atom", name, args


def never(*parts):
    return "!", ("^", *parts)


def structured_case(seed):
    rng = random.Random(seed)
    case = rng.choice([_chain, _forest, _forest])(rng)
    for name in OBSERVED:
        case.facts[name] = [args for args in case.atoms(name) if rng.random() < 0.75]
    case.facts["W"] = {args: round(rng.gauss(0, 1), 2) for args in case.atoms("F")}
    spread, masked = rng.choice([2, 2, 50, 400]), rng.choice([0, 0, 0.15])
    for name in [*case.hidden, *case.definitions]:
        if name in case.hidden or rng.random() < 0.6:
            case.scores[name] = {
                args: -np.inf if rng.random() < masked else rng.uniform(-spread, spread)
                for args in case.atoms(name)
            }
    if rng.random() < 0.3:
        name = rng.choice(sorted(case.hidden))
        if np.isfinite(case.scores[name][args := rng.choice(case.atoms(name))]):
            case.facts[name] = {args: rng.random() < 0.6}
    return case


def _some(rng, rules, chance):
    return [rule for rule in rules if rng.random() < chance]


def _chain(rng):
    units, labels = rng.choice([(2, "ABC"), (4, "ABC"), (6, "AB")])
    case = Case({"n": list(range(units)), "c": list(labels)}, {"L": "nc"}, True)
    here, after = atom("L", "i", "a"), atom("L", ("i", 1), "b")
    case.definitions["Step"] = ["i", "a", "b"], ("^", here, after)
    case.rules = [(rng.gauss(0, 1), ("^", here, atom("L", ("i", 1), "a")), rng.choice([None, ("i", "i")]))]
    case.rules += _some(
        rng,
        [
            (None, ("=>", atom("L", ("i", 1), "B"), ("!", atom("L", "i", "A"))), None),
            (None, ("=>", atom("L", "i", "A"), atom("O", "i")), None),
            (None, ("COUNT", "i", atom("L", "i", "B"), rng.choice(["<=", "=", ">="]), 2), None),
            (0.7, ("EXIST", "i", atom("L", "i", "A")), None),
            (-0.6, ("^", here, atom("L", ("i", 2), "a")), None),
        ],
        0.2,
    )
    return case


def _forest(rng):
    labelled = rng.random() < 0.15
    units = 3 if labelled else rng.choice([3, 3, 4])
    case = Case({"n": list(range(units)), "c": ["A", "B"]}, {"K": "nnc"} if labelled else {"E": "nn"}, False)
    turned = rng.random() < 0.3

    def link(source, target):
        return atom("E", target, source) if turned else atom("E", source, target)

    rootless = "EXIST", "j", link("i", "j")
    if labelled:
        case.definitions["E"] = ["i", "j"], ("EXIST", "a", atom("K", "i", "j", "a"))
        case.rules += _some(rng, [(None, ("COUNT", "a", atom("K", "i", "j", "a"), "<=", 1), None)], 0.8)
    if units == 3 and not labelled and rng.random() < 0.5:
        case.hidden |= {"Root": "n", "P": "n"}
        case.rules += [(None, ("<=>", atom("Root", "i"), ("!", rootless)), None)]
        case.rules += [(0.8, ("^", link("i", "j"), atom("P", "i"), atom("F", "i", "j")), None)]
    else:
        case.definitions["Root"] = ["i"], ("!", rootless)
    one_head = [
        ("COUNT", "j", link("i", "j"), "<=", 1),
        never(link("i", "j"), link("i", "k"), ("compare", "<", "j", "k")),
        ("=>", ("^", link("i", "j"), link("i", "k")), ("compare", "=", "j", "k")),
    ]
    one_root = [
        ("COUNT", "i", atom("Root", "i"), rng.choice(["=", "<="]), 1),
        never(atom("Root", "i"), atom("Root", "j"), ("compare", "<", "i", "j")),
    ]
    case.rules += [(None, rng.choice(one_head), None), (None, ("ACYCLIC", "E"), None)]
    case.rules += _some(rng, [(None, rng.choice(one_root), None)], 0.5)
    case.rules += _some(
        rng,
        [
            (None, ("=>", link("i", "j"), atom("F", "i", "j")), None),
            (None, link(1, 0), None),
            (None, atom("Root", 0), None),
            (0.5, ("=>", atom("Root", "i"), atom("O", "i")), None),
            (-0.7, link("i", "j"), ("i", "j")),
        ],
        0.25,
    )
    return case
