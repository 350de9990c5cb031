"""The syntax tree of the rule language. `at` is an offset into the statement; equality ignores it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

Constant = int | str


@dataclass(frozen=True)
class Node:
    at: int = field(default=0, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Variable(Node):
    name: str
    plus: bool = False
    """Written `+x`: learning gives each of its constants a weight."""


@dataclass(frozen=True)
class Value(Node):
    value: Constant | float


@dataclass(frozen=True)
class Call(Node):
    """The value of a function or of a `real` predicate."""

    name: str
    args: tuple[Term, ...]


@dataclass(frozen=True)
class Arithmetic(Node):
    operator: str
    args: tuple[Term, Term]


@dataclass(frozen=True)
class Atom(Node):
    name: str
    args: tuple[Term, ...]
    star: bool = False
    """Written `*P(x)`: the rule has one copy with the atom and one with its negation."""


@dataclass(frozen=True)
class Comparison(Node):
    operator: str
    args: tuple[Term, Term]


@dataclass(frozen=True)
class Within(Node):
    """The one term in `args` is a constant of `type`."""

    type: str
    args: tuple[Term]


@dataclass(frozen=True)
class Connective(Node):
    """`!`, `^`, `v` or `<=>` over `args`. An implication is stored as a disjunction."""

    operator: str
    args: tuple[Formula, ...]


@dataclass(frozen=True)
class Exists(Node):
    """`FORALL x F` is stored as `!EXIST x !F`."""

    variables: tuple[str, ...]
    args: tuple[Formula]


@dataclass(frozen=True)
class Count(Node):
    """`COUNT(variables: args[0]) operator args[1]`."""

    variables: tuple[str, ...]
    operator: str
    args: tuple[Formula, Term]


@dataclass(frozen=True)
class Sum(Node):
    """The term `args[1]`, added up over the bindings of `variables` that make `args[0]` true."""

    variables: tuple[str, ...]
    args: tuple[Formula, Term]


@dataclass(frozen=True)
class Linear(Node):
    """`args[1] + args[2] + ... operator args[0]`: sums on the left, and a term on the right."""

    operator: str
    args: tuple[Any, ...]


@dataclass(frozen=True)
class Acyclic(Node):
    name: str


Term = Variable | Value | Call | Arithmetic
Formula = Atom | Comparison | Within | Connective | Exists | Count | Linear | Acyclic


def negation(formula: Formula) -> Formula:
    if isinstance(formula, Connective) and formula.operator == "!":
        return formula.args[0]
    return Connective("!", (formula,), at=formula.at)


def conjunction(*parts: Formula) -> Formula:
    return parts[0] if len(parts) == 1 else Connective("^", parts)


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, in reading order."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(getattr(node, "args", ())))


def rebuild(node: Any, change: Callable[[Any], Any]) -> Any:
    """The node with `change` applied to each of its children."""
    return replace(node, args=tuple(map(change, node.args))) if hasattr(node, "args") else node


def free_variables(*nodes: Node) -> tuple[str, ...]:
    """The variables that no quantifier binds, in order of first appearance."""
    names: dict[str, None] = {}
    for node in nodes:
        if isinstance(node, Variable):
            names[node.name] = None
        else:
            bound = getattr(node, "variables", ())
            names.update((n, None) for n in free_variables(*getattr(node, "args", ())) if n not in bound)
    return tuple(names)


def substitute(node: Any, terms: dict[str, Term]) -> Any:
    """Put terms in the place of variables. Bound variables must have been renamed apart."""
    if isinstance(node, Variable):
        return terms.get(node.name, node)
    return rebuild(node, lambda child: substitute(child, terms))
