"""Finds the groundings of a conjunction by joining the atoms that are true, never by trying them all.

This is grounding as a relational query (Niu et al. 2011), with the join order chosen greedily. For
`Link(i, j) ^ Link(j, k)`, each true Link(i, j) looks up the true links from its j in a sorted index.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.grounding.arrays import Array, every_pair, joined, matches, spread
from mlnparse.inference.grounding.bindings import Bindings, Scope
from mlnparse.inference.grounding.deadline import check_deadline
from mlnparse.logic.normal import Conjunction, Literal
from mlnparse.logic.syntax import Arithmetic, Atom, Comparison, Term, Value, Variable, free_variables

MAX_GROUNDINGS = 20_000_000
"""The most groundings of one rule that are held in memory."""
MAX_EXAMINED = 1_000_000_000
"""The most partial groundings that one join looks at."""

_CHUNK = 2**18
# Under a low limit chunks may be this small, so that a join past the limit is soon given up.
_SAMPLE = 2**12
# A product with more rows than this is narrowed by binary search, where a comparison allows it.
_BAND = 5_000


@dataclass
class _Step:
    """Binds variables, from an atom's true tuples, a term's value or a whole type; then tests conditions."""

    source: Atom | Term | None
    binds: dict[str, tuple[int, int]]
    """For each variable, the argument that it is read from and the number to take off."""
    known: tuple[int, ...] = ()
    """The atom's arguments that are bound already."""
    tests: list[Literal] = field(default_factory=list)


def too_large(conjunction: Conjunction, count: float, limit: int, what: str = "groundings") -> LimitError:
    message = (
        f"{conjunction.name} would need about {min(count, 1e300):.3g} {what}, and the limit is {limit:,}; "
        "narrow it with observed predicates, use fewer variables, or split the evidence"
    )
    return LimitError(str(conjunction.statement.error(message)))


