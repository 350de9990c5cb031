"""Components in which each constant has at most one head and a hard ACYCLIC rule holds.

Other variables may hang from one constant's choice of head, as its label does: they are summed out first.
The only rule that may tie several heads together is that there is one root.
"""

from dataclasses import replace

import numpy as np

from mlnparse.inference.grounding.arrays import Array, components, distinct, shared_label
from mlnparse.inference.marginals.exact.elimination import Elimination, elimination_order
from mlnparse.inference.marginals.exact.model import (
    Backward,
    Component,
    Counter,
    Edges,
    Gather,
    Model,
    compact,
    drawn,
    log_sums,
    ranges,
    shares,
)
from mlnparse.structures.matrix_tree import head_marginals

_EXIT, _LOOP = -1, -2
# Draws are made this many matrix entries at a time.
_CHUNK = 2**21


def heads_of(graph: Edges) -> tuple[Array, Edges] | None:
    """If each source, or else each target, chooses at most one edge: each one's variable, or -1 if it has
    no edge and 0 if it has a fixed one; and the graph, turned so that the sources choose."""
    for turned in (graph, replace(graph, sources=graph.targets, targets=graph.sources)):
        variables = shared_label(turned.sources, turned.owners, graph.size)
        choices = turned.sources * (turned.states.max(initial=0) + 1) + turned.states
        own = variables[variables > 0]
        unshared = len(distinct(own)) == len(own) and len(distinct(choices)) == len(choices)
        if unshared and len(own) and (variables[turned.sources] >= 0).all():
            return variables, turned
    return None


def as_forest(model: Model, part: Component, most: int) -> "Forest | None":
    if len(part.graphs) != 1 or part.graphs[0].output.variable or not (found := heads_of(part.graphs[0])):
        return None
    forest = Forest(model, *found)
    heads = set(forest.heads)
    local = [counter for counter in part.counters if len(heads.intersection(counter.scope)) < 2]
    if not all(forest.obeys(c) for c in part.counters if len(heads.intersection(c.scope)) > 1):
        return None
    scopes = [table.scope for table in part.tables] + [counter.scope for counter in local]
    links = np.array([(scope[0], other) for scope in scopes for other in scope], np.intp).reshape(-1, 2)
    if len(distinct(components(links[:, 0], links[:, 1], len(model.sizes))[forest.heads])) < len(heads):
        return None
    rest = Component(part.variables, part.tables, local)
    if (order := elimination_order(model, rest, most, heads)) is None:
        return None
    forest.finish(Elimination(model, rest, order))
    return forest


