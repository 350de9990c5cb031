"""Rebuilds `discourse` or `discourse-fast`: python -m benchmarks.build.discourse NAME --data DIR"""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks.build.graders import with_graders
from benchmarks.corpora import graphs, pupils
from mlnparse import Document, train
from mlnparse.pipeline.model import SHIPPED
from mlnparse.pipeline.training import Training

SCORERS = {"discourse": "transformer", "discourse-fast": "logistic"}
# The seed is the one that deals the eleven large prompts into folds of about one size.
SETTINGS = {"folds": 4, "seed": 1, "epochs": 6, "penalty": 25.0, "max_features": 50_000, "iterations": 40}


def corpus(data: Path) -> list[Document]:
    """Real essays with everything; then written ones, and those with only a graph or only elements."""
    real = [document for language in ("en", "ja") for document in pupils.labelled(data, language, "train")]
    older = [document for name in graphs.SETS for document in graphs.split(data, name, "train")]
    others = [*graphs.pupil_like(), *map(graphs.with_elements, older + graphs.additions(data))]
    labelled = {document.id for document in real}
    unlabelled = [document for document in pupils.persuade(data, "train") if document.id not in labelled]
    # The few real Japanese essays count twice.
    twice = [document for document in real if document.language == "ja"]
    # The marks are left out, since the scores are fitted afterwards.
    documents = [*real, *twice, *others, *pupils.without_aside(data, unlabelled)]
    return [replace(document, scores={}) for document in documents]


def trained(name: str, data: Path) -> Training:
    return train("discourse", corpus(data), scorer=SCORERS[name], settings=SETTINGS)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("name", choices=SCORERS)
    options.add_argument("--data", type=Path, required=True)
    given = options.parse_args()
    with_graders(trained(given.name, given.data), given.data).save(SHIPPED / given.name, force=True)
