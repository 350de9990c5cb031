"""Claims, premises and the links between them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from mlnparse.errors import InputError, LimitError
from mlnparse.inference.program import Program
from mlnparse.logic.evidence import Evidence
from mlnparse.pipeline.base import RULES, BaseTask
from mlnparse.pipeline.checks import other_language
from mlnparse.pipeline.evaluation import f1
from mlnparse.pipeline.rule_fitting import with_best_bias
from mlnparse.pipeline.task import (
    Atoms,
    FeatureSet,
    Labels,
    Pipeline,
    ScoredDocument,
    Tally,
    TrainingRun,
    matched,
)
from mlnparse.scorers.features import Features, Floats, Targets
from mlnparse.scorers.folds import fit_ensemble
from mlnparse.tasks.argument.evidence import STANCES, decoded, evidence_of, plain_labels, true_atoms
from mlnparse.tasks.argument.features import argument_features
from mlnparse.tasks.argument.finder import find_units, fit_finder
from mlnparse.tasks.argument.layout import essay_of
from mlnparse.tasks.argument.links import PAIR_CONTEXTS
from mlnparse.tasks.argument.scheme import check_scheme, has_one_head
from mlnparse.tasks.argument.second_stage import second_stage_features
from mlnparse.tasks.argument.settings import ArgumentSettings
from mlnparse.tasks.argument.view import VIEW
from mlnparse.text.document import Document, Unit
from mlnparse.text.pages import blank_furniture

if TYPE_CHECKING:
    from mlnparse.inference.solution import Solution

# Unless the rules demand a link, the likeliest graph has only those above even odds, and in a sparse scheme
# that is hardly any. The last of these draws a link at a probability of about 0.12.
EDGE_BIASES = (0.0, 0.5, 1.0, 1.5, 2.0)
# A smaller gain in held-out F1 is noise.
LEAST_GAIN = 0.01


class Argument(BaseTask[ArgumentSettings]):
    """A finder tags the spans. A first stage scores labels and links, and a logistic second one scores them
    again from its probabilities.
    """

    name = "argument"
    view = VIEW
    settings = ArgumentSettings()
    feature_sets = (
        FeatureSet("component", 1, partial(argument_features, inner_markers=False)),
        FeatureSet("component", 2, argument_features),
    )
    predicates = {"Link": ("unit", "unit")}  # noqa: RUF012
    root_predicate = "Root"
    contexts = PAIR_CONTEXTS

    def program(self, language: str, labels: Labels) -> Program:
        return Program.load(RULES / "argument.mln")

    def cut(self, document: Document, pipeline: Pipeline, device: str) -> Document:
        body, left_out = essay_of(document.text, str(document.language), document.left_out)
        if (count := len(body)) > self.max_units:
            raise LimitError(
                f"the text has {count:,} sentences, and argument takes {self.max_units:,}; split it up"
            )
        document = replace(document, left_out=left_out)
        finder = pipeline.stages["finder"]
        units = find_units(blank_furniture(document), finder, device)
        # An encoder may carry a finder over to another language. One that knows only words cannot follow.
        is_untrained = pipeline.languages and document.language not in pipeline.languages
        if is_untrained and not (finder.encoder and units):
            raise other_language(pipeline.languages, document.language)
        return replace(document, units=units)

    def read(self, document: Document, pipeline: Pipeline, device: str) -> ScoredDocument:
        first = super().read(document, replace(pipeline, scorer=pipeline.stages["first"]), device)
        if not first.document.units:
            return first
        features, scorer = second_stage_features(first), pipeline.scorer
        return ScoredDocument.of(first.document, features, scorer.score(features), scorer.shape)

    def fit_scorer(
        self,
        documents: Sequence[Document],
        labels: Labels,
        program: Program,
        run: TrainingRun[ArgumentSettings],
    ) -> tuple[Pipeline, list[ScoredDocument]]:
        settings, shape = run.settings, self.shape(labels)
        features, targets, folds = self.examples(documents, labels, run)
        kinds = settings.SCORERS[settings.scorer]
        first, early = fit_ensemble(
            kinds, features, targets, folds, shape, settings, run.progress, run.encoder
        )
        features = [
            second_stage_features(
                ScoredDocument.of(documents[i], own, early.get(i) or first.score(own), shape)
            )
            for i, own in enumerate(features)
        ]
        # The first stage ranks a unit's heads, which serves every scheme. The second says how many it has.
        shape = replace(shape, multihead=not has_one_head(program, labels))
        scorer, scores = fit_ensemble(["logistic"], features, targets, folds, shape, settings, run.progress)
        held_out = [ScoredDocument.of(documents[i], features[i], own, shape) for i, own in scores.items()]
        stages = {"finder": fit_finder(documents, run), "first": first}
        return Pipeline(labels, self.feature_sets[-1], scorer, program, stages=stages), held_out

    def evidence(self, scored: ScoredDocument, labels: Labels) -> Evidence:
        return evidence_of(scored, labels)

    def decode(self, scored: ScoredDocument, labels: Labels, solution: "Solution") -> Document:
        return decoded(scored, labels, solution)

    def atoms(self, document: Document, labels: Labels) -> Atoms:
        return true_atoms(document)

    def check_rules(self, program: Program, labels: Labels) -> None:
        super().check_rules(program, labels)
        check_scheme(program, labels)

    def unit_label(self, unit: Unit) -> str | None:
        if unit.stance not in (None, *STANCES):
            raise InputError(f"a unit has the stance {unit.stance!r}; a stance is for or against")
        return f"{unit.label}:{unit.stance}" if unit.label and unit.stance else unit.label

    def unit_choices(self, labels: Labels) -> Mapping[str, Sequence[str]]:
        return {"label": plain_labels(labels), "stance": STANCES}

    def labels(self, documents: Sequence[Document]) -> Labels:
        labels = super().labels(documents)
        if not labels.units or not labels.kinds:
            raise InputError("argument is trained on labelled spans with relations, and these have none")
        return labels

    def targets(self, document: Document, features: Features, labels: Labels, weight: float = 1) -> Targets:
        pairs = features.pairs
        candidates = set(zip(pairs.sources.tolist(), pairs.targets.tolist(), strict=True)) if pairs else ()
        for edge in document.edges:
            if (edge.source, edge.target) not in candidates:
                raise InputError(
                    f"{document.id or 'a document'}: units {edge.source} and {edge.target} are linked across "
                    "paragraphs, further than the setting reach allows; "
                    f"train with --set reach={len(document.units)}"
                )
        return super().targets(document, features, labels, weight)

    def fit_rules(
        self, pipeline: Pipeline, held_out: Sequence[ScoredDocument], settings: ArgumentSettings
    ) -> Pipeline:
        # Rules without Edge get no scores to scale: their weights are the whole objective, as written.
        if "Edge" not in pipeline.program.predicates:
            return pipeline
        pipeline = super().fit_rules(pipeline, held_out, settings)
        if not all(unit.stance for scored in held_out for unit in scored.document.units):
            # Against is scored supposing that a unit has a stance, so units with none would bias its scaling.
            scaling = {name: pair for name, pair in pipeline.scaling.items() if name != "Against"}
            pipeline = replace(pipeline, scaling=scaling)
        return with_best_bias(
            self, pipeline, held_out, "Edge", EDGE_BIASES, ("link F1", "component macro F1"), LEAST_GAIN
        )

    def tally(self, gold: Document, parsed: Document) -> Tally:
        truth, found = _counted(gold), _counted(parsed)
        tally: Tally = Counter()
        for name in truth | found:
            tally.update(matched(name, truth.get(name, set()), found.get(name, set())))
        return tally

    def measures(self, counts: Mapping[tuple[str, str], Floats]) -> dict[str, Floats]:
        names = [name for name, what in counts if what == "gold" and name.startswith("label ")]
        occurring = np.sum([counts[name, "gold"] + counts[name, "found"] > 0 for name in names], 0)
        return {"component macro F1": np.sum([f1(counts, name) for name in names], 0) / occurring.clip(1)}


def _counted(document: Document) -> dict[str, set[Any]]:
    """What each measure counts. A unit is known by its exact span."""
    spans = [(unit.start, unit.end) for unit in document.units]
    edges = {(spans[edge.source], spans[edge.target], edge.label) for edge in document.edges}
    stances = {(span, unit.stance) for span, unit in zip(spans, document.units, strict=True) if unit.stance}
    components = {(span, unit.label) for span, unit in zip(spans, document.units, strict=True)}
    counted: dict[str, set[Any]] = {
        "span": set(spans),
        "component": components,
        "link": {edge[:2] for edge in edges},
        "relation": edges | stances,
    }
    for span, label in sorted(components, key=lambda component: str(component[1])):
        counted.setdefault(f"label {label}", set()).add(span)
    for *ends, kind in sorted(edges, key=lambda edge: edge[2]):
        counted.setdefault(f"kind {kind}", set()).add(tuple(ends))
    return counted | {"stance against": {span for span, stance in stances if stance == "against"}}


TASK = Argument()
