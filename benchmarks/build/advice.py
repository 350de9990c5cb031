"""Fit the regressions with which the advice finds a missing thesis, conclusion or evidence.

python -m benchmarks.build.advice --data DATA --model discourse-fast

They learn from the labelled training essays, whole and with a part removed. Every model shares them.
It is best to name a model that was trained on few of those essays, since it is too sure of the ones it knows.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.corpora.pupils import labelled
from benchmarks.options import data_and_parser
from benchmarks.removals import faults_of, removals
from mlnparse import Document, Parser
from mlnparse.grading.advice import absence
from mlnparse.tasks.discourse.advice import draft_of

MOST_ESSAYS = 700


def examples(parser: Parser, essay: Document) -> Iterator[tuple[str, absence.Features, bool]]:
    """Each fault's features, and whether the essay or one of its damaged copies has that fault."""
    for version in (essay, *(removal.essay for removal in removals(essay))):
        if len(version.units) < 3:
            continue
        draft, faults = draft_of(parser.read(version)), faults_of(version)
        features = absence.essay_features(draft)
        yield "no_thesis", features, ("no_thesis", None) in faults
        # A thesis is removed with its conclusion, which would teach that to lack one is to lack the other.
        if ("no_thesis", None) not in faults:
            yield "no_conclusion", features, ("no_conclusion", None) in faults
        for place in absence.possibly_bare(draft):
            yield "no_evidence", absence.reason_features(draft, place), ("no_evidence", place) in faults


def fitted(rows: list[tuple[absence.Features, bool]]) -> dict[str, float]:
    numbers = np.array([list(features.values()) for features, _ in rows])
    mean, spread = numbers.mean(0), numbers.std(0) + 0.05
    regression = LogisticRegression(C=0.1).fit((numbers - mean) / spread, [label for _, label in rows])
    weights = regression.coef_[0] / spread
    named = {"bias": regression.intercept_[0] - weights @ mean, **dict(zip(rows[0][0], weights, strict=True))}
    return {name: round(float(weight), 3) for name, weight in named.items()}


def main() -> None:
    data, parser = data_and_parser(__doc__)
    weights = {}
    for language in ("en", "ja"):
        essays, rows = labelled(data, language, "train"), defaultdict(list)
        for essay in Random(0).sample(essays, min(MOST_ESSAYS, len(essays))):
            for fault, features, label in examples(parser, essay):
                rows[fault].append((features, label))
        weights[language] = {fault: fitted(own) for fault, own in rows.items()}
    path = Path(absence.__file__).with_name("weights.json")
    path.write_text(json.dumps(weights, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
