"""Dual fixing (Achterberg et al. 2020), on the rules themselves: atoms that can never pay are false.

For each atom, bound what a world could lose if the atom turned false, whatever the rest of the world is: its
score, any bonus that needs it, any penalty or hard rule that its absence sets off, and the same for each gate
that may turn with it. If that is not above 0, some best world does without the atom.

An edge scored -9 from a sentence that would earn -6 as a root loses at most -9 + 6, so it is dropped. An
atom under an "exactly one" rule could break that rule, so it is kept.
"""

import math
from collections.abc import Iterator

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.presolve.lifted import Feature, LiftedProblem
from mlnparse.inference.presolve.semijoins import allowed_constants, argument_masks
from mlnparse.logic.normal import Conjunction, Gate
from mlnparse.logic.syntax import Atom, Variable


def useless_atoms(lifted: LiftedProblem) -> dict[str, Array]:
    """For each hidden predicate, a flat mask of the atoms that some best world has false, all at once."""
    losses = _Losses(lifted)
    useless = {}
    for name, own in lifted.variables.items():
        gains = lifted.unary.gains[name].reshape(own.shape)
        useless[name] = (gains <= -losses.of(name, False)).reshape(-1)
        for keys in lifted.unary.fixed.get(name, ([], []))[0]:
            useless[name][keys] = False
    return useless


class _Losses:
    """By predicate and truth value, the most that each atom can lose by taking that value. They broadcast."""

    def __init__(self, lifted: LiftedProblem) -> None:
        self.lifted, self.scope, network = lifted, lifted.network.scope, lifted.network
        self._found: dict[tuple[str, bool], Array] = {}
        implied = [Feature(term.conjunction, None) for term in lifted.implied]
        for feature in [*lifted.features, *implied]:
            if not feature.definition and not lifted.is_on_one_atom(feature):
                self._charge_rule(feature)
        for rule, name in network.compiled.acyclic:
            hard = network.compiled.rules[rule].hard
            self._add(name, True, np.array(np.inf if hard else lifted.weights[rule]))
        for name, gate in reversed(list(network.compiled.gate_named.items())):
            shape = self.scope.shape(name)
            if name in lifted.scores:
                self._add(name, False, lifted.scores[name].reshape(shape).clip(0))
                self._add(name, True, (-lifted.scores[name]).reshape(shape).clip(0))
            for truth, keys in zip((False, True), network.evidence.fixed.get(name, ()), strict=False):
                barred = np.zeros(shape)
                barred.reshape(-1)[keys] = np.inf
                self._add(name, truth, barred)
            self._charge_inputs(gate)

    def of(self, name: str, truth: bool) -> Array:
        return self._found.get((name, truth), np.zeros(()))

    def _add(self, name: str, truth: bool, losses: Array) -> None:
        if truth and name in self.lifted.variables:
            return
        self._found[name, truth] = self.of(name, truth) + losses

    def _charge(self, atom: Atom, truth: bool, losses: Array, allowed: dict[str, Array]) -> None:
        """Add losses, which have the atom's axes, wherever its arguments can stand."""
        for axis, mask in enumerate(argument_masks(atom, self.scope, allowed)):
            if mask is not None and not mask.all():
                losses = np.where(mask.reshape(-1, *[1] * (len(atom.args) - axis - 1)), losses, 0)
        self._add(atom.name, truth, losses)

    def _charge_rule(self, feature: Feature) -> None:
        conjunction, weight = feature.conjunction, feature.weight
        values = np.array([-np.inf if weight is None else weight])
        if feature.factor:
            values = values * self.scope.relations[feature.factor.name].values
        cost, bonus = -values.min(initial=0), values.max(initial=0)
        allowed = allowed_constants(conjunction, self.scope)
        for atom, positive in conjunction.atoms:
            times = math.prod(self._sizes_beside(conjunction, atom))
            for truth, amount in ((positive, cost), (not positive, bonus)):
                if amount and times:
                    self._charge(atom, truth, np.array(amount * times), allowed)

    def _sizes_beside(self, conjunction: Conjunction, atom: Atom) -> Iterator[float]:
        """Their product is the most groundings with this atom that hold at once. A label has one value."""
        variables, settled = self.lifted.variables, set(atom.args)
        for other, positive in conjunction.atoms:
            axis = variables[other.name].axis if positive and other.name in variables else None
            if axis is not None and settled.issuperset(other.args[:axis] + other.args[axis + 1 :]):
                settled.add(other.args[axis])
        for name in conjunction.variables:
            if Variable(name) not in settled:
                yield float(self.scope.domains[conjunction.types[name]].size)

    def _charge_inputs(self, gate: Gate) -> None:
        head, shape = gate.head.variables, self.scope.shape(gate.name)
        for term in gate.terms:
            allowed = allowed_constants(term, self.scope)
            for truth in (True, False):
                if not (losses := self.of(gate.name, truth)).any():
                    continue
                for atom, positive in term.atoms:
                    places = [
                        atom.args.index(v) if (v := Variable(name)) in atom.args else None for name in head
                    ]
                    own = _onto(losses, shape, places, len(atom.args))
                    # A weight may have either sign, so an input of a sum may move it either way.
                    for turn in (True, False) if gate.weights else ((truth != gate.negated) == positive,):
                        self._charge(atom, turn, own, allowed)


def _onto(losses: Array, shape: tuple[int, ...], places: list[int | None], axes: int) -> Array:
    """A gate's losses on the axes of an input, summed over the gate's axes that the input lacks."""
    losses = losses.reshape((1,) * (len(shape) - losses.ndim) + losses.shape)
    for axis, place in enumerate(places):
        if place is None:
            losses = losses.sum(axis, keepdims=True) * max(1, shape[axis] // max(1, losses.shape[axis]))
    kept = sorted((place, axis) for axis, place in enumerate(places) if place is not None)
    sizes = {place: losses.shape[axis] for place, axis in kept}
    order = [axis for _, axis in kept] + [axis for axis, place in enumerate(places) if place is None]
    return losses.transpose(order).reshape([sizes.get(place, 1) for place in range(axes)])
