"""Sentence graphs of other kinds of text: python -m benchmarks.discourse --data DIR"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import networkx
import numpy as np

import mlnparse
from benchmarks.corpora import graphs, rst
from mlnparse import Document, Parser
from mlnparse.pipeline.evaluation import Evaluation
from mlnparse.pipeline.joint import evidence_for
from mlnparse.pipeline.task import ScoredDocument
from mlnparse.tasks.discourse import KINDS
from mlnparse.text.document import Edge

Decoder = Callable[[ScoredDocument], Sequence[Edge]]


def previous(scored: ScoredDocument) -> list[Edge]:
    """Each sentence to the one before, with the commonest label."""
    return [Edge(unit, unit - 1, "additional") for unit in range(1, len(scored.document.units))]


def best_tree(parser: Parser, scored: ScoredDocument) -> list[Edge]:
    """Chu, Liu and Edmonds's algorithm. As in the labels, several sentences may have no head."""
    scores = evidence_for(parser.model.task, parser.pipeline(), scored).scores
    # What each pair's best kind gains over having no head, on the very scores that the ILP is given.
    gains, kinds = scores["Edge"].max(2) - scores["Root"][:, None], scores["Edge"].argmax(2)
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from((j, i, gains[i, j]) for i, j in np.argwhere(gains > 0).tolist())
    return [Edge(i, j, KINDS[kinds[i, j]]) for j, i in networkx.maximum_branching(graph).edges]


def report(model: str, sets: dict[str, list[Document]]) -> None:
    parser = mlnparse.load(model)
    decoders: dict[str, Decoder] = {
        "previous": previous,
        "best tree": partial(best_tree, parser),
        "ILP": lambda scored: parser.decide(scored).document.edges,
    }
    for name, documents in sets.items():
        scored = [parser.read(document) for document in documents]
        print(f"\n{model} on {name}, {len(documents)} documents")
        for label, decoder in decoders.items():
            parsed = [replace(own.document, edges=tuple(decoder(own))) for own in scored]
            evaluation = Evaluation.of(parser.model.task, documents, parsed)
            measures, (low, high) = evaluation.measures(), evaluation.intervals()["both F1"]
            figures = " ".join(f"{key} {value:.3f}" for key, value in measures.items() if key.endswith("F1"))
            print(f"  {label:10} {figures} ({low:.3f}-{high:.3f})")
        print(f"  calibration error {measures['calibration error']:.3f}", flush=True)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--models", nargs="+", default=["discourse", "discourse-fast"])
    given = options.parse_args()
    corpora = {name: graphs.split(given.data, name, "dev") for name in graphs.SETS}
    corpora |= {"ja-rst": rst.ja_rst(given.data), "GUM test": rst.gum(given.data, "test")}
    for model_name in given.models:
        report(model_name, corpora)
