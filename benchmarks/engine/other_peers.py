"""A chain and entity resolution, written by hand for the same solvers."""

from itertools import combinations, product

import mip
import numpy as np
import pytoulbar2

from benchmarks.engine.essay_peers import (
    FORBIDDEN,
    Links,
    add_columns,
    add_row,
    best_model,
    highs_model,
    mip_model,
    thousandths,
)
from benchmarks.engine.instances import Chain, Mentions


def chain_textbook(chain: Chain) -> list[int]:
    """A column and three rows for each grounding of the conjunction."""
    model, (size, count) = mip_model(), chain.labels.shape
    label = [[model.add_var(var_type=mip.BINARY, obj=score) for score in row] for row in chain.labels]
    for row in label:
        model += mip.xsum(row) == 1
    for i, a, b in product(range(size - 1), range(count), range(count)):
        both = model.add_var(var_type=mip.BINARY, obj=chain.transitions[a, b])
        model += both <= label[i][a]
        model += both <= label[i + 1][b]
        model += both >= label[i][a] + label[i + 1][b] - 1
    model.optimize()
    return [int(np.argmax([chosen.x for chosen in row])) for row in label]


def chain_highs(chain: Chain) -> list[int]:
    """The flow formulation, whose relaxation is exact."""
    highs, count = highs_model(), chain.labels.shape[1]
    label = np.reshape(add_columns(highs, list(chain.labels.ravel()), integer=True), (-1, count))
    add_row(highs, list(label[0]), [], 1, 1)
    for i in range(len(label) - 1):
        step = np.reshape(add_columns(highs, list(chain.transitions.ravel())), (count, count))
        for a in range(count):
            add_row(highs, list(step[a]), [label[i, a]], 0, 0)
            add_row(highs, list(step[:, a]), [label[i + 1, a]], 0, 0)
    highs.run()
    return np.array(highs.getSolution().col_value)[label].argmax(1).tolist()


def chain_clingo(chain: Chain) -> list[int]:
    facts = [f"score({i},{a},{thousandths(s)})." for (i, a), s in np.ndenumerate(chain.labels)]
    facts += [f"step({a},{b},{thousandths(s)})." for (a, b), s in np.ndenumerate(chain.transitions)]
    rules = """
        1 { label(I,A) : score(I,A,_) } 1 :- score(I,0,_).
        :~ label(I,A), score(I,A,S). [-S,I,A]
        :~ label(I,A), label(I+1,B), step(A,B,S). [-S,I,A,B]
        #show label/2."""
    return [label for _, label in sorted(best_model("\n".join(facts) + rules))]


def chain_toulbar2(chain: Chain) -> list[int]:
    network, costs = pytoulbar2.CFN(resolution=3), (-chain.transitions).ravel().tolist()
    for i, scores in enumerate(chain.labels):
        network.AddVariable(f"x{i}", range(len(scores)))
        network.AddFunction([i], (-scores).tolist())
    for i in range(len(chain.labels) - 1):
        network.AddFunction([i, i + 1], costs)
    return network.Solve()[0]


def _open_triangles(pairs: Links) -> set[tuple[tuple[int, int], ...]]:
    """Two pairs that share a mention, and the third that is missing."""
    near: dict[int, list[int]] = {}
    for i, j in sorted(pairs):
        near.setdefault(i, []).append(j)
        near.setdefault(j, []).append(i)
    return {
        ((min(i, j), max(i, j)), (min(i, k), max(i, k)), (j, k))
        for i, others in near.items()
        for j, k in combinations(others, 2)
        if (j, k) not in pairs
    }


def entities_textbook(mentions: Mentions) -> Links:
    model, names = mip_model(), range(len(mentions.scores))
    same = {
        pair: model.add_var(var_type=mip.BINARY, obj=mentions.scores[pair]) for pair in combinations(names, 2)
    }
    for triple in combinations(names, 3):
        sides = [same[pair] for pair in combinations(triple, 2)]
        for turn in range(3):
            model += sides[turn - 1] + sides[turn - 2] - sides[turn] <= 1
    model.optimize()
    return {pair for pair, chosen in same.items() if chosen.x > 0.5}


def entities_highs(mentions: Mentions) -> Links:
    highs, pairs = highs_model(), list(combinations(range(len(mentions.scores)), 2))
    same = dict(
        zip(pairs, add_columns(highs, [mentions.scores[p] for p in pairs], integer=True), strict=True)
    )
    while True:
        highs.run()
        chosen = {
            pair for pair, value in zip(pairs, highs.getSolution().col_value, strict=True) if value > 0.5
        }
        if not (triangles := _open_triangles(chosen)):
            return chosen
        for first, second, missing in triangles:
            add_row(highs, [same[first], same[second]], [same[missing]], 1)


def entities_clingo(mentions: Mentions) -> Links:
    facts = [f"score({i},{j},{thousandths(s)})." for (i, j), s in np.ndenumerate(mentions.scores) if i < j]
    rules = """
        { same(I,J) } :- score(I,J,_).
        :- same(I,J), same(J,K), not same(I,K).
        :- same(I,J), same(I,K), J < K, not same(J,K).
        :- same(I,K), same(J,K), I < J, not same(I,J).
        :~ same(I,J), score(I,J,S). [-S,I,J]
        #show same/2."""
    return best_model("\n".join(facts) + rules)


def entities_toulbar2(mentions: Mentions) -> Links:
    same = {pair: number for number, pair in enumerate(combinations(range(len(mentions.scores)), 2))}
    chosen, triangles = {pair for pair in same if mentions.scores[pair] > 0}, set()
    while broken := _open_triangles(chosen):
        triangles |= {tuple(sorted(triangle)) for triangle in broken}
        network = pytoulbar2.CFN(resolution=3)
        for pair, number in same.items():
            network.AddVariable(f"x{number}", [0, 1])
            network.AddFunction([number], [0, -mentions.scores[pair]])
        costs = [FORBIDDEN * (sum(sides) == 2) for sides in product((0, 1), repeat=3)]
        for triangle in triangles:
            network.AddFunction([same[pair] for pair in triangle], costs)
        chosen = {pair for pair, value in zip(same, network.Solve()[0], strict=True) if value}
    return chosen


CHAIN_PEERS = {
    "textbook ILP": chain_textbook,
    "HiGHS loop, tuned": chain_highs,
    "clingo": chain_clingo,
    "toulbar2": chain_toulbar2,
}
ENTITY_PEERS = {
    "textbook ILP": entities_textbook,
    "HiGHS loop, tuned": entities_highs,
    "clingo": entities_clingo,
    "toulbar2": entities_toulbar2,
}
