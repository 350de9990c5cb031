"""Court judgments with a role for each sentence. `data` is the folder of corpora."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from zlib import crc32

from benchmarks.corpora.graphs import OURS
from benchmarks.corpora.pupils import records
from mlnparse import Document
from mlnparse.formats import read_documents
from mlnparse.text.document import Edge, Unit

_MARKUP = re.compile(r"\{%.*?%\}|\{:.*?\}|</?[a-z][^<>]*>|^[#>]+|\*\*|^[-|: ]+$", re.MULTILINE)
_BARE_NUMBER = re.compile(r"[（(]?(?:第?[\d一二三四五六七八九十]{1,3}|[ア-ンa-z①-⑳])[）)]?")
_HEADING = re.compile(r"主 文|理 由|[（【][^。]{2,12}[）】](?:省略)?")
_RUN_IN = re.compile(
    r"^(?:被告の主張に対する原告の反論|[原被]告の主張|結論|小括|事案の概要|[^。，]{0,70}?について)(?=[^ぁ-ん，。(])"
)
_OPENS_ITEM = re.compile(r"(?:第?\d{1,2}|[ア-ン]|\(\d+\)|[⑴-⒇]) |【|（[^。（）]{2,12}）$|主 ?文$")
_CLOSES = re.compile(
    r"""(?: 。(?:[ ]?（[^。]*）)? | [ ][\d万]+円 | (?:被告|請求)事件 | 部判決 | 書記官
          | ^(?:[^，]*|[\d⑴-⒇][ ](?:[^（]*|.*）))について(?:の判断)? )$""",
    re.VERBOSE,
)
_FULL_LINE = 24


def ja_judgments(data: Path, *splits: str) -> list[Document]:
    """The model-labelled Japanese judgments of "train", "dev" or both."""
    return [d for split in splits for d in read_documents(Path(data) / "ja-judgments" / f"{split}.jsonl")]


def legaleval(data: Path, split: str) -> list[Document]:
    """LegalEval's "train" or "dev", without its unlabelled and repeated judgments."""
    documents = {}
    for entry in json.loads((Path(data) / "legaleval" / f"{split}.json").read_text("utf-8")):
        text, units, paragraph = entry["data"]["text"], [], 0
        for span in (result["value"] for result in entry["annotations"][0]["result"]):
            if sentence := span["text"].strip():
                start = text.index(sentence, span["start"])
                paragraph += bool(units) and "\n" in text[units[-1].end : start]
                units.append(Unit(start, start + len(sentence), paragraph, span["labels"][0]))
        if units:
            documents.setdefault(text, Document(text, str(entry["id"]), "en", units=tuple(units)))
    return list(documents.values())


def india_roles(data: Path) -> list[Document]:
    """The 50 judgments of Bhattacharya et al., which come without paragraphs or full stops."""
    documents = []
    for path in sorted((Path(data) / "india-roles" / "data" / "text").glob("*.txt")):
        text, units = "", []
        for line in path.read_text("utf-8").splitlines():
            sentence, _, label = line.rpartition("\t")
            if sentence.strip():
                units.append(Unit(len(text), len(text) + len(sentence), 0, label))
                text += sentence + " "
        documents.append(Document(text, path.stem, "en", units=tuple(units)))
    return documents


def ja_courts(data: Path, part: str) -> list[Document]:
    """Judgments with model-labelled roles and links, as data/ja-courts/GUIDE.md has them.

    `part` names one of the files that the guide lists, without its extension.
    """
    documents = []
    for labels in records(OURS / "ja-courts" / f"{part}.jsonl"):
        text = court_text(Path(data) / "ja-courts" / labels["source"])
        units = zip(labels["units"], labels["roles"], strict=True)
        document = Document(
            text,
            labels["id"],
            "ja",
            units=tuple(Unit(*unit, role) for unit, role in units),
            meta={"kind": labels["kind"], "court": labels["court"]},
        )
        documents.append(_linked(document, labels))
    return documents


def ja_judgments_linked(data: Path, split: str) -> list[Document]:
    """`ja_judgments` of "train" or "dev", with model-labelled issues and links."""
    documents = {document.id: document for document in ja_judgments(data, split)}
    labelled = records(OURS / "ja-courts" / f"administrative.{split}.jsonl")
    return [_linked(documents[labels["id"]], labels) for labels in labelled]


def _linked(document: Document, labels: dict) -> Document:
    if crc32(document.text.encode()) != labels["crc32"]:
        raise ValueError(f"{document.id} is not the text that was labelled")
    edges = tuple(Edge(*edge) for edge in labels["edges"])
    return replace(document, edges=edges, issues=tuple(labels["issues"]))


def court_text(path: Path) -> str:
    """A source file's judgment, one paragraph a line. The labels are offsets into this."""
    if path.suffix == ".pdf":
        return next(iter(read_documents(path))).text
    paragraphs = {".md": _markdown_paragraphs, ".txt": _unwrapped, ".json": _json_paragraphs}[path.suffix]
    return "\n".join(paragraphs(path.read_text("utf-8")))


def _json_paragraphs(source: str) -> Iterator[str]:
    contents = json.loads(source)["contents"]
    return _printed_lines(contents) if isinstance(contents, str) else _sections(contents)


def _printed_lines(contents: str) -> Iterator[str]:
    """data_set keeps a PDF's lines, unindented. A full line runs on unless it closes a paragraph."""
    lines = [" ".join(line.split()) for line in contents.splitlines()]
    paragraph = ""
    for line, following in pairwise([*lines, ""]):
        paragraph += line
        is_full = len(line) >= _FULL_LINE or line.endswith("，")
        if not (is_full and following) or _CLOSES.search(line) or _OPENS_ITEM.match(following):
            yield paragraph
            paragraph = ""


def _sections(contents: dict) -> Iterator[str]:
    """hanreiViewer keeps numbered sections, and runs a heading into the sentence after it."""
    yield from (*contents["signature"]["texts"], "判決", *contents["judgement"]["texts"])
    for title, part in (("主文", "main_text"), ("事実及び理由", "fact_reason")):
        yield title
        for section in contents[part]["sections"]:
            text = "".join(sentence["raw_text"] for sentence in section.get("texts", ()))
            yield (section["header"] + " " + _RUN_IN.sub(r"\g<0>\n", text)).strip()


def _markdown_paragraphs(source: str) -> Iterator[str]:
    """The site sets a paragraph's number above it, as a heading; the courts set it in the first line."""
    number = ""
    for line in _MARKUP.sub("", source.split("\n---\n", 1)[1]).replace("|", " ").splitlines():
        if not (line := line.strip()):
            continue
        if _BARE_NUMBER.fullmatch(line):
            number += line + "\u3000"
        else:
            yield number + line
            number = ""


def _unwrapped(source: str) -> Iterator[str]:
    """Lines that lead up to a full stop are one paragraph. Headings, tables and signatures keep theirs."""
    waiting: list[str] = []
    for line in source.replace("。\n）", "。）").splitlines():
        if _HEADING.fullmatch(line):
            yield from (*waiting, line)
            waiting = []
        elif line.endswith("。"):
            yield "".join(waiting) + line
            waiting = []
        else:
            waiting.append(line)
    yield from waiting
