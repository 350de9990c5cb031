"""The scores of the shipped discourse models. `benchmarks.build.discourse` calls this last.

It prints each score's cross-validated report, and the Japanese ablation, which needs held-out graphs.
"""

from dataclasses import replace
from pathlib import Path

from benchmarks.corpora.marked import ellipse, japanese_levels
from benchmarks.scoring import ABLATION, ablate, fit, parsed, show
from mlnparse import Parser
from mlnparse.grading.fitting import Sample, cross_validate
from mlnparse.grading.graph import with_thesis
from mlnparse.tasks.discourse.scoring import sample_of, ungraded
from mlnparse.tasks.model import Model
from mlnparse.tasks.training import Training

JAPANESE = (
    "モデルが書いた小論文{:,}編で、教員の採点ではありません (model-written essays, not teachers' marks)"
)
ENGLISH = "human raters' cohesion marks for {:,} essays by learners of English (ELLIPSE)"


def with_graders(training: Training, data: Path) -> Model:
    parser = ungraded(Parser(training.model))
    japanese, english = japanese_sample(parser, training), parsed(parser, ellipse(data)[0])
    ablate(japanese)
    graders = {
        "ja": fit(japanese, JAPANESE.format(len(japanese.profiles)), "ja"),
        "en": fit(english, ENGLISH.format(len(english.profiles)), "en", curve=False),
    }
    return replace(training.model, graders=graders)


def japanese_sample(parser: Parser, training: Training) -> Sample:
    """The parser was trained on these essays, so their graphs are those of scorers that never saw them."""
    levels = japanese_levels()
    readings = [
        replace(
            r,
            document=replace(
                r.document, scores=levels[r.document.id], meta={"group": r.document.meta["topic"]}
            ),
        )
        for r in training.held_out
        if r.document.id in levels
    ]
    decided = [parser.decide(reading) for reading in readings]
    # The paper's own experiment, on reference graphs.
    references = [
        replace(ours, document=with_thesis(replace(ours.document, edges=reference.document.edges)))
        for ours, reference in zip(decided, readings, strict=True)
    ]
    sample = sample_of(parser, references, baseline=True)
    for name in list(ABLATION)[1:3]:
        show(f"reference graphs, {name}", cross_validate(sample, ABLATION[name]))
    return sample_of(parser, decided, held_out=True, baseline=True)
