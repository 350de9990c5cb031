"""What `calibrate` reaches on people's marks, from raw text, with an ablation.

python -m benchmarks.calibration --data DIR [--model discourse-fast]
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.corpora.graphs import OURS
from benchmarks.corpora.marked import asap, ellipse
from benchmarks.options import data_and_parser
from mlnparse import Document, Parser, read_documents
from mlnparse.grading.agreement import Agreement, Scale
from mlnparse.grading.fitting import Sample, cross_validate, fit_grader
from mlnparse.grading.graph import with_thesis
from mlnparse.grading.profile import BLOCKS, STRUCTURE_BLOCKS
from mlnparse.grading.summary import summarise
from mlnparse.pipeline.task import ScoredDocument
from mlnparse.tasks.discourse.scoring import sample_of, ungraded

ABLATION = {
    "length and the undirected graph": ("length", "undirected"),
    "length and the directed graph": ("length", "graph"),
    "length and all of the structure": ("length", *STRUCTURE_BLOCKS),
}


def parsed(parser: Parser, essays: Sequence[Document]) -> Sample:
    """In the folds that the essays name, if they do."""
    bare = ungraded(parser)
    sample = sample_of(bare, map(bare.parse, essays), blocks=(*BLOCKS, "undirected"))
    if "fold" not in essays[0].meta:
        return sample
    return replace(sample, folds=np.array([essay.meta["fold"] for essay in essays]))


def show(name: str, agreement: Agreement) -> None:
    print(f"{name}: QWK {agreement.qwk:.3f}, within 0.5 {agreement.within_half:.2f}, MAE {agreement.mae:.2f}")


def fit(parser: Parser, sample: Sample, curve: bool = False) -> None:
    """Fit as `mlnparse calibrate` does, and print its report."""
    grader, report = fit_grader(sample, ", ".join(sample.raters), parser.model.graders["en"], curve=curve)
    print(summarise(grader, report, "en"))
    show("length alone", report.length_alone)
    show("everything", report.agreement)


def with_overall_marks(sample: Sample, essays: Sequence[Document]) -> Sample:
    """The marks of ASAP's two raters, for the rater model."""
    marks = np.array([list(essay.meta["overall"].values()) for essay in essays])
    return replace(sample, marks=marks, raters=tuple(essays[0].meta["overall"]), scale=Scale.of(marks))


def paper_experiment(parser: Parser) -> None:
    """Katsumata, Fujita and Tamura's comparison, on the reference graphs of the model-written essays."""
    bare = ungraded(parser)

    def with_reference_graph(essay: Document) -> ScoredDocument:
        scored = bare.parse(replace(essay, meta={"group": essay.meta["topic"]}))
        return replace(scored, document=with_thesis(replace(scored.document, edges=essay.edges)))

    essays = read_documents([OURS / "ja-essays" / name for name in ("train.jsonl", "more.jsonl")])
    sample = sample_of(bare, map(with_reference_graph, essays), blocks=("length", "graph", "undirected"))
    for name, blocks in list(ABLATION.items())[:2]:
        show(f"reference graphs, {name}", cross_validate(sample, blocks))


def main() -> None:
    data, parser = data_and_parser(__doc__)
    corpora = {"ELLIPSE": ellipse(data), "ASAP++ set 1": asap(data, 1), "ASAP++ set 2": asap(data, 2)}
    for corpus, essays in corpora.items():
        print(f"## {corpus}")
        sample = parsed(parser, essays)
        fit(parser, sample, curve=True)
        for name, blocks in ABLATION.items():
            show(name, cross_validate(sample, blocks))
        if "overall" in essays[0].meta:
            fit(parser, with_overall_marks(sample, essays))
    paper_experiment(parser)


if __name__ == "__main__":
    main()
