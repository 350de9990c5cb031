"""Claims, premises and the links between them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mlnparse.errors import InputError, LimitError, RuleError
from mlnparse.inference.program import Program
from mlnparse.logic.evidence import Evidence
from mlnparse.pipeline.task import Atoms, Labels, Part, Reading, Tally, Task, matched
from mlnparse.scorers.ensemble import Ensemble
from mlnparse.scorers.features import Features, Floats, Targets
from mlnparse.scorers.folds import Progress
from mlnparse.tasks.argument.evidence import STANCES, decoded, domains, evidence_of, true_atoms
from mlnparse.tasks.argument.features import argument_features
from mlnparse.tasks.argument.finder import find_units, fit_finder
from mlnparse.tasks.argument.layout import body
from mlnparse.tasks.argument.links import PAIR_CONTEXTS
from mlnparse.tasks.argument.second_stage import beliefs_in_context
from mlnparse.tasks.argument.settings import ArgumentSettings
from mlnparse.text.document import Document, Unit

if TYPE_CHECKING:
    from mlnparse.inference.solution import Solution


class Argument(Task):
    """A first stage scores labels and links; a logistic second one scores them again from its beliefs."""

    name = "argument"
    predicates = {"Link": ("unit", "unit")}  # noqa: RUF012
    settings = ArgumentSettings()
    contexts = PAIR_CONTEXTS
    scorers = {**Task.scorers, "lstm": ("logistic", "component")}  # noqa: RUF012

    def units(self, document: Document, part: Part, device: str) -> tuple[Unit, ...]:
        if (count := len(body(document.text, str(document.language)))) > self.max_units:
            raise LimitError(
                f"the text has {count:,} sentences, and argument takes {self.max_units:,}; split it up"
            )
        assert part.finder
        return find_units(document, part.finder, device)

    def features(self, document: Document, settings: Any) -> Features:
        return argument_features(document, settings)

    def informed(self, reading: Reading) -> Features:
        return beliefs_in_context(reading)

    def evidence(self, reading: Reading, labels: Labels) -> Evidence:
        return evidence_of(reading, labels)

    def decode(self, reading: Reading, labels: Labels, solution: "Solution") -> Document:
        return decoded(reading, labels, solution)

    def atoms(self, document: Document, labels: Labels) -> Atoms:
        return true_atoms(document)

    def check_rules(self, program: Program, labels: Labels) -> None:
        super().check_rules(program, labels)
        for name, known in domains(labels).items():
            listed = program.theory.constants.get(name, known)
            if strangers := {*known} - {*listed} or program.theory.mentions.get(name, {}).keys() - {*known}:
                raise RuleError(
                    f"the {name}s of the training data are {', '.join(known)}, and the rules are about "
                    f"{', '.join(map(str, program.constants(name)))}: they differ in "
                    f"{', '.join(sorted(map(str, strangers)))}; give --rules a file for this scheme"
                )

    def unit_label(self, unit: Unit) -> str | None:
        if unit.stance not in (None, *STANCES):
            raise InputError(f"a unit has the stance {unit.stance!r}; a stance is for or against")
        return f"{unit.label}:{unit.stance}" if unit.label and unit.stance else unit.label

    def labels(self, documents: Sequence[Document]) -> Labels:
        labels = super().labels(documents)
        if not labels.units or not labels.kinds:
            raise InputError("argument is trained on labelled spans with relations, and these have none")
        return labels

    def first_members(self, settings: Any) -> tuple[str, ...]:
        return super().members(settings)

    def members(self, settings: Any) -> tuple[str, ...]:
        return self.first_members(settings)[:1]

    def targets(self, document: Document, features: Features, labels: Labels) -> Targets:
        pairs = features.pairs
        candidates = set(zip(pairs.sources.tolist(), pairs.targets.tolist(), strict=True)) if pairs else ()
        for edge in document.edges:
            if (edge.source, edge.target) not in candidates:
                raise InputError(
                    f"units {edge.source} and {edge.target} are linked across paragraphs, further than the "
                    f"setting reach allows; train with --set reach={len(document.units)}"
                )
        return super().targets(document, features, labels)

    def fit_finder(self, documents: Sequence[Document], settings: Any, progress: Progress) -> Ensemble:
        return fit_finder(documents, settings, progress)

    def fit_rules(self, part: Part, readings: Sequence[Reading], settings: Any) -> Part:
        # Rules without Edge get no scores to scale: their weights are the whole objective, as written.
        if "Edge" not in part.program.predicates:
            return part
        part = super().fit_rules(part, readings, settings)
        if all(unit.stance for reading in readings for unit in reading.document.units):
            return part
        # Against is scored supposing that a unit has a stance, so units with none would bias its scaling.
        return replace(part, scaling={name: pair for name, pair in part.scaling.items() if name != "Against"})

    def tally(self, gold: Document, parsed: Document) -> Tally:
        truth, found = _views(gold), _views(parsed)
        tally: Tally = Counter()
        for name in truth | found:
            tally.update(matched(name, truth.get(name, set()), found.get(name, set())))
        return tally

    def measures(self, counts: Mapping[tuple[str, str], Floats]) -> dict[str, Floats]:
        from mlnparse.pipeline.evaluation import f1

        names = [name for name, what in counts if what == "gold" and name.startswith("label ")]
        occurring = np.sum([counts[name, "gold"] + counts[name, "found"] > 0 for name in names], 0)
        return {"component macro F1": np.sum([f1(counts, name) for name in names], 0) / occurring.clip(1)}


def _views(document: Document) -> dict[str, set[Any]]:
    """What each measure counts. A unit is known by its exact span."""
    spans = [(unit.start, unit.end) for unit in document.units]
    edges = {(spans[edge.source], spans[edge.target], edge.label) for edge in document.edges}
    stances = {(span, unit.stance) for span, unit in zip(spans, document.units, strict=True) if unit.stance}
    components = {(span, unit.label) for span, unit in zip(spans, document.units, strict=True)}
    views: dict[str, set[Any]] = {
        "span": set(spans),
        "component": components,
        "link": {edge[:2] for edge in edges},
        "relation": edges | stances,
    }
    for span, label in sorted(components, key=lambda component: str(component[1])):
        views.setdefault(f"label {label}", set()).add(span)
    for *ends, kind in sorted(edges, key=lambda edge: edge[2]):
        views.setdefault(f"kind {kind}", set()).add(tuple(ends))
    return views | {"stance against": {span for span, stance in stances if stance == "against"}}


TASK = Argument()
