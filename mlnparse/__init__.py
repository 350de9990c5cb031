"""Shows how a text argues: local scorers and weighted logical rules, solved as one ILP."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mlnparse.errors import InfeasibleError, InputError, LimitError, MlnparseError, ModelError, RuleError

if TYPE_CHECKING:
    from mlnparse.formats import read_documents
    from mlnparse.formats.marks.sheet import read_marked
    from mlnparse.inference.layer import Layer
    from mlnparse.inference.program import Program
    from mlnparse.inference.solution import Solution
    from mlnparse.inference.weight_learning import learn
    from mlnparse.logic.evidence import Evidence
    from mlnparse.pipeline.evaluation import evaluate
    from mlnparse.pipeline.parser import Parser, load
    from mlnparse.pipeline.training import train
    from mlnparse.tasks.discourse.calibration import assess, calibrate
    from mlnparse.text.document import Document

__version__ = "0.2.0"

# Imported on first use, so that the engine starts without the text stack and the reverse.
_HOMES = {
    "Document": "text.document",
    "Evidence": "logic.evidence",
    "Layer": "inference.layer",
    "Parser": "pipeline.parser",
    "Program": "inference.program",
    "Solution": "inference.solution",
    "assess": "tasks.discourse.calibration",
    "calibrate": "tasks.discourse.calibration",
    "evaluate": "pipeline.evaluation",
    "learn": "inference.weight_learning",
    "load": "pipeline.parser",
    "read_documents": "formats",
    "read_marked": "formats.marks.sheet",
    "train": "pipeline.training",
}

__all__ = [
    "Document",
    "Evidence",
    "InfeasibleError",
    "InputError",
    "Layer",
    "LimitError",
    "MlnparseError",
    "ModelError",
    "Parser",
    "Program",
    "RuleError",
    "Solution",
    "assess",
    "calibrate",
    "evaluate",
    "learn",
    "load",
    "read_documents",
    "read_marked",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mlnparse' has no attribute {name!r}")
    return getattr(import_module(f"mlnparse.{_HOMES[name]}"), name)
