"""Chooses an exact algorithm for each component, and runs them all on a batch of scores and weights."""

import time
from collections.abc import Collection, Hashable, Mapping
from functools import reduce

import numpy as np

from mlnparse.errors import LimitError
from mlnparse.inference.grounding.arrays import NONE, Array, nodes_of, spread
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.marginals.exact.chains import Chains, Singles, as_path
from mlnparse.inference.marginals.exact.copies import Copies, shape_of
from mlnparse.inference.marginals.exact.elimination import Elimination, elimination_order
from mlnparse.inference.marginals.exact.features import Features
from mlnparse.inference.marginals.exact.forests import as_forest
from mlnparse.inference.marginals.exact.model import Algorithm, Component
from mlnparse.inference.marginals.exact.obstacles import obstacle
from mlnparse.inference.marginals.exact.tables import CONSTANT, JOINT, UNARY, Tables
from mlnparse.inference.marginals.exact.trellis import Trellis, as_trellis

MAX_STATES = 2**20
"""The most cells in one step of elimination, and the most partial worlds at a time."""
_FEWEST_COPIES = 2
_MOST_COPIES = 2_000

Inputs = Mapping[str, Array]
"""Scores by predicate and values by real, each flat, with a row for each example or one for all."""


def not_exact(reason: str) -> LimitError:
    return LimitError(
        f"the sum over all worlds cannot be exact: {reason}. For gradients through any rules, call "
        "mlnparse.Layer(program), which runs SparseMAP, or use its sparsemap_loss or margin_loss"
    )


class Plan:
    """How to sum over the worlds of a ground program, whatever its scores and weights are."""

    def __init__(
        self,
        network: GroundNetwork,
        rules: Collection[int],
        scored: Collection[str],
        reals: Collection[str] = (),
        ruled_out: Array = NONE,
        deadline: float = np.inf,
    ) -> None:
        """Only these `rules` count, and only the predicates `scored` and the `reals` take values later."""
        tables = Tables(Features(network, rules, scored, reals, ruled_out))
        self.base, self.feasible = network.circuit.base, tables.feasible
        self.algorithms: list[Algorithm] = []
        self.unsolved = np.zeros(network.circuit.size, bool)
        """A mask of the nodes in components that no algorithm takes."""
        self.obstacle = ""
        """What keeps the first of those from being summed."""
        self.size = network.circuit.size
        """About how many nodes, cells and indices it keeps in memory."""
        if not self.feasible:
            return
        self.model, self.contributions, variables = tables.model, tables.contributions, tables.variables
        self._owners, self._states = variables.of[: self.base].clip(0), variables.state[: self.base].copy()
        self._states[tables.features.circuit.false[::-1][: self.base]] = 0
        self._sizes, self._starts = variables.sizes, variables.starts
        self._hard = self.model.unary.any(), self.model.joint.any(), False
        self._owners[self._sizes[self._owners] == 1] = 0
        failed = self._choose(tables, deadline)
        self.size += len(self.model.joint) + sum(len(own.cells) for own in self.contributions)
        self.size += sum(own.size for own in self.algorithms if isinstance(own, Trellis))
        if failed.any():
            self.unsolved = tables.reading(failed)[: network.circuit.size]
            self.obstacle = obstacle(tables, tables.homes(), int(failed.argmax()))

    def _choose(self, tables: Tables, deadline: float) -> Array:
        model, failed = self.model, tables.too_large.copy()
        alone, parts = tables.split()
        for size in np.unique(self._sizes[alone]):
            self.algorithms.append(Singles(model, alone[self._sizes[alone] == size]))
        paths: dict[tuple[int, int], list[Component]] = {}
        shapes: dict[Hashable, list[int]] = {}
        rest = []
        for label, part in parts.items():
            if MAX_STATES and (path := as_path(model, part)):
                size = max(model.sizes[variable] for variable in path.variables)
                paths.setdefault((len(path.variables), size), []).append(path)
            else:
                shapes.setdefault(shape_of(model, part) if MAX_STATES else None, []).append(label)
        for shape, labels in shapes.items():
            if shape is not None and len(labels) >= _FEWEST_COPIES:
                for first in range(0, len(labels), _MOST_COPIES):
                    batch = labels[first : first + _MOST_COPIES]
                    self.algorithms.append(Copies(model, [parts[label] for label in batch]))
            else:
                rest += labels
        for label in sorted(rest):
            if algorithm := self._algorithm(parts[label], deadline):
                self.algorithms.append(algorithm)
            else:
                failed[label] = True
        self.algorithms += [Chains(model, own, size) for (_, size), own in paths.items()]
        return failed

    def _algorithm(self, part: Component, deadline: float) -> Algorithm | None:
        if part.variables and self.model.defined[part.variables].all():
            # With no atom among them, these have just one world, and there is nothing to sample.
            return as_trellis(self.model, part, 2 ** len(part.variables), np.inf)
        if not part.variables:
            return Elimination(self.model, part, [])
        if (now := time.monotonic()) > deadline + 1 or not MAX_STATES:
            return None
        if forest := as_forest(self.model, part, MAX_STATES):
            return forest
        if (order := elimination_order(self.model, part, MAX_STATES)) is not None:
            return Elimination(self.model, part, order)
        return as_trellis(self.model, part, MAX_STATES, max((now + deadline) / 2, now + 0.1))

    def require_exact(self) -> None:
        if self.obstacle:
            raise not_exact(self.obstacle)

    def potentials(self, weights: Array, inputs: Inputs, batch: int) -> list[Array]:
        """Each bank's log potentials, which may be a view of the inputs. Only `JOINT` is shared."""
        banks = self.model.unary[None], self.model.joint[None], np.zeros((1, 1))
        parts = [[bank] if hard else [] for bank, hard in zip(banks, self._hard, strict=True)]
        for own in self.contributions:
            if own.source is None or own.source in inputs:
                parts[own.bank].append(own.potentials(weights, inputs.get(own.source or "")))
        found = [reduce(np.add, own or [bank]) for own, bank in zip(parts, banks, strict=True)]
        return [
            own.repeat(batch, 0) if len(own) < batch and n != JOINT else own for n, own in enumerate(found)
        ]

    def clamp(self, banks: list[Array], ruled_out: list[Array]) -> None:
        """Put -inf wherever a literal holds that is ruled out, of each example's atoms."""
        unary, constant = banks[UNARY], banks[CONSTANT] = banks[UNARY].copy(), banks[CONSTANT].copy()
        literals = np.concatenate(ruled_out)
        examples = np.arange(len(ruled_out)).repeat([len(own) for own in ruled_out])
        owners, states = self._owners[nodes_of(literals)], self._states[nodes_of(literals)]
        constant[examples[(owners == 0) & ((states == 0) == (literals >= 0))]] = -np.inf
        false, true = (owners > 0) & (literals >= 0) & (states >= 0), (owners > 0) & (literals < 0)
        unary[examples[false], (self._starts[owners] + states)[false]] = -np.inf
        examples, owners, states = examples[true], owners[true], states[true]
        which, cells = spread(self._starts[owners], self._sizes[owners])
        other = cells - self._starts[owners][which] != states[which]
        unary[examples[which[other]], cells[other]] = -np.inf

    def sample(self, unary: Array, joint: Array, count: int, random: np.random.Generator) -> Array:
        """Independent worlds under one example's potentials: the truth of the atoms, as (draw, node)."""
        states = np.zeros((count, len(self._sizes)), np.intp)
        with np.errstate(divide="ignore"):
            for algorithm in self.algorithms:
                algorithm.sample(unary, joint, states, random)
        return states[:, self._owners] == self._states


