"""Each atom's probability, where a world's is proportional to exp(score) if it breaks no hard rule."""

import math
import time
from collections.abc import Sequence
from functools import reduce

import numpy as np

from mlnparse.errors import InputError, LimitError
from mlnparse.inference.conflicts import infeasible
from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.grounding.relations import constants_of
from mlnparse.inference.local_search.neighbours import square_relations
from mlnparse.inference.local_search.repair import repair
from mlnparse.inference.map_inference import best_world
from mlnparse.inference.marginals.elimination import eliminate
from mlnparse.inference.marginals.factor_graph import Component, Factors
from mlnparse.inference.marginals.mcmc import CHAINS, sample
from mlnparse.inference.problem import Problem
from mlnparse.logic.syntax import Constant

MAX_STATES = 2**20
"""A component with at most this many assignments, or partial worlds at a time, is summed exactly."""

# ...unless assignments times literals pass this.
_MAX_WORK = 10**9
# Chains have not mixed if more than this share of an atom's variance lies between them.
_MAX_BETWEEN = 0.5

Table = dict[tuple[Constant, ...], float]


class Marginals:
    """`marginals["Link"]` maps each atom's arguments to its probability."""

    def __init__(self, problem: Problem, samples: int, seed: int) -> None:
        if not isinstance(samples, int) or samples < 1 or not isinstance(seed, int) or seed < 0:
            raise InputError("samples must be a whole number above 0, and the seed one of 0 or more")
        self._problem, self._samples, self._seed = problem, samples, seed
        self._found: dict[object, tuple[Array, Array]] = {}
        self.error = float(self._compute(problem.network)[1].max())
        """The largest standard error of any probability."""
        self.exact = self.error == 0
        self.inferred = problem.inferred()

    def __getitem__(self, predicate: str) -> Table:
        return self._table(predicate, 0)

    def errors(self, predicate: str) -> Table:
        """Each probability's standard error, from the spread among chains; 0 where it is exact."""
        return self._table(predicate, 1)

    def array(self, predicate: str) -> Array:
        """The probabilities with one axis an argument."""
        return self._flat(predicate, 0).reshape(self._problem.network.scope.shape(predicate))

    def _table(self, name: str, which: int) -> Table:
        values = self._flat(name, which)
        atoms = constants_of(np.arange(len(values)), self._problem.network.domains(name))
        return dict(zip(atoms, values.tolist(), strict=True))

    def _flat(self, name: str, which: int) -> Array:
        if (relation := self._problem.observed(name)) is not None:
            return relation.at(np.arange(math.prod(relation.shape))) * (1.0 - which)
        network = self._problem.showing([name]).network
        return self._compute(network)[which][network.nodes(name)].copy()

    def _compute(self, network: GroundNetwork) -> tuple[Array, Array]:
        if network.compiled not in self._found:
            self._found[network.compiled] = self._probabilities(network)
        return self._found[network.compiled]

    def _probabilities(self, network: GroundNetwork) -> tuple[Array, Array]:
        problem, deadline = self._problem, self._problem.options.deadline()
        factors = Factors(network, problem.weights)
        world = (
            None
            if (factors.false & factors.false[::-1]).any()
            else repair(network, factors.false, factors.gains)
        )
        if world is None:
            if not (outcome := best_world(network, 0 * problem.weights, problem.options, deadline)):
                raise infeasible(problem)
            world = outcome.world
        alone = 0.5 + 0.5 * np.tanh(factors.gains / 2)
        values, errors = np.where(factors.open, alone, world[: factors.size]), np.zeros(factors.size)
        large = []
        for part in factors.split():
            now = time.monotonic()
            if _is_small(part) and now < deadline + 1:
                exact: dict[int, float] | None = _enumerate(part, factors.gains)
            else:
                exact = eliminate(part, factors.gains, _choices(part), MAX_STATES, (now + deadline) / 2)
            if exact is None:
                large.append(part)
            else:
                values[list(exact)] = list(exact.values())
        random, left = np.random.default_rng(self._seed), sum(len(part.atoms) for part in large)
        starts = _starts(factors, world, random, deadline) if large else []
        relations = square_relations(network)
        for part in large:
            now = time.monotonic()
            until, left = now + (deadline - now) * len(part.atoms) / left, left - len(part.atoms)
            nodes, means, spread, between = sample(
                part, factors.gains, starts, relations, self._samples, random, until
            )
            if (between := between[: len(part.atoms)]).max() > _MAX_BETWEEN:
                raise _unmixed(network.written(nodes[between.argmax()]))
            values[nodes], errors[nodes] = means, spread
        return values, errors

    def __repr__(self) -> str:
        return f"<mlnparse.Marginals, {'exact' if self.exact else f'standard error up to {self.error:.2g}'}>"


