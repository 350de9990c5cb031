"""What describes one benchmark, and the scores that they share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mlnparse import Evidence, Program

GALLERY = Path(__file__).parents[3] / "examples" / "gallery"


@dataclass(frozen=True)
class Benchmark:
    name: str
    rules: str
    make: Callable[[int, float, np.random.Generator], Any]
    """A problem of a size and a level of noise."""
    evidence: Callable[[Any], Evidence]
    peers: Mapping[str, Callable[[Any], float | None]]
    """Each finds the best world of a problem, and returns its score."""
    rows: Sequence[tuple[int, float, int]]
    """Size, noise and the number of problems."""
    constant: Callable[[Any], float] = lambda data: 0
    """What the engine's score has beyond the peers', such as the groundings that every world satisfies."""
    wordings: Mapping[str, str] = field(default_factory=dict)
    """Other ways to write the rules. Each replaces the rules of the same names."""


def gallery(name: str) -> str:
    return Program.load(GALLERY / f"{name}.mln").source


def noisy(truth: Any, noise: float, random: np.random.Generator) -> np.ndarray:
    """Scores about 2 for what is true and -2 for the rest. Three decimals keep CP-SAT's objective exact."""
    return (4.0 * np.asarray(truth) - 2 + noise * random.normal(size=np.shape(truth))).round(3)


def noisy_labels(labels: np.ndarray, count: int, noise: float, random: np.random.Generator) -> np.ndarray:
    return (4 * np.eye(count)[labels] + noise * random.normal(size=(*labels.shape, count))).round(3)
