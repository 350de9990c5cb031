"""Trains the shipped roles models: python -m benchmarks.build.roles --data DIR [NAME...]"""

import argparse
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import mlnparse
from benchmarks.corpora.judgments import ja_judgments, legaleval
from mlnparse import Document
from mlnparse.pipeline.model import SHIPPED
from mlnparse.text.sentences import split_sentences

SCORERS = {"roles": "transformer", "roles-fast": "logistic"}


def with_variants(judgments: Sequence[Document]) -> list[Document]:
    """LegalEval, and the shortest third again, cut by our splitter, half with no preamble."""
    grouped = [replace(judgment, meta={"group": judgment.id}) for judgment in judgments]
    shorter = sorted(grouped, key=lambda judgment: len(judgment.text))[: len(grouped) // 3]
    return grouped + [recut(judgment, preamble=number % 2 == 0) for number, judgment in enumerate(shorter)]


def recut(judgment: Document, preamble: bool) -> Document:
    """Each of our sentences takes the role of the labelled one at its middle."""
    ends, units = [unit.end for unit in judgment.units[:-1]], []
    for unit in split_sentences(judgment.text, "en"):
        label = judgment.units[bisect_left(ends, (unit.start + unit.end) // 2)].label
        if preamble or label != "PREAMBLE":
            units.append(replace(unit, label=label))
    return replace(judgment, units=tuple(units))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("names", nargs="*", default=list(SCORERS))
    options.add_argument("--data", type=Path, required=True)
    arguments = options.parse_args()
    judgments = ja_judgments(arguments.data, "train") + with_variants(legaleval(arguments.data, "train"))
    for name in arguments.names:
        mlnparse.train("roles", judgments, scorer=SCORERS[name]).model.save(SHIPPED / name, force=True)


if __name__ == "__main__":
    main()
