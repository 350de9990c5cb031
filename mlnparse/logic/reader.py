"""Reads the statements of a rule file into a `Theory`."""

import re
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter

from mlnparse.errors import InputError, RuleError
from mlnparse.logic import syntax
from mlnparse.logic.checks import Checker, Mentions
from mlnparse.logic.formulas import HYBRID, parse_formula
from mlnparse.logic.source import CONSTANT, NAME, NUMBER, Piece, Statement, lines, read_constant, statements
from mlnparse.logic.syntax import Atom, Call, Constant, Formula, Variable
from mlnparse.logic.theory import Definition, Kind, Predicate, Rule, Theory

MAX_CONSTANTS = 5_000_000
MAX_WEIGHT = 1e9
MAX_STARS = 8

LABEL = re.compile(rf"({NAME})\s*:(?!=)\s*")
DECLARATION = re.compile(rf"(?:(\*)\s*|({NAME})\s+)?({NAME})\s*(?:\(([\w\s,!'-]*)\))?")
_DOMAIN = re.compile(rf"({NAME})\s*=\s*\{{")
_MEMBER = re.compile(rf"[\s,]*(?:(-?\d{{1,15}})[\s,]*\.\.\.?[\s,]*(-?\d{{1,15}})|({CONSTANT})|(\}})|)")
_WEIGHT = re.compile(rf"(?>({NUMBER}))(?!\s*(?:[<>=/%+-]|!=|\*\s))\s*")
_FACTOR = re.compile(rf"\*\s*(?!(?:COUNT|SUM)\s*\([^():]*:)({NAME}\s*\((?:[^()]|\([^()]*\))*\))$")
# The end of a hard rule such as `SUM(...) <= 2 * Budget(x).`, where the real is part of the bound.
_BOUND = re.compile(rf"(?:<|[^=]>|=)\s*{NUMBER}\s*\*\s*$")
_PRACMLN = re.compile(r"[(,]\s*\+?\?\w|\w\?\s*[,)]|^#(?:fixweight|fuzzy|unique)|^-?(?:logx?|float)\(")
_DEFINITION = re.compile(rf"{NAME}\s*(?:\([^()]*\))?\s*:=")


def read_rules(pieces: Sequence[Piece], dialect: str | None) -> Theory:
    """A rule file in our language or in a dialect. A file that needs a dialect gets an error that says so."""
    if dialect is not None:
        from mlnparse.logic.pracmln import translated_rules

        if dialect != "pracmln":
            raise InputError(f"there is no dialect {dialect!r}; choose pracmln, or leave it out")
        return read_theory(translated_rules(pieces))
    try:
        return read_theory(pieces)
    except RuleError as error:
        if any(_PRACMLN.search(line.text) for piece in pieces for line in lines(piece)):
            heading, _, shown = str(error).partition("\n")
            hint = 'If this is a pracmln file, give --dialect pracmln (dialect="pracmln")'
            raise RuleError(f"{heading}. {hint}\n{shown}") from None
        raise


def read_theory(pieces: Iterable[Piece]) -> Theory:
    """Raises `RuleError` at the first mistake."""
    return _Reader(tuple(pieces)).theory


def read_declaration(statement: Statement) -> Predicate | None:
    """The predicate or function that the statement would declare if its name were new."""
    if not (match := DECLARATION.fullmatch(statement.text)):
        return None
    star, prefix, name, inside = match.groups()
    args = [arg.strip() for arg in inside.split(",")] if inside and inside.strip() else []
    if prefix and (prefix == "ACYCLIC" or inside is None):
        return None
    if not all(re.fullmatch(rf"{NAME}\s*!?", arg) for arg in args):
        return None
    kind: Kind = (
        "observed" if star else "hidden" if not prefix else "real" if prefix == "real" else "function"
    )
    exclusive = tuple(position for position, arg in enumerate(args) if arg.endswith("!"))
    if exclusive and prefix:
        raise statement.error("only a predicate that is true or false can have a ! argument; remove the !")
    types = tuple(arg.rstrip("!").rstrip() for arg in args)
    return Predicate(name, types, kind, exclusive, prefix if kind == "function" else None)


