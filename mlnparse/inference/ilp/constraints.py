"""Linear constraints, first over literals and then over the columns of the matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlnparse.inference.grounding.arrays import (
    Array,
    distinct,
    hashed,
    joined,
    nodes_of,
    of_negations,
    run_starts,
    spread,
    summed,
    totals,
)


@dataclass(frozen=True)
class Rows:
    """lower <= sum of coefficient * variable <= upper, for each row. The first three arrays list the entries.

    A variable is a literal or, past the nodes, an extra column. After `Expansion.expand`, all are columns.
    """

    rows: Array
    variables: Array
    coefficients: Array
    lower: Array
    upper: Array

    @classmethod
    def at_most(cls, upper: Array, *entries: tuple[Array, Array, Array | float]) -> "Rows":
        """`entries` are (rows, variables, coefficients); one coefficient may serve all."""
        return cls(
            joined([rows for rows, _, _ in entries]),
            joined([variables for _, variables, _ in entries]),
            joined([np.full(len(rows), values, float) for rows, _, values in entries]),
            np.full(len(upper), -np.inf),
            upper.astype(float),
        )

    @classmethod
    def stack(cls, parts: Sequence["Rows"]) -> "Rows":
        if len(parts) == 1:
            return parts[0]
        rows, count = [], 0
        for part in parts:
            rows.append(part.rows + count)
            count += len(part)
        fields = ("variables", "coefficients", "lower", "upper")
        return cls(joined(rows), *(joined([getattr(part, name) for part in parts]) for name in fields))

    def __len__(self) -> int:
        return len(self.upper)

    def activity(self, values: Array) -> Array:
        return totals(self.rows, self.coefficients * values[self.variables], len(self))

    def select(self, chosen: Array) -> "Rows":
        """The rows that a mask picks."""
        kept = chosen[self.rows].nonzero()[0]
        rows = (chosen.cumsum() - 1)[self.rows[kept]]
        return Rows(
            rows, self.variables[kept], self.coefficients[kept], self.lower[chosen], self.upper[chosen]
        )

    def tightened(self, integers: int) -> "Rows":
        """Upper bounds in which no 0/1 column, one of the first `integers`, counts for more than it need.

        So 2 x + y >= 1, from a clause on two sums that share x, becomes x + y >= 1 (Savelsbergh 1994).
        """
        sizes = np.abs(self.coefficients)
        if sizes.max(initial=0) <= 1:
            return self
        excess = (totals(self.rows, self.coefficients.clip(0), len(self)) - self.upper)[self.rows]
        cuts = np.where((self.variables < integers) & (excess > 1e-6), sizes - excess, 0).clip(0)
        upper = self.upper - totals(self.rows, cuts * (self.coefficients > 0), len(self))
        return Rows(
            self.rows, self.variables, np.copysign(sizes - cuts, self.coefficients), self.lower, upper
        )

    def merged(self) -> "Rows":
        """With rows that have the same entries, or their negations, as one. Entries must be in order."""
        starts = run_starts(self.rows)
        signs, keys = np.ones(len(self)), hashed(np.arange(len(self)))
        if not len(starts):
            return self
        signs[self.rows[starts]] = np.sign(self.coefficients[starts])
        coefficients = self.coefficients * signs[self.rows]
        entries = hashed(hashed(self.variables) + coefficients.view(np.uint64))
        keys[self.rows[starts]] = np.add.reduceat(entries, starts)
        if len(distinct(keys)) == len(keys):
            return self
        _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
        lower, upper = np.full(len(self), -np.inf), np.full(len(self), np.inf)
        np.maximum.at(lower, firsts[kinds], np.where(signs > 0, self.lower, -self.upper))
        np.minimum.at(upper, firsts[kinds], np.where(signs > 0, self.upper, -self.lower))
        if (lower > upper).any():
            return self
        kept = firsts[kinds] == np.arange(len(self))
        return Rows(self.rows, self.variables, coefficients, lower, upper).select(kept)


@dataclass(frozen=True)
class Groups:
    """Groups of literals; `labels` gives each member's group, in order."""

    labels: Array
    members: Array
    sizes: Array

    @classmethod
    def of(cls, keys: Array, members: Array, smallest: int = 2) -> "Groups":
        order = keys.argsort(kind="stable")
        starts = run_starts(keys[order])
        sizes = keys[order].searchsorted(keys[order[starts]], "right") - starts
        kept, sizes = order[(sizes >= smallest).repeat(sizes)], sizes[sizes >= smallest]
        return cls(np.arange(len(sizes)).repeat(sizes), members[kept], sizes)

    def at_most_one(self) -> Rows:
        return Rows.at_most(np.ones(len(self.sizes)), (self.labels, self.members, 1))


