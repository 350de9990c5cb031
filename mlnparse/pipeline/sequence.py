"""What the tasks share that give each sentence one label under a linear-chain CRF."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from mlnparse.inference.program import Program
from mlnparse.logic.evidence import Evidence
from mlnparse.logic.theory import Theory
from mlnparse.pipeline.joint import evidence_for
from mlnparse.pipeline.task import Labels, Part, Reading, Tally, Task
from mlnparse.text.document import Document, Unit

if TYPE_CHECKING:
    from mlnparse.inference.solution import Solution


class SequenceTask(Task):
    """The CRF's scores are evidence for the rules. Under the task's own, Viterbi stands in for the ILP."""

    chain = True

    def best_path(self, evidence: Evidence, program: Program) -> Sequence[int] | None:
        """Each unit's label number under the task's own rules, at any weights; None if it needs the ILP."""
        raise NotImplementedError

    def solved_path(self, solution: "Solution", labels: Labels, count: int) -> Sequence[int]:
        """Each unit's label number in a solution."""
        raise NotImplementedError

    def shortcut(self, reading: Reading, part: Part) -> Document | None:
        document = reading.document
        own = _own_theory(self, str(document.language), part.labels)
        if document.facts or _unweighted(part.program.theory) != own:
            return None
        path = self.best_path(evidence_for(self, part, reading), part.program)
        return None if path is None else _labelled(reading, part.labels, path)

    def decode(self, reading: Reading, labels: Labels, solution: "Solution") -> Document:
        return _labelled(reading, labels, self.solved_path(solution, labels, len(reading.document.units)))

    def tally(self, gold: Document, parsed: Document) -> Tally:
        """Each labelled sentence is compared with the parsed one at its middle, so cuts may differ."""
        ends = [unit.end for unit in parsed.units]
        tally: Tally = Counter()
        for unit in gold.units:
            if unit.label is not None:
                found = parsed.units[min(bisect_left(ends, (unit.start + unit.end + 1) // 2), len(ends) - 1)]
                tally[unit.label, "gold"] += 1
                tally[unit.label, "found"] += 0  # a label that is never found still has measures
                tally[str(found.label), "found"] += 1
                tally[unit.label, "right"] += found.label == unit.label
        return tally


def _labelled(reading: Reading, labels: Labels, path: Sequence[int]) -> Document:
    """A unit's confidence is the CRF's marginal for the label that it gets."""
    beliefs = reading.beliefs.labels[range(len(path)), path].round(3).tolist()
    units = tuple(
        Unit(unit.start, unit.end, unit.paragraph, labels.units[number], confidence=belief)
        for unit, number, belief in zip(reading.document.units, path, beliefs, strict=True)
    )
    return replace(reading.document, units=units)


@lru_cache(maxsize=16)
def _own_theory(task: Task, language: str, labels: Labels) -> Theory:
    return _unweighted(task.program(language, labels).theory)


def _unweighted(theory: Theory) -> Theory:
    return replace(theory, rules=tuple(replace(rule, weight=None) for rule in theory.rules))
