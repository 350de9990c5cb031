"""Essays with marks, by people or by a model. `data` is the folder of corpora."""

import csv
import json
from dataclasses import replace
from pathlib import Path
from zlib import crc32

from benchmarks.corpora import arguments, graphs, pupils, rst
from benchmarks.corpora.graphs import OURS
from mlnparse import Document, read_documents


def ellipse(data: Path) -> list[Document]:
    """2,865 essays of ELLIPSE with its cohesion marks: nine tenths of those that are not in `en-essays`."""
    seen = {
        json.loads(line)["id"]
        for path in (Path(data) / "en-essays" / "train.jsonl", *OURS.glob("en-essays/*.jsonl"))
        for line in path.read_bytes().splitlines()
    }
    with (Path(data) / "ellipse" / "train.csv").open(encoding="utf-8", newline="") as file:
        return [
            Document(row["full_text"], row["text_id"], "en", scores={"cohesion": float(row["cohesion"])})
            for row in csv.DictReader(file)
            if row["text_id"] not in seen and crc32(row["text_id"].encode()) % 10
        ]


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


def written_japanese() -> list[Document]:
    """The model-written training essays with a model's ratings of organisation. `meta.group` is the topic."""
    ratings = {row["id"]: row["rating"] for row in pupils.records(OURS / "pupil-essays" / "ja.written.jsonl")}
    older = [
        replace(essay, scores={"organisation": ratings[essay.id]}, meta={"group": essay.meta["topic"]})
        for essay in read_documents([OURS / "ja-essays" / name for name in ("train.jsonl", "more.jsonl")])
    ]
    newer = [replace(essay, meta={"group": essay.meta["question"]}) for essay in graphs.pupil_like()]
    return [*map(graphs.with_elements, older), *newer]


def older_writers(data: Path) -> list[Document]:
    """Unrated English by older writers: the argument essays, and GUM's essays, speeches and letters."""
    parts = "train", "dev", "test"
    gum = [text for part in parts for text in rst.gum(data, part)]
    essays = [Document(essay.text, essay.id, "en") for essay in arguments.essays(data, *parts)]
    return essays + [text for text in gum if text.meta["genre"] in ("essay", "speech", "letter")]


def set_aside(data: Path, language: str) -> list[Document]:
    """The real essays that nothing is fitted or chosen on, with their two model-made ratings, "a" and "b"."""
    first, second = ({e.id: e for e in pupils.labelled(data, language, f"aside-{own}")} for own in "ab")
    return [
        Document(
            essay.text,
            name,
            language,
            scores={"a": essay.scores["organisation"], "b": second[name].scores["organisation"]},
            meta=essay.meta,
        )
        for name, essay in first.items()
    ]


def argrewrite(data: Path) -> list[Document]:
    """University students' drafts (Kashefi et al. 2022), with two people's marks for organisation."""
    essays = []
    for record in pupils.records(Path(data) / "argrewrite" / "drafts.jsonl"):
        marks = record["meta"].get("marks") or {}
        scores = {rater: marks[rater] for rater in ("c_org", "m_org") if marks.get(rater) is not None}
        essays.append(Document(record["text"], record["id"], "en", scores=scores))
    return essays


def rewrites(data: Path) -> list[tuple[Document, Document]]:
    """Japanese pupils' first drafts, each with its rewrite after a tutor's notes."""
    records = pupils.source(data, "tutored")
    essays = {name: Document(record["text"], name, "ja") for name, record in records.items()}
    return [
        (essays[draft], essays[name])
        for name, own in records.items()
        if (draft := own["meta"].get("revises"))
    ]
