"""Training a model from labelled documents."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mlnparse.errors import InputError
from mlnparse.inference.program import Program
from mlnparse.pipeline.evaluation import require_labels
from mlnparse.pipeline.model import ANY, Model
from mlnparse.pipeline.parser import Item, checked_targets, labelled, reading_of, whole_rules
from mlnparse.pipeline.task import Labels, Part, Reading, Task, find_task
from mlnparse.scorers.ensemble import encoded
from mlnparse.scorers.folds import Progress, assign_folds, fit_ensemble, quietly
from mlnparse.scorers.settings import Settings
from mlnparse.text.document import Document


@dataclass(frozen=True)
class Training:
    """A new model, and a reading of each training document by scorers that never saw it."""

    model: Model
    held_out: tuple[Reading, ...]


def train(
    task: str,
    documents: Iterable[Item],
    *,
    scorer: str = "logistic",
    rules: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: Progress = quietly,
) -> Training:
    """Fit the scorer by folds, then the rule weights and any score on its held-out output.

    Documents that share `meta.group`, or else `meta.topic`, stay in one fold. Those with `meta.auxiliary`
    train only the scorer, at a lower weight.
    """
    chosen = find_task(task)
    chosen_settings = chosen.settings.changed({**(settings or {}), "scorer": scorer})
    chosen.members(chosen_settings)
    corpora: dict[str, list[Document]] = {}
    for document in (labelled(item, chosen) for item in documents):
        corpora.setdefault(str(document.language) if chosen.by_language else ANY, []).append(document)
    if not corpora:
        raise InputError("there are no documents to train on")
    parts, held_out = {}, []
    for key, corpus in corpora.items():
        labels = chosen.labels(corpus)
        program = whole_rules(rules, chosen) if rules else chosen.program(key, labels)
        chosen.check_rules(program, labels)
        require_labels(chosen, [chosen.tally(document, document) for document in corpus])
        parts[key], readings = _train_part(chosen, corpus, labels, program, chosen_settings, progress)
        held_out += readings
    model = Model(chosen, parts)
    return Training(replace(model, graders=chosen.fit_graders(model, held_out, progress)), tuple(held_out))


def _train_part(
    task: Task,
    documents: Sequence[Document],
    labels: Labels,
    program: Program,
    settings: Settings,
    progress: Progress,
) -> tuple[Part, list[Reading]]:
    groups = [
        None if d.meta.get("auxiliary") else str(d.meta.get("group") or d.meta.get("topic") or d.text)
        for d in documents
    ]
    folds = assign_folds(groups, settings.folds, settings.seed)
    shape = task.shape(labels, settings)
    features, answers = [], []
    for document, fold in zip(progress(documents, "Reading"), folds, strict=True):
        features.append(encoded(task.features(document, settings), settings))
        targets = checked_targets(task, document, features[-1], labels)
        answers.append(
            replace(targets, weights=targets.weights * (settings.auxiliary_weight if fold < 0 else 1))
        )
    first = None
    if kinds := task.first_members(settings):
        first, early = fit_ensemble(kinds, features, answers, folds, shape, settings, progress)
        features = [
            task.informed(reading_of(documents[i], own, early.get(i) or first.score(own), shape))
            for i, own in enumerate(features)
        ]
    ensemble, scores = fit_ensemble(
        task.members(settings), features, answers, folds, shape, settings, progress
    )
    readings = [reading_of(documents[i], features[i], held_out, shape) for i, held_out in scores.items()]
    part = Part(labels, ensemble, program, finder=task.fit_finder(documents, settings, progress), first=first)
    for _ in progress([part], "Learning the rule weights"):
        part = task.fit_rules(part, readings, settings)
    return part, readings
