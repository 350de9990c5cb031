"""Essays with people's marks, as raw text. `data` is the folder of corpora."""

import csv
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from zlib import crc32

from benchmarks.corpora.graphs import OURS
from mlnparse import Document, read_documents


def ellipse(data: Path) -> tuple[list[Document], list[Document]]:
    """ELLIPSE with its cohesion marks: the essays that the shipped scores are fitted on, and a tenth aside.

    Both leave out the essays whose graphs the parsers were trained on.
    """
    seen = {
        json.loads(line)["id"]
        for path in (Path(data) / "en-essays" / "train.jsonl", *OURS.glob("en-essays/*.jsonl"))
        for line in path.read_bytes().splitlines()
    }
    fitted: list[Document] = []
    aside: list[Document] = []
    with (Path(data) / "ellipse" / "train.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["text_id"] not in seen:
                essay = Document(
                    row["full_text"], row["text_id"], "en", scores={"cohesion": float(row["cohesion"])}
                )
                (fitted if crc32(row["text_id"].encode()) % 10 else aside).append(essay)
    return fitted, aside


def asap(data: Path, number: int) -> list[Document]:
    """One ASAP set with the organisation marks of ASAP++.

    `meta.fold` is the test fold of Taghipour and Ng; `meta.overall` holds ASAP's two raters' overall marks.
    """
    with (Path(data) / "asap-plus-plus" / f"Prompt-{number}.csv").open(encoding="utf-8", newline="") as file:
        marks = {row[0]: float(row[2]) for row in list(csv.reader(file))[1:]}
    essays = []
    for fold in range(5):
        with (Path(data) / "asap" / f"fold_{fold}" / "test.tsv").open(encoding="cp1252", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                if (name := row["essay_id"]) in marks:
                    overall = {f"rater {rater}": float(row[f"rater{rater}_domain1"]) for rater in (1, 2)}
                    meta = {"fold": fold, "overall": overall}
                    essays.append(
                        Document(row["essay"], name, "en", scores={"organisation": marks[name]}, meta=meta)
                    )
    return essays


def japanese_dev() -> list[Document]:
    """The model-written essays that nothing is fitted on, with the level that each was written to."""
    return [replace(essay, units=(), edges=()) for essay in read_documents(OURS / "ja-essays" / "dev.jsonl")]


def japanese_levels() -> dict[str | None, Mapping[str, float]]:
    """The `scores` of the model-written essays, by id."""
    return {essay.id: essay.scores for essay in read_documents(OURS / "ja-essays") if essay.scores}
