"""Trains the shipped argument models: python -m benchmarks.build.argument --data DIR [NAME...]"""

import argparse
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.corpora.arguments import essays, japanese_essays, without_breaks
from mlnparse.pipeline.model import SHIPPED
from mlnparse.pipeline.training import train
from mlnparse.text.document import Document
from mlnparse.text.paragraphs import split_paragraphs

SCORERS = {"argument": "transformer", "argument-fast": "logistic"}
SETTINGS = {"reach": 0, "folds": 8}


def training_documents(data: Path) -> Iterator[Document]:
    """The essays, and some again in shapes that users' texts have and the corpus lacks."""
    generator = random.Random(0)
    for essay in essays(data, "train", "dev") + japanese_essays("train"):
        essay = replace(essay, meta={"group": essay.meta.get("topic", essay.text)})
        paragraphs = split_paragraphs(essay.text, essay.language or "en")
        yield essay
        if generator.random() < 0.15:
            yield without_breaks(essay)
        if generator.random() < 0.3 and essay.edges:
            yield excerpt(essay, [paragraphs[essay.units[generator.choice(essay.edges).source].paragraph]])
        first = essay.units[0]
        if generator.random() < 0.6 and first.label == "MajorClaim":
            # The bare thesis opens the essay, in place of an introduction.
            yield excerpt(
                essay, [(first.start, paragraphs[first.paragraph][1]), *paragraphs[first.paragraph + 1 :]]
            )


def excerpt(essay: Document, stretches: Sequence[tuple[int, int]]) -> Document:
    """Some stretches of an essay, each as a paragraph."""
    text, units, numbers = "", [], {}
    for paragraph, (start, end) in enumerate(stretches):
        shift = len(text) - start
        for number, unit in enumerate(essay.units):
            if start <= unit.start < end:
                numbers[number] = len(units)
                units.append(
                    replace(unit, start=unit.start + shift, end=unit.end + shift, paragraph=paragraph)
                )
        text += essay.text[start].upper() + essay.text[start + 1 : end] + "\n"
    edges = (edge for edge in essay.edges if edge.source in numbers)
    renumbered = (replace(edge, source=numbers[edge.source], target=numbers[edge.target]) for edge in edges)
    return replace(essay, text=text, units=tuple(units), edges=tuple(renumbered))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("names", nargs="*", default=list(SCORERS))
    options.add_argument("--data", type=Path, required=True)
    arguments = options.parse_args()
    documents = list(training_documents(arguments.data))
    for name in arguments.names:
        train("argument", documents, scorer=SCORERS[name], settings=SETTINGS).model.save(
            SHIPPED / name, force=True
        )


if __name__ == "__main__":
    main()
