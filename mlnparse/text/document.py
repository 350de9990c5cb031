"""A text with what is known of its structure, and its conversions."""

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from mlnparse.text.fields import (
    BrokenRule,
    Corrections,
    Edge,
    Feedback,
    Inference,
    LeftOut,
    Record,
    Score,
    Unit,
)
from mlnparse.text.record import checked_fields, to_record

if TYPE_CHECKING:
    import networkx

__all__ = [
    "BrokenRule",
    "Corrections",
    "Document",
    "Edge",
    "Feedback",
    "Inference",
    "LeftOut",
    "Score",
    "Unit",
]


@dataclass(frozen=True, slots=True)
class Document(Record):
    """What is read, trained on and written."""

    @staticmethod
    def from_dict(record: Mapping[str, Any]) -> "Document":
        """Build a document from a record, which needs only `text`. Unknown keys are kept in `meta`."""
        return Document(**checked_fields(record))

    def corrected(self, **corrections: Any) -> "Document":
        """The document with these corrections, written as in a record, in place of any of the same kinds.

        Parse it again for the analysis to follow them.
        """
        record = self.to_dict()
        return Document.from_dict(record | {"corrections": record.get("corrections", {}) | corrections})

    def to_dict(self) -> dict[str, Any]:
        """The record that `--format json` prints. Fields that the task lacks are left out."""
        return to_record(self)

    def to_networkx(self) -> "networkx.DiGraph":
        """A graph with a node for each unit, numbered from 0, and edges from dependent to head."""
        import networkx

        record = self.to_dict()
        units, edges = record.pop("units", ()), record.pop("edges", ())
        graph = networkx.DiGraph()
        # Only plain values, so that GraphML and GEXF can store the graph.
        graph.graph.update(
            {
                key: record[key]
                for key in ("id", "language", "task", "thesis", "structure")
                if record.get(key) is not None
            }
        )
        if self.score and self.score.value is not None:
            graph.graph["score"] = self.score.value
        for index, unit in enumerate(units):
            graph.add_node(index, text=self.quote(self.units[index]), **unit)
        for edge in edges:
            graph.add_edge(edge.pop("source"), edge.pop("target"), **edge)
        return graph

    def _repr_html_(self) -> str:
        """Jupyter's hook. The report is built on documents, so it is looked up by name, as a plug-in is."""
        return resolve_name("mlnparse.report.html:render_fragment")(self)
