"""The step from a scorer's reading to a document, through the rules."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mlnparse.inference.program import Program
from mlnparse.logic.evidence import Evidence
from mlnparse.pipeline.task import Atoms, Part, Reading, Task
from mlnparse.text.document import BrokenRule, Document, Inference

if TYPE_CHECKING:
    from mlnparse.inference.solution import Solution


def evidence_for(task: Task, part: Part, reading: Reading) -> Evidence:
    """The task's evidence for the predicates that the rules declare, scaled, with the record's own facts."""
    given, declared = task.evidence(reading, part.labels), part.program.predicates
    scores: dict[str, Any] = {name: array for name, array in given.scores.items() if name in declared}
    for name in scores.keys() & part.scaling.keys():
        scale, bias = part.scaling[name]
        scores[name] = scores[name] * scale + bias
    facts = {name: atoms for name, atoms in given.facts.items() if name in declared}
    domains = {name: domain for name, domain in given.domains.items() if name in part.program.theory.types}
    return replace(given, domains=domains, scores=scores, facts=facts | dict(reading.document.facts))


def example_for(task: Task, part: Part, reading: Reading) -> tuple[Evidence, Atoms]:
    """The evidence and the true atoms of a labelled document, for learning rule weights."""
    atoms = task.atoms(reading.document, part.labels)
    declared = {name: true for name, true in atoms.items() if name in part.program.predicates}
    return evidence_for(task, part, reading), declared


def infer(
    task: Task,
    part: Part,
    reading: Reading,
    time_limit: float | None = None,
    solver: str | None = None,
    explain: bool = False,
) -> Document:
    """The best document under the part's rules."""
    if not explain and (document := task.shortcut(reading, part)) is not None:
        return replace(document, inference=Inference())
    evidence = evidence_for(task, part, reading)
    solution = part.program.solve(evidence, time_limit=time_limit, solver=solver)
    inference = Inference(
        solution.optimal,
        solution.gap,
        tuple(BrokenRule(str(v.rule), dict(v.variables), round(v.cost, 4)) for v in solution.penalties),
        tuple(
            str(solution.why(*atom))
            for atom in (_changed if task.chain else _overridden)(part, evidence, solution)
        )
        if explain
        else None,
    )
    return replace(task.decode(reading, part.labels, solution), inference=inference)


def _changed(part: Part, evidence: Evidence, solution: "Solution") -> list[tuple[str, tuple[Any, ...]]]:
    """For a chain, whose scores mean something only together: an atom for each unit that rules relabel."""
    alone = Program(replace(part.program.theory, rules=())).solve(evidence)
    atoms: dict[Any, tuple[str, tuple[Any, ...]]] = {}
    for name in (name for name in evidence.scores if part.program.predicates[name].kind == "hidden"):
        before, after = set(alone.true(name)), set(solution.true(name))
        atoms |= {atom[0]: (name, atom) for atom in (*(after - before), *(before - after))}
    return [atoms[unit] for unit in sorted(atoms)]


def _overridden(part: Part, evidence: Evidence, solution: "Solution") -> list[tuple[str, tuple[Any, ...]]]:
    """For a graph: each unit's best atom that is false, or its true one where the scorer wanted none."""
    atoms = []
    for name, scores in evidence.scores.items():
        predicate = part.program.predicates[name]
        if predicate.kind != "hidden":
            continue
        domains = [evidence.domains.get(kind) or part.program.constants(kind) for kind in predicate.types]
        constants = [range(domain) if isinstance(domain, int) else domain for domain in domains]
        # What a unit's best atom must beat to be the scorer's choice.
        floors = np.full(len(scores), -np.inf if predicate.exclusive else 0.0)
        if predicate.types[:2] == ("unit", "unit"):
            floors = evidence.scores.get("Root", floors)
        true = solution.true(name)
        for unit, (row, floor) in enumerate(zip(scores, floors, strict=True)):
            places = (unit, *np.unravel_index(row.argmax(), row.shape))
            best = tuple(options[place] for options, place in zip(constants, places, strict=True))
            if row.max() <= floor:
                atoms += [(name, atom) for atom in true if atom[0] == unit]
            elif best not in true:
                atoms.append((name, best))
    return atoms
