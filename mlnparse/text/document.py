"""A text with what is known of its structure. Offsets are code points into the unchanged text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True, slots=True)
class Unit:
    """A sentence or clause, `text[start:end]`. `confidence` is the probability that `label` is right."""

    start: int
    end: int
    paragraph: int = 0
    label: str | None = None
    stance: str | None = None
    confidence: float | None = None


@dataclass(frozen=True, slots=True)
class Edge:
    """A link from the dependent unit `source` (satellite, premise) to its head `target`."""

    source: int
    target: int
    label: str
    confidence: float | None = None


@dataclass(frozen=True, slots=True)
class Score:
    """A predicted mark with its 90% interval; or no `value`, and the reason in `withheld`."""

    value: float | None
    interval: tuple[float, float] | None = None
    fitted_on: str = ""
    withheld: str | None = None
    scale: tuple[float, float] | None = None
    raters: Mapping[str, float] | None = None


@dataclass(frozen=True, slots=True)
class Feedback:
    """One remark in the essay's language, about the units that it lists."""

    kind: str
    units: tuple[int, ...]
    message: str


@dataclass(frozen=True, slots=True)
class BrokenRule:
    """One grounding of a soft rule that the graph breaks, and what that costs."""

    rule: str
    variables: Mapping[str, int | str]
    cost: float


@dataclass(frozen=True, slots=True)
class Inference:
    """How the solve ended. `optimal` is false only when the time limit was hit."""

    optimal: bool = True
    gap: float = 0.0
    violations: tuple[BrokenRule, ...] = ()
    explanations: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True)
class Document:
    """The record that is read, trained on and written. `scores` are raters' marks; `score` is predicted."""

    text: str
    id: str | None = None
    language: str | None = None
    task: str | None = None
    units: tuple[Unit, ...] = ()
    edges: tuple[Edge, ...] = ()
    thesis: int | None = None
    structure: str | None = None
    score: Score | None = None
    feedback: tuple[Feedback, ...] = ()
    inference: Inference | None = None
    scores: Mapping[str, float] = field(default_factory=dict)
    facts: Mapping[str, Any] = field(default_factory=dict)
    meta: Mapping[str, Any] = field(default_factory=dict)

    def quote(self, unit: Unit) -> str:
        """The unit's stretch of the text."""
        return self.text[unit.start : unit.end]

    @staticmethod
    def from_dict(record: Mapping[str, Any]) -> "Document":
        """Build a document from a record, which needs only `text`. Unknown keys are kept in `meta`."""
        from mlnparse.text.record import from_record

        return from_record(record)

    def to_dict(self) -> dict[str, Any]:
        """The record that `--format json` prints. Fields that the task lacks are left out."""
        from mlnparse.text.record import to_record

        return to_record(self)

    def to_networkx(self) -> "networkx.DiGraph":
        """A graph with a node for each unit, numbered from 0, and edges from dependent to head."""
        import networkx

        record = self.to_dict()
        units, edges = record.pop("units", ()), record.pop("edges", ())
        graph = networkx.DiGraph()
        # Only plain values, so that GraphML and GEXF can store the graph.
        graph.graph.update(
            {key: record[key] for key in ("id", "language", "task", "thesis", "structure") if key in record}
        )
        if self.score and self.score.value is not None:
            graph.graph["score"] = self.score.value
        for index, unit in enumerate(units):
            graph.add_node(index, text=self.quote(self.units[index]), **unit)
        for edge in edges:
            graph.add_edge(edge.pop("source"), edge.pop("target"), **edge)
        return graph

    def _repr_html_(self) -> str:
        from mlnparse.report.html import render_fragment

        return render_fragment(self)
