"""`load`, and the parser that it returns."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mlnparse.encoders.description import DEFAULT_ENCODER
from mlnparse.errors import InputError, LimitError, ModelError, RuleError
from mlnparse.files import read_text
from mlnparse.inference.ilp.solvers import find_solver
from mlnparse.inference.program import Program
from mlnparse.logic.evidence import Evidence
from mlnparse.logic.rewriting import declared_names
from mlnparse.pipeline.joint import evidence_for, example_for, infer
from mlnparse.pipeline.model import ANY, Model, open_model
from mlnparse.pipeline.task import Atoms, Labels, Part, Reading, Task
from mlnparse.scorers.ensemble import encoded
from mlnparse.scorers.features import Features, Scores, Shape, Targets
from mlnparse.scorers.likelihood import probabilities
from mlnparse.text.document import Document, Inference, Score
from mlnparse.text.language import detect_language

Item = str | Mapping[str, Any] | Document
PathLike = str | os.PathLike[str]

TIME_LIMIT = 20.0


def load(
    name: PathLike = "discourse",
    *,
    rules: PathLike | None = None,
    add_rules: PathLike | Sequence[PathLike] | None = None,
    time_limit: float | None = TIME_LIMIT,
    solver: str | None = None,
    explain: bool = False,
    device: str = "cpu",
) -> "Parser":
    """Open a shipped model or a model folder.

    `rules` replaces the model's rule file and `add_rules` adds to it. `time_limit` is the seconds of
    inference for a document. With `explain`, each document says why the rules overrode the scorer.
    """
    find_solver(solver)
    model = open_model(name)
    parts, refusals = with_rules(model, rules, add_rules)
    if any(part.scorer.settings.scorer == "transformer" for part in parts.values()):
        from mlnparse.encoders.encoder import shared_encoder

        shared_encoder(DEFAULT_ENCODER, device)
    changed = any(part.program != model.parts[key].program for key, part in parts.items())
    return Parser(
        replace(model, parts=parts), time_limit, solver, explain, device, changed, tuple(refusals.items())
    )


def with_rules(
    model: Model, rules: PathLike | None, add_rules: PathLike | Sequence[PathLike] | None
) -> tuple[dict[str, Part], dict[str, InputError]]:
    """By language, the model's parts under a user's rules; and why the rules do not fit the other parts."""
    added = [add_rules] if isinstance(add_rules, str | os.PathLike) else add_rules or ()
    parts, refusals = {}, {}
    for key, part in model.parts.items():
        try:
            program = part.program if rules is None else whole_rules(rules, model.task)
            for path in added:
                program = program.extend(read_text(path), name=str(path))
            model.task.check_rules(program, part.labels)
            parts[key] = replace(part, program=program)
        except InputError as error:  # rules about one language's labels leave the other language unusable
            refusals[key] = error
    if not parts:
        first, *others = refusals.values()
        if all(str(other) == str(first) for other in others):
            raise first
        raise RuleError("\n".join(f"for {key}: {error}" for key, error in refusals.items()))
    return parts, refusals


def whole_rules(path: PathLike, task: Task) -> Program:
    """A rule file that is to stand alone. One that was meant as an addition is told so."""
    if not declared_names(read_text(path), str(path)):
        raise RuleError(
            f"{path} declares nothing, so it cannot stand alone; add it to a model's rules with --add-rules, "
            f"or start from the output of `mlnparse rules show --model {task.name}`"
        )
    return Program.load(path)


@dataclass(frozen=True, repr=False)
class Parser:
    """Call it on a text, a record or a `Document`. It holds no state, so threads may share it."""

    model: Model
    time_limit: float | None = TIME_LIMIT
    solver: str | None = None
    explain: bool = False
    device: str = "cpu"
    rules_changed: bool = False
    refusals: tuple[tuple[str, InputError], ...] = ()

    def __call__(self, item: Item) -> Document:
        return self.parse(item).document

    def pipe(self, items: Iterable[Item]) -> Iterator[Document]:
        """Parse many, one at a time and in order."""
        if isinstance(items, str | Mapping | Document):
            raise InputError("pipe takes many texts or records; call the parser itself on one")
        return map(self, items)

    def parse(self, item: Item) -> Reading:
        """The parsed document, with the scorer's view of it."""
        return self.decide(self.read(item))

    def read(self, item: Item) -> Reading:
        """Find the units and score them, applying no rule."""
        task = self.model.task
        document = prepared(item, task)
        part = self.part(document.language)
        if not document.units:
            document = prepared(replace(document, units=task.units(document, part, self.device)), task)
        if not document.units:
            return Reading(document, Features.empty(), Scores.empty(), Scores.empty())
        settings = part.scorer.settings
        features = encoded(task.features(document, settings), settings, self.device)
        if part.first:
            features = task.informed(
                reading_of(document, features, part.first.score(features), part.first.shape)
            )
        return reading_of(document, features, part.scorer.score(features), part.scorer.shape)

    def decide(self, reading: Reading) -> Reading:
        """Apply the rules to a reading, and grade the result if the model can."""
        task, given = self.model.task, reading.document
        bare = replace(given, task=task.name, edges=(), thesis=None, structure=None, score=None, feedback=())
        if not given.units:
            return replace(reading, document=replace(bare, inference=Inference()))
        reading = replace(reading, document=bare)
        document = infer(task, self.part(given.language), reading, self.time_limit, self.solver, self.explain)
        if grader := self.model.graders.get(given.language or ""):
            document = task.graded(replace(reading, document=document), grader)
        elif self.model.graders:
            reason = f"this model's score was fitted on no essays in this language ({given.language})"
            document = replace(document, score=Score(None, withheld=reason))
        if self.rules_changed and (score := document.score) and score.fitted_on:
            note = f"{score.fitted_on}; fitted under other rules than those used here"
            document = replace(document, score=replace(score, fitted_on=note))
        return replace(reading, document=document)

    def evidence(self, item: Item) -> Evidence:
        """What the parser would hand to its rules."""
        reading = self.read(item)
        return evidence_for(self.model.task, self.part(reading.document.language), reading)

    def examples(self, items: Iterable[Item]) -> list[tuple[Evidence, Atoms]]:
        """The evidence and the true atoms of labelled documents, for learning rule weights."""
        task, examples = self.model.task, []
        for reading in (self.read(labelled(item, task)) for item in items):
            part = self.part(reading.document.language)
            checked_targets(task, reading.document, reading.features, part.labels)
            examples.append(example_for(task, part, reading))
        return examples

    def program(self, language: str | None = None) -> Program:
        """The rules in use. A model with rules for each language needs to be told which."""
        return self.part(language).program

    def part(self, language: str | None = None) -> Part:
        parts = self.model.parts
        if language is None and len(parts) == 1:
            return next(iter(parts.values()))
        if part := parts.get(ANY) or parts.get(language or ""):
            return part
        if refusal := dict(self.refusals).get(language or ""):
            raise type(refusal)(f"the rules do not fit this model's labels for {language}: {refusal}")
        if language is None:
            raise InputError(f"this model has rules for each language; choose one of {', '.join(parts)}")
        raise ModelError(f"this model was trained for {', '.join(parts)}, but the text is in {language}")

    def __repr__(self) -> str:
        return f"<mlnparse.Parser for {self.model.task.name}>"


def prepared(item: Item, task: Task) -> Document:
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


def labelled(item: Item, task: Task) -> Document:
    """The item as a document that can be trained or evaluated on."""
    document = prepared(item, task)
    if not document.units:
        raise InputError(
            f"{document.id or 'a document'} has no labelled units; give records with units, or brat files"
        )
    return document


def checked_targets(task: Task, document: Document, features: Features, labels: Labels) -> Targets:
    """A labelled document's right answers; an unknown label is an error that names the document."""
    try:
        return task.targets(document, features, labels)
    except InputError as error:
        raise InputError(f"{document.id or 'a document'}: {error}") from None


def reading_of(document: Document, features: Features, scores: Scores, shape: Shape) -> Reading:
    return Reading(document, features, scores, probabilities(scores, features, shape))
