"""Random small programs, and an enumerator that evaluates their formulas directly.

It shares no code with the engine, not even the parser: a formula is a tuple that `text` prints and `truth`
evaluates. A truth value is an array with one entry for each possible world.
"""

import itertools
import operator
import random
from dataclasses import dataclass, field
from functools import cached_property, reduce

import numpy as np

from mlnparse import Evidence

COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
VARIABLES = {"n": "ijk", "c": "ab"}
TYPE_OF = {name: kind for kind, names in VARIABLES.items() for name in names}
HIDDEN = {"P": "n", "Q": "n", "E": "nn", "L": "nc", "Z": ""}
OBSERVED = {"O": "n", "F": "nn", "Same": "nn"}


def text(formula):
    match formula:
        case ("atom" | "star" as kind, name, args):
            return f"{'*' * (kind == 'star')}{name}({', '.join(map(term_text, args))})"
        case ("compare", sign, left, right):
            return f"({term_text(left)} {sign} {term_text(right)})"
        case ("!", inner):
            return f"!({text(inner)})"
        case ("EXIST" | "FORALL" as kind, name, inner):
            return f"({kind} {name} {text(inner)})"
        case ("COUNT", name, inner, sign, bound):
            return f"(COUNT({name}: {text(inner)}) {sign} {bound})"
        case ("SUM", name, inner, other, sign, bound):
            total = f"SUM({name}: {text(inner)} * W({name}, {name}))"
            return f"({total} {sign} {bound}{f' + 2 * COUNT({name}: {text(other)})' if other else ''})"
        case ("BALANCE", name, left, right, sign):
            return f"(COUNT({name}: {text(left)}) {sign} COUNT({name}: {text(right)}))"
        case (sign, *parts):
            return "(" + f" {sign} ".join(map(text, parts)) + ")"


def term_text(term):
    return f"{term[0]} {'+-'[term[1] < 0]} {abs(term[1])}" if isinstance(term, tuple) else str(term)


def value(term, binding):
    return binding[term[0]] + term[1] if isinstance(term, tuple) else binding.get(term, term)


def free(formula):
    match formula:
        case ("atom" | "star", _, args) | ("compare", _, *args):
            return {t[0] if isinstance(t, tuple) else t for t in args} & TYPE_OF.keys()
        case ("EXIST" | "FORALL" | "COUNT", name, inner, *_):
            return free(inner) - {name}
        case ("SUM" | "BALANCE", name, inner, other, *_):
            return (free(inner) | free(other or inner)) - {name}
        case (_, *parts):
            return set().union(*map(free, parts))


def arguments(formula, bound=frozenset()):
    """Each argument of an atom, with the variables that quantifiers bind around it."""
    match formula:
        case ("atom" | "star", _, args):
            return [(term, bound) for term in args]
        case ("compare", *_):
            return []
        case ("EXIST" | "FORALL" | "COUNT", name, inner, *_):
            return arguments(inner, bound | {name})
        case ("SUM" | "BALANCE", name, inner, other, *_):
            return arguments(("^", inner, other or inner), bound | {name})
        case (_, *parts):
            return [pair for part in parts for pair in arguments(part, bound)]


