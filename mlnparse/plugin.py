"""Every name that a task in another package needs. docs/architecture.md shows one."""

from mlnparse.pipeline.base import BaseTask
from mlnparse.pipeline.task import (
    Atoms,
    FeatureSet,
    Labels,
    Pipeline,
    ScoredDocument,
    Tally,
    Task,
    TrainingRun,
    matched,
)
from mlnparse.scorers.features import Bags, Features, Pairs
from mlnparse.scorers.likelihood import log_odds
from mlnparse.scorers.settings import Settings
from mlnparse.text.cues import sentence_cues, word_names
from mlnparse.text.document import Edge, Unit
from mlnparse.text.normalise import model_copy
from mlnparse.text.view import View

__all__ = [
    "Atoms",
    "Bags",
    "BaseTask",
    "Edge",
    "FeatureSet",
    "Features",
    "Labels",
    "Pairs",
    "Pipeline",
    "ScoredDocument",
    "Settings",
    "Tally",
    "Task",
    "TrainingRun",
    "Unit",
    "View",
    "log_odds",
    "matched",
    "model_copy",
    "sentence_cues",
    "word_names",
]
