"""The scores of the shipped discourse models. `benchmarks.build.discourse` calls this last.

It prints each score's cross-validated report, and the Japanese ablation, which needs held-out graphs.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.corpora.graphs import OURS
from benchmarks.corpora.marked import ellipse, japanese_levels
from benchmarks.scoring import ABLATION, ablate, fit, parsed, show
from mlnparse import Parser, read_documents
from mlnparse.grading.agreement import Agreement
from mlnparse.grading.fitting import BLOCKS, Sample, conformal_margin, cross_validate, with_places
from mlnparse.grading.grader import Grader
from mlnparse.grading.graph import with_thesis
from mlnparse.grading.profile import profile_of
from mlnparse.pipeline.model import Model
from mlnparse.pipeline.training import Training
from mlnparse.tasks.discourse.scoring import essay_of, sample_of, ungraded

JAPANESE = (
    "モデルが書いた小論文{:,}編で、教員の採点ではありません (model-written essays, not teachers' marks)"
)
ENGLISH = "human raters' cohesion marks for {:,} essays by learners of English (ELLIPSE)"


def with_graders(training: Training, data: Path) -> Model:
    parser = ungraded(Parser(training.model))
    english = parsed(parser, ellipse(data)[0])
    graders = {
        "en": fit(english, ENGLISH.format(len(english.profiles)), "en")[0],
        "ja": japanese_grader(japanese_sample(parser, training)),
    }
    return replace(training.model, graders=graders)


def japanese_grader(sample: Sample) -> Grader:
    """In more.jsonl, poor essays tend to have many short sentences, which makes their levels easier to tell.

    The levels are not about length, so the score does without it; and the interval comes from train.jsonl.
    """
    ablate(with_places(sample))
    blocks = [block for block in BLOCKS if block not in ("length", "surface")]
    grader, report = fit(sample, JAPANESE.format(len(sample.profiles)), "ja", blocks=blocks)
    harder = np.isin(sample.ids, [essay.id for essay in read_documents(OURS / "ja-essays" / "train.jsonl")])
    show("train.jsonl alone", Agreement.of(report.consensus[harder], report.held_out[harder], sample.scale))
    return replace(grader, margin=conformal_margin(abs(report.held_out - report.consensus)[harder]))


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
    decided = [parser.decide(scored) for scored in readings]
    # The paper's own experiment, on reference graphs.
    references = [
        replace(ours, document=with_thesis(replace(ours.document, edges=reference.document.edges)))
        for ours, reference in zip(decided, readings, strict=True)
    ]
    profiles = [profile_of(essay_of(scored), baseline=True) for scored in references]
    sample = sample_of(parser, decided, held_out=True, baseline=True)
    for name in list(ABLATION)[1:3]:
        show(f"reference graphs, {name}", cross_validate(replace(sample, profiles=profiles), ABLATION[name]))
    return sample
