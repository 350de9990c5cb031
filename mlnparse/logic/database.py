"""Reads Alchemy's `.db` files, where a line may also start with a probability or give a real's value."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from mlnparse.errors import InputError
from mlnparse.files import read_text
from mlnparse.logic.evidence import Entries, Evidence
from mlnparse.logic.source import (
    CONSTANT,
    MAX_CHARACTERS,
    NAME,
    NUMBER,
    Piece,
    Statement,
    lines,
    nearest,
    read_constant,
    write_atom,
)
from mlnparse.logic.syntax import Constant
from mlnparse.logic.theory import Predicate, Theory

_LINE = re.compile(
    rf"(?:(?P<result>{CONSTANT})\s*=\s*|(?P<number>{NUMBER})\s+)?(?P<sign>[!?])?\s*(?P<name>{NAME})\s*"
    rf"(?:\((?P<args>\s*(?:(?:{CONSTANT})\s*(?:,\s*(?:{CONSTANT})\s*)*)?)\))?"
    rf"(?:\s*=\s*(?P<value>{NUMBER}|{CONSTANT}))?\s*\.?"
)
_CONSTANT = re.compile(CONSTANT)


def read_database(
    theory: Theory, paths: Iterable[str | os.PathLike[str]], query: Sequence[str] | None, dialect: str | None
) -> Evidence:
    pieces = [Piece(str(path), read_text(path, limit=4 * MAX_CHARACTERS)) for path in paths]
    if dialect:
        from mlnparse.logic.pracmln import translated_facts

        pieces = list(map(translated_facts, pieces))
    return parse_database(theory, pieces, query)


def parse_database(theory: Theory, pieces: Iterable[Piece], query: Sequence[str] | None = None) -> Evidence:
    """A type's constants are those of the rules, then those that the lines use. Raises `RuleError`."""
    for name in query or ():
        if name not in theory.predicates:
            raise InputError(
                f"the query names {name}, which the rules lack; {nearest(name, theory.predicates)}"
            )
    reader = _Reader(theory, query or ())
    for piece in pieces:
        for line in lines(piece):
            reader.read(line)
    domains: dict[str, Any] = {}
    for name, seen in reader.constants.items():
        if seen:
            domains[name] = list(seen) if any(isinstance(c, str) for c in seen) else sorted(seen)
    return Evidence(domains, reader.scores, reader.facts, query)


def read_atom(theory: Theory, text: str, name: str) -> tuple[str, tuple[Constant, ...]]:
    """The predicate and arguments of one ground atom. `name` says in an error where it came from."""
    reader = _Reader(theory, ())
    reader.read(Statement(text.strip(), Piece(name, text.strip()), 0))
    if not reader.facts:
        raise InputError(f"{name} takes an atom with no probability")
    ((predicate, atoms),) = reader.facts.items()
    return predicate, next(iter(atoms))


class _Reader:
    def __init__(self, theory: Theory, query: Sequence[str]) -> None:
        self.predicates, self.query = theory.predicates, query
        self.constants = {name: dict.fromkeys(theory.known_constants(name)) for name in theory.types}
        self.scores: dict[str, Entries] = {}
        self.facts: dict[str, Entries] = {}
        self._spelt: dict[str, Constant] = {}

    def read(self, line: Statement) -> None:
        if not (match := _LINE.fullmatch(line.text)):
            raise line.error(
                "a line gives one atom, as in Friends(Anna, Bob), !Smokes(Bob) or 0.8 Link(1, 2)"
            )
        if not (predicate := self.predicates.get(match["name"])):
            message = f"unknown predicate {match['name']}; {nearest(match['name'], self.predicates)}"
            raise line.error(message, match.start("name"))
        texts = _CONSTANT.findall(match["args"] or "")
        if len(texts) != len(predicate.types):
            raise line.error(predicate.arity_message(len(texts)), match.start("name"))
        args = tuple([self.constant(line, *pair) for pair in zip(texts, predicate.types, strict=True)])
        value = match["result"] or match["value"]
        if predicate.kind in ("real", "function"):
            self.fact(line, predicate, args, self.value(line, predicate, match))
        elif value:
            raise line.error(f"{predicate.name} is true or false, and has no value; remove the =")
        elif match["number"]:
            self.probability(line, predicate, args, float(match["number"]), match["sign"])
        else:
            self.fact(line, predicate, args, None if match["sign"] == "?" else match["sign"] != "!")

    def constant(self, line: Statement, text: str, type_name: str) -> Constant:
        if (constant := self._spelt.get(text)) is None:
            if text[0].islower():
                at = re.search(rf"(?<![\w'-]){re.escape(text)}(?![\w'-]|\s*\()", line.text)
                message = f'a constant starts in upper case; write {text[0].upper()}{text[1:]} or "{text}"'
                raise line.error(message, at.start() if at else 0)
            constant = self._spelt[text] = read_constant(text)
        self.constants[type_name][constant] = None
        return constant

    def value(self, line: Statement, predicate: Predicate, match: re.Match[str]) -> Any:
        given = [text for text in (match["result"], match["number"], match["value"]) if text]
        if len(given) == 1 and not match["sign"]:
            if predicate.returns and not match["number"] and _CONSTANT.fullmatch(given[0]):
                return self.constant(line, given[0], predicate.returns)
            if not predicate.returns and re.fullmatch(NUMBER, given[0]):
                return float(given[0])
        example = f"Anna = {predicate.name}(...)" if predicate.returns else f"{predicate.name}(...) = 0.5"
        raise line.error(f"{predicate.name} needs one value, as in {example}")

    def probability(
        self,
        line: Statement,
        predicate: Predicate,
        args: tuple[Constant, ...],
        number: float,
        sign: str | None,
    ) -> None:
        if not 0 <= number <= 1 or sign == "?":
            raise line.error("a probability is from 0 to 1, and stands before an atom or its negation")
        if predicate.kind == "observed" and predicate.name not in self.query:
            raise line.error(
                f"{predicate.name} is observed, so it is true or false; remove its * to infer it"
            )
        odds = math.log(number) - math.log1p(-number) if 0 < number < 1 else math.inf if number else -math.inf
        scores = self.scores.setdefault(predicate.name, {})
        scores[args] = scores.get(args, 0) + (-odds if sign else odds)
        if math.isnan(scores[args]):
            raise line.error(
                f"an earlier line says the opposite of {write_atom(predicate.name, args)}; remove one"
            )

    def fact(self, line: Statement, predicate: Predicate, args: tuple[Constant, ...], value: Any) -> None:
        if self.facts.setdefault(predicate.name, {}).setdefault(args, value) != value:
            raise line.error(
                f"an earlier line says otherwise of {write_atom(predicate.name, args)}; remove one"
            )
