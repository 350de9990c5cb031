"""A Japanese judgment's issues and edges, from three logistic scorers that read the roles' probabilities."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Any

import numpy as np

from mlnparse.errors import InputError
from mlnparse.pipeline.base import group_of
from mlnparse.pipeline.task import Pipeline, ScoredDocument, TrainingRun
from mlnparse.scorers.ensemble import Ensemble
from mlnparse.scorers.features import Features, Floats, Integers, Scores, Shape, Targets
from mlnparse.scorers.folds import Progress, assign_folds, fit_ensemble
from mlnparse.scorers.likelihood import probabilities
from mlnparse.tasks.roles.candidates import CANDIDATES, LEAST_ISSUE, about_features, supports_features
from mlnparse.tasks.roles.issues import (
    BACKGROUND,
    FACT,
    MAIN,
    OTHER,
    ROLES,
    SUB,
    Judgment,
    issue_features,
    listed_issues,
)
from mlnparse.tasks.roles.layout import Place, circumstances, places
from mlnparse.tasks.roles.settings import RoleSettings
from mlnparse.text.document import Document
from mlnparse.text.headings import open_sections

KINDS = ("framing", "issue")
# The roles that each kind of edge leaves from.
SOURCES = {
    "framing": [BACKGROUND, SUB],
    "issue": [role for role in range(len(ROLES)) if role not in (FACT, OTHER)],
}
# Skip is for a sentence that takes no such edge, and Root for one that could but has no head. The last
# choice is kept for a head that a person gives.
CHOICES = ("Skip", "Root", *(f"C{number}" for number in range(1, CANDIDATES + 2)))
SKIP, ROOT, FIRST = 0, 1, 2
_PENALTY = 3.0
_LISTED, _DOUBTFUL = 0.98, 0.3
_SHAPES = {"issues": Shape(2), "about": Shape(0, 1, 2), "supports": Shape(0, 1, 2)}


@dataclass(frozen=True)
class Choices:
    """For each sentence and each of `CHOICES`: the head or -1, and its probability if the role links."""

    heads: Integers
    beliefs: Floats

    @classmethod
    def none(cls, count: int) -> "Choices":
        beliefs = np.zeros((count, len(CHOICES)))
        beliefs[:, ROOT] = 1
        return cls(np.full(beliefs.shape, -1), beliefs)

    @classmethod
    def of(cls, features: Features, found: Scores) -> "Choices":
        assert features.pairs
        choices, sources = cls.none(len(found.roots)), features.pairs.sources
        cells = sources, FIRST + np.arange(len(sources)) - np.searchsorted(sources, sources)
        choices.heads[cells], choices.beliefs[cells] = features.pairs.targets, found.edges[:, 0]
        choices.beliefs[:, ROOT] = found.roots
        return choices


@dataclass(frozen=True)
class LinkedDocument(ScoredDocument):
    """With each sentence's probability of stating an issue, its choices by kind of edge, and facts."""

    issues: Floats | None = None
    choices: Mapping[str, Choices] | None = None
    facts: Mapping[str, Sequence[Any]] = field(default_factory=dict)


def layout_of(scored: ScoredDocument) -> list[Place]:
    document, features = scored.document, scored.features
    texts = [features.text[start:end] for start, end in features.spans]
    return places(texts, list(open_sections(document, texts)), [unit.paragraph for unit in document.units])


def issues_of(document: Document) -> set[int]:
    """A record need not list an issue that has an edge to it."""
    return {*document.issues, *(edge.target for edge in document.edges if edge.label == "issue")}


def with_links(scored: ScoredDocument, stages: Mapping[str, Ensemble]) -> LinkedDocument:
    def beliefs(name: str, features: Features) -> Scores:
        return probabilities(stages[name].score(features), features, _SHAPES[name])

    judgment = Judgment.of(layout_of(scored), scored.probabilities.labels)
    issues = _issue_beliefs(judgment, beliefs("issues", issue_features(judgment)))
    about, supports = about_features(judgment, issues), supports_features(judgment)
    found = Choices.of(about, beliefs("about", about)), Choices.of(supports, beliefs("supports", supports))
    return _linked(scored, judgment, issues, *found)


def _issue_beliefs(judgment: Judgment, found: Scores) -> Floats:
    """What the court lists or numbers is all but certain. A separate opinion is one issue as a whole.

    Where nothing else stands for an issue, the first sentence of the reasoning does.
    """
    layout, roles = judgment.layout, judgment.roles
    beliefs = found.labels[:, 1].astype(np.float64).clip(max=_LISTED - 0.01)
    beliefs *= [_may_state_issue(place) for place in layout]
    for unit, place in enumerate(layout):
        if place.heading and place.form == "numbered_issue" and place.opinion is None:
            beliefs[judgment.first[unit]] = _LISTED
    for unit, is_issue in listed_issues(layout).items():
        beliefs[unit] = _LISTED if is_issue else 1 - _LISTED
    of_court = np.array([place.opinion is None for place in layout])
    if beliefs.max() < _DOUBTFUL and (roles[of_court, MAIN] > 0.5).any():
        beliefs[np.argmax(of_court & (roles[:, [MAIN, SUB]].sum(1) > 0.5))] = 1 - _DOUBTFUL
    return beliefs


def _may_state_issue(place: Place) -> bool:
    """Not a party's own subheading, nor the title of a part, such as 当裁判所の判断."""
    is_partys = place.heading and place.of_party and place.stage != "ruling"
    return place.opinion is None and not is_partys and place.opens not in ("reasons", "ruling")


