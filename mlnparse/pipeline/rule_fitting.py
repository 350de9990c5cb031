"""Fitting a part's rule weights and score scaling to labelled readings whose scores are held out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from mlnparse.errors import RuleError
from mlnparse.inference.program import Program
from mlnparse.inference.weight_learning import learn
from mlnparse.logic.rewriting import reweighted
from mlnparse.pipeline.evaluation import Evaluation
from mlnparse.pipeline.joint import example_for, infer
from mlnparse.pipeline.task import Part, Reading, Task

# A few slips in the labels are passed over; more mean that the rules are for another scheme.
MOST_SKIPPED = 0.1


def with_learned_rules(task: Task, part: Part, readings: Sequence[Reading], fit_scores: bool = True) -> Part:
    examples = [example_for(task, part, reading) for reading in readings]
    learned = learn(part.program, examples, fit_scores=fit_scores, keep_signs=True)
    if len(learned.skipped) > MOST_SKIPPED * len(examples):
        names = Counter(name for broken in learned.skipped.values() for name in broken)
        first = readings[min(learned.skipped)].document.id
        example = f", such as {first}," if first else ""
        raise RuleError(
            f"the labels of {len(learned.skipped)} of {len(examples)} documents{example} "
            f"break the hard rule {' or '.join(name for name, _ in names.most_common(3))}; "
            "correct them, or give --rules a file in which that rule is soft or gone"
        )
    return replace(part, program=learned.program, scaling=learned.scaling)


def with_best_bias(
    task: Task,
    part: Part,
    readings: Sequence[Reading],
    predicate: str,
    shifts: Iterable[float],
    aims: Sequence[str],
) -> Part:
    """Shift one predicate's bias for the best sum of the measures in `aims`.

    The likeliest answer leaves out whatever is in doubt, which costs more recall than it gains precision.
    """
    scale, bias = part.scaling.get(predicate, (1.0, 0.0))
    parts = (replace(part, scaling={**part.scaling, predicate: (scale, bias + shift)}) for shift in shifts)
    return _most_accurate(task, parts, readings, aims)


def with_best_damping(
    task: Task, part: Part, readings: Sequence[Reading], factors: Iterable[float], aims: Sequence[str]
) -> Part:
    """Multiply every soft rule's weight by the factor that gives the best sum of the measures in `aims`.

    Pseudo-likelihood weighs a rule as if every other atom were known to be right, which overrates it.
    """
    weights = {number: rule.weight for number, rule in enumerate(part.program.rules) if rule.weight}
    programs = (
        Program(
            reweighted(part.program.theory, {number: factor * weight for number, weight in weights.items()})
        )
        for factor in factors
    )
    return _most_accurate(task, (replace(part, program=program) for program in programs), readings, aims)


def _most_accurate(
    task: Task, parts: Iterable[Part], readings: Sequence[Reading], aims: Sequence[str]
) -> Part:
    def merit(part: Part) -> float:
        parsed = (infer(task, part, reading) for reading in readings)
        measures = Evaluation.of(task, (reading.document for reading in readings), parsed).measures()
        return sum(measures[name] for name in aims)

    return max(parts, key=merit)
