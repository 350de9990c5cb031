"""The model-labelled sentence graphs. `data` is the folder of corpora."""

import csv
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from benchmarks.corpora import aozora
from mlnparse import Document, read_documents
from mlnparse.text.document import Edge, Unit

OURS = Path(__file__).parents[2] / "data"
SETS = ("ja-essays", "en-essays", "ja-prose")


def split(data: Path, name: str, part: str) -> list[Document]:
    """The "train" or "dev" part of one of `SETS`."""
    return list(read_documents((OURS if name == "ja-essays" else Path(data)) / name / f"{part}.jsonl"))


def additions(data: Path) -> list[Document]:
    """The further training graphs that come with the project."""
    japanese = [OURS / "ja-essays" / name for name in ("more.jsonl", "prose.jsonl")]
    with (Path(data) / "ellipse" / "train.csv").open(encoding="utf-8", newline="") as file:
        texts = {row["text_id"]: row["full_text"] for row in csv.DictReader(file)}
    return [
        *read_documents(japanese),
        *_joined("en-essays", "en", lambda labels: texts[labels["id"]]),
        *_joined("ja-prose", "ja", lambda labels: aozora.cleaned(Path(data) / "aozora" / labels["path"])),
    ]


def pupil_like() -> list[Document]:
    """Model-written Japanese essays with the faults of real ones."""
    return list(read_documents(OURS / "ja-essays" / "pupil-like.jsonl"))


def with_elements(document: Document) -> Document:
    """A written essay with its elements and structure type, if those were labelled."""
    if not (labels := _elements().get(document.id)):
        return document
    units = (replace(unit, element=own) for unit, own in zip(document.units, labels["elements"], strict=True))
    return replace(document, units=tuple(units), structure=labels["structure"])


@cache
def _elements() -> dict[str | None, dict]:
    lines = (OURS / "pupil-essays" / "ja.written.jsonl").read_bytes().splitlines()
    return {labels["id"]: labels for labels in map(json.loads, lines)}


def _joined(name: str, language: str, text: Callable[[dict], str]) -> Iterator[Document]:
    """Our labels, on texts that are other people's to distribute."""
    for labels in map(json.loads, (OURS / name / "labels.jsonl").read_bytes().splitlines()):
        units, edges = (Unit(*unit) for unit in labels["units"]), (Edge(*edge) for edge in labels["edges"])
        yield Document(text(labels), labels["id"], language, units=tuple(units), edges=tuple(edges))
