"""What a task must say: its units, features and evidence, and how true atoms become a document."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mlnparse.errors import InputError, RuleError
from mlnparse.inference.program import Program
from mlnparse.logic.evidence import Evidence
from mlnparse.logic.source import nearest, write_constant
from mlnparse.logic.theory import Definition, Rule
from mlnparse.scorers.ensemble import Ensemble
from mlnparse.scorers.features import Features, Floats, Scores, Shape, Targets
from mlnparse.scorers.folds import Progress
from mlnparse.scorers.settings import Settings
from mlnparse.text.document import Document, Unit
from mlnparse.text.sentences import split_sentences

if TYPE_CHECKING:
    from mlnparse.grading.grader import Grader
    from mlnparse.inference.solution import Solution
    from mlnparse.pipeline.model import Model

TASKS = ("discourse", "argument", "roles", "reasons")

Atoms = dict[str, list[tuple[Any, ...]]]
# Counts of one document, which add up over a corpus. A key is (what is counted, "right" | "found" | "gold").
Tally = Counter[tuple[str, str]]


@dataclass(frozen=True)
class Labels:
    """The names of the unit labels and of the edge kinds, in the order of the scores' columns."""

    units: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()


@dataclass(frozen=True)
class Part:
    """All that a model needs to parse one language, or every language.

    `scaling` gives a learned (scale, bias) for each scored predicate. `finder` scores the words of a text,
    for a task whose units are not sentences. `first` is a first stage, whose beliefs the scorer reads.
    """

    labels: Labels
    scorer: Ensemble
    program: Program
    scaling: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    finder: Ensemble | None = None
    first: Ensemble | None = None


@dataclass(frozen=True)
class Reading:
    """A document with its units, as the scorer saw it: `scores` are raw, `beliefs` are probabilities."""

    document: Document
    features: Features
    scores: Scores
    beliefs: Scores

    def edge_grid(self) -> Floats:
        """The probability of each edge as (source, target, kind); zero for a pair that is no candidate."""
        count = len(self.document.units)
        grid = np.zeros((count, count, self.beliefs.edges.shape[1]))
        if pairs := self.features.pairs:
            grid[pairs.sources, pairs.targets] = self.beliefs.edges
        return grid


