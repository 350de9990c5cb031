"""Which further training data helps the sentence graphs: python -m benchmarks.discourse_mixes --data DIR

Each mix trains one scorer on two thirds of the three training files, and is measured on the last third.
"""

import argparse
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from benchmarks.corpora import graphs, rst
from benchmarks.discourse import best_tree, measure
from mlnparse import Document, Parser
from mlnparse.pipeline.model import Model
from mlnparse.pipeline.task import Pipeline
from mlnparse.scorers.ensemble import Ensemble, encoded, member_type
from mlnparse.scorers.folds import assign_folds
from mlnparse.tasks.discourse import TASK
from mlnparse.text.wordlists import wordlist


def without_breaks(document: Document) -> Document:
    return replace(document, units=tuple(replace(unit, paragraph=0) for unit in document.units))


def without_connectives(document: Document) -> Document:
    """Start each sentence after its opening connective, where a comma sets that off."""
    classes = wordlist("discourse", str(document.language))["connectives"].values()
    opener = re.compile(
        f"(?i)({'|'.join(re.escape(word) for words in classes for word in words)})[,、] ?(?=.)"
    )
    matches = (opener.match(document.quote(unit)) for unit in document.units)
    units = (
        replace(u, start=u.start + m.end()) if m else u for u, m in zip(document.units, matches, strict=True)
    )
    return replace(document, units=tuple(units))


def auxiliary(documents: Sequence[Document]) -> list[Document]:
    return [
        replace(document, meta={"auxiliary": True}) for document in documents if len(document.units) <= 60
    ]


def fitted(documents: Sequence[Document], scorer: str) -> Parser:
    settings, labels = TASK.settings.changed({"scorer": scorer}), TASK.labels(documents)
    shape, kind = TASK.shape(labels, settings), TASK.members(settings)[-1]
    features, answers = [encoded(TASK.features(d, settings), settings) for d in documents], []
    for document, own in zip(documents, features, strict=True):
        targets = TASK.targets(document, own, labels)
        weight = settings.auxiliary_weight if document.meta.get("auxiliary") else 1
        answers.append(replace(targets, weights=targets.weights * weight))
    ensemble = Ensemble(
        shape, settings, ((kind, 1.0, member_type(kind).fit(features, answers, shape, settings)),)
    )
    return Parser(Model(TASK, {"any": Pipeline(labels, ensemble, TASK.program("any", labels))}))


def main(data: Path, scorer: str) -> None:
    base: list[Document] = []
    tests = {}
    for name in graphs.SETS:
        documents = graphs.split(data, name, "train")
        folds = assign_folds([document.meta.get("topic") or document.text for document in documents], 3)
        base += [document for document, fold in zip(documents, folds, strict=True) if fold]
        tests[name] = [document for document, fold in zip(documents, folds, strict=True) if not fold]
    half = Random(0).sample(base, len(base) // 2)
    mixes = {
        "nothing": [],
        "more model-labelled essays": graphs.additions(data),
        "GUM, PCC and GCDT": auxiliary([*rst.gum(data, "train"), *rst.pcc(data), *rst.gcdt(data)]),
        "KWDLC": auxiliary(rst.kwdlc(data)),
        "copies without paragraph breaks": list(map(without_breaks, half)),
        "copies without connectives": list(map(without_connectives, half)),
    }
    print(f"| Added | Documents | {' | '.join(tests)} |\n{'|---' * (len(tests) + 2)}|")
    for name, added in mixes.items():
        parser = fitted(base + added, scorer)
        figures = (
            measure(parser, [parser.read(d) for d in test], lambda r, p=parser: best_tree(p, r))[
                0
            ].measures()["both F1"]
            for test in tests.values()
        )
        print(
            f"| {name} | {len(added):,} | {' | '.join(f'{figure:.3f}' for figure in figures)} |", flush=True
        )


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--scorer", choices=["logistic", "transformer"], default="logistic")
    main(**vars(options.parse_args()))
