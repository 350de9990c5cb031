"""RST dependencies in the ten tab-separated columns of the GUM corpus.

The columns used are id, text, height of attachment, features (the sixth: `sid=`, `para=`), head, relation
(`_r` satellite, `_m` multinuclear) and further heads. A `# newdoc id = ...` line starts a document.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mlnparse.errors import InputError
from mlnparse.files import UNDECODED, read_lines
from mlnparse.formats.rst import Segment, lift
from mlnparse.formats.source import Failure, Item, Source
from mlnparse.text.document import Document, Edge
from mlnparse.text.plain import one_line

NEW_DOCUMENT = "# newdoc id = "

_OUR_LABELS = ("causal", "additional", "multinuclear")
_PARAGRAPH_FEATURES = {"para", "heading", "item", "caption"}

Rows = list[tuple[int, list[str]]]


def read(source: Source) -> Iterator[Item]:
    """The sentence graph of each document in the file."""
    for name, rows in _split(source.path, source.encoding):
        try:
            yield replace(_parse(rows, str(source.path)), id=name or source.name)
        except InputError as error:
            yield Failure(name or source.name, error)


def _split(path: Path, encoding: str | None = None) -> Iterator[tuple[str | None, Rows]]:
    """Each document's id, if it has one, and its rows with their line numbers."""
    name: str | None = None
    rows: Rows = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line.startswith(NEW_DOCUMENT):
            if rows or name is not None:
                yield name, rows
            name, rows = document_id(line), []
        elif line.strip() and not line.startswith("#"):
            rows.append((number, [cell.strip() for cell in line.split("\t")]))
    yield name, rows


def document_id(line: str) -> str:
    """The id in a `# newdoc` line. One with odd characters is written as a JSON string."""
    name = line.removeprefix(NEW_DOCUMENT).strip()
    try:
        return json.loads(name) if name.startswith('"') else name
    except ValueError:
        return name


def _parse(rows: Rows, name: str) -> Document:
    """The sentence graph of one document of the file called `name`."""
    index_of: dict[str, int] = {}
    for index, (number, cells) in enumerate(rows):
        if not cells[1:2] or UNDECODED.search(cells[1]):
            raise InputError(
                f"{name}:{number}: this is no rsd line, with tabs between columns and text in UTF-8"
            )
        if len(cells) < 8:
            raise InputError(
                f"{name}:{number}: an rsd line has 10 columns between tabs, but this has {len(cells)}"
            )
        if cells[0] == "0" or index_of.setdefault(cells[0], index) != index:
            raise InputError(f"{name}:{number}: the id {cells[0]} is taken; number the segments from 1")
    segments, further = [], []
    layout_before: set[str] = set()
    for index, (number, cells) in enumerate(rows):
        if cells[6] != "0" and cells[6] not in index_of:
            raise InputError(
                f"{name}:{number}: the head {cells[6]!r} is no segment's id; a root has the head 0"
            )
        features = dict(feature.partition("=")[::2] for feature in cells[5].split("|"))
        relation = cells[7].removesuffix("_r").removesuffix("_m")
        series = None
        if cells[7].endswith("_m"):
            # Our own multinuclear edges are chained already.
            series = cells[0] if relation == "multinuclear" else f"{relation} {cells[2]}"
        # GUM marks the first segment of a paragraph or item, but every segment of a heading or caption.
        layout = features.keys() & _PARAGRAPH_FEATURES
        lasting = layout & {"heading", "caption"}
        starts = bool(layout - lasting) or lasting != layout_before
        layout_before = lasting
        segments.append(
            Segment(cells[1], index_of.get(cells[6]), relation, series, features.get("sid"), starts)
        )
        for entry in cells[8].split("|") if len(cells) > 8 else ():
            head, label, *_ = *entry.split(":"), ""
            if label in _OUR_LABELS and index_of.get(head, index) != index:
                further.append(Edge(index, index_of[head], label))
    document = lift(segments, name)
    if further and len(document.units) == len(segments):
        return replace(
            document, edges=tuple(sorted({*document.edges, *further}, key=lambda e: (e.source, e.target)))
        )
    return document


def render(document: Document) -> str:
    """A line for each unit, and a blank line. A unit's second and later heads go in the ninth column."""
    name = document.id or ""
    is_plain = name.isprintable() and name == name.strip() and not name.startswith('"')
    lines = [NEW_DOCUMENT + (name if is_plain else json.dumps(name))]
    heads: dict[int, list[Edge]] = {}
    for edge in document.edges:
        heads.setdefault(edge.source, []).append(edge)
    for index, unit in enumerate(document.units):
        features = [f"sid={index + 1}"]
        if index == 0 or unit.paragraph != document.units[index - 1].paragraph:
            features.append("para=para")
        tags = {"label": unit.label, "stance": unit.stance, "element": unit.element}
        features += [f"{key}={value}" for key, value in tags.items() if value]
        head, relation, further = "0", "ROOT", "_"
        if index in heads:
            first, *others = heads[index]
            head, relation = (
                str(first.target + 1),
                first.label + ("_m" if first.label == "multinuclear" else "_r"),
            )
            further = "|".join(f"{edge.target + 1}:{edge.label}:0:0:_" for edge in others) or "_"
        cells = (
            str(index + 1),
            document.quote(unit),
            "0",
            "_",
            "_",
            "|".join(features),
            head,
            relation,
            further,
            "_",
        )
        lines.append("\t".join(one_line(cell, document.language) for cell in cells))
    return "\n".join(lines) + "\n\n"
