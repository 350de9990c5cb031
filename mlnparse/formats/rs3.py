"""RST trees in the XML of RSTTool and rstWeb: `.rs3`, and `.rs4` without its signals and secondary edges."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from mlnparse.errors import InputError
from mlnparse.files import read_xml
from mlnparse.formats.rst import Segment, lift
from mlnparse.text.document import Document


def read(path: Path, encoding: str | None = None) -> Document:
    """The sentence graph of one tree."""
    return lift(read_segments(path, encoding), str(path))


def read_segments(path: Path, encoding: str | None = None) -> list[Segment]:
    """The tree as dependencies between segments: a span is stood for by its first nuclear segment."""
    root = read_xml(path, encoding)
    leaves = root.findall("body/segment")
    nodes = _nodes([*leaves, *root.findall("body/group")], path)
    multinuclear = {rel.get("name") for rel in root.iter("rel") if rel.get("type") == "multinuc"}
    both = multinuclear & {rel.get("name") for rel in root.iter("rel") if rel.get("type") == "rst"}
    uses = Counter((node.get("parent"), node.get("relname")) for node in nodes.values())
    # A name that is declared both ways is a satellite's, unless it is the one that the group's members share.
    shared = {
        parent: name
        for parent, name in sorted(uses, key=lambda k: (k[1] not in both, uses[k]))
        if name in multinuclear
    }

    def is_member(node: Element) -> bool:
        name, parent = node.get("relname"), node.attrib["parent"]
        is_series = name in multinuclear and (name not in both or name == shared[parent])
        return is_series and nodes[parent].get("type") == "multinuc"

    # Segments climb in the order of the text, so the first to reach a node is its head.
    head_of: dict[Element, int] = {}
    tops = []
    for index, node in enumerate(leaves):
        head_of[node] = index
        while node.get("parent") and (node.get("relname", "span") == "span" or is_member(node)):
            parent = nodes[node.attrib["parent"]]
            if parent in head_of or parent.tag == "segment":
                break
            node = parent
            head_of[node] = index
        tops.append(node)
    segments = []
    for leaf, top in zip(leaves, tops, strict=True):
        text, name = "".join(leaf.itertext()), top.get("parent")
        segment = Segment(text, starts_paragraph="\n" in text[: len(text) - len(text.lstrip())])
        if name:
            if nodes[name] not in head_of:
                raise InputError(f"{path}: group {name} has no nucleus; complete the tree in your RST editor")
            series = name if is_member(top) else None
            segment = replace(
                segment, head=head_of[nodes[name]], relation=top.get("relname", ""), series=series
            )
        segments.append(segment)
    return _set_off_headings(segments)


def _nodes(elements: list[Element], path: Path) -> dict[str, Element]:
    nodes: dict[str, Element] = {}
    for element in elements:
        name = element.get("id")
        if name is None or nodes.setdefault(name, element) is not element:
            raise InputError(f"{path}: each segment and group needs an id of its own, but one has {name!r}")
    for name, element in nodes.items():
        if element.get("parent") and element.attrib["parent"] not in nodes:
            raise InputError(
                f"{path}: {element.tag} {name} has the parent {element.get('parent')}, which is missing"
            )
    return nodes


def _set_off_headings(segments: list[Segment]) -> list[Segment]:
    """Make a paragraph of each heading and the segments that depend on it, since it has no full stop."""
    breaks = set()
    heads = {segment.head for segment in segments}
    for index, segment in enumerate(segments):
        if "heading" in segment.relation.lower() or (segment.head is None and index not in heads):
            first = last = index
            while first > 0 and segments[first - 1].head in range(first, last + 1) and index - first < 10:
                first -= 1
            while (
                last + 1 < len(segments)
                and segments[last + 1].head in range(first, last + 1)
                and last - index < 10
            ):
                last += 1
            breaks |= {first, last + 1}
    return [replace(s, starts_paragraph=True) if index in breaks else s for index, s in enumerate(segments)]