class Expansion:
    """Each node as a constant plus a sum of columns. A node that has a column of its own is that column.

    A disjunction of literals that exclude each other is their sum, and needs no column and no rows.
    """

    def __init__(self, size: int) -> None:
        self.size, self.is_sum = size, np.zeros(size, bool)
        # A node's entries are a run of the last three arrays. Entry 0 serves any node that is a column, and
        # the one slot past the nodes serves every extra column.
        self.constants = np.zeros(size + 1)
        self.starts, self.counts = np.zeros(size + 1, np.intp), np.ones(size + 1, np.intp)
        self.owners, self.columns, self.coefficients = (
            np.zeros(1, np.intp),
            np.zeros(1, np.intp),
            np.ones(1, np.int8),
        )

    def define(self, outputs: Array, gates: Array, inputs: Array) -> None:
        """Make each output literal the sum of its inputs; `gates` gives each input's output, in order."""
        nodes, negated = nodes_of(outputs), outputs < 0
        signs = np.where(negated, -1, 1).astype(np.int8)[gates]
        constants, owners, columns, coefficients = self._substitute(gates, inputs, signs, len(nodes))
        self.constants[nodes] = constants + negated
        self.counts[nodes] = counts = np.bincount(owners, minlength=len(nodes))
        self.starts[nodes] = len(self.columns) + counts.cumsum() - counts
        self.is_sum[nodes] = True
        self.owners = np.concatenate((self.owners, nodes[owners]))
        self.columns = np.concatenate((self.columns, columns))
        self.coefficients = np.concatenate((self.coefficients, coefficients))

    def expand(self, rows: Rows) -> Rows:
        """The same rows over columns, sorted by row, with no entry twice."""
        shift, owners, columns, values = self._substitute(
            rows.rows, rows.variables, rows.coefficients, len(rows)
        )
        keys, values = summed((owners << 32) + columns, values)
        if not values.all():
            keys, values = keys[values != 0], values[values != 0]
        return Rows(keys >> 32, keys & (2**32 - 1), values, rows.lower - shift, rows.upper - shift)

    def _substitute(self, rows: Array, literals: Array, weights: Array, count: int) -> tuple[Array, ...]:
        negated, nodes = literals < 0, nodes_of(literals)
        signed, slots = np.where(negated, -weights, weights), np.minimum(nodes, self.size)
        constants = totals(rows, signed * (self.constants[slots] - negated), count)
        if len(self.columns) == 1 and not self.is_sum.any():
            return constants, rows, nodes, signed
        starts = self.starts[slots]
        sources, items = spread(starts, self.counts[slots])
        columns = self.columns[items] + (nodes * (starts == 0))[sources]
        return constants, rows[sources], columns, signed[sources] * self.coefficients[items]

    def values(self, columns: Array) -> Array:
        """The value of every literal at a point."""
        size, values = self.size, np.empty(2 * self.size)
        np.add(self.constants[:size], columns[:size], out=values[:size])
        if len(self.columns) > 1:
            used = (columns != 0)[self.columns[1:]].nonzero()[0] + 1
            np.add.at(values, self.owners[used], self.coefficients[used] * columns[self.columns[used]])
        np.subtract(1, values[:size], out=of_negations(values))
        return values

    def ranges(self, lower: Array, upper: Array) -> tuple[Array, Array]:
        """The least and the most that each node can be, within bounds on the nodes' own columns."""
        ends = (
            self.coefficients[1:] * lower[self.columns[1:]],
            self.coefficients[1:] * upper[self.columns[1:]],
        )
        least, most = (totals(self.owners[1:], limit(*ends), self.size) for limit in (np.minimum, np.maximum))
        return self.constants[:-1] + lower + least, self.constants[:-1] + upper + most

    def costs(self, gains: Array) -> tuple[Array, float]:
        """What each node's column earns, and a constant, if each node earns its gain."""
        used = (gains != 0)[self.owners].nonzero()[0]
        costs = totals(self.columns[used], self.coefficients[used] * gains[self.owners[used]], self.size)
        return costs + gains * ~self.is_sum, float(self.constants[:-1] @ gains)


class Substitution:
    """An expansion, after which each column of an atom gives way to that of its equivalent literal."""

    def __init__(self, gates: Expansion, literals: Array) -> None:
        self.gates, self.aliases = gates, Expansion(gates.size)
        nodes = (literals != np.arange(len(literals))).nonzero()[0]
        self.aliases.define(nodes, np.arange(len(nodes)), literals[nodes])
        self.is_sum = gates.is_sum | self.aliases.is_sum

    def expand(self, rows: Rows) -> Rows:
        return self.aliases.expand(self.gates.expand(rows))

    def values(self, columns: Array) -> Array:
        values = self.aliases.values(columns)
        return self.gates.values(values)

    def ranges(self, lower: Array, upper: Array) -> tuple[Array, Array]:
        return self.gates.ranges(*self.aliases.ranges(lower, upper))

    def costs(self, gains: Array) -> tuple[Array, float]:
        gains, first = self.gates.costs(gains)
        costs, second = self.aliases.costs(gains)
        return costs, first + second
