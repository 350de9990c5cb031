"""Sentence graphs by each decoder, and each rule's gain: python -m benchmarks.discourse --data DIR"""

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import networkx
import numpy as np

import mlnparse
from benchmarks.corpora import graphs, rst
from mlnparse import Document, Parser, Program
from mlnparse.pipeline.evaluation import Evaluation
from mlnparse.pipeline.joint import evidence_for
from mlnparse.pipeline.task import ScoredDocument
from mlnparse.tasks.discourse import KINDS
from mlnparse.tasks.discourse.scoring import ungraded
from mlnparse.text.document import Edge

Decoder = Callable[[ScoredDocument], Sequence[Edge]]


def previous(scored: ScoredDocument) -> list[Edge]:
    """Each sentence to the one before, with the commonest label."""
    return [Edge(unit, unit - 1, "additional") for unit in range(1, len(scored.document.units))]


def thresholded(scored: ScoredDocument) -> list[Edge]:
    return [Edge(i, j, KINDS[k]) for i, j, k in np.argwhere(scored.edge_grid() > 0.5).tolist()]


def best_heads(parser: Parser, scored: ScoredDocument) -> list[Edge]:
    gains, kinds = _gains(parser, scored)
    return [Edge(i, j, KINDS[kinds[i, j]]) for i, j in enumerate(gains.argmax(1).tolist()) if gains[i, j] > 0]


def best_tree(parser: Parser, scored: ScoredDocument) -> list[Edge]:
    """Chu, Liu and Edmonds's algorithm. As in the labels, several sentences may have no head."""
    gains, kinds = _gains(parser, scored)
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from((j, i, gains[i, j]) for i, j in np.argwhere(gains > 0).tolist())
    return [Edge(i, j, KINDS[kinds[i, j]]) for j, i in networkx.maximum_branching(graph).edges]


def _gains(parser: Parser, scored: ScoredDocument) -> tuple[np.ndarray, np.ndarray]:
    """What each pair's best kind gains over having no head, on the very scores that the ILP is given."""
    scores = evidence_for(parser.model.task, parser.pipeline(), scored).scores
    return scores["Edge"].max(2) - scores["Root"][:, None], scores["Edge"].argmax(2)


def ilp(parser: Parser, scored: ScoredDocument) -> Sequence[Edge]:
    return parser.decide(scored).document.edges


def without(parser: Parser, rule: str) -> Parser:
    program = Program.from_text(re.sub(rf"(?m)^{rule}:.*", "", parser.program().source))
    return replace(
        parser, model=replace(parser.model, pipelines={"any": replace(parser.pipeline(), program=program)})
    )


def valid(edges: Sequence[Edge]) -> bool:
    """At most one head a sentence, and no cycle."""
    graph = networkx.DiGraph((edge.source, edge.target) for edge in edges)
    return len({edge.source for edge in edges}) == len(edges) and networkx.is_directed_acyclic_graph(graph)


def measure(parser: Parser, readings: Sequence[ScoredDocument], decoder: Decoder) -> tuple[Evaluation, float]:
    gold = [scored.document for scored in readings]
    parsed = [replace(scored.document, edges=tuple(decoder(scored))) for scored in readings]
    return Evaluation.of(parser.model.task, gold, parsed), float(np.mean([valid(d.edges) for d in parsed]))


def report(model: str, sets: dict[str, list[Document]]) -> None:
    parser = ungraded(mlnparse.load(model))
    decoders: dict[str, Decoder] = {
        "previous": previous,
        "threshold": thresholded,
        "best head": partial(best_heads, parser),
        "best tree": partial(best_tree, parser),
        "ILP": partial(ilp, parser),
    }
    dev: list[ScoredDocument] = []
    for name, documents in sets.items():
        readings = [parser.read(document) for document in documents]
        dev += readings * (name in graphs.SETS)
        print(f"\n{model} on {name}, {len(documents)} documents")
        for label, decoder in decoders.items():
            evaluation, share = measure(parser, readings, decoder)
            measures, (low, high) = evaluation.measures(), evaluation.intervals()["both F1"]
            figures = " ".join(f"{key} {value:.3f}" for key, value in measures.items() if key.endswith("F1"))
            print(f"  {label:10} {figures} ({low:.3f}-{high:.3f}) valid {share:.0%}")
        print(f"  calibration error {measures['calibration error']:.3f}", flush=True)
    whole, _ = measure(parser, dev, decoders["ILP"])
    print(f"\n{model}: the gain in F1 on the three dev sets together")
    rivals = {"all rules over the best tree": decoders["best tree"]}
    rivals |= {r.name: partial(ilp, without(parser, r.name)) for r in parser.program().rules if not r.hard}
    for label, decoder in rivals.items():
        other, _ = measure(parser, dev, decoder)
        gain = whole.measures()["both F1"] - other.measures()["both F1"]
        print(f"  {label:30} {gain:+.4f} p {whole.p_values(other, 10_000)['both F1']:.3f}", flush=True)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--models", nargs="+", default=["discourse", "discourse-fast"])
    given = options.parse_args()
    corpora = {name: graphs.split(given.data, name, "dev") for name in graphs.SETS}
    corpora |= {"ja-rst": rst.ja_rst(given.data), "GUM test": rst.gum(given.data, "test")}
    for model_name in given.models:
        report(model_name, corpora)
