"""A table of groundings, and the value of any term or condition on it."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.relations import Domain, Relation
from mlnparse.logic.checks import written
from mlnparse.logic.normal import Conjunction, Literal
from mlnparse.logic.syntax import Arithmetic, Atom, Call, Comparison, Term, Value, Variable
from mlnparse.logic.theory import Predicate

_OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}


@dataclass(frozen=True)
class Scope:
    """What names mean. A function's relation holds the positions of its values."""

    domains: Mapping[str, Domain]
    relations: Mapping[str, Relation]
    types: Mapping[str, tuple[str, ...]]
    predicates: Mapping[str, Predicate]

    def shape(self, name: str) -> tuple[int, ...]:
        return tuple([self.domains[type_name].size for type_name in self.types[name]])


class Bindings:
    """`size` groundings of a conjunction's variables: for each variable, the positions of its constants.

    Columns may also be arrays that broadcast against each other, with a `size` of 1.
    """

    __slots__ = ("columns", "conjunction", "scope", "size")

    def __init__(self, conjunction: Conjunction, scope: Scope, columns: dict[str, Array], size: int) -> None:
        self.conjunction, self.scope, self.columns, self.size = conjunction, scope, columns, size

    def take(self, rows: Array) -> "Bindings":
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Bindings(self.conjunction, self.scope, columns, len(rows))

    def keys(self, args: Sequence[Term], types: Sequence[str]) -> Array:
        """The key of the atom with these arguments, or -1 where one falls outside its type."""
        keys: Any = None
        outside: Any = None
        for term, type_name in zip(args, types, strict=True):
            if isinstance(term, Variable):
                places = self.columns[term.name]
            else:
                places = self.positions(term, type_name)
                outside = places < 0 if outside is None else outside | (places < 0)
            keys = places if keys is None else keys * self.scope.domains[type_name].size + places
        if keys is None:
            return np.zeros(self.size, np.intp)
        return keys if outside is None else np.where(outside, -1, keys)

    def variable_keys(self, names: Sequence[str]) -> Array:
        """One number for each combination of these variables' constants."""
        return self.keys([Variable(name) for name in names], [self.conjunction.types[name] for name in names])

    def value(self, node: Atom | Call) -> Array:
        relation = self.scope.relations[node.name]
        return relation.at(self.keys(node.args, self.scope.types[node.name.rstrip("!")]))

    def holds(self, literal: Literal) -> Array:
        formula, positive = literal
        if isinstance(formula, Comparison):
            return self._compare(formula)
        if isinstance(formula, Atom):
            truth = self.value(formula).astype(bool, copy=False)
        else:
            truth = self.positions(formula.args[0], formula.type) >= 0
        return truth if positive else ~truth

    def positions(self, term: Term, type_name: str) -> Array:
        """Where the term's value stands among the constants of a type, or -1."""
        domain = self.scope.domains[type_name]
        if isinstance(term, Value):
            return np.full(self.size, domain.positions.get(term.value, -1))  # type: ignore[arg-type]
        if (own := self._type(term)) is None:
            return domain.locate(self.numbers(term))
        places = self.columns[term.name] if isinstance(term, Variable) else self.value(term)  # type: ignore[arg-type]
        if own == type_name:
            return places
        constants = self.scope.domains[own].constants
        return np.array([*(domain.positions.get(constant, -1) for constant in constants), -1])[places]

    def numbers(self, term: Term) -> Array:
        if isinstance(term, Arithmetic):
            left, right = (self.numbers(part).astype(float) for part in term.args)
            if term.operator in _OPERATORS:
                return _OPERATORS[term.operator](left, right)
            # x / 0 is 0 and x % 0 is x, so that every grounding is either true or false.
            quotient = np.divide(left, right, out=np.zeros(np.broadcast(left, right).shape), where=right != 0)
            if term.operator == "%":
                return left - right * np.floor(quotient)
            return np.floor(quotient) if self._is_integer(term) else quotient
        if isinstance(term, Value):
            if not isinstance(term.value, str):
                return np.full(self.size, term.value)
            raise self.conjunction.statement.error(f"{term.value} is not a number; one is needed", term.at)
        values = self.columns[term.name] if isinstance(term, Variable) else self.value(term)
        if (type_name := self._type(term)) is None or self.scope.domains[type_name].counted:
            return values
        if (numbers := self.scope.domains[type_name].numbers) is None:
            message = f"{written(term.name)} is used as a number, but not every {type_name} is an integer"
            raise self.conjunction.statement.error(message, term.at)
        return numbers[values] if len(numbers) else values

    def _type(self, term: Term) -> str | None:
        """The type of a variable or a function's value. Other terms are plain numbers or constants."""
        if isinstance(term, Variable):
            return self.conjunction.types[term.name]
        return self.scope.predicates[term.name].returns if isinstance(term, Call) else None

    def _is_integer(self, term: Term) -> bool:
        if isinstance(term, Arithmetic):
            return all(map(self._is_integer, term.args))
        return isinstance(term.value, int) if isinstance(term, Value) else self._type(term) is not None

    def _compare(self, comparison: Comparison) -> Array:
        """Integers compare by value, and names by their order in their type."""
        left, right = comparison.args
        test = _OPERATORS[comparison.operator]
        types = self._type(left), self._type(right)
        named = [name for name in types if name and self.scope.domains[name].numbers is None]
        words = [term for term in (left, right) if isinstance(term, Value) and isinstance(term.value, str)]
        if len(words) == 2:
            return np.full(self.size, test(words[0].value, words[1].value))
        type_name = named[0] if named else types[0] or types[1]
        by_position = comparison.operator in ("=", "!=") or types[0] == types[1] or words
        if type_name and (named or words) and by_position:
            return test(self.positions(left, type_name), self.positions(right, type_name))
        return test(self.numbers(left), self.numbers(right))