class Task:
    """A task's module subclasses this and names an instance `TASK`. Documents come with a language."""

    name: str
    # The predicates that `decode` reads, with their arguments' types.
    predicates: Mapping[str, tuple[str, ...]]
    settings = Settings()
    # The kinds of member that each value of `--scorer` stands for.
    scorers: Mapping[str, tuple[str, ...]] = {
        "logistic": ("logistic",),
        "transformer": ("logistic", "network"),
    }
    max_units = 1_000
    max_characters = 300_000
    contexts = 1
    chain = False
    # Whether each language has labels, rules and a scorer of its own.
    by_language = False

    def rules(self, language: str) -> Path:
        """The rule file that training starts from."""
        package = Path(__file__).parents[1]
        folder = package / "rules" if (package / "rules").is_dir() else package.parent / "rules"
        return folder / (f"{self.name}.{language}.mln" if self.by_language else f"{self.name}.mln")

    def program(self, language: str, labels: Labels) -> Program:
        """The rules that training starts from, for the labels that it found."""
        return Program.load(self.rules(language))

    def units(self, document: Document, part: Part, device: str) -> tuple[Unit, ...]:
        """Cut a text that came without units."""
        return split_sentences(document.text, document.language or "en")

    def features(self, document: Document, settings: Any) -> Features:
        """What the scorer sees. It must not read the document's labels or edges."""
        raise NotImplementedError

    def informed(self, reading: Reading) -> Features:
        """What the scorer sees, given the first stage's reading."""
        raise NotImplementedError

    def evidence(self, reading: Reading, labels: Labels) -> Evidence:
        """The scores as log-odds of atoms, and the facts that rules may use."""
        raise NotImplementedError

    def decode(self, reading: Reading, labels: Labels, solution: "Solution") -> Document:
        """The document that the true atoms describe."""
        raise NotImplementedError

    def check_rules(self, program: Program, labels: Labels) -> None:
        """Refuse rules that lack what `decode` reads, or that are about other labels."""
        for name, types in self.predicates.items():
            if name not in program.predicates or tuple(program.predicates[name].types) != types:
                raise RuleError(
                    f"rules for {self.name} must declare {name}({', '.join(types)}); start from the output "
                    "of `mlnparse rules show`, or add to the model's rules with --add-rules"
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

    def shortcut(self, reading: Reading, part: Part) -> Document | None:
        """The proven best document, where these rules need no ILP; otherwise None."""
        return None

    def graded(self, reading: Reading, grader: "Grader") -> Document:
        """The reading's document, already decoded, with its score and feedback."""
        raise NotImplementedError

    def atoms(self, document: Document, labels: Labels) -> Atoms:
        """The true atoms of a labelled document, by hidden predicate."""
        raise NotImplementedError

    def tally(self, gold: Document, parsed: Document) -> Tally:
        """Count what is right in one parse."""
        raise NotImplementedError

    def measures(self, counts: Mapping[tuple[str, str], Floats]) -> dict[str, Floats]:
        """Measures beyond each count's precision, recall and F1, from arrays of summed tallies."""
        return {}

    def unit_label(self, unit: Unit) -> str | None:
        """The label that the scorer is to learn for a labelled unit."""
        return unit.label

    def labels(self, documents: Sequence[Document]) -> Labels:
        """The labels that occur in the training documents."""
        units = {self.unit_label(unit) for document in documents for unit in document.units}
        kinds = {edge.label for document in documents for edge in document.edges}
        return Labels(tuple(sorted(label for label in units if label)), tuple(sorted(kinds)))

    def shape(self, labels: Labels, settings: Any) -> Shape:
        return Shape(len(labels.units), len(labels.kinds), self.contexts, self.chain)

    def members(self, settings: Any) -> tuple[str, ...]:
        """The kinds of member that `settings.scorer` stands for."""
        if settings.scorer not in self.scorers:
            raise InputError(
                f"{self.name} has no scorer {settings.scorer!r}; choose from {', '.join(self.scorers)}"
            )
        return self.scorers[settings.scorer]

    def first_members(self, settings: Any) -> tuple[str, ...]:
        """The kinds of member of `Part.first`; none if the task has one stage."""
        return ()

    def targets(self, document: Document, features: Features, labels: Labels) -> Targets:
        """The right answers of a labelled document. A unit with several heads shares itself among them."""
        count, pairs = len(document.units), features.pairs
        numbers = np.zeros(count, np.intp)
        for place, unit in enumerate(document.units if labels.units else ()):
            if (label := self.unit_label(unit)) not in labels.units:
                raise InputError(f"unit {place} is labelled {label!r}, not one of {', '.join(labels.units)}")
            numbers[place] = labels.units.index(label)
        grid = np.zeros((count, count, len(labels.kinds)), np.float32)
        for edge in document.edges if pairs else ():
            if edge.label not in labels.kinds:
                raise InputError(f"an edge is labelled {edge.label!r}, not one of {', '.join(labels.kinds)}")
            grid[edge.source, edge.target, labels.kinds.index(edge.label)] = 1
        sources, targets = (pairs.sources, pairs.targets) if pairs else np.zeros((2, 0), np.intp)
        edges = grid[sources, targets]
        heads = np.bincount(sources, edges.sum(1), count).astype(np.float32)
        return Targets(
            numbers, edges / heads.clip(1)[sources, None], (heads == 0) * np.float32(1), np.ones(count)
        )

    def fit_finder(self, documents: Sequence[Document], settings: Any, progress: Progress) -> Ensemble | None:
        """Train `Part.finder`, if the task has one."""
        return None

    def fit_rules(self, part: Part, readings: Sequence[Reading], settings: Any) -> Part:
        """Learn the rule weights and the scaling from readings whose scores are held out."""
        from mlnparse.pipeline.rule_fitting import with_learned_rules

        return with_learned_rules(self, part, readings)

    def fit_graders(
        self, model: "Model", readings: Sequence[Reading], progress: Progress
    ) -> dict[str, "Grader"]:
        """A grader for each language whose training documents have marks, if the task has a score."""
        return {}


def find_task(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"there is no task {name!r}; the tasks are {', '.join(TASKS)}")
    task: Task = import_module(f"mlnparse.tasks.{name}").TASK
    return task


def matched(name: str, gold: set[Any], found: set[Any]) -> Tally:
    """The tally of one kind of thing."""
    return Counter(
        {(name, "right"): len(gold & found), (name, "found"): len(found), (name, "gold"): len(gold)}
    )
