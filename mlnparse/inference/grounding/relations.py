"""The constants of a type, and sets of ground atoms, as arrays of positions."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.logic.syntax import Constant

MAX_KEY = 2**62

# A relation over at most this many atoms is looked up in an array, and a larger one by binary search.
_DENSE = 2**20


class Domain:
    """The constants of one type. Everything else refers to a constant by its position here."""

    def __init__(self, constants: Sequence[Constant]) -> None:
        self.constants = constants
        self.size = len(constants)
        self.counted = isinstance(constants, range)
        """The constants are 0 to size - 1."""

    @cached_property
    def positions(self) -> Mapping[Constant, int]:
        return {constant: position for position, constant in enumerate(self.constants)}

    @cached_property
    def numbers(self) -> Array | None:
        """The constants, if all are integers."""
        if self.counted:
            return np.arange(self.size)
        return None if any(isinstance(c, str) for c in self.constants) else np.array(self.constants, np.int64)

    def locate(self, numbers: Array) -> Array:
        """The position of each number, or -1."""
        if self.counted:
            inside = (numbers >= 0) & (numbers < self.size) & (numbers == np.floor(numbers))
            return np.where(inside, numbers, -1).astype(np.intp)
        distinct, back = np.unique(numbers, return_inverse=True)
        return np.array([self.positions.get(number, -1) for number in distinct.tolist()], np.intp)[back]


class Relation:
    """The atoms of a predicate that are true, or have a value. A key is an atom's place in the flat array."""

    def __init__(self, shape: tuple[int, ...], keys: Array, values: Array | None = None) -> None:
        """`keys` are sorted and distinct."""
        self.shape, self.keys = shape, keys
        self.values = np.ones(len(keys), bool) if values is None else values
        self._indexes: dict[tuple[int, ...], tuple[Array, Array]] = {}
        self._dense: Array | None = None
        self._columns: tuple[Array, ...] | None = None

    @classmethod
    def of_array(cls, shape: tuple[int, ...], flat: Array) -> "Relation":
        keys = flat.nonzero()[0]
        return cls(shape, keys, flat[keys])

    @property
    def columns(self) -> tuple[Array, ...]:
        """The positions of the atoms' constants, one array an argument."""
        if self._columns is None:
            self._columns = unravel(self.keys, self.shape)
        return self._columns

    def at(self, keys: Array) -> Array:
        """The value of each atom: false or 0 if it is absent, as the key -1 always is."""
        if self._dense is None and ((size := math.prod(self.shape)) <= _DENSE or not len(self.keys)):
            dense = np.zeros(min(size, _DENSE) + 1, self.values.dtype)
            dense[self.keys] = self.values
            self._dense = dense
        if self._dense is not None:
            return self._dense[keys if len(self.keys) else np.zeros_like(keys)]
        places = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return self.values[places] * (self.keys[places] == keys)

    def index(self, arguments: tuple[int, ...]) -> tuple[Array, Array]:
        """The atoms sorted by some of their arguments: those arguments' keys, and the order."""
        if arguments not in self._indexes:
            keys = self.columns[arguments[0]]
            for argument in arguments[1:]:
                keys = keys * self.shape[argument] + self.columns[argument]
            order = keys.argsort(kind="stable")
            self._indexes[arguments] = keys[order], order
        return self._indexes[arguments]

    def is_equality(self) -> bool:
        return len(self.keys) == self.shape[0] and bool((self.columns[0] == self.columns[1]).all())


class DenseRelation(Relation):
    """A value for every atom. It is only ever looked up, never joined."""

    def __init__(self, shape: tuple[int, ...], values: Array) -> None:
        self.shape, self.values = shape, values

    def at(self, keys: Array) -> Array:
        return self.values[keys]


def unravel(keys: Array, shape: tuple[int, ...]) -> tuple[Array, ...]:
    if len(shape) < 2 or not len(keys):
        return (keys,) * len(shape)
    return np.unravel_index(keys, shape)


def constants_of(keys: Array, domains: Sequence[Domain]) -> list[tuple[Constant, ...]]:
    """The arguments of the atoms with these keys."""
    positions = unravel(keys, tuple(domain.size for domain in domains))
    columns = [
        column.tolist() if domain.counted else [domain.constants[place] for place in column.tolist()]
        for column, domain in zip(positions, domains, strict=True)
    ]
    return list(zip(*columns, strict=True)) if domains else [()] * len(keys)
