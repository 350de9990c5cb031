"""What the pipeline asks of a task, and the data that passes between them."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar, runtime_checkable

import numpy as np

from mlnparse.encoders.description import DEFAULT_ENCODER, EncoderDescription, TunedWeights
from mlnparse.inference.program import Program
from mlnparse.logic.evidence import Evidence
from mlnparse.registry import load_task
from mlnparse.scorers.ensemble import Ensemble
from mlnparse.scorers.features import Features, Floats, Scores, Shape
from mlnparse.scorers.folds import Progress, quietly
from mlnparse.scorers.likelihood import probabilities
from mlnparse.scorers.settings import Settings
from mlnparse.text.document import Document, Unit
from mlnparse.text.fields import CorrectedEdge
from mlnparse.text.view import View

if TYPE_CHECKING:
    from mlnparse.inference.solution import Solution

S = TypeVar("S", bound=Settings)

# For each predicate: its true atoms, or some atoms' values. None stands for unknown.
Atoms = dict[str, list[tuple[Any, ...]] | dict[tuple[Any, ...], bool | None] | None]
# The truth of some atoms, each given as its predicate and arguments.
Facts = dict[tuple[str, tuple[Any, ...]], bool]
# Counts of one document, which add up over a corpus. A key is (what is counted, "right" | "found" | "gold").
Tally = Counter[tuple[str, str]]


@dataclass(frozen=True)
class Labels:
    """The names of the unit labels and of the edge kinds, in the order of the scores' columns.

    With `optional`, a training unit may have no label, which is then unknown.
    """

    units: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    optional: bool = False


@dataclass(frozen=True)
class FeatureSet(Generic[S]):
    """What a scorer sees of a document's units. `extract` must not read their labels or edges.

    A model folder records the name and version that it was trained on, and is always given those. So a change
    to what `extract` returns is a new version, and the old one stays.
    """

    name: str
    version: int
    extract: Callable[[Document, S], Features]


@dataclass(frozen=True)
class Pipeline:
    """All that a model needs to parse one language, or every language.

    `scaling` gives a learned (scale, bias) for each scored predicate. `stages` are any further scorers
    that the task runs, by name. `languages` are those of its training documents, if the folder records them.
    """

    labels: Labels
    features: FeatureSet[Any]
    scorer: Ensemble
    program: Program
    scaling: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    stages: Mapping[str, Ensemble] = field(default_factory=dict)
    languages: tuple[str, ...] = ()

    def tuned_weights(self) -> TunedWeights | None:
        """What fine-tuning made of the encoder, which the scorers share."""
        encoders = (scorer.encoder for scorer in (self.scorer, *self.stages.values()))
        return next((encoder.tuned for encoder in encoders if encoder and encoder.tuned), None)


@dataclass(frozen=True)
class ScoredDocument:
    """A document with its units, as the scorer saw it, and the scorer's raw scores and probabilities.

    `stages` holds the probabilities of any further scorers, by name.
    """

    document: Document
    features: Features
    scores: Scores
    probabilities: Scores
    stages: Mapping[str, Scores] = field(default_factory=dict)

    @staticmethod
    def of(document: Document, features: Features, scores: Scores, shape: Shape) -> "ScoredDocument":
        return ScoredDocument(document, features, scores, probabilities(scores, features, shape))

    def edge_grid(self) -> Floats:
        """The probability of each edge as (source, target, kind); zero for a pair that is no candidate."""
        count = len(self.document.units)
        grid = np.zeros((count, count, self.probabilities.edges.shape[1]))
        if pairs := self.features.pairs:
            grid[pairs.sources, pairs.targets] = self.probabilities.edges
        return grid


@dataclass(frozen=True)
class TrainingRun(Generic[S]):
    """What a user chose for one training. `rules` stands in for the task's own rule file.

    `tuned_on` are the groups of documents that the encoder has been fine-tuned on, which are never held out.
    """

    settings: S
    rules: str | os.PathLike[str] | None = None
    encoder: EncoderDescription = DEFAULT_ENCODER
    device: str = "cpu"
    progress: Progress = quietly
    fine_tune: bool = False
    tuned_on: frozenset[str] = frozenset()


class Task(Protocol[S]):
    """A kind of analysis. `BaseTask` supplies most of this. Documents come with a language."""

    name: str
    view: View
    settings: S
    """The defaults for training."""
    feature_sets: Sequence[FeatureSet[S]]
    """Every version that a model folder may ask for. Training uses the last."""
    predicates: Mapping[str, tuple[str, ...]]
    """The predicates that `decode` reads, with their arguments' types."""
    root_predicate: str | None
    """The scored predicate that says that a unit has no head, if there is one."""
    by_language: bool
    """Whether each language has labels, rules and a scorer of its own."""
    max_units: int
    max_characters: int

    def fit(
        self, documents: Sequence[Document], run: TrainingRun[S]
    ) -> tuple[Pipeline, list[ScoredDocument]]:
        """A trained pipeline, and each document as scored by scorers that never saw it."""

    def read(self, document: Document, pipeline: Pipeline, device: str) -> ScoredDocument:
        """Find the units, unless the document has them, and score them."""

    def evidence(self, scored: ScoredDocument, labels: Labels) -> Evidence:
        """The scores as log-odds of atoms, and the facts that rules may use."""

    def decode(self, scored: ScoredDocument, labels: Labels, solution: "Solution") -> Document:
        """The document that the true atoms describe."""

    def atoms(self, document: Document, labels: Labels) -> Atoms:
        """The true atoms of a labelled document, by hidden predicate."""

    def unit_label(self, unit: Unit) -> str | None:
        """The label that the scorer is to learn for a labelled unit."""

    def unit_choices(self, labels: Labels) -> Mapping[str, Sequence[str]]:
        """What a person may correct a unit's `label`, `element` or `stance` to."""

    def with_stages(self, scored: ScoredDocument, pipeline: Pipeline) -> ScoredDocument:
        """Run any further scorers that read the probabilities, which corrections change."""

    def check_rules(self, program: Program, labels: Labels) -> None:
        """Refuse rules that lack what `decode` reads, or that are about other labels."""

    def tally(self, gold: Document, parsed: Document) -> Tally:
        """Count what is right in one parse."""

    def measures(self, counts: Mapping[tuple[str, str], Floats]) -> dict[str, Floats]:
        """Measures beyond each count's precision, recall and F1, from arrays of summed tallies."""


@runtime_checkable
class CandidateTask(Protocol):
    """A task whose atoms number each unit's candidate heads, so that an edge's atom depends on the scores."""

    def edge_atoms(self, scored: ScoredDocument) -> Atoms:
        """The atoms of a labelled document's edges."""

    def edge_facts(self, scored: ScoredDocument, edges: Sequence[CorrectedEdge]) -> Facts:
        """The atoms that give one unit these heads and no others."""


def find_task(name: str) -> Task[Any]:
    task: Task[Any] = load_task(name)
    return task


def matched(name: str, gold: set[Any], found: set[Any]) -> Tally:
    """The tally of one kind of thing."""
    return Counter(
        {(name, "right"): len(gold & found), (name, "found"): len(found), (name, "gold"): len(gold)}
    )
