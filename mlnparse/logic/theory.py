"""What a rule file declares and states, once it has been read and checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from mlnparse.logic.source import Piece, Statement
from mlnparse.logic.syntax import Call, Constant, Formula

Kind = Literal["hidden", "observed", "real", "defined", "function"]


@dataclass(frozen=True)
class Predicate:
    """A declaration. `types` has one type an argument."""

    name: str
    types: tuple[str, ...]
    kind: Kind
    exclusive: tuple[int, ...] = ()
    """The positions of the `!` arguments."""
    returns: str | None = None
    """The type of a function's value."""

    def arity_message(self, given: int) -> str:
        expected = f"{self.name}({', '.join(self.types)})"
        return f"{self.name} takes {len(self.types)} argument(s), not {given}; write {expected}"


@dataclass(frozen=True)
class Definition:
    """`name(head) := formula`. `types` gives the type of every variable, bound ones too."""

    name: str
    head: tuple[str, ...]
    formula: Formula
    types: Mapping[str, str]
    statement: Statement = field(compare=False, repr=False)


@dataclass(frozen=True)
class Rule:
    """A soft rule, a hard one, or one with no weight yet. An unnamed rule's `name` is its formula."""

    name: str = field(compare=False)
    label: str | None
    """The name as written, if there is one."""
    weight: float | None
    hard: bool
    formula: Formula = field(repr=False)
    factor: Call | None = field(repr=False)
    """The real atom that multiplies the weight."""
    variables: tuple[str, ...] = field(repr=False)
    """The free variables; a grounding gives each a constant."""
    types: Mapping[str, str] = field(repr=False)
    statement: Statement = field(compare=False, repr=False)
    weight_span: tuple[int, int] = field(default=(0, 0), compare=False, repr=False)
    held: bool = False
    """Its weight is written `@1.5`, and learning leaves it alone."""

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Theory:
    """Two theories are equal if they differ only in comments, spacing and the order of declarations."""

    pieces: tuple[Piece, ...] = field(compare=False)
    constants: Mapping[str, tuple[Constant, ...]]
    """For each type, the constants that its `type = {...}` statements list."""
    predicates: Mapping[str, Predicate]
    definitions: Mapping[str, Definition]
    """Each after those that it uses."""
    rules: tuple[Rule, ...]
    mentions: Mapping[str, Mapping[Constant, tuple[Statement, int]]] = field(compare=False)
    """For each type, the constants that formulas use, and where each first stands."""

    @property
    def source(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @cached_property
    def types(self) -> tuple[str, ...]:
        used = [name for p in self.predicates.values() for name in (*p.types, p.returns) if name]
        return tuple(dict.fromkeys([*self.constants, *used]))

    def known_constants(self, type_name: str) -> tuple[Constant, ...]:
        """Those declared, then those that only formulas use."""
        return tuple(dict.fromkeys([*self.constants.get(type_name, ()), *self.mentions.get(type_name, ())]))
