"""The text of a Word file as it reads with its tracked changes accepted.

python-docx would leave out inserted text, content controls and text under ruby, so the XML is read directly.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from defusedxml.ElementTree import fromstring

from mlnparse.errors import InputError
from mlnparse.files import opening
from mlnparse.formats.office import check_size, open_archive, unpacking
from mlnparse.formats.prose import join_paragraphs
from mlnparse.text.document import Document

MAX_UNPACKED_BYTES = 64 * 2**20

# Deleted and moved-away text, ruby readings, tab stops, and a drawing's copy for old readers.
_UNSEEN = {"del", "moveFrom", "rt", "pPr", "Fallback"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_HEADING_STYLE = re.compile("title|heading", re.IGNORECASE)


def read(path: Path, encoding: str | None = None) -> Document:
    """The body's paragraphs, one a line. Page headers, footnotes and comments are not part of it."""
    with opening(path) as stream, unpacking(path):
        archive = open_archive(stream, path, MAX_UNPACKED_BYTES)
        relationships = _part(archive, "_rels/.rels", path)
        (main,) = (
            link.attrib["Target"] for link in relationships if link.attrib["Type"].endswith("/officeDocument")
        )
        body = _part(archive, main.lstrip("/"), path).find("{*}body")
        if body is None:
            raise InputError(
                f"{path}: this is an Office file, but no Word document; give it its right suffix"
            )
        paragraphs = list(_paragraphs(body))
        first_style = next((style for text, style in paragraphs if text.strip()), "")
        is_heading = bool(first_style) and _is_heading_style(archive, first_style, path)
    return join_paragraphs([(text, is_heading and style == first_style) for text, style in paragraphs], "\n")


def _part(archive: ZipFile, name: str, path: Path) -> Element:
    check_size([archive.getinfo(name)], path, MAX_UNPACKED_BYTES)
    return fromstring(archive.read(name))


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _value(element: Element | None, attribute: str = "val") -> str:
    items = () if element is None else element.attrib.items()
    return next((value for key, value in items if key.endswith("}" + attribute)), "")


def _is_heading_style(archive: ZipFile, style: str, path: Path) -> bool:
    """Japanese Word calls its styles "a3" or "1"; their names are English everywhere."""
    if "word/styles.xml" in archive.namelist():
        for defined in _part(archive, "word/styles.xml", path).iterfind("{*}style"):
            if _value(defined, "styleId") == style:
                style = _value(defined.find("{*}name"))
                break
    return bool(_HEADING_STYLE.match(style))


def _paragraphs(container: Element) -> Iterator[tuple[str, str]]:
    """The text and style of each paragraph under an element."""
    carried = ""
    for child in container:
        name = _name(child)
        if name == "p":
            boxes: list[Element] = []
            carried += "".join(_characters(child, boxes))
            for box in boxes:
                yield from _paragraphs(box)
            # A deleted paragraph mark joins this paragraph to the next.
            if child.find("{*}pPr/{*}rPr/{*}del") is None:
                yield carried, _value(child.find("{*}pPr/{*}pStyle"))
                carried = ""
        elif name == "tr":
            yield from _row(child)
        elif name not in _UNSEEN and not _is_placeholder(child):
            yield from _paragraphs(child)
    if carried:
        yield carried, ""


def _row(row: Element) -> list[tuple[str, str]]:
    """A row of short cells, such as a name box, is one line; so is a row of manuscript-paper squares."""
    cells = list(_paragraphs(row))
    longest = max((len(text) for text, _ in cells), default=0)
    if longest <= 2 and len(cells) >= 10:
        return [("".join(text or "\u3000" for text, _ in cells).rstrip(), "")]
    if longest <= 30 and len(cells) == len(row.findall("{*}tc")):
        return [("\t".join(text for text, _ in cells), "")]
    return cells


def _is_placeholder(element: Element) -> bool:
    """Whether this is a form field that still shows its prompt."""
    return _name(element) == "sdt" and element.find("{*}sdtPr/{*}showingPlcHdr") is not None


def _characters(element: Element, boxes: list[Element]) -> Iterator[str]:
    """The visible text under an element. Text boxes are added to `boxes` instead."""
    for child in element:
        name = _name(child)
        if name == "t":
            yield child.text or ""
        elif name in _CHARACTERS:
            yield _CHARACTERS[name]
        elif name == "txbxContent":
            boxes.append(child)
        elif name == "rPr":
            hidden = child.find("{*}vanish")
            if hidden is not None and _value(hidden) not in ("0", "false", "off"):
                return
        elif name not in _UNSEEN and not _is_placeholder(child):
            yield from _characters(child, boxes)
