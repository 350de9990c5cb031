"""The discourse rules, written by hand for other solvers. Each function returns the best links."""

from itertools import combinations, permutations, product

import clingo
import highspy
import mip
import networkx as nx
import numpy as np
import pytoulbar2

from benchmarks.engine.instances import NO_CROSSING, ONE_HEAD, ONE_ROOT, Essay

Links = set[tuple[int, int]]

FORBIDDEN = 1_000

# Scores are counted down from each sentence's best, which core-guided search much prefers.
_ASP = """
{ link(I,J) } :- score(I,J,_).
best(I,B) :- unit(I,R), B = #max { S : score(I,_,S); R }.
#edge (I,J) : link(I,J).
has(I) :- link(I,_).
tied(I,J) :- link(I,J), I < J.
tied(J,I) :- link(I,J), J < I.
:~ link(I,J), score(I,J,S), best(I,B). [B-S,link,I,J]
:~ unit(I,S), not has(I), best(I,B). [B-S,root,I]
:~ best(I,B), unit(M,_), M > 0, #count { J : link(I,J) } > M. [head*M-B,heads,I,M]
:~ unit(M,_), M > 0, #count { I : unit(I,_), not has(I) } > M. [root*M,roots,M]
:~ tied(A,C), tied(B,D), A < B, B < C, C < D. [crossing,cross,A,B,C,D]
#show link/2.
"""


def thousandths(score: float) -> int:
    return round(1000 * score)


def best_model(program: str) -> set[tuple[int, ...]]:
    """The shown atoms' arguments in clingo's optimum, by stratified core-guided search."""
    control = clingo.Control(["--opt-strategy=usc,oll,7", "--warn=none"])
    control.add(program)
    control.ground()
    models = []
    control.solve(on_model=lambda model: models.append(model.symbols(shown=True)))
    return {tuple(argument.number for argument in atom.arguments) for atom in models[-1]}


def mip_model() -> mip.Model:
    model = mip.Model(sense=mip.MAXIMIZE, solver_name=mip.CBC)
    model.verbose, model.max_mip_gap = 0, 0
    return model


def highs_model(tuned: bool = True) -> highspy.Highs:
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("threads", 1)
    highs.setOptionValue("mip_rel_gap", 0.0)
    # On problems this small, this heuristic takes longer than the solve.
    highs.setOptionValue("mip_heuristic_run_feasibility_jump", not tuned)
    highs.setMaximize()
    return highs


def add_columns(highs: highspy.Highs, gains: list[float], upper: float = 1, integer: bool = False) -> range:
    columns = range(highs.getNumCol(), highs.getNumCol() + len(gains))
    highs.addVars(len(gains), np.zeros(len(gains)), np.full(len(gains), float(upper)))
    highs.changeColsCost(len(gains), np.array(columns), np.array(gains))
    highs.changeColsIntegrality(len(gains), np.array(columns), np.full(len(gains), integer, np.uint8))
    return columns


def add_row(
    highs: highspy.Highs, plus: list[int], minus: list[int], upper: float, lower: float = -np.inf
) -> None:
    highs.addRow(lower, upper, len(plus) + len(minus), [*plus, *minus], [1] * len(plus) + [-1] * len(minus))


def cycles_of(links: Links) -> list[list[tuple[int, int]]]:
    cycles = nx.simple_cycles(nx.DiGraph(list(links)))
    return [list(zip(cycle, cycle[1:] + cycle[:1], strict=True)) for cycle in cycles]


def crossings_of(links: Links) -> set[tuple[int, int, int, int]]:
    spans = [sorted(link) for link in links]
    return {(a, b, c, d) for a, c in spans for b, d in spans if a < b < c < d}


def textbook(essay: Essay) -> Links:
    """Every grounding as a row, and acyclicity by transitive closure."""
    model, scores, units = mip_model(), essay.links(), range(len(essay.roots))
    link, path = ({pair: model.add_var(var_type=mip.BINARY) for pair in scores} for _ in range(2))
    root = [model.add_var(var_type=mip.BINARY) for _ in units]
    objective = [score * link[pair] for pair, score in scores.items()]

    def penalise(weight: float, both: mip.LinExpr) -> None:
        objective.append(-weight * (broken := model.add_var(var_type=mip.BINARY)))
        model.add_constr(both - broken <= 1)

    for i in units:
        objective.append(essay.roots[i] * root[i])
        model += mip.xsum(link[i, j] for j in units if j != i) + root[i] >= 1
        for j, k in combinations([j for j in units if j != i], 2):
            penalise(ONE_HEAD, link[i, j] + link[i, k])
    for i, j in scores:
        model += link[i, j] + root[i] <= 1
        model += link[i, j] <= path[i, j]
    for i, j in combinations(units, 2):
        model += path[i, j] + path[j, i] <= 1
        penalise(ONE_ROOT, root[i] + root[j])
    for i, j, k in permutations(units, 3):
        model += path[i, j] + path[j, k] - path[i, k] <= 1
    for a, b, c, d in combinations(units, 4):
        penalise(NO_CROSSING, link[a, c] + link[c, a] + link[b, d] + link[d, b])
    model.objective = mip.xsum(objective)
    model.optimize()
    return {pair for pair, chosen in link.items() if chosen.x > 0.5}


