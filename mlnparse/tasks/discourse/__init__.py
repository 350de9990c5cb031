"""Sentence graphs of essays (Katsumata, Fujita and Tamura), decided together with each sentence's element."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from mlnparse.errors import InputError, RuleError
from mlnparse.grading.graph import KINDS
from mlnparse.inference.program import Program
from mlnparse.logic.evidence import Evidence
from mlnparse.pipeline.base import RULES, BaseTask
from mlnparse.pipeline.parser import Parser
from mlnparse.pipeline.rule_fitting import with_best_damping, with_learned_rules
from mlnparse.pipeline.task import Atoms, FeatureSet, Labels, Pipeline, ScoredDocument, Tally, TrainingRun
from mlnparse.scorers.features import Features, Floats, Shape
from mlnparse.scorers.folds import Progress
from mlnparse.scorers.settings import Settings
from mlnparse.tasks.discourse import scoring
from mlnparse.tasks.discourse.advice import remarks_on
from mlnparse.tasks.discourse.atoms import decoded, evidence_of, has_graph, true_atoms
from mlnparse.tasks.discourse.features import (
    CONTEXTS,
    essay_features,
    graph_and_element_features,
    graph_features,
)
from mlnparse.tasks.discourse.measures import essay_measures, essay_tally
from mlnparse.tasks.discourse.structure import STAGE, fit_structure, with_structure
from mlnparse.tasks.discourse.tagging import tagger_stage, with_tagger
from mlnparse.tasks.discourse.view import VIEW
from mlnparse.text.document import Document, Unit
from mlnparse.text.fields import ELEMENTS
from mlnparse.text.front_matter import find_essay
from mlnparse.text.pages import blank_furniture

if TYPE_CHECKING:
    from mlnparse.grading.grader import Grader
    from mlnparse.inference.solution import Solution

# Factors on the learned rule weights, to choose among.
DAMPINGS = (1.0, 0.5, 0.25)
# A few dozen weights need no more essays than these.
RULE_ESSAYS = 1_200
# The predicates that rules may leave out: how each is declared, and its types.
_OPTIONAL = {
    "Element": ("Element(unit, element!)", ("unit", "element")),
    "Structure": ("Structure(structure!)", ("structure",)),
}


class DiscourseSettings(Settings):
    MEMBERS: ClassVar[Mapping[str, str]] = {
        **Settings.MEMBERS,
        "tagger": "mlnparse.tasks.discourse.tagger:Tagger",
    }


class Discourse(BaseTask[Settings]):
    name = "discourse"
    view = VIEW
    feature_sets = (
        FeatureSet("essay", 1, graph_features),
        FeatureSet("essay", 2, graph_and_element_features),
    )
    root_predicate = "Root"
    predicates = {"Edge": ("unit", "unit", "kind")}  # noqa: RUF012
    settings = DiscourseSettings(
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

    def shape(self, labels: Labels) -> Shape:
        return replace(super().shape(labels), forest=True)

    def training_features(self, document: Document, settings: Settings) -> Features:
        return essay_features(blank_furniture(document), edges=has_graph(document))

    def program(self, language: str, labels: Labels) -> Program:
        return Program.load(RULES / "discourse.mln")

    def unit_choices(self, labels: Labels) -> Mapping[str, Sequence[str]]:
        return {"element": labels.units, "label": ("opinion", "narrative")}

    def read(self, document: Document, pipeline: Pipeline, device: str) -> ScoredDocument:
        scored = super().read(document, pipeline, device)
        if scored.document.units and tagger_stage(scored.document.language) in pipeline.stages:
            return self.with_stages(with_tagger(scored, pipeline, device), pipeline)
        return scored

    def with_stages(self, scored: ScoredDocument, pipeline: Pipeline) -> ScoredDocument:
        return with_structure(scored, pipeline.stages[STAGE]) if STAGE in pipeline.stages else scored

    def fit_scorer(
        self, documents: Sequence[Document], labels: Labels, program: Program, run: TrainingRun[Settings]
    ) -> tuple[Pipeline, list[ScoredDocument]]:
        if not any(document.edges for document in documents):
            raise InputError("discourse needs some essays with edges, and these have only elements")
        pipeline, held_out = super().fit_scorer(documents, labels, program, run)
        if not labels.units:
            return pipeline, held_out
        stage, held_out = fit_structure(held_out, run.settings)
        return replace(pipeline, stages={STAGE: stage}), held_out

    def check_rules(self, program: Program, labels: Labels) -> None:
        super().check_rules(program, labels)
        for name, (declaration, types) in _OPTIONAL.items():
            predicate = program.predicates.get(name)
            if (
                labels.units
                and predicate
                and (predicate.types, predicate.exclusive) != (types, (len(types) - 1,))
            ):
                raise RuleError(f"this model scores {name}; declare it as {declaration}, or rename yours")

    def evidence(self, scored: ScoredDocument, labels: Labels) -> Evidence:
        return evidence_of(scored, labels)

    def decode(self, scored: ScoredDocument, labels: Labels, solution: "Solution") -> Document:
        return decoded(scored, labels, solution)

    def grade(
        self, scored: ScoredDocument, grader: "Grader | None", certain: ScoredDocument | None = None
    ) -> Document:
        document = grader.grade(scoring.essay_of(scored)) if grader else scored.document
        return replace(document, feedback=remarks_on(certain or scored) + document.feedback)

    def fit_graders(
        self, parser: Parser, held_out: Sequence[ScoredDocument], progress: Progress
    ) -> dict[str, "Grader"]:
        return scoring.fit_graders(parser, held_out, progress)

    def atoms(self, document: Document, labels: Labels) -> Atoms:
        return true_atoms(document, labels)

    def fit_rules(
        self, pipeline: Pipeline, held_out: Sequence[ScoredDocument], settings: Settings
    ) -> Pipeline:
        essays = [scored for scored in held_out if has_graph(scored.document)]
        whole = [scored for scored in essays if all(unit.element for unit in scored.document.units)]
        essays = whole if len(whole) >= RULE_ESSAYS else essays
        essays = essays[:: 1 + len(essays) // RULE_ESSAYS]
        learned = with_learned_rules(self, pipeline, essays)
        return with_best_damping(self, learned, essays, DAMPINGS, ["both F1", "element macro F1"])

    def tally(self, gold: Document, parsed: Document) -> Tally:
        return essay_tally(gold, parsed)

    def measures(self, counts: Mapping[tuple[str, str], Floats]) -> dict[str, Floats]:
        return essay_measures(counts)


TASK = Discourse()
