"""Sentence graphs of essays (Katsumata, Fujita and Tamura)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mlnparse.errors import InputError
from mlnparse.inference.program import Program
from mlnparse.logic.evidence import Evidence
from mlnparse.pipeline.base import RULES, BaseTask
from mlnparse.pipeline.parser import Parser
from mlnparse.pipeline.rule_fitting import with_best_damping, with_learned_rules
from mlnparse.pipeline.task import Atoms, FeatureSet, Labels, Pipeline, ScoredDocument, Tally, matched
from mlnparse.scorers.features import Features, Floats
from mlnparse.scorers.folds import Progress
from mlnparse.scorers.likelihood import log_odds
from mlnparse.scorers.settings import Settings
from mlnparse.tasks.discourse import scoring
from mlnparse.tasks.discourse.features import CONTEXTS, essay_features, flags
from mlnparse.tasks.discourse.view import VIEW
from mlnparse.text.document import Document, Edge, Unit
from mlnparse.text.front_matter import find_essay
from mlnparse.text.fields import ELEMENTS

if TYPE_CHECKING:
    from mlnparse.grading.grader import Grader
    from mlnparse.inference.solution import Solution

KINDS = ("causal", "additional", "multinuclear")
CONSTANTS = [kind.capitalize() for kind in KINDS]
CONFIDENCE_BINS = 10
# Factors on the learned rule weights, to choose among.
DAMPINGS = (1.0, 0.5, 0.25)


class Discourse(BaseTask[Settings]):
    name = "discourse"
    view = VIEW
    feature_sets = (
        FeatureSet[Settings]("essay", 1, lambda document, settings: essay_features(document, elements=False)),
        FeatureSet[Settings]("essay", 2, lambda document, settings: essay_features(document)),
    )
    root_predicate = "Root"
    predicates = {"Edge": ("unit", "unit", "kind")}  # noqa: RUF012
    settings = Settings(
        penalty=10.0,
        word_gain=3.0,
        iterations=50,
        dropout=0.45,
        epochs=10,
        learning_rate=4e-3,
        weight_decay=0.3,
    )
    contexts = CONTEXTS
    chain = True

    def cut(self, document: Document, pipeline: Pipeline, device: str) -> Document:
        sentences = self.units(document, pipeline, device)
        body, left_out = find_essay(document.text, sentences, str(document.language), document.left_out)
        if sentences and not body:
            raise InputError("the text has no body, only a title, name or question")
        return replace(document, units=body, left_out=left_out)

    def labels(self, documents: Sequence[Document]) -> Labels:
        has_elements = any(unit.element for document in documents for unit in document.units)
        return Labels(ELEMENTS if has_elements else (), KINDS, optional=True)

    def unit_label(self, unit: Unit) -> str | None:
        return unit.element

    def training_features(self, document: Document, settings: Settings) -> Features:
        return essay_features(document, edges=has_graph(document))

    def program(self, language: str, labels: Labels) -> Program:
        return Program.load(RULES / "discourse.mln")

    def evidence(self, scored: ScoredDocument, labels: Labels) -> Evidence:
        paragraphs = np.array([unit.paragraph for unit in scored.document.units])
        return Evidence(
            domains={"unit": len(paragraphs), "kind": CONSTANTS},
            scores={"Edge": log_odds(scored.edge_grid()), "Root": log_odds(scored.probabilities.roots)},
            facts={
                "Opinion": flags(scored.features)["opinion"],
                "SameParagraph": paragraphs[:, None] == paragraphs,
            },
        )

    def decode(self, scored: ScoredDocument, labels: Labels, solution: "Solution") -> Document:
        document, grid = scored.document, scored.edge_grid()
        edges = []
        for atom in solution.true("Edge"):
            source, target, kind = int(atom[0]), int(atom[1]), CONSTANTS.index(str(atom[2]))
            edges.append(Edge(source, target, KINDS[kind], round(float(grid[source, target, kind]), 3)))
        units = tuple(
            Unit(unit.start, unit.end, unit.paragraph, "opinion" if opinion else "narrative")
            for unit, opinion in zip(document.units, flags(scored.features)["opinion"].tolist(), strict=True)
        )
        return scoring.with_thesis(replace(document, units=units, edges=tuple(edges)))

    def grade(self, scored: ScoredDocument, grader: "Grader | None") -> Document:
        return grader.grade(scoring.essay_of(scored)) if grader else scored.document

    def fit_graders(
        self, parser: Parser, held_out: Sequence[ScoredDocument], progress: Progress
    ) -> dict[str, "Grader"]:
        return scoring.fit_graders(parser, held_out, progress)

    def atoms(self, document: Document, labels: Labels) -> Atoms:
        return {"Edge": [(edge.source, edge.target, edge.label.capitalize()) for edge in document.edges]}

    def fit_rules(
        self, pipeline: Pipeline, held_out: Sequence[ScoredDocument], settings: Settings
    ) -> Pipeline:
        return with_best_damping(
            self, with_learned_rules(self, pipeline, held_out), held_out, DAMPINGS, ["both F1"]
        )

    def tally(self, gold: Document, parsed: Document) -> Tally:
        """The paper's four measures, and the bins of the calibration error."""
        truth, found = _edge_views(gold), _edge_views(parsed)
        tally: Tally = Counter()
        for name in truth:
            tally.update(matched(name, set(truth[name]), set(found[name])))
        for edge, view in zip(parsed.edges, found["both"], strict=True):
            if edge.confidence is not None:
                place = min(int(edge.confidence * CONFIDENCE_BINS), CONFIDENCE_BINS - 1)
                tally[f"bin {place}", "excess"] += edge.confidence - (view in truth["both"])  # type: ignore[assignment]
        return tally

    def measures(self, counts: Mapping[tuple[str, str], Floats]) -> dict[str, Floats]:
        excess = np.sum([abs(counts[f"bin {place}", "excess"]) for place in range(CONFIDENCE_BINS)], 0)
        return {"calibration error": excess / np.maximum(counts["both", "found"], 1)}


def has_graph(document: Document) -> bool:
    """A labelled essay with elements and not one edge was given no graph, which is then unknown."""
    return bool(document.edges) or not any(unit.element for unit in document.units)


def _edge_views(document: Document) -> dict[str, list[Any]]:
    """Each edge as each measure sees it. Sentences are known by their ends, so that cuts may differ."""
    views: dict[str, list[Any]] = {"relate": [], "nuclearity": [], "relation": [], "both": []}
    for edge in document.edges:
        source, target = document.units[edge.source].end, document.units[edge.target].end
        pair, nucleus = frozenset((source, target)), None if edge.label == "multinuclear" else target
        for name, view in zip(
            views, (pair, (pair, nucleus), (pair, edge.label), (pair, nucleus, edge.label)), strict=True
        ):
            views[name].append(view)
    return views


TASK = Discourse()