def _linked(
    scored: ScoredDocument, judgment: Judgment, issues: Floats, about: Choices, supports: Choices
) -> LinkedDocument:
    for unit, place in enumerate(judgment.layout):
        if place.opinion not in (None, unit):
            about.heads[unit, FIRST], about.beliefs[unit, [ROOT, FIRST]] = place.opinion, (0, 1)
    choices = {"issue": about, "framing": supports}
    facts: dict[str, Sequence[Any]] = {"StandsUnder": _nested(judgment, issues)}
    facts["Circumstance"] = circumstances(judgment.layout)
    parts = scored.document, scored.features, scored.scores, scored.probabilities
    return LinkedDocument(*parts, issues=issues, choices=choices, facts=facts)


def _nested(judgment: Judgment, issues: Floats) -> list[tuple[int, int]]:
    """Each possible issue, with any that the court lists or numbers and under whose heading it stands."""
    pairs = {
        (unit, outer)
        for unit in np.flatnonzero(issues > LEAST_ISSUE).tolist()
        for heading in judgment.layout[unit].above
        for outer in (heading.unit, int(judgment.first[heading.unit]))
        if issues[outer] >= _LISTED and unit not in (outer, heading.unit)
    }
    return sorted(pairs)


def with_link_stages(
    pipeline: Pipeline, held_out: Sequence[ScoredDocument], run: TrainingRun[RoleSettings]
) -> tuple[Pipeline, list[ScoredDocument]]:
    """The pipeline with the scorers of links. A judgment with no issue is taken to be unlabelled for them."""
    linked = {number: own for number, own in enumerate(held_out) if issues_of(own.document)}
    groups = [group_of(scored.document) for scored in linked.values()]
    if len(set(groups)) < 2:
        raise InputError(
            "learning links needs issues in two or more judgments of different groups; "
            "label another, or remove the issues and edges"
        )
    folds = assign_folds(groups, run.settings.folds, run.settings.seed)
    stages, found = _fit_links(list(linked.values()), folds, run.settings, run.progress)
    scored = dict(zip(linked, found, strict=True))
    return replace(pipeline, stages=stages), [
        scored.get(n) or with_links(own, stages) for n, own in enumerate(held_out)
    ]


def _fit_links(
    held_out: Sequence[ScoredDocument], folds: Sequence[int], settings: RoleSettings, progress: Progress
) -> tuple[dict[str, Ensemble], list[LinkedDocument]]:
    """The three scorers, each trained on what the earlier ones say of judgments that they never saw."""
    stages, documents = {}, [scored.document for scored in held_out]
    settings = replace(settings, scorer="logistic", penalty=_PENALTY)

    def fitted(name: str, inputs: Sequence[Features], gold: Iterable[Targets]) -> list[Scores]:
        """`inputs` may go through the judgments twice. Each stays in its fold."""
        shape, own = _SHAPES[name], list(folds) * (len(inputs) // len(folds))
        stages[name], scores = fit_ensemble(["logistic"], inputs, list(gold), own, shape, settings, progress)
        return [probabilities(scores[number], inputs[number], shape) for number in range(len(folds))]

    def choices(name: str, kind: str, inputs: Sequence[Features]) -> list[Choices]:
        gold = (_edge_targets(document, own, kind) for own, document in zip(inputs, cycle(documents)))
        return list(map(Choices.of, inputs, fitted(name, inputs, gold)))

    judgments = [Judgment.of(layout_of(scored), scored.probabilities.labels) for scored in held_out]
    found = fitted("issues", list(map(issue_features, judgments)), map(_issue_targets, documents, judgments))
    issues = list(map(_issue_beliefs, judgments, found))
    about = choices("about", "issue", list(map(about_features, judgments, issues)))
    # With the true roles too, it learns which FRAMING-main is supported, and not only which sentence is one.
    certain = [
        replace(own, roles=np.eye(len(ROLES))[_roles(d)]) for own, d in zip(judgments, documents, strict=True)
    ]
    supports = choices("supports", "framing", list(map(supports_features, judgments + certain)))
    return stages, list(map(_linked, held_out, judgments, issues, about, supports))


def _roles(document: Document) -> list[int]:
    return [ROLES.index(str(unit.label)) for unit in document.units]


def _issue_targets(document: Document, judgment: Judgment) -> Targets:
    count = len(document.units)
    labels = np.isin(np.arange(count), list(issues_of(document))).astype(np.intp)
    weights = np.array([place.opinion is None for place in judgment.layout], np.float64)
    return Targets(labels, np.zeros((0, 0), np.float32), np.ones(count, np.float32), weights)


def _edge_targets(document: Document, features: Features, kind: str) -> Targets:
    """Only sentences whose role takes the edge count, and of those with a head, only if it is a candidate."""
    assert features.pairs
    count, sources = len(document.units), features.pairs.sources
    heads = np.full(count, -1)
    for edge in (edge for edge in document.edges if edge.label == kind):
        heads[edge.source] = edge.target
    edges = (heads[sources] == features.pairs.targets).astype(np.float32)
    roots = (heads < 0).astype(np.float32)
    weights = np.isin(_roles(document), SOURCES[kind]).astype(float)
    weights[list(issues_of(document)) if kind == "issue" else []] = 0
    weights *= roots + np.bincount(sources, edges, count)
    return Targets(np.full(count, -1), edges[:, None], roots, weights)
