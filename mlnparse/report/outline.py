"""The sentences of a judgment or a post that a reader wants first."""

from collections import Counter

from mlnparse.text.document import Document
from mlnparse.text.headings import open_sections
from mlnparse.text.normalise import model_copy
from mlnparse.text.view import view_of


def outline(document: Document) -> list[int]:
    """The units to list, in the text's order."""
    omitted = view_of(document).left_out
    return [index for index, unit in enumerate(document.units) if unit.label and unit.label not in omitted]


def headings_above(document: Document, listed: list[int]) -> set[int]:
    """The headings of the sections that hold the listed units, but for those that are listed themselves."""
    if not view_of(document).headings:
        return set()
    text, spans = model_copy(document)
    sections = list(open_sections(document, [text[start:end] for start, end in spans]))
    return {heading.unit for unit in listed for heading in sections[unit] if heading.title} - set(listed)


def left_out(document: Document, headings: set[int]) -> list[tuple[str, int]]:
    """How many sentences of each role the outline omits, the commonest first."""
    view = view_of(document)
    if view.selection:
        return []
    labels = (unit.label for index, unit in enumerate(document.units) if index not in headings)
    return Counter(label for label in labels if label and label in view.left_out).most_common()