@dataclass
class Case:
    domains: dict
    hidden: dict
    exclusive: bool
    definitions: dict = field(default_factory=dict)  # name: (variables, formula)
    rules: list = field(default_factory=list)  # (weight or None, formula, the factor's arguments or None)
    scores: dict = field(default_factory=dict)
    facts: dict = field(default_factory=dict)
    listed: dict = field(default_factory=dict)
    unscored: str = ""  # hidden predicates with neither scores nor facts

    def types(self, name):
        if name in self.definitions:
            return [TYPE_OF[variable] for variable in self.definitions[name][0]]
        return (self.hidden | OBSERVED)[name]

    def atoms(self, name):
        if name not in self.listed:
            self.listed[name] = list(itertools.product(*(self.domains[kind] for kind in self.types(name))))
        return self.listed[name]

    @property
    def source(self):
        lines = [f"{name}({', '.join(types)})" for name, types in self.hidden.items()]
        lines = [line.replace("n, c)", "n, c!)") if self.exclusive else line for line in lines]
        lines += [f"*{name}({', '.join(types)})" for name, types in OBSERVED.items()] + ["real W(n, n)"]
        lines += [
            f"{name}({', '.join(head)}) := {text(body)}" for name, (head, body) in self.definitions.items()
        ]
        for number, (weight, formula, factor) in enumerate(self.rules):
            body = f"ACYCLIC {formula[1]}" if formula[0] == "ACYCLIC" else text(formula)
            body = f"({body}) * W({', '.join(factor)})" if factor else body
            lines.append(f"r{number}: {body}." if weight is None else f"r{number}: {weight} {body}")
        return "\n".join([f"c = {{{', '.join(self.domains['c'])}}}", *lines])

    @property
    def evidence(self):
        return Evidence(self.domains, self.scores, self.facts)

    @cached_property
    def worlds(self):
        atoms = [(name, args) for name in self.hidden for args in self.atoms(name)]
        numbers = np.arange(2 ** len(atoms))
        return {atom: (numbers >> bit) & 1 == 1 for bit, atom in enumerate(atoms)}

    def constant(self, truth):
        return np.full(2 ** len(self.worlds), bool(truth))

    def exists(self, formula, binding, name=None):
        """Whether every argument that `name` (or else no quantifier) decides is a constant of its type."""
        for term, bound in arguments(formula):
            variable = term[0] if isinstance(term, tuple) else None
            decided = variable not in bound and (name is None or variable == name)
            if decided and not isinstance(term, str) and value(term, binding) not in self.domains["n"]:
                return False
        return True

    def atom(self, name, args):
        if args not in self.atoms(name):
            return self.constant(False)
        if name in self.definitions:
            head, body = self.definitions[name]
            return self.truth(body, dict(zip(head, args, strict=True)))
        return self.worlds[name, args] if name in self.hidden else self.constant(args in self.facts[name])

    def truth(self, formula, binding, flip=False):
        def inner(part, more=None):
            return self.truth(part, binding | (more or {}), flip)

        match formula:
            case ("atom" | "star" as kind, name, args):
                return self.atom(name, tuple(value(t, binding) for t in args)) ^ (flip and kind == "star")
            case ("compare", sign, left, right):
                return self.constant(COMPARE[sign](value(left, binding), value(right, binding)))
            case ("!", part):
                return ~inner(part)
            case ("EXIST" | "FORALL" | "COUNT" as kind, name, part, *test):
                values = [
                    c for c in self.domains[TYPE_OF[name]] if self.exists(part, binding | {name: c}, name)
                ]
                count = sum((inner(part, {name: c}) for c in values), self.constant(False).astype(int))
                sign, bound = {"EXIST": (">=", 1), "FORALL": ("=", len(values))}.get(kind, test)
                return COMPARE[sign](count, bound)
            case ("SUM", name, part, other, sign, bound):
                total = self.constant(False).astype(float)
                for c in self.domains["n"]:
                    if self.exists(part, binding | {name: c}, name):
                        total += inner(part, {name: c}) * self.facts["W"].get((c, c), 0)
                    if other and self.exists(other, binding | {name: c}, name):
                        total -= 2 * inner(other, {name: c})
                return COMPARE[sign](total.round(9), bound)
            case ("BALANCE", name, left, right, sign):
                counts = [sum(inner(own, {name: c}) * 1 for c in self.domains["n"]) for own in (left, right)]
                return COMPARE[sign](*counts)
            case ("=>", left, right):
                return ~inner(left) | inner(right)
            case (sign, *parts):
                return reduce(
                    {"^": operator.and_, "v": operator.or_, "<=>": operator.eq}[sign], map(inner, parts)
                )

    def groundings(self, number):
        """(binding, truth, factor) for each grounding of a rule."""
        _, formula, factor = self.rules[number]
        if formula[0] == "ACYCLIC":
            units = self.domains["n"]
            reach = {pair: self.atom(formula[1], pair) for pair in itertools.product(units, repeat=2)}
            for k, i, j in itertools.product(units, repeat=3):
                reach[i, j] = reach[i, j] | (reach[i, k] & reach[k, j])
            yield {}, ~reduce(operator.or_, (reach[i, i] for i in units)), 1
            return
        names = sorted(free(formula) | set(factor or ()))
        for constants in itertools.product(*(self.domains[TYPE_OF[name]] for name in names)):
            binding = dict(zip(names, constants, strict=True))
            amount = self.facts["W"].get(tuple(binding[name] for name in factor), 0) if factor else 1
            for flip in (
                (False, True)[: 1 + ("'star'" in repr(formula))] if self.exists(formula, binding) else ()
            ):
                yield binding, self.truth(formula, binding, flip), amount

    def allowed(self, rules=None, facts=None):
        """Which worlds satisfy these hard rules and these {(name, args): truth}; by default, all."""
        allowed = self.constant(True)
        for number, (weight, _, _) in enumerate(self.rules):
            if weight is None and (rules is None or f"r{number}" in rules):
                for _, truth, _ in self.groundings(number):
                    allowed &= truth
        if self.exclusive and "L" in self.hidden and (rules is None or "L(n, c!)" in rules):
            for unit in self.domains["n"]:
                allowed &= sum(self.worlds["L", (unit, label)] * 1 for label in self.domains["c"]) == 1
        for (name, args), truth in (self.fixed if facts is None else facts).items():
            allowed &= self.atom(name, args) == truth
        return allowed

    @property
    def fixed(self):
        given = {(n, args): t for n in self.hidden for args, t in self.facts.get(n, {}).items()}
        return given | {(n, a): s > 0 for n in self.scores for a, s in self.scores[n].items() if np.isinf(s)}

    @cached_property
    def totals(self):
        """Each world's score, or -inf."""
        total = np.zeros(2 ** len(self.worlds))
        for name, scores in self.scores.items():
            total += sum(
                score * self.atom(name, args) for args, score in scores.items() if np.isfinite(score)
            )
        for number, (weight, _, _) in enumerate(self.rules):
            for _, truth, amount in self.groundings(number) if weight else ():
                total += weight * amount * truth
        return np.where(self.allowed(), total, -np.inf)

    def number_of(self, solution):
        """Which world a solution is."""
        true = {(name, args) for name in self.hidden for args in solution.true(name)}
        return sum(1 << bit for bit, atom in enumerate(self.worlds) if atom in true)


