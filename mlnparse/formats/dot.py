"""A document's graph in Graphviz's DOT language."""

import textwrap
from itertools import groupby

from mlnparse.text.document import Document
from mlnparse.text.plain import one_line

# Kinds differ in line and arrow, so that they survive a black-and-white print.
_STYLES = {
    "causal": "penwidth=2",
    "support": "penwidth=2",
    "additional": "style=dashed",
    "multinuclear": "dir=both, style=dotted, constraint=false",
    "attack": "arrowhead=tee, style=dashed",
}


def render(document: Document) -> str:
    """A box for each unit, numbered from 1 and grouped by paragraph. Heads stand above their dependents."""
    lines = [f'digraph "{_escape(document.id or "document")}" {{', "  rankdir=BT;", "  node [shape=box];"]
    paragraphs = groupby(enumerate(document.units), lambda item: item[1].paragraph)
    for number, (_, members) in enumerate(paragraphs):
        lines += f"  subgraph cluster_{number} {{", "    color=gray;"
        for index, unit in members:
            text = f"{index + 1}. {one_line(document.quote(unit), document.language)}"
            rows = textwrap.wrap(text, 24 if document.language == "ja" else 44)
            if tags := ", ".join(filter(None, (unit.element, unit.label, unit.stance))):
                rows.append(f"[{tags}]")
            # Graphviz reads no string longer than 16 kB, but joins strings at a plus sign.
            label = " + ".join(
                '"' + "".join(_escape(row) + "\\l" for row in rows[start : start + 40]) + '"'
                for start in range(0, len(rows), 40)
            )
            lines.append(
                f"    u{index + 1} [label={label}{', peripheries=2' if index == document.thesis else ''}];"
            )
        lines.append("  }")
    for edge in document.edges:
        label = edge.label if edge.confidence is None else f"{edge.label} {edge.confidence:.2f}"
        attributes = ", ".join(filter(None, (f'label="{_escape(label)}"', _STYLES.get(edge.label))))
        lines.append(f"  u{edge.source + 1} -> u{edge.target + 1} [{attributes}];")
    return "\n".join(lines) + "\n}\n"


def _escape(text: str) -> str:
    """Graphviz gives a meaning to backslashes and to HTML entities in a label."""
    return one_line(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