class Forest:
    """Row r of the matrix is the choice of `heads[r]`. Arrays over "states" have those of all the heads."""

    def __init__(self, model: Model, variables: Array, graph: Edges) -> None:
        self.model, self.single_root = model, False
        self.heads: list[int] = variables[variables > 0].tolist()
        self.size, sizes = len(self.heads), np.array([model.sizes[head] for head in self.heads])
        self.cells = ranges([model.states(head) for head in self.heads])
        self.firsts, self.rows = sizes.cumsum() - sizes, np.arange(self.size).repeat(sizes)
        self.row_of = {head: row for row, head in enumerate(self.heads)}
        leads, chosen = _leads(variables, graph), graph.owners > 0
        columns = np.full(len(self.cells), _EXIT)
        columns[self.firsts[leads[graph.sources[chosen]]] + graph.states[chosen]] = leads[
            graph.targets[chosen]
        ]
        self.allowed = (model.unary[self.cells] == 0) & (columns != self.rows) & (leads != _LOOP).all()
        self.exits = columns == _EXIT
        """The states that make a root, or lead to a constant that is always one."""
        self.entries = self.rows * self.size + np.where(columns < 0, self.rows, columns)

    def obeys(self, counter: Counter) -> bool:
        """Take on a counter over several heads, if it is a bound on the roots that the theorem covers."""
        counts, threshold = np.zeros(len(self.cells)), counter.threshold
        for scope, values in counter.parts:
            if len(scope) > 1 or scope[0] not in self.row_of:
                return False
            counts[self.rows == self.row_of[scope[0]]] = values
        if counter.output.variable:
            return False
        if counter.output.truth[0]:
            return bool((counts[self.allowed & self.exits] >= threshold).all())
        self.allowed &= counts < threshold
        if not counts[self.allowed].any():
            return True
        self.single_root = True
        return threshold == 2 and bool((counts == self.exits)[self.allowed].all())

    def finish(self, below: Elimination) -> None:
        self.below, states = below, self.allowed.nonzero()[0]
        self.order = states[self.entries[states].argsort(kind="stable")]
        """The allowed states, by their entry of the matrix."""
        entries, self.starts, self.groups = np.unique(
            self.entries[self.order], return_index=True, return_inverse=True
        )
        self.labelled, cells = len(entries) < len(states), self.cells[self.order]
        self.to_matrix = Gather(
            np.arange(len(entries)) if self.labelled else cells, entries, self.size**2, -np.inf
        )
        self.places = compact(np.sort(self.cells))
        self.to_states = Gather(
            self.entries[self.order], np.sort(self.cells).searchsorted(cells), len(self.cells)
        )
        self.share_of = Gather(
            np.arange(len(cells)), np.sort(self.cells).searchsorted(cells), len(self.cells)
        )

    def _matrix(self, unary: Array, factors: list[Array]) -> tuple[Array, Array, Array | None]:
        """The matrix, what is summed apart from it, and each state's share of its entry."""
        apart, unary = np.zeros(len(unary)), unary.copy() if self.below.left else unary
        for number in self.below.left:
            if scope := self.below.scopes[number]:
                unary[:, self.model.states(scope[0])] += factors[number]
            else:
                apart += factors[number]
        if not len(self.order):
            return np.full((len(unary), self.size, self.size), -np.inf), apart, None
        own = None
        if self.labelled:
            logs = unary.take(self.cells[self.order], 1)
            unary = log_sums(logs, self.groups, self.starts)
            own = shares(logs, unary.take(self.groups, 1))
        return self.to_matrix(unary).reshape(-1, self.size, self.size), apart, own

    def run(self, unary: Array, joint: Array) -> tuple[Array, Backward]:
        factors = self.below.upward(unary, joint)
        matrix, apart, own = self._matrix(unary, factors)
        log_z, marginals = head_marginals(matrix, self.single_root)

        def backward(scale: Array, into_unary: Array, into_joint: Array) -> None:
            found = self.to_states(marginals.reshape(len(unary), -1))
            found = found if own is None else found * self.share_of(own)
            if isinstance(self.places, slice):
                np.multiply(found, scale[:, None], out=into_unary[:, self.places])
            else:
                into_unary[:, self.places] = found * scale[:, None]
            beliefs = {}
            for number in self.below.left:
                scope = self.below.scopes[number]
                beliefs[number] = into_unary[:, self.model.states(scope[0])] if scope else scale
            self.below.downward(unary, factors, beliefs, (into_unary, into_joint))

        return log_z + apart, backward

    def sample(self, unary: Array, joint: Array, states: Array, random: np.random.Generator) -> None:
        """Each head from its marginals given those before it (Colbourn, Myrvold and Neufeld 1996)."""
        matrix, _, own = self._matrix(unary, self.below.upward(unary, joint))
        logs = np.full(len(self.cells), -np.inf)
        logs[self.order] = 0 if own is None else np.log(own[0])
        for chunk in np.array_split(states, 1 + len(states) * self.size**2 // _CHUNK):
            matrices = matrix.repeat(len(chunk), 0)
            for row, head in enumerate(self.heads):
                columns = self.entries[self.rows == row] % self.size
                marginals = head_marginals(matrices, self.single_root)[1][:, row]
                chunk[:, head] = drawn(np.log(marginals[:, columns]) + logs[self.rows == row], random)
                matrices[:, row] = np.where(np.arange(self.size) == columns[chunk[:, head], None], 0, -np.inf)
        self.below.sample(unary, joint, states, random)


def _leads(variables: Array, graph: Edges) -> Array:
    """For each constant, the row that its fixed edges lead to; _EXIT if to a root, _LOOP if in a circle."""
    leads = np.where(variables > 0, (variables > 0).cumsum() - 1, np.where(variables < 0, _EXIT, _LOOP))
    onward, fixed = np.arange(graph.size), graph.owners == 0
    onward[graph.sources[fixed]] = graph.targets[fixed]
    for _ in range(graph.size.bit_length()):
        onward = onward[onward]
    return leads[onward]