def random_case(seed):
    rng = random.Random(seed)
    units = rng.choice([[0, 1], [0, 1, 2], [0, 1, 2], [0, 1, 2], [3, 1, 2], [0, 1, 2, 4], [0]])
    case = Case({"n": units, "c": ["A", "B", "C"][: rng.choice([2, 2, 3])]}, {}, rng.random() < 0.6)
    for name in rng.sample(sorted(HIDDEN), len(HIDDEN)):
        case.hidden[name] = HIDDEN[name]
        if sum(len(case.atoms(other)) for other in case.hidden) > 13:
            del case.hidden[name]
    maker = Maker(rng, case)
    for name in ["D", "G", "H"][: rng.choice([0, 1, 2, 3])]:
        maker.define(name)
    case.rules = [maker.rule() for _ in range(rng.randint(1, 5))]
    return with_evidence(rng, case)


def with_evidence(rng, case):
    units = case.domains["n"]
    for name in OBSERVED:
        case.facts[name] = [args for args in case.atoms(name) if rng.random() < 0.5]
    if rng.random() < 0.7:
        case.facts["Same"] = [(unit, unit) for unit in units]
    unit = rng.choice([100, 100, 2, 3])
    case.facts["W"] = {
        args: round(rng.gauss(0, 1) * unit) / unit for args in case.atoms("F") if rng.random() < 0.8
    }
    for name in [name for name in [*case.hidden, *case.definitions] if name not in case.unscored]:
        atoms = case.atoms(name)
        if rng.random() < (0.9 if name in case.hidden else 0.5):
            case.scores[name] = {args: round(rng.gauss(0.3, 1.5), 2) for args in atoms}
            if rng.random() < 0.1:
                case.scores[name][rng.choice(atoms)] = rng.choice([-np.inf, np.inf])
        elif name in case.hidden:
            case.facts[name] = {rng.choice(atoms): rng.random() < 0.5}
    return case


