"""Trains the shipped roles models: python -m benchmarks.build.roles --data DIR [--language ja] [NAME...]"""

import argparse
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import mlnparse
from benchmarks.corpora.judgments import ja_courts, ja_judgments_linked, legaleval
from mlnparse import Document
from mlnparse.pipeline.model import SHIPPED, open_model
from mlnparse.text.sentences import split_sentences

SCORERS = {"roles": "transformer", "roles-fast": "logistic"}
JA_TRAINING = ("train", "lower", "old-supreme", "administrative.older")
SETTINGS = {"ja": {"penalty": 4, "word_gain": 9, "logistic_share": 0.45}, "en": {}}


def training_judgments(data: Path, language: str) -> list[Document]:
    if language == "ja":
        courts = [judgment for part in JA_TRAINING for judgment in ja_courts(data, part)]
        return ja_judgments_linked(data, "train") + courts
    return with_variants(legaleval(data, "train"))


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
    options.add_argument("--language", choices=SETTINGS, help="leave the other language as it is")
    arguments = options.parse_args()
    for language in [arguments.language] if arguments.language else SETTINGS:
        judgments = training_judgments(arguments.data, language)
        for name in arguments.names:
            model = mlnparse.train(
                "roles", judgments, scorer=SCORERS[name], settings=SETTINGS[language]
            ).model
            replace(model, pipelines={**open_model(name).pipelines, **model.pipelines}).save(
                SHIPPED / name, force=True
            )


if __name__ == "__main__":
    main()
