"""Trains the shipped argument models: python -m benchmarks.build.argument --data DIR [NAME...]"""

import argparse
import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.corpora.arguments import essays, japanese_essays, without_breaks
from mlnparse.tasks.model import SHIPPED
from mlnparse.tasks.training import train
from mlnparse.text.document import Document
from mlnparse.text.paragraphs import split_paragraphs

SCORERS = {"argument": "transformer", "argument-fast": "logistic"}


def training_documents(data: Path) -> Iterator[Document]:
    """Every essay has several paragraphs, and users' texts may not: so some return as a single one."""
    generator = random.Random(0)
    for essay in essays(data, "train", "dev") + japanese_essays("train"):
        essay = replace(essay, meta={"group": essay.meta.get("topic", essay.text)})
        yield essay
        if generator.random() < 0.15:
            yield without_breaks(essay)
        if generator.random() < 0.3 and essay.edges:
            yield one_paragraph(essay, essay.units[generator.choice(essay.edges).source].start)


def one_paragraph(essay: Document, offset: int) -> Document:
    paragraphs = split_paragraphs(essay.text, essay.language or "en")
    start, end = next(span for span in paragraphs if offset < span[1])
    kept = [number for number, unit in enumerate(essay.units) if start <= unit.start < end]
    units = (essay.units[number] for number in kept)
    return replace(
        essay,
        text=essay.text[start:end],
        units=tuple(replace(u, start=u.start - start, end=u.end - start, paragraph=0) for u in units),
        edges=tuple(
            replace(edge, source=kept.index(edge.source), target=kept.index(edge.target))
            for edge in essay.edges
            if edge.source in kept
        ),
    )


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("names", nargs="*", default=list(SCORERS))
    options.add_argument("--data", type=Path, required=True)
    arguments = options.parse_args()
    documents = list(training_documents(arguments.data))
    for name in arguments.names:
        train("argument", documents, scorer=SCORERS[name], settings={"reach": 0}).model.save(SHIPPED / name)


if __name__ == "__main__":
    main()
