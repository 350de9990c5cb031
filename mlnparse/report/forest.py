"""Any graph as trees: each unit hangs from one head, and its other edges are kept aside."""

from collections.abc import Iterator
from dataclasses import dataclass

from mlnparse.report.outline import has_elements
from mlnparse.text.document import Document, Edge
from mlnparse.text.view import view_of


@dataclass(frozen=True)
class Forest:
    """Lists have one item a unit. `stem` is the edge that a unit hangs from, or None for a root."""

    roots: list[int]
    stem: list[Edge | None]
    others: list[list[Edge]]
    children: list[list[int]]

    @staticmethod
    def of(document: Document) -> "Forest":
        """Hang each unit from its most confident edge. The thesis or major claims come first."""
        count = len(document.units)
        others: list[list[Edge]] = [[] for _ in range(count)]
        for edge in sorted(document.edges, key=lambda edge: -(edge.confidence or 0)):
            others[edge.source].append(edge)
        stem = [edges.pop(0) if edges else None for edges in others]
        for unit, edge in _cycle_cuts(stem):
            stem[unit] = None
            others[unit].insert(0, edge)
        roots: list[int] = []
        children: list[list[int]] = [[] for _ in range(count)]
        for unit, hung in enumerate(stem):
            (children[hung.target] if hung else roots).append(unit)
        central = central_units(document)
        roots.sort(key=lambda unit: unit not in central)
        return Forest(roots, stem, others, children)

    def descend(self, units: list[int]) -> Iterator[int]:
        """The units and all below them, each head before its dependents."""
        stack = units[::-1]
        while stack:
            unit = stack.pop()
            yield unit
            stack += self.children[unit][::-1]

    def edges(self, unit: int) -> list[Edge]:
        """All the edges that leave a unit, the most confident first."""
        stem = self.stem[unit]
        return [stem, *self.others[unit]] if stem else self.others[unit]


def central_units(document: Document) -> list[int]:
    """The thesis, or the major claims."""
    labels = view_of(document).central
    return [at for at, unit in enumerate(document.units) if at == document.thesis or unit.label in labels]


def support_of(document: Document, central: int) -> list[int]:
    """What serves a thesis, with all that is parallel to that; or the claims of a major claim."""
    found = {edge.source for edge in document.edges if edge.target == central}
    if central != document.thesis:
        attached = {edge.source for edge in document.edges}
        found |= set(range(len(document.units))) - attached - set(central_units(document))
    equals = [(edge.source, edge.target) for edge in document.edges if edge.label == "multinuclear"]
    while more := {end for pair in equals if found.intersection(pair) for end in pair} - found:
        found |= more
    return sorted(found - {central})


def detached(document: Document) -> set[int]:
    """The sentences besides the thesis that serve no other. With elements, any may be a root."""
    if document.thesis is None or has_elements(document):
        return set()
    return set(range(len(document.units))) - {edge.source for edge in document.edges} - {document.thesis}


def _cycle_cuts(stem: list[Edge | None]) -> list[tuple[int, Edge]]:
    """One unit and its edge from each cycle. There are cycles only under a user's own rules."""
    cuts = []
    reached_from: dict[int, int] = {}
    for start in range(len(stem)):
        unit = start
        while unit not in reached_from and (edge := stem[unit]):
            reached_from[unit] = start
            unit = edge.target
        if reached_from.get(unit) == start and (edge := stem[unit]):
            cuts.append((unit, edge))
    return cuts
