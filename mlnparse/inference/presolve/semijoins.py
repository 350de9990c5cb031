"""Which constants each variable of a conjunction can take at all, by semi-joins on its facts.

Under `Arg(s, r) ^ Continues(r, b)`, r and b keep only the constants that some fact of Continues has. This
costs one pass over the facts, where the join itself could cost their product.
"""

from collections.abc import Mapping

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.bindings import Scope
from mlnparse.logic.normal import Conjunction
from mlnparse.logic.syntax import Atom, Value, Variable


def allowed_constants(
    conjunction: Conjunction, scope: Scope, known: Mapping[str, Array] | None = None
) -> dict[str, Array]:
    """A mask of the constants for each variable that the facts, or `known`, narrow."""
    allowed = dict(known or {})
    for formula, positive in conjunction.given:
        match formula:
            case Atom(name, (Variable(variable),)) if not positive:
                relation = scope.relations[name]
                holds = relation.at(np.arange(relation.shape[0])).astype(bool)
                allowed[variable] = allowed.get(variable, True) & ~holds
    atoms = [formula for formula, positive in conjunction.given if positive and isinstance(formula, Atom)]
    for atom in atoms + atoms[-2::-1]:
        relation = scope.relations[atom.name]
        rows = np.ones(len(relation.keys), bool)
        for mask, column in zip(argument_masks(atom, scope, allowed), relation.columns, strict=True):
            if mask is not None:
                rows &= mask[column]
        for arg, column, size in zip(atom.args, relation.columns, relation.shape, strict=True):
            if isinstance(arg, Variable):
                allowed[arg.name] = np.zeros(size, bool)
                allowed[arg.name][column[rows]] = True
    return allowed


def argument_masks(atom: Atom, scope: Scope, allowed: Mapping[str, Array]) -> list[Array | None]:
    """For each argument, the constants that it can be; None for any."""
    masks: list[Array | None] = []
    for arg, type_name in zip(atom.args, scope.types[atom.name], strict=True):
        domain = scope.domains[type_name]
        if isinstance(arg, Value):
            masks.append(np.arange(domain.size) == domain.positions.get(arg.value, -1))  # type: ignore[arg-type]
        else:
            masks.append(allowed.get(arg.name) if isinstance(arg, Variable) else None)
    return masks
