"""Rebuilds `discourse` or `discourse-fast`: python -m benchmarks.build.discourse NAME --data DIR"""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks.build.graders import with_graders
from benchmarks.corpora import graphs
from mlnparse import Document, train
from mlnparse.pipeline.model import SHIPPED
from mlnparse.pipeline.training import Training

SCORERS = {"discourse": "transformer", "discourse-fast": "logistic"}


def corpus(data: Path) -> list[Document]:
    """Without their marks, since the scores are fitted on more essays than have graphs."""
    documents = [document for name in graphs.SETS for document in graphs.split(data, name, "train")]
    return [replace(document, scores={}) for document in documents + graphs.additions(data)]


def trained(name: str, data: Path) -> Training:
    return train("discourse", corpus(data), scorer=SCORERS[name])


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("name", choices=SCORERS)
    options.add_argument("--data", type=Path, required=True)
    given = options.parse_args()
    with_graders(trained(given.name, given.data), given.data).save(SHIPPED / given.name)