def join(conjunction: Conjunction, scope: Scope, limit: int = MAX_EXAMINED) -> Iterator[Bindings]:
    """The groundings that satisfy the `given` literals, a chunk at a time.

    Raises `LimitError` as soon as the first chunks show that there would be more than `limit`.
    """
    sizes = [scope.domains[conjunction.types[name]].size for name in conjunction.variables]
    if 0 in sizes:
        return iter(())
    for formula, positive in conjunction.given:
        if positive and isinstance(formula, Atom):
            if not (size := len(scope.relations[formula.name].keys)):
                return iter(())
            sizes.append(size)
    key = tuple([size.bit_length() // 2 for size in sizes])
    if (steps := conjunction.plans.get(key)) is None:
        steps = conjunction.plans[key] = _plan(conjunction, scope)
    return _run(steps, 0, Bindings(conjunction, scope, {}, 1), 1.0, limit)


def join_all(conjunction: Conjunction, scope: Scope, limit: int = MAX_GROUNDINGS) -> Bindings:
    chunks, size = [], 0
    for chunk in join(conjunction, scope, limit):
        chunks.append(chunk)
        if (size := size + chunk.size) > limit:
            raise too_large(conjunction, size, limit)
    if len(chunks) == 1:
        return chunks[0]
    columns = {}
    for name in conjunction.variables:
        check_deadline()
        columns[name] = joined([chunk.columns[name] for chunk in chunks])
    return Bindings(conjunction, scope, columns, size)


def _run(steps: list[_Step], depth: int, rows: Bindings, scale: float, limit: int) -> Iterator[Bindings]:
    """`rows` are about one in `scale` of all those that reach this step."""
    step = steps[depth]
    for extended, share in _extend(step, rows, scale, min(_CHUNK, max(4 * limit, _SAMPLE))):
        for test in step.tests:
            kept = extended.holds(test).nonzero()[0]
            if len(kept) < extended.size:
                extended = extended.take(kept)
        if not extended.size:
            continue
        if depth + 1 < len(steps):
            yield from _run(steps, depth + 1, extended, share, limit)
        elif extended.size * share > limit * (1 if share == 1 else 4):
            raise too_large(rows.conjunction, extended.size * share, limit)
        else:
            yield extended


def _extend(step: _Step, rows: Bindings, scale: float, chunk: int) -> Iterator[tuple[Bindings, float]]:
    scope, types, source = rows.scope, rows.conjunction.types, step.source
    if not step.binds:
        yield rows, scale
        return
    first = next(iter(step.binds))
    if source is not None and not isinstance(source, Atom):
        places = rows.positions(source, types[first])
        rows.columns[first] = places
        yield rows.take((places >= 0).nonzero()[0]), scale
        return
    order = None
    if source is None:
        columns: tuple[Array, ...] = (np.arange(scope.domains[types[first]].size),)
    else:
        relation, signature = scope.relations[source.name], scope.types[source.name]
        columns = relation.columns
    if source is not None and step.known:
        ordered, order = relation.index(step.known)
        keys = rows.keys([source.args[i] for i in step.known], [signature[i] for i in step.known])
        starts, counts = matches(ordered, keys)
        total = int(counts.sum())
    elif (total := rows.size * len(columns[0])) > _BAND and (band := _band(step, rows, columns)):
        starts, counts, order = band
        total = int(counts.sum())
    if total * scale > MAX_EXAMINED:
        raise too_large(rows.conjunction, total * scale, MAX_EXAMINED)
    pieces = min(-(-total // chunk), rows.size)
    for piece in range(pieces):
        check_deadline()
        # Every k-th row, so that each chunk is a fair sample of the whole.
        chosen = np.arange(piece, rows.size, pieces)
        if order is None:
            owners, items = every_pair(len(chosen), len(columns[0]))
        else:
            owners, items = spread(starts[chosen], counts[chosen])
            items = order[items]
        extended = rows.take(owners if pieces == 1 else chosen[owners])
        inside = None
        for name, (argument, shift) in step.binds.items():
            extended.columns[name] = columns[argument][items]
            if shift:
                shifted = Arithmetic("-", (Variable(name), Value(shift)))
                places = extended.columns[name] = extended.positions(shifted, types[name])
                inside = places >= 0 if inside is None else inside & (places >= 0)
        if len(items):
            yield (
                extended if inside is None else extended.take(inside.nonzero()[0]),
                scale * total / len(items),
            )


def _band(step: _Step, rows: Bindings, columns: tuple[Array, ...]) -> tuple[Array, Array, Array] | None:
    """A band join, for `a < b ^ b < c` with b new: each row's start and count in an order of the tuples."""
    types = rows.conjunction.types
    pairs = [
        free_variables(formula)
        for formula, _ in step.tests
        if isinstance(formula, Comparison)
        and formula.operator == "<"
        and all(
            isinstance(arg, Variable) and rows.scope.domains[types[arg.name]].counted for arg in formula.args
        )
    ]
    for name, (argument, shift) in step.binds.items():
        below = [rows.columns[pair[0]] for pair in pairs if pair[-1] == name and pair[0] in rows.columns]
        above = [rows.columns[pair[-1]] for pair in pairs if pair[0] == name and pair[-1] in rows.columns]
        if below and above and not shift:
            order = columns[argument].argsort(kind="stable")
            ordered = columns[argument][order]
            starts = ordered.searchsorted(below[0], "right")
            return starts, np.maximum(ordered.searchsorted(above[0]) - starts, 0), order
    return None


def _plan(conjunction: Conjunction, scope: Scope) -> list[_Step]:
    """Always take the step that is expected to multiply the rows least."""
    pending = {literal: set(free_variables(literal.formula)) for literal in _with_implied_order(conjunction)}
    steps, bound = [_Step(None, {})], set[str]()
    while True:
        for literal in [literal for literal, names in pending.items() if names <= bound]:
            steps[-1].tests.append(literal)
            del pending[literal]
        if not (unbound := [name for name in conjunction.variables if name not in bound]):
            return steps if steps[0].tests or len(steps) == 1 else steps[1:]
        options = [option for literal in pending for option in _options(literal, bound, conjunction, scope)]
        if options:
            _, step, spent = min(options, key=lambda option: option[0])
            del pending[spent]
        else:
            name = min(unbound, key=lambda name: scope.domains[conjunction.types[name]].size)
            step = _Step(None, {name: (0, 0)})
        steps.append(step)
        bound.update(step.binds)


def _with_implied_order(conjunction: Conjunction) -> list[Literal]:
    """The conditions and, for an atom `P(a, c)` under `a < b ^ b < c`, `a < c`: it can be tested earlier."""
    less = {
        formula.args
        for formula, _ in conjunction.given
        if isinstance(formula, Comparison)
        and formula.operator == "<"
        and all(isinstance(arg, Variable) for arg in formula.args)
        and len({conjunction.types[name] for name in free_variables(formula)}) == 1
    }
    while further := {(a, d) for a, b in less for c, d in less if b == c} - less:
        less |= further
    atoms = [formula for formula, positive in conjunction.given if positive and isinstance(formula, Atom)]
    implied = [pair for atom in atoms for pair in permutations(atom.args, 2) if pair in less]
    return [*(Literal(Comparison("<", pair)) for pair in implied), *conjunction.given]


def _options(
    literal: Literal, bound: set[str], conjunction: Conjunction, scope: Scope
) -> Iterator[tuple[float, _Step, Literal]]:
    """Ways to bind variables from a literal: the rows for each row, the step, and the literal."""
    formula = literal.formula
    if isinstance(formula, Comparison) and formula.operator == "=":
        for side, other in (formula.args, formula.args[::-1]):
            if (target := _shifted(side)) and target[0] not in bound and set(free_variables(other)) <= bound:
                value = Arithmetic("-", (other, Value(target[1]))) if target[1] else other
                yield 0.0, _Step(value, {target[0]: (0, 0)}), literal
    if not isinstance(formula, Atom) or not literal.positive:
        return
    relation = scope.relations[formula.name]
    binds: dict[str, tuple[int, int]] = {}
    known, repeated = [], False
    for argument, term in enumerate(formula.args):
        if set(free_variables(term)) <= bound:
            known.append(argument)
        elif (
            not (target := _shifted(term))
            or conjunction.types[target[0]] != scope.types[formula.name][argument]
        ):
            return
        elif target[0] in binds:
            # The tuples would repeat the binding once for each value of this argument.
            repeated = True
        else:
            binds[target[0]] = (argument, target[1])
    if not repeated:
        rows = len(relation.keys) / max(1, math.prod(relation.shape[argument] for argument in known))
        yield rows, _Step(formula, binds, tuple(known)), literal


def _shifted(term: Term) -> tuple[str, int] | None:
    """The variable and the number, if the term is `x`, `x + number` or `x - number`."""
    match term:
        case Variable(name):
            return name, 0
        case Arithmetic("+" | "-" as sign, (Variable(name), Value(int(number)))):
            return name, number if sign == "+" else -number
    return None
