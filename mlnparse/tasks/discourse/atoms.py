"""Between a scored essay and the atoms of the rules."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mlnparse.grading.advice.draft import cue_patterns
from mlnparse.grading.graph import KINDS, with_thesis
from mlnparse.logic.evidence import Evidence
from mlnparse.pipeline.task import Atoms, Labels, ScoredDocument
from mlnparse.scorers.features import Floats
from mlnparse.scorers.likelihood import log_odds
from mlnparse.tasks.discourse.features import flags
from mlnparse.tasks.discourse.structure import STAGE, stated_structure
from mlnparse.text.document import Document, Edge, Unit
from mlnparse.text.fields import ELEMENTS, STRUCTURES

if TYPE_CHECKING:
    from mlnparse.inference.solution import Solution

# Each type's constants, as rules spell them.
DOMAINS = {
    name: [label.capitalize() for label in labels]
    for name, labels in (("kind", KINDS), ("element", ELEMENTS), ("structure", STRUCTURES))
}
# The likeliest element of a sentence in doubt is the commonest, evidence. These log-odds win the others more
# recall than they lose precision.
_BONUS = {
    "thesis": 0.5,
    "reason": 0.3,
    "counter": 0.9,
    "rebuttal": 1.0,
    "introduction": 0.3,
    "conclusion": 0.3,
}
_ELEMENT_BONUSES = np.array([_BONUS.get(element, 0.0) for element in ELEMENTS])
# A scorer takes "I agree and disagree" for a thesis by its form. The training essays' labels almost never do.
_TAKES_NO_SIDE = 8.0
_THESIS = ELEMENTS.index("thesis")
# In sentences. In a longer text, far links cross in too many ways to prove an analysis best in time.
LONG_TEXT, FARTHEST_HEAD = 200, 30


def evidence_of(scored: ScoredDocument, labels: Labels) -> Evidence:
    paragraphs = np.array([unit.paragraph for unit in scored.document.units])
    scores = {"Edge": _edge_scores(scored), "Root": log_odds(scored.probabilities.roots)}
    facts: dict[str, Any] = {
        "Opinion": opinions(scored),
        "SameParagraph": paragraphs[:, None] == paragraphs,
    }
    if labels.units:
        scores |= {"Element": element_scores(scored), "Structure": _structure_scores(scored)}
    else:
        # A model trained without elements calls every sentence Other, of which no rule asks anything.
        facts |= {"Element": [(unit, "Other") for unit in range(len(paragraphs))], "Structure": [("None",)]}
    return Evidence(domains={"unit": len(paragraphs), **DOMAINS}, scores=scores, facts=facts)


def _edge_scores(scored: ScoredDocument) -> Floats:
    """In a very long text a head must be near, unless a person has given the sentence's links."""
    document, scores = scored.document, log_odds(scored.edge_grid())
    if len(scores) > LONG_TEXT and not document.facts:
        places = np.arange(len(scores))
        far = np.abs(places[:, None] - places) > FARTHEST_HEAD
        far[[edge.source for edge in document.edges] + list(document.corrections.by_source())] = False
        scores[far] = -np.inf
    return scores


def decoded(scored: ScoredDocument, labels: Labels, solution: "Solution") -> Document:
    """The rules decide the edges; and the elements and the structure type, unless they leave those out."""
    document, grid = scored.document, scored.edge_grid()
    edges = []
    for atom in solution.true("Edge"):
        source, target, kind = int(atom[0]), int(atom[1]), DOMAINS["kind"].index(str(atom[2]))
        edges.append(Edge(source, target, KINDS[kind], round(float(grid[source, target, kind]), 3)))
    units = tuple(
        Unit(unit.start, unit.end, unit.paragraph, "opinion" if opinion else "narrative")
        for unit, opinion in zip(document.units, opinions(scored).tolist(), strict=True)
    )
    document = replace(document, units=units, edges=tuple(edges))
    return _with_elements(document, scored, solution) if labels.units else with_thesis(document)


def true_atoms(document: Document, labels: Labels) -> Atoms:
    """What a labelled essay lacks is unknown."""
    edges = [(edge.source, edge.target, edge.label.capitalize()) for edge in document.edges]
    atoms: Atoms = {"Edge": edges if has_graph(document) else None}
    if not labels.units:
        return atoms
    elements: dict[tuple[Any, ...], bool | None] = {}
    for place, unit in enumerate(document.units):
        if unit.element:
            elements[place, unit.element.capitalize()] = True
        else:
            elements |= dict.fromkeys((place, constant) for constant in DOMAINS["element"])
    structure = stated_structure(document)
    return atoms | {"Element": elements, "Structure": [(structure.capitalize(),)] if structure else None}


def has_graph(document: Document) -> bool:
    """A labelled essay with elements and not one edge was given no graph, which is then unknown."""
    return bool(document.edges) or not any(unit.element for unit in document.units)


def opinions(scored: ScoredDocument) -> Any:
    """Whether each sentence is an opinion: by its words, unless a person has said."""
    found = flags(scored.features)["opinion"].copy()
    for unit, label in scored.document.corrections.labels.items():
        found[unit] = label == "opinion"
    return found


def element_scores(scored: ScoredDocument) -> Floats:
    scores = np.log(scored.probabilities.labels + 1e-9) + _ELEMENT_BONUSES
    scores[_undecided(scored), _THESIS] -= _TAKES_NO_SIDE
    return scores


def _structure_scores(scored: ScoredDocument) -> Floats:
    """As far as the seeming thesis takes no side, the essay has none."""
    share = scored.probabilities.labels[_undecided(scored), _THESIS].max(initial=0)
    types = (1 - share) * scored.stages[STAGE].labels[0]
    types[STRUCTURES.index("none")] += share
    return np.log(types + 1e-9)


def _undecided(scored: ScoredDocument) -> list[int]:
    """The likeliest thesis, if it takes no side, and any other such sentence with it."""
    text, spans = scored.features.text, scored.features.spans
    pattern = cue_patterns(str(scored.document.language))["undecided"]

    def is_undecided(place: int) -> bool:
        return bool(pattern.search(text[slice(*spans[place])].lower()))

    if not len(spans) or not is_undecided(int(scored.probabilities.labels[:, _THESIS].argmax())):
        return []
    return list(filter(is_undecided, range(len(spans))))


def _with_elements(document: Document, scored: ScoredDocument, solution: "Solution") -> Document:
    chosen = element_scores(scored).argmax(1).tolist()
    for place, element in solution.true("Element") if "Element" in solution.inferred else ():
        chosen[int(place)] = DOMAINS["element"].index(str(element))
    units = tuple(
        replace(unit, element=ELEMENTS[column], confidence=round(float(own[column]), 3))
        for unit, column, own in zip(document.units, chosen, scored.probabilities.labels, strict=True)
    )
    theses = [place for place, unit in enumerate(units) if unit.element == "thesis"]
    # The first, but a person's choice comes before the model's.
    thesis = min(theses, key=lambda place: place not in document.corrections.elements, default=None)
    if thesis is None:
        return replace(document, units=units, thesis=None, structure="none")
    # Of the types that have a thesis: the rules' choice if they made one, or else the likeliest.
    ranks = dict(zip(STRUCTURES, _structure_scores(scored).tolist(), strict=True))
    for (structure,) in solution.true("Structure") if "Structure" in solution.inferred else ():
        ranks[str(structure).lower()] = np.inf
    del ranks["none"]
    return replace(document, units=units, thesis=thesis, structure=max(ranks, key=ranks.__getitem__))
