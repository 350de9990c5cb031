"""The shipped argument models on the test essays and the Japanese dev essays, beside simpler ways to decide.

python -m benchmarks.argument --data DIR
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import mlnparse
from benchmarks.corpora.arguments import essays, japanese_essays, without_breaks
from mlnparse.pipeline.evaluation import Evaluation, evaluate
from mlnparse.tasks.argument import TASK
from mlnparse.text.document import Document, Edge, Unit

GIVEN = ("component macro F1", "link F1", "relation F1", "kind attack F1", "stance against F1")
RAW = ("span F1", "component F1", "relation F1")


def by_position(essay: Document) -> Document:
    """The last unit of the first and of the last paragraph is a major claim, and the others there are claims.

    Any other paragraph opens with a claim, which the rest of it supports.
    """
    paragraphs = [unit.paragraph for unit in essay.units]
    units, edges = [], []
    for number, unit in enumerate(essay.units):
        first, closes = paragraphs.index(unit.paragraph), unit.paragraph not in paragraphs[number + 1 :]
        outer = unit.paragraph in (paragraphs[0], paragraphs[-1])
        label = "MajorClaim" if outer and closes else "Claim" if outer or number == first else "Premise"
        units.append(Unit(unit.start, unit.end, unit.paragraph, label, "for" if label == "Claim" else None))
        edges += [Edge(number, first, "support")] * (label == "Premise")
    return replace(essay, units=tuple(units), edges=tuple(edges))


def show(name: str, evaluation: Evaluation, columns: Sequence[str]) -> None:
    values, intervals = evaluation.measures(), evaluation.intervals()
    cells = ("{:.3f} ({:.3f}-{:.3f})".format(values[column], *intervals[column]) for column in columns)
    print("", name, *cells, "", sep=" | ", flush=True)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    test = essays(options.parse_args().data, "test")
    parsers = {name: mlnparse.load(name) for name in ("argument-fast", "argument")}
    for corpus, gold in (
        ("English", test),
        ("English without paragraph breaks", list(map(without_breaks, test))),
        ("Japanese", japanese_essays("dev")),
    ):
        print(f"{corpus}, given spans: {', '.join(GIVEN)}")
        show("position", Evaluation.of(TASK, gold, map(by_position, gold)), GIVEN)
        for name, parser in parsers.items():
            show(name, evaluate(parser, gold), GIVEN)
        print(f"{corpus}, raw text: {', '.join(RAW)}")
        for name, parser in parsers.items():
            show(name, evaluate(parser, gold, raw=True), RAW)


if __name__ == "__main__":
    main()
