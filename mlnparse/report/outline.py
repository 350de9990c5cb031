"""The sentences of a judgment or a post that a reader wants first."""

from collections import Counter

from mlnparse.text.document import Document
from mlnparse.text.headings import open_sections
from mlnparse.text.normalise import model_copy

# The shipped label sets: the seven Japanese roles, LegalEval's thirteen, and the two of debate posts.
PARTS = {
    "IDENTIFYING": "issue",
    "ISSUE": "issue",
    "FRAMING-main": "reasoning",
    "RATIO": "reasoning",
    "CONCLUSION": "conclusion",
    "RPC": "conclusion",
    "reason": "reason",
}
# Listing what to leave out, not what to keep, puts every label of a user's own in the outline.
_LEFT_OUT = {
    *("FACT", "FRAMING-sub", "BACKGROUND", "OTHER"),
    *("PREAMBLE", "FAC", "RLC", "ARG_PETITIONER", "ARG_RESPONDENT", "ANALYSIS", "STA", "NONE"),
    *("PRE_RELIED", "PRE_NOT_RELIED"),
    *("other", None),
}


def outline(document: Document) -> list[int]:
    """The units to list, in the text's order."""
    return [index for index, unit in enumerate(document.units) if unit.label not in _LEFT_OUT]


def headings_above(document: Document, listed: list[int]) -> set[int]:
    """The headings of the sections that hold the listed units, but for those that are listed themselves."""
    text, spans = model_copy(document)
    sections = list(open_sections(document, [text[start:end] for start, end in spans]))
    return {heading.unit for unit in listed for heading in sections[unit] if heading.title} - set(listed)


def left_out(document: Document, headings: set[int]) -> list[tuple[str, int]]:
    """How many sentences of each role the outline omits, the commonest first."""
    labels = (unit.label for index, unit in enumerate(document.units) if index not in headings)
    return Counter(label for label in labels if label and label in _LEFT_OUT).most_common()
