"""Small documents and essays with the graph that a test asks for."""

import numpy as np

from mlnparse.grading.essay import Essay
from mlnparse.grading.graph import with_thesis
from mlnparse.text.document import Document, Edge, Unit

KINDS = {"C": "causal", "A": "additional", "M": "multinuclear"}


def graph(units, edges="", language="en"):
    """`units` has an o for each opinion and an n for each narrative; an edge is written 2C0."""
    labels = ["opinion" if letter == "o" else "narrative" for letter in units]
    links = []
    for edge in edges.split():
        source, kind, target = edge.partition(edge.strip("0123456789"))
        links.append(Edge(int(source), int(target), KINDS[kind]))
    text = "".join(chr(ord("a") + place) for place in range(len(units)))
    spans = tuple(Unit(place, place + 1, 0, label) for place, label in enumerate(labels))
    return with_thesis(Document(text, language=language, units=spans, edges=tuple(links)))


def essay(document):
    count = len(document.units)
    spans = [(unit.start, unit.end) for unit in document.units]
    nothing = np.zeros((count, count, 3)), np.zeros(count), np.zeros((count, count))
    return Essay(
        document, document.text, spans, *nothing, {}, np.zeros(0, np.uint32), np.zeros(count + 1, int)
    )
