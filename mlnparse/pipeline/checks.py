"""Checking users' documents and rules against a task."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from mlnparse.errors import InputError, LimitError, ModelError, RuleError
from mlnparse.files import read_text
from mlnparse.inference.program import Program
from mlnparse.logic.rewriting import declared_names
from mlnparse.logic.source import nearest, write_constant
from mlnparse.logic.theory import Definition, Rule
from mlnparse.pipeline.task import Labels, Tally, Task
from mlnparse.text.corrected import as_labelled
from mlnparse.text.document import Document
from mlnparse.text.language import detect_language

Item = str | Mapping[str, Any] | Document


def prepared(item: Item, task: Task[Any]) -> Document:
    """The item as a document with a language, within the task's limits."""
    document = (
        item
        if isinstance(item, Document)
        else Document.from_dict({"text": item} if isinstance(item, str) else item)
    )
    for size, limit, what in (
        (len(document.text), task.max_characters, "characters"),
        (len(document.units), task.max_units, "sentences or other units"),
    ):
        if size > limit:
            raise LimitError(
                f"the text has {size:,} {what}, and {task.name} takes {limit:,}; split it into parts"
            )
    if not document.text.strip():
        raise InputError("the text is empty")
    return document if document.language else replace(document, language=detect_language(document.text))


def other_language(trained_for: Iterable[str], language: str | None) -> ModelError:
    return ModelError(
        f"this model was trained for {', '.join(trained_for)}, but the text is in {language}; "
        "choose a model for that language, or train on both"
    )


def labelled(item: Item, task: Task[Any]) -> Document:
    """The item as a document that can be trained or evaluated on. Its corrections become its labels."""
    document = prepared(item, task)
    if not document.units:
        raise InputError(
            f"{document.id or 'a document'} has no labelled units; give records with units, or brat files"
        )
    try:
        return as_labelled(document)
    except InputError as error:
        raise InputError(f"{document.id or 'a document'}: {error}") from None


def check_labels(task: Task[Any], document: Document, labels: Labels) -> None:
    """Refuse a labelled document with a label that the scorer has no column for."""
    name = document.id or "a document"
    for place, unit in enumerate(document.units if labels.units else ()):
        try:
            label = task.unit_label(unit)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        if label not in labels.units and not (label is None and labels.optional):
            raise InputError(
                f"{name}: unit {place} is labelled {label!r}, not one of {', '.join(labels.units)}"
            )
    for edge in document.edges if labels.kinds else ():
        if edge.label not in labels.kinds:
            raise InputError(
                f"{name}: an edge is labelled {edge.label!r}, not one of {', '.join(labels.kinds)}"
            )


def require_labels(task: Task[Any], tallies: Iterable[Tally]) -> None:
    if not any(count for tally in tallies for (_, what), count in tally.items() if what == "gold"):
        raise InputError(f"the documents hold no labels of the task {task.name}; are they for another task?")


def whole_rules(path: str | os.PathLike[str], task: Task[Any]) -> Program:
    """A rule file that is to stand alone. One that was meant as an addition is told so."""
    if not declared_names(read_text(path), str(path)):
        raise RuleError(
            f"{path} declares nothing, so it cannot stand alone; add it to a model's rules with --add-rules, "
            f"or start from the output of `mlnparse rules show --model {task.name}`"
        )
    return Program.load(path)


def check_declarations(task: Task[Any], program: Program) -> None:
    """Refuse rules that lack the task's predicates, or that misspell a constant."""
    for name, types in task.predicates.items():
        if name not in program.predicates or tuple(program.predicates[name].types) != types:
            raise RuleError(
                f"rules for {task.name} must declare {name}({', '.join(types)}); start from the output "
                f"of `mlnparse rules show --model {task.name}`, or add to the model's rules with --add-rules"
            )
    theory = program.theory
    for kind, listed in theory.constants.items():
        for constant, (statement, at) in theory.mentions.get(kind, {}).items():
            if constant not in listed:
                raise statement.error(f"there is no {kind} {constant}; {nearest(constant, listed)}", at)
    # Records spell many labels in lower case, which a rule would take for a variable: every label.
    spelled = {(kind, str(c).lower()): c for kind, listed in theory.constants.items() for c in listed}
    formulas: list[Rule | Definition] = [*theory.rules, *theory.definitions.values()]
    for formula in formulas:
        for variable, kind in formula.types.items():
            if len(variable) > 1 and (label := spelled.get((kind, variable.lower()))):
                raise formula.statement.error(
                    f"{variable} starts in lower case, so it is a variable and stands for every {kind}; "
                    f"write {write_constant(label)}",
                    max(formula.statement.text.rfind(variable), 0),
                )
