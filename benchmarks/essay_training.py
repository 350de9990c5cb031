"""Which training data helps on real essays: python -m benchmarks.essay_training --data DIR

One network is trained on each mix, and measured on a part of the training essays that no mix holds: three
PERSUADE prompts, a quarter of the ELLIPSE essays and a third of the Japanese ones. Set MLNPARSE_CACHE.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from zlib import crc32

from benchmarks.build.discourse import SETTINGS, corpus
from benchmarks.essays import TAGGERS, against, separately
from mlnparse import Document, Parser
from mlnparse.pipeline.model import ANY, Model
from mlnparse.pipeline.task import Labels, Pipeline, TrainingRun
from mlnparse.scorers.ensemble import Ensemble
from mlnparse.scorers.network import Network
from mlnparse.tasks.discourse import KINDS, TASK
from mlnparse.text.fields import ELEMENTS

PROMPTS = ("Driverless Car", "Phones in School", "Getting Advice")
LABELS = Labels(ELEMENTS, KINDS, optional=True)


def is_held_out(document: Document) -> bool:
    source, group = document.meta.get("source"), str(document.meta.get("group"))
    if source == "persuade":
        return group in PROMPTS
    return source is not None and crc32(group.encode()) % (4 if source == "ellipse" else 3) == 0


def trained(documents: Sequence[Document]) -> Parser:
    run = TrainingRun(TASK.settings.changed({**SETTINGS, "scorer": "transformer"}))
    features, targets, _ = TASK.examples(documents, LABELS, run)
    shape = TASK.shape(LABELS)
    network = Network.fit(features, targets, replace(shape, forest=False), run.settings)
    scorer = Ensemble(shape, run.settings, (("network", 1.0, network),), run.encoder)
    pipeline = Pipeline(replace(LABELS, units=()), TASK.feature_sets[-1], scorer, TASK.program(ANY, LABELS))
    return Parser(Model(TASK, {ANY: pipeline}))


def measure(title: str, mix: Sequence[Document], test: Sequence[Document]) -> None:
    parser = trained(mix)
    for language in sorted({document.language for document in mix}):
        gold = [document for document in test if document.language == language]
        parsed = [separately(parser, parser.read(essay), TAGGERS["the best marginals"]) for essay in gold]
        measures = against([gold], parsed).measures()
        figures = f"edges {measures['both F1']:.3f}, elements {measures['element macro F1']:.3f}"
        print(f"{title} ({len(mix):,}), on {len(gold)} in {language}: {figures}", flush=True)


def without_elements(document: Document) -> Document:
    return replace(document, units=tuple(replace(unit, element=None) for unit in document.units))


def mixes(documents: Sequence[Document]) -> dict[str, list[Document]]:
    real = [document for document in documents if "source" in document.meta and document.edges]
    english = [document for document in real if document.language == "en"]
    japanese = [document for document in real if document.language == "ja"]
    written = [d for d in documents if d.language == "ja" and "source" not in d.meta and d.units[0].element]
    both = japanese + written + english
    return {
        "a quarter of the English essays": english[::4],
        "half of the English essays": english[::2],
        "the English essays": english,
        "the real Japanese essays, twice": japanese,
        "with the written ones": japanese + written,
        "with the English ones too": both,
        "the same, for edges alone": list(map(without_elements, both)),
        "the same, for elements alone": [replace(document, edges=()) for document in both],
    }


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    everything = corpus(options.parse_args().data)
    held_out = {document.id: document for document in everything if is_held_out(document) and document.edges}
    for name, chosen in mixes([document for document in everything if not is_held_out(document)]).items():
        measure(name, chosen, list(held_out.values()))
