"""Court judgments with a role for each sentence. `data` is the folder of corpora."""

import json
from pathlib import Path

from mlnparse import Document
from mlnparse.formats import read_documents
from mlnparse.text.document import Unit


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
