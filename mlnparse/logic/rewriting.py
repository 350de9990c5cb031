"""Edits to a rule file that leave the rest of its text as the user wrote it."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

from mlnparse.errors import LimitError
from mlnparse.logic.reader import LABEL, read_declaration, read_theory
from mlnparse.logic.source import NAME, Piece, Statement, statements, with_includes, write_constant
from mlnparse.logic.syntax import Atom, Constant, Variable, walk
from mlnparse.logic.theory import Rule, Theory

MAX_COPIES = 20_000

# Within one statement, the span to replace and its new text.
Edit = tuple[Statement, int, int, str]


def extended(theory: Theory, pieces: Sequence[Piece]) -> Theory:
    """The theory with more statements. They replace rules of the same name, and may repeat declarations."""
    added = [statement for piece in pieces for statement in statements(piece)]
    labels = {match[1] for statement in added if (match := LABEL.match(statement.text))}
    edits = [_removal(rule.statement) for rule in theory.rules if rule.label in labels]
    repeated = {_squeezed(statement) for statement in added}
    edits += [
        _removal(d.statement) for d in theory.definitions.values() if _squeezed(d.statement) in repeated
    ]
    declared = set(map(read_declaration, added)) & set(theory.predicates.values())
    for statement in (statement for piece in theory.pieces for statement in statements(piece)):
        if (predicate := read_declaration(statement)) in declared:
            declared.remove(predicate)
            edits.append(_removal(statement))
    old = _edited(theory.pieces, edits)
    if old and not old[-1].text.endswith("\n"):
        old[-1] = replace(old[-1], text=old[-1].text + "\n")
    return read_theory([*old, *pieces])


def declared_names(text: str, name: str) -> set[str]:
    """The predicates that a text would declare as a rule file of its own."""
    found = (read_declaration(s) for piece in with_includes(text, name) for s in statements(piece))
    return {predicate.name for predicate in found if predicate}


def reweighted(theory: Theory, weights: Mapping[int, float]) -> Theory:
    """The theory with new weights, by rule number, rounded to four significant digits."""
    edits = []
    for number, weight in weights.items():
        rule = theory.rules[number]
        if (rounded := float(f"{weight:.4g}") + 0.0) != rule.weight:
            text = repr(rounded) + " " * (rule.weight is None)
            edits.append((rule.statement, *rule.weight_span, text))
    return read_theory(_edited(theory.pieces, edits))


def has_copies(rule: Rule) -> bool:
    parts = (part for node in (rule.formula, rule.factor) if node for part in walk(node))
    return not rule.hard and any(
        getattr(part, "plus", False) or getattr(part, "star", False) for part in parts
    )


def expanded(theory: Theory, constants: Mapping[str, Sequence[Constant]]) -> Theory:
    """The theory with each soft rule that has `+` or `*` written out, so that each copy can have a weight."""
    edits = []
    for rule in theory.rules:
        if has_copies(rule):
            copies = _copies(rule, constants)
            newline = "\r\n" if "\r\n" in rule.statement.piece.text else "\n"
            edits.append((rule.statement, 0, len(rule.statement.text), newline.join(copies)))
    return read_theory(_edited(theory.pieces, edits)) if edits else theory


def _copies(rule: Rule, constants: Mapping[str, Sequence[Constant]]) -> list[str]:
    text = rule.statement.text
    parts = [part for node in (rule.formula, rule.factor) if node for part in walk(node)]
    names = list(dict.fromkeys(part.name for part in parts if isinstance(part, Variable) and part.plus))
    stars = [text.rindex("*", 0, part.at) for part in parts if isinstance(part, Atom) and part.star]
    choices: list[Sequence[Constant]] = [constants[rule.types[name]] for name in names]
    choices += [("", "!")] * len(stars)
    if (count := math.prod(map(len, choices))) > MAX_COPIES:
        message = (
            f"+ would make {count:,} rules, and the limit is {MAX_COPIES:,}; use fewer + or fewer constants"
        )
        raise LimitError(str(rule.statement.error(message)))
    spelling = re.compile(rf"\+?\s*{NAME}")
    places = [
        (part.at, spelling.match(text, part.at).end(), names.index(part.name))  # type: ignore[union-attr]
        for part in parts
        if isinstance(part, Variable) and part.name in names
    ]
    copies = []
    for number, choice in enumerate(product(*choices), 1):
        changes = [(start, end, write_constant(choice[which])) for start, end, which in places]
        changes += [(at, at + 1, str(sign)) for at, sign in zip(stars, choice[len(names) :], strict=True)]
        if rule.label:
            suffix = "_".join(str(c) for c in choice[: len(names)])
            plain = re.fullmatch(r"[^\W_]+", suffix.replace("_", "", len(names) - 1)) and not stars
            changes.append((len(rule.label), len(rule.label), f"_{suffix if plain else number}"))
        copy = _spliced(text, changes)
        copies.append(copy if rule.weight is not None else _with_zero(copy))
    return copies


def _with_zero(text: str) -> str:
    start = match.end() if (match := LABEL.match(text)) else 0
    return f"{text[:start]}0 {text[start:]}"


def _squeezed(statement: Statement) -> str:
    return "".join(statement.text.split())


def _removal(statement: Statement) -> Edit:
    """Line breaks stay, so that errors further down still name the right line."""
    return statement, 0, len(statement.text), re.sub(r"[^\r\n]", "", statement.text)


def _edited(pieces: Iterable[Piece], edits: Sequence[Edit]) -> list[Piece]:
    changes: dict[int, list[tuple[int, int, str]]] = {}
    for statement, start, end, text in edits:
        changes.setdefault(id(statement.piece), []).append(
            (statement.start + start, statement.start + end, text)
        )
    return [replace(piece, text=_spliced(piece.text, changes.get(id(piece), []))) for piece in pieces]


def _spliced(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    parts, done = [], 0
    for start, end, new in sorted(changes):
        parts += [text[done:start], new]
        done = end
    return "".join(parts) + text[done:]