class Sum:
    """`log_z` for each example of a batch, and its gradient."""

    def __init__(
        self, plan: Plan, weights: Array, inputs: Inputs, batch: int, ruled_out: list[Array] | None = None
    ) -> None:
        self.plan, self.weights, self.inputs = plan, weights, inputs
        banks = plan.potentials(weights, inputs, batch)
        if ruled_out is not None:
            plan.clamp(banks, ruled_out)
        self.unary, self.joint, constant = banks
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            runs = [algorithm.run(self.unary, self.joint) for algorithm in plan.algorithms]
        self.log_z: Array = reduce(np.add, [log_z for log_z, _ in runs], constant[:, 0])
        self._backwards = [backward for _, backward in runs]

    def gradients(
        self, scale: Array, sizes: Mapping[str, int], of_weights: bool
    ) -> tuple[Array, dict[str, Array]]:
        """That of `scale @ log_z` by the weights, and by the inputs named in `sizes`, in their shapes.

        For a predicate that has no scores, and for a `scale` of 1, it is the first example's marginals.
        """
        banks = np.zeros(self.unary.shape), np.zeros(self.joint.shape), scale[:, None].copy()
        for backward in self._backwards:
            backward(scale, banks[UNARY], banks[JOINT])
        by_rule, found = np.zeros(len(self.weights)), dict[str, Array]()
        for own in self.plan.contributions:
            name, marginals = own.source or "", banks[own.bank]
            if not (name in sizes or (of_weights and own.weighted)):
                continue
            values = self.inputs.get(name)
            if len(marginals) > 1 and (values is None or len(values) == 1):
                marginals = marginals.sum(0, keepdims=True)
            if of_weights and own.weighted:
                by_rule += own.by_rule(marginals, values, len(by_rule))
            if name in sizes:
                more = own.by_key(marginals, self.weights, sizes[name])
                found[name] = found[name] + more if name in found else more
        for name in sizes.keys() - found.keys():
            found[name] = np.zeros(self.inputs[name].shape if name in self.inputs else (1, sizes[name]))
        return by_rule, found
