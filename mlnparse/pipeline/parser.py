"""`load`, and the parser that it returns."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from mlnparse.errors import InputError, RuleError
from mlnparse.files import read_text
from mlnparse.inference.ilp.solvers import find_solver
from mlnparse.inference.program import Program
from mlnparse.logic.evidence import Evidence
from mlnparse.pipeline.checks import Item, check_labels, labelled, other_language, prepared, whole_rules
from mlnparse.pipeline.corrections import check_corrections, conditioned, redirected
from mlnparse.pipeline.joint import evidence_for, example_for, infer
from mlnparse.pipeline.model import ANY, Model, open_model
from mlnparse.pipeline.task import Atoms, Pipeline, ScoredDocument
from mlnparse.scorers.folds import Progress
from mlnparse.text.corrected import overlaid, with_remarks
from mlnparse.text.document import Document, Inference, Score

if TYPE_CHECKING:
    from mlnparse.grading.grader import Grader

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
    pipelines, refusals = with_rules(model, rules, add_rules)
    for pipeline in pipelines.values():
        for scorer in (pipeline.scorer, *pipeline.stages.values()):
            scorer.load_encoder(device)
    changed = any(pipeline.program != model.pipelines[key].program for key, pipeline in pipelines.items())
    return Parser(
        replace(model, pipelines=pipelines),
        time_limit,
        solver,
        explain,
        device,
        changed,
        tuple(refusals.items()),
    )


def with_rules(
    model: Model, rules: PathLike | None, add_rules: PathLike | Sequence[PathLike] | None
) -> tuple[dict[str, Pipeline], dict[str, InputError]]:
    """By language, the model's pipelines under a user's rules; and why the rules do not fit the others."""
    added = [add_rules] if isinstance(add_rules, str | os.PathLike) else add_rules or ()
    pipelines, refusals = {}, {}
    for key, pipeline in model.pipelines.items():
        try:
            program = pipeline.program if rules is None else whole_rules(rules, model.task)
            for path in added:
                program = program.extend(read_text(path), name=str(path))
            model.task.check_rules(program, pipeline.labels)
            pipelines[key] = replace(pipeline, program=program)
        except InputError as error:  # rules about one language's labels leave the other language unusable
            refusals[key] = error
    if not pipelines:
        first, *others = refusals.values()
        if all(str(other) == str(first) for other in others):
            raise first
        raise RuleError("\n".join(f"for {key}: {error}" for key, error in refusals.items()))
    return pipelines, refusals


@runtime_checkable
class GradedTask(Protocol):
    """A task that also comments on each text, and scores it where the model has a grader."""

    def grade(
        self, scored: ScoredDocument, grader: "Grader | None", certain: ScoredDocument | None = None
    ) -> Document:
        """The document, already decoded, with its feedback and any score.

        `certain` is the same with no doubt left about what a person has corrected.
        """

    def fit_graders(
        self, parser: "Parser", held_out: Sequence[ScoredDocument], progress: Progress
    ) -> dict[str, "Grader"]:
        """A grader for each language whose training documents have marks."""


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

    def parse(self, item: Item) -> ScoredDocument:
        """The parsed document, with the scorer's view of it."""
        return self.decide(self.read(item))

    def read(self, item: Item) -> ScoredDocument:
        """Find the units and score them, applying no rule."""
        document = prepared(item, self.model.task)
        return self.model.task.read(document, self.pipeline(document.language), self.device)

    def decide(self, scored: ScoredDocument) -> ScoredDocument:
        """Apply the rules and the corrections to a scored document, and grade it if the model can."""
        task, given = self.model.task, scored.document
        pipeline = self.pipeline(given.language)
        check_corrections(task, pipeline, given)
        bare = replace(given, task=task.name, edges=(), thesis=None, structure=None, score=None, feedback=())
        if not given.units:
            return replace(scored, document=replace(bare, inference=Inference()))
        scored = replace(scored, document=bare)
        certain = conditioned(task, pipeline, scored)
        document = overlaid(infer(task, pipeline, certain, self.time_limit, self.solver, self.explain))
        grader = self.model.graders.get(given.language or "")
        if isinstance(task, GradedTask):
            scored = replace(redirected(task, pipeline, scored), document=document)
            document = task.grade(scored, grader, replace(certain, document=document))
        if self.model.graders and not grader:
            reason = f"this model's score was fitted on no essays in this language ({given.language})"
            document = replace(document, score=Score(None, withheld=reason))
        if self.rules_changed and (score := document.score) and score.fitted_on:
            note = f"{score.fitted_on}; fitted under other rules than those used here"
            document = replace(document, score=replace(score, fitted_on=note))
        return replace(scored, document=with_remarks(document))

    def evidence(self, item: Item) -> Evidence:
        """What the parser would hand to its rules."""
        task, scored = self.model.task, self.read(item)
        pipeline = self.pipeline(scored.document.language)
        check_corrections(task, pipeline, scored.document)
        return evidence_for(task, pipeline, conditioned(task, pipeline, scored))

    def examples(self, items: Iterable[Item]) -> list[tuple[Evidence, Atoms]]:
        """The evidence and the true atoms of labelled documents, for learning rule weights."""
        task, examples = self.model.task, []
        for scored in (self.read(labelled(item, task)) for item in items):
            pipeline = self.pipeline(scored.document.language)
            check_labels(task, scored.document, pipeline.labels)
            examples.append(example_for(task, pipeline, scored))
        return examples

    def program(self, language: str | None = None) -> Program:
        """The rules in use. A model with rules for each language needs to be told which."""
        return self.pipeline(language).program

    def pipeline(self, language: str | None = None) -> Pipeline:
        pipelines = self.model.pipelines
        if language is None and len(pipelines) == 1:
            return next(iter(pipelines.values()))
        if pipeline := pipelines.get(ANY) or pipelines.get(language or ""):
            return pipeline
        if refusal := dict(self.refusals).get(language or ""):
            raise type(refusal)(f"the rules do not fit this model's labels for {language}: {refusal}")
        if language is None:
            raise InputError(f"this model has rules for each language; choose one of {', '.join(pipelines)}")
        raise other_language(pipelines, language)

    def __repr__(self) -> str:
        return f"<mlnparse.Parser for {self.model.task.name}>"
