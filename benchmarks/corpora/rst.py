"""Discourse treebanks that people labelled, as sentence graphs. `data` is the folder of corpora."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path

from mlnparse import Document
from mlnparse.formats import read_documents, rs3
from mlnparse.formats.rst import Segment, lift
from mlnparse.text.document import Edge, Unit

_BRACKETS = {"-LSB-": "[", "-RSB-": "]", "-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}"}
_KWDLC_LABELS = {"原因・理由": "causal", "根拠": "causal", "条件": "causal", "目的": "causal"}
_KWDLC_LABELS |= {"逆接": "additional", "対比": "multinuclear"}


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


def pcc(data: Path) -> list[Document]:
    """The Potsdam Commentary Corpus: German, marked "en". Headlines, which are roots, are left out."""
    documents = []
    for path in sorted((Path(data) / "pcc" / "rst").glob("*.rs3")):
        segments = rs3.read_segments(path)
        heads = {segment.head for segment in segments}
        first = next(index for index, s in enumerate(segments) if s.head is not None or index in heads)
        body = [replace(s, head=None if s.head is None else s.head - first) for s in segments[first:]]
        documents.append(replace(lift(body, path.name, "en"), id=path.stem))
    return documents


def gcdt(data: Path) -> list[Document]:
    """The Georgetown Chinese Discourse Treebank, marked "ja". `meta.split` is train, dev or test."""
    documents = []
    for source in sorted((Path(data) / "gcdt" / "xml").glob("*/*.xml")):
        split = source.parent.name
        segments = rs3.read_segments(Path(data) / "gcdt" / "rs3" / split / f"{source.stem}.rs3")
        # A line is a sentence, and a blank line or a tag ends a paragraph.
        plain = re.sub(r"<[^>\n]+>", "\n", source.read_text("utf-8"))
        paragraphs = _starts(segments, re.split(r"\n\s*\n", plain))
        sentences = accumulate(_starts(segments, plain.split("\n")))
        segments = [
            replace(segment, text=_unescape(segment.text), starts_paragraph=starts, sentence=str(sentence))
            for segment, starts, sentence in zip(segments, paragraphs, sentences, strict=True)
        ]
        documents.append(replace(lift(segments, source.name, "ja"), id=source.stem, meta={"split": split}))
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


def kwdlc(data: Path) -> list[Document]:
    """The three-sentence leads of KWDLC that have a relation between two sentences.

    These are not trees: a pair without an edge may still be elaboration, which the corpus does not label.
    The experts' labels give the direction. The crowd's (at least half the votes) do not, so their edges run
    from the earlier sentence to the later and `meta.directed` is false.
    """
    found: dict[str, Document | None] = {}
    for source in ("expert", "crowdsourcing"):
        text = (Path(data) / "kwdlc" / "disc" / f"disc_{source}.txt").read_text("utf-8")
        for block in text.split("# A-ID:")[1:]:
            name, *lines = block.strip().split("\n")
            found.setdefault(name, _kwdlc_document(name, lines, source))
    return [document for document in found.values() if document]


def _kwdlc_document(name: str, lines: list[str], source: str) -> Document | None:
    text, sentence_of, ends = "", {}, []
    rows = [line.partition(" ")[::2] for line in lines]
    for number, clause in (row for row in rows if row[0].isdigit()):
        text, sentence_of[number] = text + clause, len(ends)
        if re.search("[。！？!?][」』）]?$", clause):
            ends.append(len(text))
    ends = sorted({*ends, len(text)})
    edges = {}
    for first, second, label, backwards in _kwdlc_relations(rows):
        earlier, later = sentence_of[first], sentence_of[second]
        if earlier != later:
            pair = (later, earlier) if backwards or label == "multinuclear" else (earlier, later)
            edges[earlier, later] = Edge(*pair, label)
    units = tuple(Unit(start, end) for start, end in zip([0, *ends], ends, strict=False))
    meta = {"labellers": source, "directed": source == "expert"}
    return Document(text, name, "ja", "discourse", units, tuple(edges.values()), meta=meta) if edges else None


def _kwdlc_relations(rows: list[tuple[str, str]]) -> Iterator[tuple[str, str, str, bool]]:
    for pair, answers in rows:
        if "-" not in pair:
            continue
        votes: dict[str, int] = {}
        for index, answer in enumerate(answers.split()):
            relation, _, count = answer.partition(":")
            label = next((label for word, label in _KWDLC_LABELS.items() if word in relation), "none")
            votes[label] = votes.get(label, 0) + (int(count) if count.isdigit() else index == 0)
        label = max(votes, key=votes.__getitem__)
        if label != "none" and 2 * votes[label] > sum(votes.values()):
            yield *pair.split("-"), label, "逆方向" in answers.split()[0]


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
