"""Tables 5, 6 and 7 of the paper on LSTM context and ILP for argument structure, beside its own figures.

python -m benchmarks.argument_paper --data DIR [--folds 10] [--contexts S,Pf1] [--states 50,100,200]
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.preprocessing import normalize

from benchmarks.corpora.arguments import essays
from mlnparse import Program
from mlnparse.pipeline.base import RULES
from mlnparse.pipeline.joint import evidence_for
from mlnparse.pipeline.task import Labels, Pipeline, ScoredDocument
from mlnparse.scorers.features import Bags, Features, Floats, Scores, Shape
from mlnparse.scorers.folds import assign_folds, fit_ensemble
from mlnparse.scorers.likelihood import probabilities
from mlnparse.scorers.settings import Settings
from mlnparse.tasks.argument import TASK
from mlnparse.text.document import Document, Edge

LABELS = Labels(("Claim", "Premise"), ("support",))
HASHED = 2**16
# F-Claim and F-Premise at 200 units.
TABLE_5 = {
    ("S", "mean"): ".622 / .833",
    ("S", "last"): ".648 / .855",
    ("Pf1", "mean"): ".679 / .860",
    ("Pf1", "last"): ".698 / .875",
    ("Pf2", "mean"): ".605 / .825",
    ("Pf2", "last"): ".601 / .834",
    ("Pb1", "mean"): ".599 / .831",
    ("Pb1", "last"): ".598 / .834",
}
BEST = ("Pf1", "last", "200", "lstm")


def two_classes(essay: Document) -> Document:
    """The paper knows no major claims, stances or kinds of link."""
    kept = [number for number, unit in enumerate(essay.units) if unit.label != "MajorClaim"]
    edges = tuple(Edge(kept.index(edge.source), kept.index(edge.target), "support") for edge in essay.edges)
    units = tuple(replace(essay.units[number], stance=None) for number in kept)
    return replace(essay, language="en", units=units, edges=edges)


def claim_probabilities(documents: Sequence[Document], folds: Sequence[int], settings: Settings) -> Floats:
    """Equation 15, out of fold, for every component in turn."""
    parts = [replace(TASK.training_features(document, settings), pairs=None) for document in documents]
    answers = [
        TASK.targets(replace(document, edges=()), part, replace(LABELS, kinds=()))
        for document, part in zip(documents, parts, strict=True)
    ]
    _, scores = fit_ensemble(settings.SCORERS[settings.scorer], parts, answers, folds, Shape(2), settings)
    return np.concatenate(
        [probabilities(scores[n], part, Shape(2)).labels[:, 0] for n, part in enumerate(parts)]
    )


def link_probabilities(features: Features, linked: Floats, folds: Floats, claims: Floats | None) -> Floats:
    """Equation 16, out of fold: one sigmoid a pair, with the claim probabilities of both ends if given."""

    def matrix(bags: Bags) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(bags.keys)), bags.keys % HASHED, bags.bounds), (count, HASHED))

    pairs, count = features.pairs, len(features.numbers)
    known = [] if claims is None else [5 * claims[:, None]]
    units = sparse.hstack(
        [matrix(features.cues), 2 * normalize(matrix(features.words)), features.numbers, *known]
    )
    units = units.tocsr()
    rows = sparse.hstack(
        [
            units[pairs.sources],
            units[pairs.targets],
            pairs.numbers.astype(float),
            np.eye(TASK.contexts)[pairs.contexts],
        ]
    ).tocsr()
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    classifier = LogisticRegression(C=0.03, solver="liblinear", tol=1e-3)
    split = PredefinedSplit(folds[pairs.sources])
    return cross_val_predict(classifier, rows, linked, cv=split, method="predict_proba")[:, 1]


def solved(
    documents: Sequence[Document], parts: Sequence[Features], rules: str, claims: Floats, links: Floats
) -> Floats:
    """Which pairs the rule file links."""
    program, chosen = Program.load(RULES / f"{rules}.mln"), []
    claims = np.split(claims, np.cumsum([len(part.numbers) for part in parts]))
    links = np.split(links, np.cumsum([len(part.pairs.sources) for part in parts]))
    for document, part, claim, link in zip(documents, parts, claims, links, strict=False):
        beliefs = Scores(np.column_stack([claim, 1 - claim]), np.zeros((2, 2)), link[:, None], claim)
        evidence = evidence_for(
            TASK,
            Pipeline(LABELS, TASK.feature_sets[0], None, program),
            ScoredDocument(document, part, beliefs, beliefs),
        )
        found = set(program.solve(evidence).true("Link"))
        chosen += [pair in found for pair in zip(part.pairs.sources, part.pairs.targets, strict=True)]
    return np.array(chosen)


def show(name: str, truth: Floats, guess: Floats, paper: str = "") -> None:
    negative, positive = f1_score(truth, guess, average=None)
    print(f"| {name} | {positive:.3f} / {negative:.3f} | {paper} |", flush=True)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--folds", type=int, default=10)
    options.add_argument("--epochs", type=int, default=TASK.settings.epochs)
    grid = {"contexts": "S,Pf1,Pf2,Pb1", "poolings": "mean,last", "states": "200", "cells": "lstm"}
    for name, default in grid.items():
        options.add_argument(f"--{name}", default=default)
    arguments = options.parse_args()
    documents = [two_classes(essay) for essay in essays(arguments.data, "train", "dev", "test")]
    folds = assign_folds([document.text for document in documents], arguments.folds)
    settings = TASK.settings.changed({"features": "paper", "reach": 0, "epochs": arguments.epochs})
    is_claim = np.array([unit.label == "Claim" for document in documents for unit in document.units])

    print("Table 5: F-Claim / F-Premise; ours, then the paper's")
    plain, recurrent = claim_probabilities(documents, folds, settings), {}
    show("Stab2017", is_claim, plain > 0.5, ".627 / .832")
    for row in dict.fromkeys([BEST, *product(*(getattr(arguments, name).split(",") for name in grid))]):
        changes = dict(zip(("context", "pooling", "states", "cell"), row, strict=True), scorer="lstm")
        recurrent[row] = claim_probabilities(documents, folds, settings.changed(changes))
        show(" ".join(row), is_claim, recurrent[row] > 0.5, TABLE_5.get(row[:2], "") * (row[2:] == BEST[2:]))

    print("Table 6: F-Relation / F-NoRelation")
    parts = [TASK.training_features(document, settings) for document in documents]
    features = Features.joined(parts)
    linked = np.concatenate(
        [TASK.targets(*pair, LABELS).edges[:, 0] > 0 for pair in zip(documents, parts, strict=True)]
    )
    links = {}
    for name, claims, paper in (
        ("Stab2017", None, ".428 / .731"),
        ("Probability_Stab", plain, ".460 / .794"),
        ("Probability_LSTM", recurrent[BEST], ".507 / .828"),
        ("True", is_claim, ".708 / .923"),
    ):
        links[name] = link_probabilities(features, linked, np.repeat(folds, features.lengths), claims)
        show(name, linked, links[name] > 0.5, paper)

    print("Table 7: F-Relation / F-NoRelation")
    for name, rules, claims, source, paper in (
        ("Stab2017", "argument-weighted", plain, "Stab2017", ".466 / .881"),
        ("Proposed - LSTM", "argument-probabilities", plain, "Probability_Stab", ".451 / .879"),
        ("Stab2017 + LSTM", "argument-weighted", recurrent[BEST], "Stab2017", ".466 / .881"),
        ("Proposed", "argument-probabilities", recurrent[BEST], "Probability_LSTM", ".539 / .897"),
        ("Proposed, in log-odds", "argument", recurrent[BEST], "Probability_LSTM", ""),
    ):
        show(name, linked, solved(documents, parts, rules, claims, links[source]), paper)


if __name__ == "__main__":
    main()
