"""Trying rules that were typed into the page on one essay."""

from dataclasses import replace

from mlnparse.errors import InputError, LimitError
from mlnparse.inference.program import Program
from mlnparse.logic.reader import read_theory
from mlnparse.logic.source import Piece, lines
from mlnparse.pipeline.corrections import conditioned, naming_corrections
from mlnparse.pipeline.joint import evidence_for
from mlnparse.pipeline.parser import Parser
from mlnparse.pipeline.task import ScoredDocument

# What errors call the text, before its line and column.
NAME = "rules"
LONGEST_RULES = 100_000
SECONDS = 5.0


def under_rules(parser: Parser, language: str | None, source: str) -> Parser:
    """The parser with other rules, and with no score, which was fitted under its own."""
    if len(source) > LONGEST_RULES:
        raise LimitError(f"the page takes rules of up to {LONGEST_RULES:,} characters; use parse --rules")
    piece = Piece(NAME, source)
    for line in lines(piece):
        if line.text.startswith("#include"):
            raise line.error("the page reads no files; paste the included rules here")
    # Unlike Program.from_text, this cannot open a file.
    program, model, own = Program(read_theory([piece])), parser.model, parser.pipeline(language)
    model.task.check_rules(program, own.labels)
    pipelines = {key: replace(own, program=program) for key, other in model.pipelines.items() if other is own}
    return replace(parser, model=replace(model, pipelines=pipelines, graders={}), time_limit=SECONDS)


def why_edge(parser: Parser, scored: ScoredDocument, source: int, target: int) -> str:
    """Why one unit is linked to another, or is not."""
    task, pipeline = parser.model.task, parser.pipeline(scored.document.language)
    if "Link" not in pipeline.program.predicates:
        raise InputError("to ask about an edge, define Link(i, j) := EXIST k Edge(i, j, k)")
    scored = conditioned(task, pipeline, scored)
    with naming_corrections(task, pipeline, scored):
        solution = pipeline.program.solve(evidence_for(task, pipeline, scored), parser.time_limit)
    # An edge that is there has a score of its own, which Link lacks.
    edges = solution.true("Edge") if "Edge" in solution.inferred else []
    drawn = [("Edge", atom) for atom in edges if atom[:2] == (source, target)]
    return "\n\n".join(str(solution.why(*atom)) for atom in (*drawn, ("Link", (source, target))))
