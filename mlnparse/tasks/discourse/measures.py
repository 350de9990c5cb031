"""What is counted of a parsed essay: its edges, elements, thesis and structure type."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from mlnparse.pipeline.evaluation import counterparts, f1, ratio
from mlnparse.pipeline.task import Tally, matched
from mlnparse.scorers.features import Floats
from mlnparse.tasks.discourse.atoms import has_graph
from mlnparse.text.document import Document
from mlnparse.text.fields import ELEMENTS

CONFIDENCE_BINS = 10


def essay_tally(gold: Document, parsed: Document) -> Tally:
    """Only what the labelled essay has is counted."""
    tally: Tally = _edge_tally(gold, parsed) if has_graph(gold) else Counter()
    if not any(unit.element for unit in gold.units):
        return tally
    for unit, found in zip(gold.units, counterparts(gold, parsed), strict=True):
        if unit.element and found.element:
            tally.update(_choice("element", unit.element, found.element))
    theses = [unit for unit in gold.units if unit.element == "thesis"]
    if all(unit.element for unit in gold.units):
        named = [] if parsed.thesis is None else [parsed.units[parsed.thesis]]
        overlaps = any(own.start < other.end and other.start < own.end for own in named for other in theses)
        tally["thesis", "right"], tally["thesis", "all"] = int(overlaps or not (named or theses)), 1
    if gold.structure and parsed.structure:
        tally.update(_choice("structure", gold.structure, parsed.structure))
        tally["structure", "right"], tally["structure", "all"] = int(gold.structure == parsed.structure), 1
    return tally


def essay_measures(counts: Mapping[tuple[str, str], Floats]) -> dict[str, Floats]:
    """The elements' macro F1 is over those that are labelled or found, `other` aside."""
    counted, measures = {name for name, _ in counts}, {}
    if "both" in counted:
        excess = np.sum([abs(counts[f"bin {place}", "excess"]) for place in range(CONFIDENCE_BINS)], 0)
        measures["calibration error"] = excess / np.maximum(counts["both", "found"], 1)
    if names := [f"element {e}" for e in ELEMENTS if e != "other" and f"element {e}" in counted]:
        occurring = np.sum([counts[name, "gold"] + counts[name, "found"] > 0 for name in names], 0)
        measures["element macro F1"] = ratio(np.sum([f1(counts, name) for name in names], 0), occurring)
    for name in ("thesis", "structure"):
        if name in counted:
            measures[f"{name} accuracy"] = ratio(counts[name, "right"], counts[name, "all"])
    return measures


def _choice(what: str, gold: str, found: str) -> Tally:
    """One choice among labels. A label that is never found still gets its measures."""
    tally: Tally = Counter({(f"{what} {gold}", "gold"): 1, (f"{what} {gold}", "found"): 0})
    tally[f"{what} {found}", "found"] += 1
    tally[f"{what} {gold}", "right"] = int(gold == found)
    return tally


def _edge_tally(gold: Document, parsed: Document) -> Tally:
    """The four measures of Katsumata, Fujita and Tamura, and the bins of the calibration error."""
    truth, found = _edge_views(gold), _edge_views(parsed)
    tally: Tally = Counter()
    for name in truth:
        tally.update(matched(name, set(truth[name]), set(found[name])))
    for edge, view in zip(parsed.edges, found["both"], strict=True):
        if edge.confidence is not None:
            place = min(int(edge.confidence * CONFIDENCE_BINS), CONFIDENCE_BINS - 1)
            tally[f"bin {place}", "excess"] += edge.confidence - (view in truth["both"])  # type: ignore[assignment]
    return tally


def _edge_views(document: Document) -> dict[str, list[Any]]:
    """Each edge as each measure sees it. Sentences are known by their ends, so that cuts may differ."""
    views: dict[str, list[Any]] = {"relate": [], "nuclearity": [], "relation": [], "both": []}
    for edge in document.edges:
        source, target = document.units[edge.source].end, document.units[edge.target].end
        pair, nucleus = frozenset((source, target)), None if edge.label == "multinuclear" else target
        for name, view in zip(
            views, (pair, (pair, nucleus), (pair, edge.label), (pair, nucleus, edge.label)), strict=True
        ):
            views[name].append(view)
    return views