def cutting_planes(essay: Essay, tuned: bool = True) -> Links:
    """Counts aggregated, cycles and crossings added when broken, and an integer solve each round."""
    highs, scores, units = highs_model(tuned), essay.links(), range(len(essay.roots))
    link = dict(zip(scores, add_columns(highs, list(scores.values()), integer=True), strict=True))
    root = add_columns(highs, list(essay.roots), integer=True)
    for i in units:
        heads = [link[i, j] for j in units if j != i]
        add_row(highs, [*heads, root[i]], [], np.inf, 1)
        add_row(highs, [*heads, root[i]], list(add_columns(highs, [-ONE_HEAD * m for m in units[1:]])), 1)
    add_row(highs, list(root), list(add_columns(highs, [-ONE_ROOT * m for m in units[1:]])), 1)
    charged: set[tuple[int, ...]] = set()
    while True:
        highs.run()
        values = highs.getSolution().col_value
        links = {pair for pair, column in link.items() if values[column] > 0.5}
        cycles, crossings = cycles_of(links), crossings_of(links) - charged
        false_roots = [(i, j) for i, j in links if values[root[i]] > 0.5]
        if not (cycles or crossings or false_roots):
            return links
        for cycle in cycles:
            add_row(highs, [link[pair] for pair in cycle], [], len(cycle) - 1)
        for a, b, c, d in crossings:
            add_row(
                highs,
                [link[a, c], link[c, a], link[b, d], link[d, b]],
                list(add_columns(highs, [-NO_CROSSING])),
                1,
            )
        for i, j in false_roots:
            add_row(highs, [link[i, j], root[i]], [], 1)
        charged |= crossings


def answer_sets(essay: Essay) -> Links:
    facts = [f"score({i},{j},{thousandths(score)})." for (i, j), score in essay.links().items()]
    facts += [f"unit({i},{thousandths(score)})." for i, score in enumerate(essay.roots)]
    weights = {"head": ONE_HEAD, "root": ONE_ROOT, "crossing": NO_CROSSING}
    facts += [f"#const {name}={thousandths(weight)}." for name, weight in weights.items()]
    return best_model("\n".join(facts) + _ASP)


def cost_network(essay: Essay) -> Links:
    """toulbar2 on pairwise costs, with cycles and crossings added when broken."""
    scores, units = essay.links(), range(len(essay.roots))
    link = {pair: number for number, pair in enumerate(scores)}
    root = range(len(link), len(link) + len(units))
    cycles: list[list[tuple[int, int]]] = []
    charged: set[tuple[int, int, int, int]] = set()
    while True:
        network = pytoulbar2.CFN(resolution=3)
        for number, score in enumerate([*scores.values(), *essay.roots]):
            network.AddVariable(f"x{number}", [0, 1])
            network.AddFunction([number], [0, -score])
        for i in units:
            heads = [link[i, j] for j in units if j != i]
            network.AddSumConstraint([*heads, root[i]], ">=", 1)
            for pair in combinations(heads, 2):
                network.AddFunction(pair, [0, 0, 0, ONE_HEAD])
            for head in heads:
                network.AddFunction([head, root[i]], [0, 0, 0, FORBIDDEN])
        for pair in combinations(root, 2):
            network.AddFunction(pair, [0, 0, 0, ONE_ROOT])
        for i, j in combinations(units, 2):
            network.AddFunction([link[i, j], link[j, i]], [0, 0, 0, FORBIDDEN])
        for a, b, c, d in charged:
            for pair in product((link[a, c], link[c, a]), (link[b, d], link[d, b])):
                network.AddFunction(pair, [0, 0, 0, NO_CROSSING])
        for cycle in cycles:
            network.AddSumConstraint([link[pair] for pair in cycle], "<=", len(cycle) - 1)
        values = network.Solve()[0]
        links = {pair for pair, number in link.items() if values[number]}
        if not cycles_of(links) and crossings_of(links) <= charged:
            return links
        cycles += cycles_of(links)
        charged |= crossings_of(links)


PEERS = {
    "textbook ILP": textbook,
    "HiGHS loop, default options": lambda essay: cutting_planes(essay, tuned=False),
    "HiGHS loop, tuned": cutting_planes,
    "clingo": answer_sets,
    "toulbar2": cost_network,
}
