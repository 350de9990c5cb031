"""Exact marginals by a forward and a backward pass over partial worlds.

Choices are made one at a time. A partial world that breaks a hard rule is dropped, and those that agree on
all that later rules will read are merged. So chains are cheap, and so is whatever has few possible worlds.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from mlnparse.inference.grounding.arrays import Array, totals
from mlnparse.inference.marginals.factor_graph import Component

# Partial worlds times the values read or kept for each, over all steps.
_MAX_WORK = 3 * 10**8
_MAX_CHOICES = 20_000

Options = Sequence[int | None]


class _Step(NamedTuple):
    """Ways from one set of partial worlds to the next, with the nodes that each decides."""

    parents: Array
    children: Array
    scores: Array
    truths: dict[int, Array]


class _Frontier:
    """Constraints are numbered: the factors, then the gates."""

    def __init__(self, part: Component, gains: Array, choices: list[Options]) -> None:
        self.part, self.gains, self.first_gate = part, gains, len(part.factors)
        self.literals = [literals for _, literals in part.factors] + [inputs for *_, inputs in part.gates]
        self.waiting = [{max(x, ~x) for x in literals} for literals in self.literals]
        self.readers: dict[int, list[int]] = defaultdict(list)
        for number, nodes in enumerate(self.waiting):
            for node in nodes:
                self.readers[node].append(number)
        self.unread = Counter(node for nodes in self.waiting[: self.first_gate] for node in nodes)
        self.forbidden = {xs[0] for weight, xs in part.factors if weight == -np.inf and len(xs) == 1}
        self.owner = {atom: at for at, options in enumerate(choices) for atom in options}
        for output, _, inputs in part.gates:
            self.owner[max(output, ~output)] = self.owner[max(inputs[-1], ~inputs[-1])]
        self.pull = np.zeros(len(choices))
        """How near each choice is to completing constraints; -inf once it is made."""
        self.columns: dict[int, Array] = {}
        """For each partial world, a node's truth or, at ~constraint, how many of a gate's inputs hold."""
        self.size, self.work, self._random = 1, 0, np.random.default_rng(0)

    def advance(self, options: Options) -> _Step:
        parents, chosen = np.divmod(np.arange(self.size * len(options)), len(options))
        self.columns = {key: values.repeat(len(options)) for key, values in self.columns.items()}
        truths = {atom: chosen == at for at, atom in enumerate(options) if atom is not None}
        scores, queue = np.zeros(len(parents)), list(truths)
        for node in queue:
            self.columns[node] = truths[node]
            scores += self.gains[node] * truths[node]
            for number in self.readers[node]:
                for output, truth in self._read(number, node, scores).items():
                    truths[output] = truth
                    queue.append(output)
        kept = (scores > -np.inf).nonzero()[0]
        live = {key: values[kept] for key, values in self.columns.items() if key < 0 or self.unread[key]}
        # Worlds are told apart by a random 64-bit linear hash.
        keys = np.zeros(len(kept), np.uint64)
        for values in live.values():
            keys += values.astype(np.uint64) * self._random.integers(2**64, dtype=np.uint64)
        _, firsts, children = np.unique(keys, return_index=True, return_inverse=True)
        self.work += len(parents) * (len(self.columns) + 30)
        self.columns, self.size = {key: values[firsts] for key, values in live.items()}, len(firsts)
        return _Step(parents[kept], children, scores[kept], {n: truth[kept] for n, truth in truths.items()})

    def _holds(self, literal: int) -> Array:
        return self.columns[literal] if literal >= 0 else ~self.columns[~literal]

    def _read(self, number: int, node: int, scores: Array) -> dict[int, Array]:
        """Show a constraint one more node, and add to the scores. Returns a gate's output, once known."""
        waiting, literals = self.waiting[number], self.literals[number]
        waiting.remove(node)
        for other in waiting:
            self.pull[self.owner[other]] += len(waiting) ** -3
        self.work += len(scores) // 4 + 300 * len(literals)
        if number < self.first_gate:
            if not waiting:
                scores[reduce(np.logical_and, map(self._holds, literals))] += self.part.factors[number][0]
                self.unread.subtract({max(x, ~x) for x in literals})
            return {}
        output, threshold, _ = self.part.gates[number - self.first_gate]
        count = self.columns.pop(~number, np.zeros(len(scores), np.int64))
        read = [
            self._holds(x) * weight
            for x, weight in self.part.weighted(output, literals)
            if x in (node, ~node)
        ]
        count = np.minimum(sum(read, count), threshold)
        if output in self.forbidden:
            scores[count == threshold] = -np.inf
        if waiting:
            self.columns[~number] = count
            return {}
        return {max(output, ~output): (count == threshold) == (output >= 0)}


def eliminate(
    part: Component, gains: Array, choices: list[Options], most: int, deadline: float
) -> dict[int, float] | None:
    """Each node's probability. None if that takes too long, or more than `most` partial worlds at once."""
    if part.graphs or len(choices) > _MAX_CHOICES:
        return None
    frontier, steps, forward = _Frontier(part, gains, choices), [], [np.zeros(1)]
    for _ in choices:
        options = choices[at := int(frontier.pull.argmax())]
        frontier.pull[at], size = -np.inf, frontier.size * len(options)
        ahead = size * (len(frontier.columns) + len(options))
        if size > most or frontier.work + ahead > _MAX_WORK or time.monotonic() > deadline:
            return None
        steps.append(step := frontier.advance(options))
        forward.append(_log_totals(step.children, forward[-1][step.parents] + step.scores, frontier.size))
    found: dict[int, float] = {}
    backward = np.zeros(len(forward.pop()))
    for step, before in zip(reversed(steps), reversed(forward), strict=True):
        onward = step.scores + backward[step.children]
        through = before[step.parents] + onward
        shares = np.exp(through - through.max())
        shares /= shares.sum()
        found |= {node: min(1.0, float(shares @ truth)) for node, truth in step.truths.items()}
        backward = _log_totals(step.parents, onward, len(before))
    return found


def _log_totals(groups: Array, logs: Array, count: int) -> Array:
    tops = np.full(count, -1e300)
    np.maximum.at(tops, groups, logs)
    with np.errstate(divide="ignore"):
        return tops + np.log(totals(groups, np.exp(logs - tops[groups]), count))
