"""Metropolis-Hastings over one component.

Hard rules can wall the possible worlds off from each other. So the chain may break them at a price, and
only the worlds that break none are counted. Those have exactly the right distribution, whatever the price.
"""

import math
import time
from collections import defaultdict

import numpy as np

from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.cycles import Graph, strong_components
from mlnparse.inference.local_search.neighbours import reassignments
from mlnparse.inference.marginals.estimates import estimates
from mlnparse.inference.marginals.factor_graph import Component

CHAINS = 8
# Shorter chains could not be told from stuck ones.
_FEWEST_SWEEPS = 50
_STRETCHES = 4


class _State:
    """A world, with counters that make a flip cost only as much as the factors that it touches."""

    def __init__(self, part: Component, gains: Array, world: Array) -> None:
        self.nodes = part.atoms + [max(output, ~output) for output, _, _ in part.gates]
        place = {node: number for number, node in enumerate(self.nodes)}
        self.values = bytearray(world[self.nodes].tobytes())
        self.gains = gains[self.nodes].tolist()
        # These are indexed by a literal: twice the node's place, plus the value at which it holds.
        self.soft: list[list[int]] = [[] for _ in range(2 * len(place))]
        self.hard: list[list[int]] = [[] for _ in range(2 * len(place))]
        self.feeds: list[list[tuple[int, int]]] = [[] for _ in range(2 * len(place))]

        def index(literal: int) -> int:
            return 2 * place[max(literal, ~literal)] + (literal >= 0)

        truth = {literal: bool(world[literal]) for node in self.nodes for literal in (node, ~node)}
        self.weights = [weight for weight, _ in part.factors]
        self.missing = [sum([not truth[literal] for literal in literals]) for _, literals in part.factors]
        for number, (weight, literals) in enumerate(part.factors):
            for literal in literals:
                (self.hard if weight == -math.inf else self.soft)[index(literal)].append(number)
        # By a gate's place: how many more of its inputs hold than it needs.
        self.surplus = [0] * len(place)
        for output, threshold, inputs in part.gates:
            self.surplus[index(output) // 2] = -threshold
            for literal, amount in part.weighted(output, inputs):
                self.surplus[index(output) // 2] += truth[literal] * amount
                self.feeds[index(literal)].append((index(output) // 2, amount))
        self.graphs: list[tuple[float, Graph]] = []
        self.edges: dict[int, list[tuple[Graph, int, int]]] = {}
        for gain, edges in part.graphs.values():
            graph: Graph = defaultdict(dict)
            self.graphs.append((gain, graph))
            for node, (source, target) in edges.items():
                if world[node]:
                    graph[source][target] = 1
                if node in place:
                    self.edges.setdefault(place[node], []).append((graph, source, target))
        self.score, self.broken, self.rewired = 0.0, 0, False

    def flip(self, node: int) -> None:
        missing, weights, surplus = self.missing, self.weights, self.surplus
        value = self.values[node] = 1 - self.values[node]
        gained, lost = 2 * node + value, 2 * node + 1 - value
        score = self.gains[node] if value else -self.gains[node]
        for factor in self.soft[lost]:
            if not missing[factor]:
                score -= weights[factor]
            missing[factor] += 1
        for factor in self.soft[gained]:
            missing[factor] -= 1
            if not missing[factor]:
                score += weights[factor]
        self.score += score
        for factor in self.hard[lost]:
            self.broken -= not missing[factor]
            missing[factor] += 1
        for factor in self.hard[gained]:
            missing[factor] -= 1
            self.broken += not missing[factor]
        for graph, source, target in self.edges.get(node, ()):
            self.rewired = True
            if graph[source].pop(target, None) is None:
                graph[source][target] = 1
        for gate, amount in self.feeds[gained]:
            surplus[gate] += amount
            if 0 <= surplus[gate] < amount:
                self.flip(gate)
        for gate, amount in self.feeds[lost]:
            surplus[gate] -= amount
            if -amount <= surplus[gate] < 0:
                self.flip(gate)

    def cycles(self) -> float:
        return sum(gain for gain, graph in self.graphs if strong_components(graph))


class _Sampler:
    def __init__(
        self, part: Component, gains: Array, world: Array, relations: list[Array], random: np.random.Generator
    ) -> None:
        self.state, self.random = _State(part, gains, world), random
        self.values = np.frombuffer(self.state.values, bool)
        self.price, self.cycles = 2.0, self.state.cycles()
        place = {atom: number for number, atom in enumerate(part.atoms)}
        own = gains[part.atoms].clip(-30, 30)
        # Atoms are proposed by their own scores, but never so seldom that the rules cannot overrule those.
        floors = np.full(len(own), 0.2)
        self.blocks: list[tuple[list[int], Array, list[float]]] = []
        for groups, optional in ((part.exactly_one, False), (part.rivals, True)):
            for members in ([place[atom] for atom in atoms] for atoms in groups.values()):
                floors[members] = min(0.2, 0.5 / len(members)) * optional
                shares = np.exp(np.append(own[members], [0] * optional))
                shares = 0.6 * shares / shares.sum() + 0.4 / len(shares)
                self.blocks.append((members, shares.cumsum()[:-1], np.log(shares).tolist()))
        self.singles = floors.nonzero()[0]
        # Atoms that a hard rule ties together must often flip together, and those under a count trade places.
        free = {part.atoms[at]: at for at in self.singles.tolist()}
        ties = [(False, literals) for weight, literals in part.factors if weight == -math.inf]
        ties += [(True, inputs) for _, threshold, inputs in part.gates if threshold > 1]
        self.ties = [(trade, [free[n] for x in xs if (n := max(x, ~x)) in free]) for trade, xs in ties]
        self.ties = [(trade, atoms) for trade, atoms in self.ties if len(atoms) > 1]
        self.items = [members for members, _, _ in self.blocks[: len(part.exactly_one)]]
        self.chances = (1 / (1 + np.exp(-own))).clip(floors, 1 - floors)[self.singles]
        # Under a hard rule such as transitivity, all the atoms of one constant must change together.
        tied = [max(x, ~x) for weight, xs in part.factors if weight == -math.inf and len(xs) > 2 for x in xs]
        places = np.full(len(gains), -1)
        places[list(free)] = list(free.values())
        self.relations = [(places[nodes], world[nodes]) for nodes in relations if np.isin(nodes, tied).any()]

    def attempt(self, flips: list[int], bar: float, coolness: float) -> bool:
        """Keep the flips if they gain more than `bar`, and say whether they did."""
        state = self.state
        state.score, state.rewired, broken = 0.0, False, state.broken
        for node in flips:
            state.flip(node)
        cycles = state.cycles() if state.rewired else self.cycles
        if coolness * (state.score + cycles - self.cycles) - self.price * (state.broken - broken) > bar:
            self.cycles = cycles
            return True
        for node in flips:
            state.flip(node)
        return False

    def sweep(self, coolness: float = 1.0) -> None:
        values, random = self.state.values, self.random
        draws, bars = (
            random.random(len(self.blocks)).tolist(),
            (-random.exponential(size=len(self.blocks))).tolist(),
        )
        for (members, edges, logs), draw, bar in zip(self.blocks, draws, bars, strict=True):
            true = [at for at, member in enumerate(members) if values[member]]
            old, new = true[0] if true else len(members), int(edges.searchsorted(draw))
            if len(true) < 2 and old != new:
                flips = [members[at] for at in (old, new) if at < len(members)]
                self.attempt(flips, bar + logs[new] - logs[old], coolness)
        wanted = random.random(len(self.singles)) < self.chances
        chosen = (wanted != self.values[self.singles]).nonzero()[0]
        odds = np.log(self.chances[chosen] / (1 - self.chances[chosen])) * (2 * wanted[chosen] - 1)
        bars = (odds - random.exponential(size=len(chosen))).tolist()
        for atom, bar in zip(self.singles[chosen].tolist(), bars, strict=True):
            self.attempt([atom], bar, coolness)
        for tie, first, second, chance in random.random(
            (len(self.singles) // 2 * bool(self.ties), 4)
        ).tolist():
            trade, atoms = self.ties[int(tie * len(self.ties))]
            one, other = atoms[int(first * len(atoms))], atoms[int(second * len(atoms))]
            if one != other and not (trade and values[one] == values[other]):
                self.attempt([one, other], math.log1p(-chance), coolness)
        self._exchange_labels(coolness)
        for places, others in self.relations:
            self._reassign(places, others, coolness)

    def _reassign(self, places: Array, others: Array, coolness: float) -> None:
        """`places` are a relation's atoms, or -1 where they are not ours and have the truth in `others`."""
        ours = places >= 0
        for constant in np.flatnonzero((ours | ours.T).any(0)).tolist():
            own = np.append(places[constant], places[:, constant])
            flips = reassignments(np.where(ours, self.values[places], others), constant, own >= 0)
            if flips.any(1).all():
                continue
            moved = np.zeros(len(own), bool)
            for mask in flips[self.random.integers(len(flips), size=min(len(flips), 4))]:
                # Later tries start from wherever the earlier ones led.
                if len(atoms := own[mask ^ moved].tolist()) and self.attempt(
                    atoms, -self.random.exponential(), coolness
                ):
                    moved = mask

    def _exchange_labels(self, coolness: float) -> None:
        """Two items trade labels, which keeps every count of labels, as an assignment needs."""
        values, items = self.state.values, self.items
        for first, second, chance in self.random.random((len(items) // 2, 3)).tolist():
            one, other = items[int(first * len(items))], items[int(second * len(items))]
            places = {at for item in (one, other) for at, atom in enumerate(item) if values[atom]}
            if len(one) == len(other) and len(places) == 2:
                self.attempt(
                    [item[at] for item in (one, other) for at in places], math.log1p(-chance), coolness
                )

    def chain(self, start: Array, sweeps: int, deadline: float) -> tuple[Array, Array]:
        """For each stretch of it, how often each node held, and the worlds counted. It is annealed first."""
        self._restore(start[self.state.nodes])
        valid, burn_in = self.values.copy(), max(40, sweeps // 4)
        began = time.monotonic()
        for step in range(burn_in):
            if (
                done := max(step / burn_in, 4 * (time.monotonic() - began) / max(deadline - began, 1e-9))
            ) > 1:
                break
            self.sweep(min(1, 0.1 + 1.5 * done))
            # The price settles where about two worlds in three break nothing.
            self.price = min(max(self.price * (1.2 if self.state.broken else 0.91), 0.5), 1e6)
            valid = valid if self.state.broken else self.values.copy()
        self._restore(valid)
        totals, counts, count = np.zeros((_STRETCHES, len(valid))), np.zeros(_STRETCHES), 1
        totals[0], counts[0] = valid, 1
        for _ in range(3 * sweeps):
            if count >= sweeps or time.monotonic() > deadline:
                break
            self.sweep()
            if not self.state.broken:
                valid, stretch, count = self.values.copy(), count * _STRETCHES // sweeps, count + 1
                totals[stretch] += valid
                counts[stretch] += 1
        self._restore(valid)
        return totals, counts

    def _restore(self, valid: Array) -> None:
        atoms = len(self.singles) + sum(len(m) for m, _, logs in self.blocks if len(logs) == len(m))
        for atom in (self.values != valid)[:atoms].nonzero()[0].tolist():
            self.state.flip(atom)
        self.cycles = self.state.cycles()


def sample(
    part: Component,
    gains: Array,
    starts: list[Array],
    relations: list[Array],
    samples: int,
    random: np.random.Generator,
    deadline: float,
) -> tuple[list[int], Array, Array, Array]:
    """The component's nodes, with their probabilities, standard errors and share of variance between chains.

    `starts` has a world for each chain, which breaks no hard rule.
    `relations` are the network's `square_relations`.
    """
    sampler, runs = _Sampler(part, gains, starts[0], relations, random), []
    for left in range(CHAINS, 0, -1):
        now = time.monotonic()
        runs.append(
            sampler.chain(
                starts[left - 1], max(_FEWEST_SWEEPS, -(-samples // CHAINS)), now + (deadline - now) / left
            )
        )
    totals, counts = (np.array(column) for column in zip(*runs, strict=True))
    return sampler.state.nodes, *estimates(totals, counts)
