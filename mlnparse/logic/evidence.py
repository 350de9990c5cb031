"""What is known about one problem, apart from the rules."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mlnparse.logic.syntax import Constant


@dataclass(frozen=True, eq=False)
class Evidence:
    """The constants, scores and facts of one problem.

    An array has one axis an argument, in the order of that type's constants.
    """

    domains: Mapping[str, int | Sequence[Constant]] = field(default_factory=dict)
    """For each type, a size (the constants 0 to size - 1) or its constants."""

    scores: Mapping[str, Any] = field(default_factory=dict)
    """Log-odds of a hidden or defined predicate: a NumPy or torch array, or `{tuple: float}`.
    An atom with no score has 0, and an infinite score fixes the atom."""

    facts: Mapping[str, Any] = field(default_factory=dict)
    """The true atoms as tuples, `{tuple: bool}` (None leaves an atom unknown), or a boolean array.
    A `real` predicate takes an array or `{tuple: float}`, and a function `{tuple: constant}`."""

    query: Collection[str] | None = None
    """If given, these predicates are open, and any other with a fact is false unless given."""
