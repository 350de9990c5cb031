"""Numbers that describe an argument graph, for scoring essays."""

from collections import Counter
from math import log1p

from mlnparse.text.document import Document


def graph_features(document: Document) -> dict[str, float]:
    """The same keys for any parse by an `argument` model. Counts are log(1 + n); shares run from 0 to 1."""
    units = document.units
    heads = {edge.source: edge.target for edge in document.edges}
    majors, claims, premises = (
        [number for number, unit in enumerate(units) if unit.label == label]
        for label in ("MajorClaim", "Claim", "Premise")
    )
    paths = [_path(number, heads) for number in premises]
    backing = Counter(path[-1] for path in paths)
    paragraphs = {unit.paragraph for unit in units}
    argued = {units[number].paragraph for number in premises}
    starts = [units[number].start / len(document.text) for number in majors]
    counts = {
        "major claims": len(majors),
        "claims": len(claims),
        "premises": len(premises),
        "supported claims": sum(number in backing for number in claims),
        "opposing claims": sum(units[number].stance == "against" for number in claims),
        "attacks": sum(edge.label == "attack" for edge in document.edges),
        "argued paragraphs": len(argued),
        "most premises of a claim": max(backing.values(), default=0),
        "greatest depth": max((len(path) - 1 for path in paths), default=0),
    }
    shares = {
        "text in components": (sum(unit.end - unit.start for unit in units), len(document.text)),
        "premises among components": (len(premises), len(units)),
        "claims without premises": (len(claims) - counts["supported claims"], len(claims)),
        "premises of premises": (sum(len(path) > 2 for path in paths), len(paths)),
        "premises after their head": (sum(source > target for source, target in heads.items()), len(heads)),
        "paragraphs with premises": (len(argued), len(paragraphs)),
        "label confidence": (sum(unit.confidence or 0 for unit in units), len(units)),
        "link confidence": (sum(edge.confidence or 0 for edge in document.edges), len(document.edges)),
        "opens with a major claim": (any(start < 1 / 3 for start in starts), 1),
        "closes with a major claim": (any(start > 2 / 3 for start in starts), 1),
    }
    return {name: log1p(count) for name, count in counts.items()} | {
        name: part / max(whole, 1) for name, (part, whole) in shares.items()
    }


def _path(number: int, heads: dict[int, int]) -> list[int]:
    """A unit and the heads above it. A user's rules may allow a cycle, which ends the path."""
    path = [number]
    while path[-1] in heads and heads[path[-1]] not in path:
        path.append(heads[path[-1]])
    return path
