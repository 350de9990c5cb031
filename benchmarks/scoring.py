"""Agreement of the essay score with people's marks, from raw text, with an ablation.

python -m benchmarks.scoring --data DIR [--model discourse-fast]
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import mlnparse
from benchmarks.corpora.marked import asap, ellipse, japanese_dev
from benchmarks.options import data_and_parser
from mlnparse import Document, Parser
from mlnparse.grading.agreement import Agreement, Scale, kappa_interval
from mlnparse.grading.fitting import BLOCKS, Sample, cross_validate, fit_grader, with_places
from mlnparse.grading.grader import Grader
from mlnparse.grading.summary import Report, summarise
from mlnparse.tasks.argument.graph import graph_features
from mlnparse.tasks.discourse.scoring import sample_of, ungraded

ABLATION = {
    "length alone": ("length",),
    "length and undirected graph": ("length", "undirected"),
    "length and directed graph": ("length", "graph"),
    "all that the parser gives, and no wording": ("length", "graph", "belief", "cohesion"),
    "everything, without spoiled copies": BLOCKS,
}


def parsed(parser: Parser, essays: Sequence[Document]) -> Sample:
    bare = ungraded(parser)
    return sample_of(bare, map(bare.parse, essays), baseline=True)


def show(name: str, agreement: Agreement) -> None:
    print(f"{name}: QWK {agreement.qwk:.3f}, within 0.5 {agreement.within_half:.2f}, MAE {agreement.mae:.2f}")


def ablate(sample: Sample) -> None:
    for name, blocks in ABLATION.items():
        show(name, cross_validate(sample, blocks))


def fit(sample: Sample, fitted_on: str, language: str, **options: Any) -> tuple[Grader, Report]:
    """Fit as `mlnparse calibrate` does, and print its report."""
    grader, report = fit_grader(sample, fitted_on, **options)
    print(summarise(grader, report, language))
    show("everything", report.agreement)
    return grader, report


def shipped(parser: Parser, essays: Sequence[Document]) -> None:
    """The model's own score on essays that it was not fitted on, with a 95% interval by bootstrap."""
    scored = [document for document in map(parser, essays) if document.score.value is not None]
    marks = np.array([max(document.scores.values()) for document in scored])
    values, lows, highs = np.array([(d.score.value, *d.score.interval) for d in scored]).T
    scale = Scale.of(marks, (1, 5))
    low, high = kappa_interval(marks, values, scale)
    show(f"{len(scored)} of {len(essays)} scored", Agreement.of(marks, values, scale))
    print(f"QWK from {low:.2f} to {high:.2f}; mean error {(values - marks).mean():+.2f}")
    print(f"the intervals hold {((lows <= marks) & (marks <= highs)).mean():.1%}")


def asap_organisation(parser: Parser, essays: Sequence[Document]) -> Sample:
    """By the usual folds."""
    sample = replace(parsed(parser, essays), folds=np.array([essay.meta["fold"] for essay in essays]))
    fit(sample, "ASAP++", "en", prior=parser.model.graders["en"], curve=True)
    ablate(with_places(sample))
    return sample


def asap_raters(parser: Parser, essays: Sequence[Document], sample: Sample) -> None:
    """The overall marks of ASAP's two raters, through the rater model."""
    marks = np.array([list(essay.meta["overall"].values()) for essay in essays])
    sample = replace(sample, marks=marks, raters=tuple(essays[0].meta["overall"]), scale=Scale.of(marks))
    fit(sample, "ASAP", "en", prior=parser.model.graders["en"])


def ellipse_folds(parser: Parser, essays: Sequence[Document]) -> None:
    """The fit that made the shipped English score; then whether the argument graph would add to it."""
    sample = parsed(parser, essays)
    fit(sample, "ELLIPSE", "en", curve=True)
    sample = with_places(sample)
    ablate(sample)
    arguments = mlnparse.load("argument-fast").pipe(essay.text for essay in essays)
    profiles = [
        p.adding("argument", graph_features(d)) for p, d in zip(sample.profiles, arguments, strict=True)
    ]
    sample = replace(sample, profiles=profiles)
    for name in ("length alone", "length and directed graph", "everything, without spoiled copies"):
        show(f"{name}, and the argument graph", cross_validate(sample, (*ABLATION[name], "argument")))


def main() -> None:
    data, parser = data_and_parser(__doc__)
    print("## ja-essays, dev")
    shipped(parser, japanese_dev())
    fitted, aside = ellipse(data)
    print("## ELLIPSE, set aside")
    shipped(parser, aside)
    print("## ELLIPSE, 5 folds")
    ellipse_folds(parser, fitted)
    for number in (1, 2):
        print(f"## ASAP set {number}")
        essays = asap(data, number)
        asap_raters(parser, essays, asap_organisation(parser, essays))


if __name__ == "__main__":
    main()
