"""What the tasks share that give each sentence one label under a linear-chain CRF."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from mlnparse.inference.program import Program
from mlnparse.logic.evidence import Evidence
from mlnparse.logic.theory import Theory
from mlnparse.pipeline.base import BaseTask
from mlnparse.pipeline.evaluation import counterparts
from mlnparse.pipeline.joint import evidence_for
from mlnparse.pipeline.task import Labels, Pipeline, S, ScoredDocument, Tally
from mlnparse.text.document import Document, Unit

if TYPE_CHECKING:
    from mlnparse.inference.solution import Solution


class SequenceTask(BaseTask[S]):
    """The CRF's scores are evidence for the rules. Under the task's own, Viterbi stands in for the ILP."""

    chain = True

    def best_path(self, evidence: Evidence, program: Program) -> Sequence[int] | None:
        """Each unit's label number under the task's own rules, at any weights; None if it needs the ILP."""
        raise NotImplementedError

    def solved_path(self, solution: "Solution", labels: Labels, count: int) -> Sequence[int]:
        """Each unit's label number in a solution."""
        raise NotImplementedError

    def shortcut(self, scored: ScoredDocument, pipeline: Pipeline) -> Document | None:
        document = scored.document
        own = _own_theory(self, str(document.language), pipeline.labels)
        if document.facts or document.corrections.labels or _unweighted(pipeline.program.theory) != own:
            return None
        path = self.best_path(evidence_for(self, pipeline, scored), pipeline.program)
        return None if path is None else _labelled(scored, pipeline.labels, path)

    def decode(self, scored: ScoredDocument, labels: Labels, solution: "Solution") -> Document:
        return _labelled(scored, labels, self.solved_path(solution, labels, len(scored.document.units)))

    def tally(self, gold: Document, parsed: Document) -> Tally:
        tally: Tally = Counter()
        for unit, found in zip(gold.units, counterparts(gold, parsed), strict=True):
            if unit.label is not None:
                tally[unit.label, "gold"] += 1
                tally[unit.label, "found"] += 0  # a label that is never found still has measures
                tally[str(found.label), "found"] += 1
                tally[unit.label, "right"] += found.label == unit.label
        return tally


def _labelled(scored: ScoredDocument, labels: Labels, path: Sequence[int]) -> Document:
    """A unit's confidence is the CRF's marginal for the label that it gets."""
    beliefs = scored.probabilities.labels[range(len(path)), path].round(3).tolist()
    units = tuple(
        Unit(unit.start, unit.end, unit.paragraph, labels.units[number], confidence=belief)
        for unit, number, belief in zip(scored.document.units, path, beliefs, strict=True)
    )
    return replace(scored.document, units=units)


@lru_cache(maxsize=16)
def _own_theory(task: BaseTask, language: str, labels: Labels) -> Theory:
    return _unweighted(task.program(language, labels).theory)


def _unweighted(theory: Theory) -> Theory:
    return replace(theory, rules=tuple(replace(rule, weight=None) for rule in theory.rules))
