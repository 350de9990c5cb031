"""The step from scores to a document, through the rules."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mlnparse.inference.program import Program
from mlnparse.logic.evidence import Evidence, is_flags
from mlnparse.pipeline.corrections import naming_corrections, with_corrected_facts
from mlnparse.pipeline.task import Atoms, CandidateTask, Pipeline, ScoredDocument, Task
from mlnparse.text.document import BrokenRule, Document, Inference

if TYPE_CHECKING:
    from mlnparse.inference.solution import Solution


def evidence_for(task: Task, pipeline: Pipeline, scored: ScoredDocument) -> Evidence:
    """The task's evidence for the predicates that the rules declare, scaled, with the record's own facts."""
    given, declared = task.evidence(scored, pipeline.labels), pipeline.program.predicates
    scores: dict[str, Any] = {name: array for name, array in given.scores.items() if name in declared}
    for name in scores.keys() & pipeline.scaling.keys():
        scale, bias = pipeline.scaling[name]
        scores[name] = scores[name] * scale + bias
    facts = {name: atoms for name, atoms in given.facts.items() if name in declared}
    domains = {
        name: domain for name, domain in given.domains.items() if name in pipeline.program.theory.types
    }
    facts = with_corrected_facts(
        facts | _own_facts(scored.document, pipeline.program), task, pipeline, scored
    )
    return replace(given, domains=domains, scores=scores, facts=facts)


def _own_facts(document: Document, program: Program) -> dict[str, Any]:
    """In a record a lone 0 or 1 is a constant even where it repeats, as stored ones were always read."""
    facts = dict(document.facts)
    for name in facts.keys() & program.predicates.keys():
        if program.predicates[name].kind != "real" and is_flags(facts[name]):
            facts[name] = list(dict.fromkeys(facts[name]))
    return facts


def example_for(task: Task, pipeline: Pipeline, scored: ScoredDocument) -> tuple[Evidence, Atoms]:
    """The evidence and the true atoms of a labelled document, for learning rule weights."""
    atoms = task.atoms(scored.document, pipeline.labels)
    if isinstance(task, CandidateTask):
        atoms |= task.edge_atoms(scored)
    declared = {name: true for name, true in atoms.items() if name in pipeline.program.predicates}
    return evidence_for(task, pipeline, scored), declared


def infer(
    task: Task,
    pipeline: Pipeline,
    scored: ScoredDocument,
    time_limit: float | None = None,
    solver: str | None = None,
    explain: bool = False,
) -> Document:
    """The best document under the pipeline's rules."""
    evidence = evidence_for(task, pipeline, scored)
    with naming_corrections(task, pipeline, scored):
        solution = pipeline.program.solve(evidence, time_limit=time_limit, solver=solver)
    inference = Inference(
        solution.optimal,
        solution.gap,
        tuple(BrokenRule(str(v.rule), dict(v.variables), round(v.cost, 4)) for v in solution.penalties),
        _explanations(task, pipeline, evidence, solution) if explain else None,
    )
    return replace(task.decode(scored, pipeline.labels, solution), inference=inference)


def _explanations(
    task: Task, pipeline: Pipeline, evidence: Evidence, solution: "Solution"
) -> tuple[str, ...]:
    """Why each atom has its value, where the rules overrode the scorer."""
    shape = pipeline.scorer.shape
    if shape.chain and not shape.kinds:
        atoms = _changed(pipeline, evidence, solution)
    else:
        atoms = _overridden(pipeline, evidence, solution, task.root_predicate)
    return tuple(str(solution.why(*atom)) for atom in atoms)


def _changed(
    pipeline: Pipeline, evidence: Evidence, solution: "Solution"
) -> list[tuple[str, tuple[Any, ...]]]:
    """For a chain, whose scores mean something only together: an atom for each unit that rules relabel."""
    alone = Program(replace(pipeline.program.theory, rules=())).solve(evidence)
    atoms: dict[Any, tuple[str, tuple[Any, ...]]] = {}
    for name in (name for name in evidence.scores if pipeline.program.predicates[name].kind == "hidden"):
        before, after = set(alone.true(name)), set(solution.true(name))
        atoms |= {atom[0]: (name, atom) for atom in (*(after - before), *(before - after))}
    return [atoms[unit] for unit in sorted(atoms)]


def _overridden(
    pipeline: Pipeline, evidence: Evidence, solution: "Solution", root: str | None
) -> list[tuple[str, tuple[Any, ...]]]:
    """For a graph: each unit's best atom that is false, or its true one where the scorer wanted none."""
    atoms = []
    for name, scores in evidence.scores.items():
        predicate = pipeline.program.predicates[name]
        if predicate.kind != "hidden" or predicate.exclusive == (0,):  # the latter is about no unit
            continue
        domains = [evidence.domains.get(kind) or pipeline.program.constants(kind) for kind in predicate.types]
        constants = [range(domain) if isinstance(domain, int) else domain for domain in domains]
        # What a unit's best atom must beat to be the scorer's choice.
        floors = np.full(len(scores), -np.inf if predicate.exclusive else 0.0)
        is_edge = len(predicate.types) > 1 and predicate.types[0] == predicate.types[1]
        if is_edge and root in evidence.scores:
            floors = evidence.scores[str(root)]
        true = solution.true(name)
        for unit, (row, floor) in enumerate(zip(scores, floors, strict=True)):
            places = (unit, *np.unravel_index(row.argmax(), row.shape))
            best = tuple(options[place] for options, place in zip(constants, places, strict=True))
            if row.max() <= floor:
                atoms += [(name, atom) for atom in true if atom[0] == unit]
            elif best not in true:
                atoms.append((name, best))
    return atoms