def _starts(factors: Factors, world: Array, random: np.random.Generator, deadline: float) -> list[Array]:
    """A possible world for each chain, from sparse to dense, so that chains that are stuck disagree."""
    starts, until = [], (3 * time.monotonic() + deadline) / 4
    for lean in random.permutation(np.linspace(-4, 4, CHAINS)):
        merits = factors.gains + lean + random.logistic(size=factors.size)
        start = repair(factors.network, factors.false, merits) if time.monotonic() < until else None
        starts.append(world if start is None else start)
    return starts


def _unmixed(atom: str) -> LimitError:
    return LimitError(
        f"the marginals are too large to sum exactly, and the sampler's chains disagree about {atom}, so no "
        "estimate can be trusted; allow more samples and time, soften the hard rules, or ask for the k best"
    )


def _choices(part: Component) -> list[Sequence[int | None]]:
    """For each independent choice, the atom that each option makes true."""
    grouped = {atom for atoms in part.exactly_one.values() for atom in atoms}
    singles: list[Sequence[int | None]] = [(None, atom) for atom in part.atoms if atom not in grouped]
    return [*part.exactly_one.values(), *singles]


def _is_small(part: Component) -> bool:
    if len(choices := _choices(part)) > 64:
        return False
    states = math.prod(map(len, choices))
    literals = sum(len(f[1]) + 4 for f in part.factors) + sum(len(g[2]) for g in part.gates) + len(part.atoms)
    return states <= MAX_STATES and states * literals <= _MAX_WORK


def _enumerate(part: Component, gains: Array) -> dict[int, float]:
    choices = _choices(part)
    rest = np.arange(math.prod(map(len, choices)))
    truth: dict[int, Array] = {}
    scores, always = np.zeros(len(rest)), np.ones(len(rest), bool)
    for options in choices:
        rest, chosen = np.divmod(rest, len(options))
        truth |= {atom: chosen == number for number, atom in enumerate(options) if atom is not None}

    def holds(literal: int) -> Array:
        return truth[literal] if literal >= 0 else ~truth[~literal]

    for output, threshold, inputs in part.gates:
        held = (holds(literal) * weight for literal, weight in part.weighted(output, inputs))
        enough = sum(held, np.zeros(len(scores), np.int64)) >= threshold
        truth[max(output, ~output)] = enough if output >= 0 else ~enough
    for node in (node for node in truth if gains[node]):
        scores += gains[node] * truth[node]
    for weight, literals in part.factors:
        np.add(scores, weight, out=scores, where=reduce(np.logical_and, map(holds, literals)))
    for gain, edges in part.graphs.values():
        scores[_cyclic([(*ends, truth.get(node, always)) for node, ends in edges.items()], always)] += gain
    shares = np.exp(scores - scores.max())
    shares /= shares.sum()
    return {node: min(1.0, float(shares @ values)) for node, values in truth.items()}


def _cyclic(edges: list[tuple[int, int, Array]], always: Array) -> Array:
    """In which worlds anything is left after constants with no edge onward have been taken away in turn."""
    left = {source: always for source, _, _ in edges}
    while True:
        onward = dict.fromkeys(left, ~always)
        for source, target, truth in edges:
            if target in left:
                onward[source] = onward[source] | (truth & left[target])
        if all(np.array_equal(onward[source], left[source]) for source in left):
            return reduce(np.logical_or, left.values())
        left = onward
