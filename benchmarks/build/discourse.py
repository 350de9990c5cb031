"""Rebuilds `discourse` or `discourse-fast`: python -m benchmarks.build.discourse NAME --data DIR"""

import argparse
from dataclasses import replace
from pathlib import Path

from benchmarks.build.advice import write_weights
from benchmarks.build.graders import with_graders
from benchmarks.build.tagger import with_taggers
from benchmarks.corpora import graphs, pupils
from benchmarks.removals import training_copies
from mlnparse import Document, train
from mlnparse.pipeline.model import SHIPPED
from mlnparse.pipeline.training import Training

SCORERS = {"discourse": "transformer", "discourse-fast": "logistic"}
# The seed is the one that deals the large groups, such as prompts, into folds of about one size.
SETTINGS = {"folds": 4, "seed": 28, "epochs": 6, "penalty": 25.0, "max_features": 50_000, "iterations": 40}


def corpus(data: Path) -> list[Document]:
    """Real essays with everything; written ones; those with only a graph or only elements; then copies."""
    english = pupils.labelled(data, "en", "train")
    japanese = [*pupils.labelled(data, "ja", "train"), *pupils.labelled(data, "ja", "more")]
    older = [document for name in graphs.SETS for document in graphs.split(data, name, "train")]
    others = [*graphs.pupil_like(), *map(graphs.with_elements, older + graphs.additions(data))]
    written = [document for document in others if document.units[0].element]
    labelled = {document.id for document in english}
    unlabelled = [document for document in pupils.persuade(data, "train") if document.id not in labelled]
    documents = [
        *english,
        # Japanese is the smaller part, so its real essays and its exam essays count twice.
        *japanese * 2,
        *(document for document in written if "intended" in document.scores),
        *others,
        *pupils.without_aside(data, unlabelled),
        *training_copies(english, 0.17),
        *training_copies(japanese, 1.0),
        *training_copies(written, 0.2),
    ]
    # The marks are left out, since the scores are fitted afterwards.
    return [replace(document, scores={}) for document in documents]


def trained(name: str, data: Path) -> Training:
    return train("discourse", corpus(data), scorer=SCORERS[name], settings=SETTINGS)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("name", choices=SCORERS)
    options.add_argument("--data", type=Path, required=True)
    given = options.parse_args()
    training = trained(given.name, given.data)
    write_weights(training.held_out, SCORERS[given.name])
    model = with_graders(training, given.data)
    if given.name == "discourse":
        model = with_taggers(model, corpus(given.data))
    model.save(SHIPPED / given.name, force=True)
