"""A judgment's issues and edges as the atoms of rules/roles.ja.mln.

An atom for each pair of sentences would be quadratic. So each sentence has a few numbered choices of head:
`AboutIssue(i, C2)` is true where sentence `i` is about the issue `j` of the fact `IssueChoice(i, C2, j)`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mlnparse.errors import CorrectionError, RuleError
from mlnparse.inference.program import Program
from mlnparse.pipeline.task import Atoms, Facts, ScoredDocument
from mlnparse.scorers.features import Floats
from mlnparse.scorers.likelihood import log_odds
from mlnparse.tasks.roles.issues import MAIN
from mlnparse.tasks.roles.links import CHOICES, FIRST, SKIP, SOURCES, Choices, LinkedDocument, issues_of
from mlnparse.text.document import Edge
from mlnparse.text.fields import CorrectedEdge

if TYPE_CHECKING:
    from mlnparse.inference.solution import Solution

# For each kind of edge: its predicate, the facts that say where each choice leads, and those of the pairs.
PREDICATES = {"framing": "SupportsMain", "issue": "AboutIssue"}
_FACTS = {"framing": ("MainChoice", "MaySupport"), "issue": ("IssueChoice", "MayBeAbout")}
# Every sentence of a section votes for its issue on the same evidence, which would make too many issues.
_WEIGHTS = {"framing": 1.0, "issue": 0.4}
_TIE = 1e-4


def check_link_rules(program: Program) -> None:
    """Rules may leave the links out, but not give their predicates another form."""
    declared = program.predicates
    for name in PREDICATES.values():
        if name in declared and "choice" in declared[name].types and declared[name].exclusive != (1,):
            raise RuleError(f"a sentence makes one choice; declare {name}(unit, choice!)")


def link_evidence(scored: ScoredDocument) -> tuple[dict[str, Floats], dict[str, Any]]:
    """Scores and facts. A sentence's best choice costs nothing, or doubt about heads would favour Skip."""
    count, scores = len(scored.document.units), {}
    facts: dict[str, Any] = dict(scored.facts if isinstance(scored, LinkedDocument) else {})
    issues = scored.issues if isinstance(scored, LinkedDocument) else None
    scores["StatesIssue"] = log_odds(np.zeros(count) if issues is None else issues)
    for kind, name in PREDICATES.items():
        choices = _choices(scored, kind)
        beliefs = np.log(choices.beliefs.clip(1e-9))
        scores[name] = own = _WEIGHTS[kind] * (beliefs - beliefs.max(1, keepdims=True))
        own[:, FIRST:][choices.heads[:, FIRST:] < 0] = -np.inf
        # Only a tie-break, so that the scores alone skip the sentences that the rules do.
        takes = scored.probabilities.labels[:, SOURCES[kind]].sum(1) if issues is not None else 0
        own[:, SKIP] = _TIE * np.sign(0.5 - takes * (scores["StatesIssue"] < 0 if kind == "issue" else 1))
        units, columns = np.nonzero(choices.heads >= 0)
        cells = list(
            zip(units.tolist(), columns.tolist(), choices.heads[units, columns].tolist(), strict=True)
        )
        by_choice, by_pair = _FACTS[kind]
        facts[by_choice] = [(unit, CHOICES[column], head) for unit, column, head in cells]
        facts[by_pair] = [(unit, head) for unit, _, head in cells]
    return scores, facts


def _choices(scored: ScoredDocument, kind: str) -> Choices:
    """The scorer's choices, and any head that a correction gives."""
    if not isinstance(scored, LinkedDocument) or scored.choices is None:
        return Choices.none(len(scored.document.units))
    choices = scored.choices[kind]
    heads = choices.heads.copy()
    for edge in scored.document.corrections.edges:
        if edge.target is not None and _kind(scored, edge) == kind and edge.target not in heads[edge.source]:
            heads[edge.source, -1] = edge.target
    return replace(choices, heads=heads)


def _kind(scored: ScoredDocument, edge: CorrectedEdge) -> str:
    """An edge given without a kind supports its head if that is most likely a FRAMING-main."""
    return edge.label or ("framing" if scored.probabilities.labels[edge.target].argmax() == MAIN else "issue")


def link_facts(scored: ScoredDocument, edges: Sequence[CorrectedEdge]) -> Facts:
    """The atoms that give one sentence these edges and no others."""
    source, facts = edges[0].source, Facts()
    for kind, name in PREDICATES.items():
        wanted = {edge.target for edge in edges if edge.target is not None and _kind(scored, edge) == kind}
        if len(wanted) > 1:
            raise CorrectionError(f"the corrections give unit {source} two {kind} edges; keep one", (source,))
        choices = zip(CHOICES[FIRST:], _choices(scored, kind).heads[source, FIRST:].tolist(), strict=True)
        facts |= {(name, (source, choice)): head in wanted for choice, head in choices}
    return facts


def link_atoms(scored: ScoredDocument) -> Atoms:
    """The labelled choices. The roles settle Skip and Root, and a head that is no candidate is unknown."""
    document, atoms = scored.document, Atoms.fromkeys(PREDICATES.values())
    for kind, name in (
        PREDICATES.items() if issues_of(document) and isinstance(scored, LinkedDocument) else ()
    ):
        wanted = {edge.source: edge.target for edge in document.edges if edge.label == kind}
        atoms[name] = truths = dict[tuple[Any, ...], bool | None]()
        for unit, heads in enumerate(_choices(scored, kind).heads.tolist()):
            if wanted.get(unit) in heads:
                truths[unit, CHOICES[heads.index(wanted[unit])]] = True
            else:
                truths |= {(unit, choice): None for choice in CHOICES[: None if unit in wanted else FIRST]}
    return atoms


def decoded_links(scored: ScoredDocument, solution: "Solution") -> tuple[tuple[int, ...], tuple[Edge, ...]]:
    """The issues and the edges, as far as the rules infer them."""
    inferred, edges = solution.inferred, []
    for kind, name in PREDICATES.items():
        choices = _choices(scored, kind)
        chosen = solution.array(name) & (choices.heads >= 0) if name in inferred else np.zeros((0, 0))
        for unit, choice in np.argwhere(chosen).tolist():
            belief = round(float(choices.beliefs[unit, choice]), 3)
            edges.append(Edge(unit, int(choices.heads[unit, choice]), kind, belief))
    issues = np.flatnonzero(solution.array("StatesIssue")).tolist() if "StatesIssue" in inferred else []
    return tuple(issues), tuple(sorted(edges, key=lambda edge: (edge.source, edge.target)))