class _Reader:
    def __init__(self, pieces: tuple[Piece, ...]) -> None:
        self.constants: dict[str, dict[Constant, None]] = {}
        self.predicates: dict[str, Predicate] = {}
        self.mentions: Mentions = {}
        definitions, formulas = [], []
        for statement in (statement for piece in pieces for statement in statements(piece)):
            if match := _DOMAIN.match(statement.text):
                self.domain(statement, match)
            elif _DEFINITION.match(statement.text):
                definitions.append(statement)
            elif not self.declare(statement):
                formulas.append(statement)
        defined = self.definitions(definitions)
        rules = tuple(map(self.rule, formulas))
        labels: dict[str, Rule] = {}
        for rule in rules:
            if rule.label and (first := labels.setdefault(rule.label, rule)) is not rule:
                line = first.statement.place()[0]
                raise rule.statement.error(f"line {line} already has a rule {rule.label}; rename one")
        constants = {name: tuple(members) for name, members in self.constants.items()}
        self.theory = Theory(pieces, constants, self.predicates, defined, rules, self.mentions)

    def checker(self, statement: Statement) -> Checker:
        return Checker(statement, self.predicates, "int" in self.constants, self.mentions)

    def domain(self, statement: Statement, head: re.Match[str]) -> None:
        members = self.constants.setdefault(head[1], {})
        for match in _MEMBER.finditer(statement.text, head.end()):
            first, last, constant, closing = match.groups()
            if first:
                if not 0 <= int(last) - int(first) < MAX_CONSTANTS - len(members):
                    message = f"a range runs upward, and a type has at most {MAX_CONSTANTS:,} constants"
                    raise statement.error(message, match.start(1))
                members.update(dict.fromkeys(range(int(first), int(last) + 1)))
            elif constant and constant[0].islower():
                message = f'a constant starts in upper case; write {constant.capitalize()} or "{constant}"'
                raise statement.error(message, match.start(3))
            elif constant:
                members[read_constant(constant)] = None
            elif closing and match.end() == len(statement.text):
                return
            else:
                message = "a type lists constants in braces, as in kind = {A, B} or n = {1,...,20}"
                raise statement.error(message, match.end())

    def declare(self, statement: Statement) -> bool:
        """The first appearance of a name declares it; a later one is a formula with no weight."""
        if not (predicate := read_declaration(statement)):
            return False
        if len(predicate.types) > 16:
            raise statement.error("a predicate has at most 16 arguments; split it")
        known = self.predicates.setdefault(predicate.name, predicate)
        if known is not predicate and (predicate.exclusive or predicate.kind in ("real", "function")):
            raise statement.error(f"{predicate.name} is already declared; remove one declaration")
        return known is predicate

    def definitions(self, found: list[Statement]) -> dict[str, Definition]:
        parsed: dict[str, tuple[Statement, Atom, Formula]] = {}
        for statement in found:
            split = statement.text.index(":=")
            head = parse_formula(statement, 0, split)
            if not isinstance(head, Atom) or len(syntax.free_variables(head)) != len(head.args):
                raise statement.error("the left of := takes distinct variables, as in Link(i, j)")
            if not all(isinstance(arg, Variable) for arg in head.args):
                raise statement.error("the left of := takes plain variables, as in Link(i, j)")
            if head.name in parsed:
                raise statement.error(f"{head.name} is already defined; join the two with v, or rename one")
            body = parse_formula(statement, split + 2, len(statement.text.removesuffix(".")))
            parsed[head.name] = statement, head, body
        uses = {
            name: [part.name for part in syntax.walk(body) if isinstance(part, Atom) and part.name in parsed]
            for name, (_, _, body) in parsed.items()
        }
        try:
            return {name: self.definition(*parsed[name]) for name in TopologicalSorter(uses).static_order()}
        except CycleError as error:
            cycle = error.args[1]
            message = f"{' uses '.join(cycle[::-1])}: a definition cannot use itself; state it as hard rules"
            raise parsed[cycle[0]][0].error(message) from None

    def definition(self, statement: Statement, head: Atom, body: Formula) -> Definition:
        names = syntax.free_variables(head)
        checker = self.checker(statement)
        declared = self.predicates.get(head.name)
        if declared and declared.kind != "hidden":
            raise statement.error(f"{head.name} is declared as {declared.kind}, so it cannot be defined")
        body = checker.check(*([head] if declared else []), body)[-1]
        for part in syntax.walk(body):
            if isinstance(part, Variable) and "#" not in part.name and part.name not in names:
                message = f"{part.name} is not on the left of :=; add it there or write EXIST {part.name}"
                raise statement.error(message, part.at)
            if (
                isinstance(part, syntax.Acyclic)
                or getattr(part, "star", False)
                or getattr(part, "plus", False)
            ):
                raise statement.error("ACYCLIC, * and + belong in a rule, not in a definition", part.at)
        for name, arg in zip(names, head.args, strict=True):
            if name not in checker.types:
                raise statement.error(f"{name} has no type; use it on the right of :=", arg.at)
        types = tuple(checker.types[name] for name in names)
        self.predicates[head.name] = Predicate(
            head.name, types, "defined", declared.exclusive if declared else ()
        )
        return Definition(head.name, names, body, checker.types, statement)

    def rule(self, statement: Statement) -> Rule:
        text = statement.text
        label = LABEL.match(text)
        start = label.end() if label else 0
        if re.match(rf"(?:{NUMBER})?:\s*{NUMBER}", text[start:]):
            message = "utilities (weight:utility) are outside plain Markov logic; keep the weight alone"
            raise statement.error(message, start)
        hard = text.endswith(".")
        end = len(text[: len(text) - hard].rstrip())
        weight, span = None, (start, start)
        held = text.startswith("@", start)
        if match := _WEIGHT.match(text, start + held):
            weight, span, start = float(match[1]), match.span(1), match.end()
            if not abs(weight) <= MAX_WEIGHT:
                message = f"a weight is at most {MAX_WEIGHT:g}; end the rule with a full stop to make it hard"
                raise statement.error(message, span[0])
        if re.search(r"\)\s*\*\s*-?\(", text) and re.search(r"\)\s*\^\s*\d|\*\s*\([^=]*\)\s*=", text):
            raise statement.error(HYBRID, text.index("*"))
        name = label[1] if label else " ".join(text[start:end].split())
        factor = self.factor(statement, start, end)
        if hard and factor and _BOUND.search(text, start, factor.at):
            factor = None
        formula = parse_formula(statement, start, text.rindex("*", 0, factor.at) if factor else end)
        if hard and weight is not None:
            message = "a rule has a weight (soft) or a full stop (hard), not both; remove one"
            raise statement.error(message, len(text) - 1)
        if hard and factor:
            raise statement.error(
                "a hard rule has no weight to multiply; compare the number instead", factor.at
            )
        checker = self.checker(statement)
        nodes = checker.check(formula, *([factor] if factor else []))
        parts = list(syntax.walk(nodes[0]))
        for part in parts:
            if isinstance(part, syntax.Acyclic) and (part is not nodes[0] or factor or (weight or 0) < 0):
                message = "ACYCLIC is a whole rule, hard or with a positive weight; give it a line of its own"
                raise statement.error(message, part.at)
        if sum(isinstance(part, Atom) and part.star for part in parts) > MAX_STARS:
            raise statement.error(f"a rule has at most {MAX_STARS} starred atoms; split it", start)
        variables, real = syntax.free_variables(*nodes), nodes[1] if factor else None
        return Rule(
            name,
            label[1] if label else None,
            weight,
            hard,
            nodes[0],
            real,
            variables,
            checker.types,
            statement,
            span,
            held,
        )

    def factor(self, statement: Statement, start: int, end: int) -> Call | None:
        """The real atom of a closing `* Real(x)`, which applies to the whole formula."""
        match = _FACTOR.search(statement.text, start, end)
        before = statement.text[start : match.start()].rstrip() if match else ""
        if not match or not re.search(r"(?:[\w'\")\]])$", before[-1:]) or re.search(r"\Wv$", before[-2:]):
            return None
        atom = parse_formula(statement, match.start(1), end)
        if not isinstance(atom, Atom):
            return None
        declared = self.predicates.get(atom.name)
        if declared and declared.kind == "function":
            return None
        return Call(atom.name, atom.args, at=atom.at)
