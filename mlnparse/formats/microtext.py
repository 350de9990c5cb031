"""The `arggraph` XML of the argumentative microtexts (Peldszus and Stede 2015)."""

from itertools import accumulate
from pathlib import Path
from xml.etree.ElementTree import Element

from mlnparse.errors import InputError
from mlnparse.files import read_xml
from mlnparse.text.document import Document, Edge, Unit

_KINDS = {"sup": "support", "exa": "support", "reb": "attack", "und": "attack"}
_STANCES = {"pro": "for", "opp": "against"}


def read(path: Path, encoding: str | None = None) -> Document:
    """One graph. A unit without a head is a Claim, any other a Premise; an opponent's unit is `against`.

    Two kinds of edge point at edges. An undercut becomes an attack on that edge's source, and an added
    premise takes that edge's head and kind.
    """
    root = read_xml(path, encoding)
    if root.tag != "arggraph":
        raise InputError(f"{path}: the only XML read is a microtext's <arggraph>, not <{root.tag}>")
    pieces = [(edu.text or "").strip() for edu in root.findall("edu")]
    links = {edge.get("id"): edge for edge in root.findall("edge") if edge.get("type") != "seg"}
    stretches = _stretches(root, pieces, path)
    numbers = {name: number for number, name in enumerate(stretches)}
    edges = []
    for name, link in links.items():
        kind, head = _resolved(link, links)
        source, target = numbers.get(link.get("src")), numbers.get(head)
        if kind is None or source is None or target is None or source == target:
            raise InputError(
                f"{path}: edge {name} does not lead from one <adu> to another by one of the types "
                f"{', '.join(_KINDS)} or add; correct its src, trg or type"
            )
        edges.append(Edge(source, target, kind))
    dependents = {edge.source for edge in edges}
    stances = {adu.get("id"): _STANCES.get(adu.get("type", "")) for adu in root.findall("adu")}
    units = [
        Unit(start, end, 0, "Premise" if numbers[name] in dependents else "Claim", stances[name])
        for name, (start, end) in stretches.items()
    ]
    topic = root.get("topic_id")
    return Document(
        " ".join(pieces),
        root.get("id"),
        units=tuple(units),
        edges=tuple(sorted(edges, key=lambda edge: edge.source)),
        meta={"topic": topic} if topic else {},
    )


def _stretches(root: Element, pieces: list[str], path: Path) -> dict[str | None, tuple[int, int]]:
    """Where each ADU stands in the pieces joined by spaces, in the order of the text."""
    owners = {edge.get("src"): edge.get("trg") for edge in root.findall("edge[@type='seg']")}
    adus = [adu.get("id") for adu in root.findall("adu")]
    known, stretches = set(adus), dict[str | None, tuple[int, int]]()
    ends = accumulate(len(piece) + 1 for piece in pieces)
    for edu, piece, end in zip(root.findall("edu"), pieces, ends, strict=True):
        owner = owners.get(edu.get("id"))
        owner = owner if owner in known else owners.get(owner)  # through a joint
        if piece and owner in known:
            stretches[owner] = (stretches[owner][0] if owner in stretches else end - 1 - len(piece), end - 1)
    for name in adus:
        if name not in stretches:
            raise InputError(f"{path}: <adu> {name} has no text; give it a seg edge from an <edu>")
    return stretches


def _resolved(link: Element, links: dict[str | None, Element]) -> tuple[str | None, str | None]:
    """The kind of an edge, and the id of its head."""
    seen = set()
    while link.get("type") == "add" and link.get("trg") in links and link not in seen:
        seen.add(link)
        link = links[link.get("trg")]
    head = link.get("trg")
    return _KINDS.get(link.get("type", "")), links[head].get("src") if head in links else head
