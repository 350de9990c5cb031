"""Discourse treebanks that people labelled, as sentence graphs. `data` is the folder of corpora."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path

from mlnparse import Document
from mlnparse.formats import read_documents, rs3
from mlnparse.formats.rst import Segment, lift

_BRACKETS = {"-LSB-": "[", "-RSB-": "]", "-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}"}


def gum(data: Path, split: str) -> list[Document]:
    """GUM's "train", "dev", "test" or "test2" (GENTLE). `meta.genre` is the genre."""
    folder = Path(data) / "gum"
    section = (folder / "splits.md").read_text("utf-8").split(f"## {split}\n")[1].split("##")[0]
    documents = []
    for name in re.findall(r"\* (\S+)", section):
        # GUM's Reddit texts are not distributed with it.
        if (path := folder / "rsd" / f"{name}.rsd").exists():
            (document,) = read_documents(path)
            documents.append(replace(document, id=name, meta={"genre": name.split("_")[1]}))
    return documents


def ja_rst(data: Path) -> list[Document]:
    """The Japanese Discourse Treebank. Its texts are not cleared, so use it only to evaluate."""
    folder = Path(data) / "ja-rst" / "Data"
    documents = []
    for path in sorted((folder / "r3" / "jp").glob("*.rs3")):
        segments = rs3.read_segments(path)
        source = (folder / "Tokenized" / f"{path.stem}.txt").read_text("utf-8")
        paragraphs = _starts(segments, re.split(r"\n\s*\n", source))
        segments = [
            replace(segment, starts_paragraph=starts or segment.starts_paragraph)
            for segment, starts in zip(segments, paragraphs, strict=True)
        ]
        documents.append(replace(lift(segments, path.name, "ja"), id=path.stem))
    return documents


def _unescape(text: str) -> str:
    return re.sub("|".join(_BRACKETS), lambda match: _BRACKETS[match[0]], text)


def _starts(segments: list[Segment], passages: list[str]) -> list[bool]:
    """Which segments begin one of the passages, which hold nearly the same text, spaced differently."""
    ours, theirs = (
        ["".join(text.split()) for text in texts] for texts in ([s.text for s in segments], passages)
    )
    boundaries = set(accumulate(map(len, theirs), initial=0))
    if (left := "".join(ours)) != (right := "".join(theirs)):
        blocks = SequenceMatcher(None, left, right).get_matching_blocks()
        boundaries = {at - b + a for at in boundaries for a, b, size in blocks if b <= at <= b + size}
    return [start in boundaries for start in accumulate(map(len, ours[:-1]), initial=0)]