class Maker:
    def __init__(self, rng, case):
        self.rng, self.case = rng, case

    def term(self, kind):
        rng, name = self.rng, self.rng.choice(VARIABLES[kind])
        if rng.random() < 0.1:
            return rng.choice([0, 1, 2] if kind == "n" else ["A", "B"])
        return (name, rng.choice([1, -1])) if kind == "n" and rng.random() < 0.12 else name

    def atom(self, inferred=False):
        names = [*self.case.hidden, *self.case.definitions] * 3 + [*OBSERVED] * (not inferred)
        name = self.rng.choice(names)
        return "atom", name, tuple(self.term(kind) for kind in self.case.types(name))

    def formula(self, depth):
        rng = self.rng
        if not depth or rng.random() < 0.15:
            return self.atom() if rng.random() < 0.7 else ("!", self.atom())
        kind, inner = rng.choice("^^vv><!qqc#S"), self.formula(depth - 1)
        names = sorted(free(inner))
        if kind == "q" and names:
            return rng.choice(["EXIST", "EXIST", "FORALL"]), rng.choice(names), inner
        if kind == "#" and names:
            return "COUNT", rng.choice(names), inner, rng.choice(sorted(COMPARE)), rng.choice([0, 1, 1, 1, 2])
        if kind == "S" and (numbers := [name for name in names if TYPE_OF[name] == "n"]):
            name, other = rng.choice(numbers), self.atom()
            other = other if name in free(other) else None
            return (
                "SUM",
                name,
                inner,
                other,
                rng.choice(sorted(COMPARE)),
                rng.choice([0, 0.5, 1]),
            )
        if kind == "c" and (numbers := [name for name in names if TYPE_OF[name] == "n"]):
            other = rng.choice([*numbers, 1, (rng.choice(numbers), 1)])
            return (
                rng.choice("^v"),
                inner,
                ("compare", rng.choice(sorted(COMPARE)), rng.choice(numbers), other),
            )
        if kind in "><":
            return {">": "=>", "<": "<=>"}[kind], inner, self.formula(depth - 1)
        if kind in "^v":
            return kind, inner, *(self.formula(depth - 1) for _ in range(rng.choice([1, 1, 2])))
        return "!", inner

    def define(self, name):
        shapes = {
            "E": [
                ("EXIST", "j", ("atom", "E", ("i", "j"))),
                ("!", ("EXIST", "i", ("atom", "E", ("i", "j")))),
            ],
            "L": [("^", ("atom", "L", ("i", "a")), ("atom", "L", (("i", 1), "b")))],
        }
        shapes["E"].append(("v", ("atom", "E", ("i", "j")), ("atom", "E", ("j", "i"))))
        usual = [shape for key in self.case.hidden for shape in shapes.get(key, [])]
        body = self.rng.choice(usual) if usual and self.rng.random() < 0.5 else self.formula(2)
        if len(head := sorted(free(body))) <= 3:
            self.case.definitions[name] = head, body

    def pairs(self):
        """The shape that the engine states as one convex cost."""
        rng = self.rng
        _, name, args = first = self.atom(inferred=True)
        if not (names := sorted(free(first))):
            return first
        one = rng.choice(names)
        other = rng.choice([v for v in VARIABLES[TYPE_OF[one]] if v != one])
        second = "atom", name, tuple(other if term == one else term for term in args)
        parts = [first, second] if rng.random() < 0.8 else [("!", first), ("!", second)]
        if TYPE_OF[one] == "n" and rng.random() < 0.25:
            parts.append(("!", ("atom", "Same", (one, other))))
        elif rng.random() < 0.9:
            parts.append(("compare", rng.choice(["<", "<", "!=", "!=", ">", ">="]), one, other))
        if TYPE_OF[one] == "n" and rng.random() < 0.25:
            parts += [("atom", "O", (one,)), ("atom", "O", (other,))][: rng.choice([1, 2, 2])]
        return "!", ("^", *parts)

    def rule(self):
        rng, case = self.rng, self.case
        weight = None if rng.random() < 0.25 else round(rng.gauss(0.5, 1.5), 2)
        graphs = [name for name in [*case.hidden, *case.definitions] if list(case.types(name)) == ["n", "n"]]
        if graphs and rng.random() < 0.25:
            return (
                None if rng.random() < 0.7 else round(rng.uniform(0, 3), 2),
                ("ACYCLIC", rng.choice(graphs)),
                None,
            )
        formula = self.pairs() if rng.random() < 0.25 else self.formula(rng.choice([1, 1, 2, 2, 3]))
        if weight is not None and rng.random() < 0.07:
            formula = rng.choice("^v"), formula, ("star", *self.atom()[1:])
        return (
            weight,
            formula,
            ("i", rng.choice("ij")) if weight is not None and rng.random() < 0.15 else None,
        )
