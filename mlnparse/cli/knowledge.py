"""`mlnparse knowledge`."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import cache
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from mlnparse.cli import options
from mlnparse.cli.console import progress, say, show
from mlnparse.errors import InputError, MlnparseError
from mlnparse.text.plain import one_line

if TYPE_CHECKING:
    from mlnparse.pipeline.parser import Parser
    from mlnparse.tasks.reasons.knowledge import Knowledge
    from mlnparse.text.document import Document

SOURCES_SHOWN = 8


def knowledge(
    posts: Annotated[
        list[str],
        Argument(metavar="POSTS...", help="Debate posts, raw or already parsed. - is standard input."),
    ],
    model: options.Model = "reasons",
    format: Annotated[
        Literal["text", "json"],
        Option("--format", "-f", help="json is one line a stance, with every source."),
    ] = "text",
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
) -> None:
    """List the distinct reasons that posts give for each stance, with counts and sources."""
    from mlnparse.formats import read_documents
    from mlnparse.pipeline.parser import load
    from mlnparse.tasks.reasons import OTHER, REASON, TASK
    from mlnparse.tasks.reasons.knowledge import gather

    failures = []

    def report(name: str | None, error: MlnparseError) -> None:
        failures.append(name)
        say(f"error: {name}: {error}")

    @cache
    def parser() -> "Parser":
        loaded = load(model)
        if loaded.model.task is not TASK:
            raise InputError(
                f"{model} does not find reasons; use reasons, reasons-fast or one trained like them"
            )
        return loaded

    def parsed(documents: Iterable["Document"]) -> Iterator["Document"]:
        for document in documents:
            if document.units and all(unit.label in (OTHER, REASON) for unit in document.units):
                yield document
                continue
            parse = parser()
            try:
                yield parse(document)
            except InputError as error:
                report(document.id, error)

    documents = read_documents(
        posts, text_column=text_column, id_column=id_column, sheet=sheet, encoding=encoding, on_error=report
    )
    found = gather(parsed(progress(documents, "Reading")))
    for stance in found:
        show(json.dumps(asdict(stance), ensure_ascii=False) if format == "json" else _listed(stance))
    if failures:
        raise Exit(1 if found else 2)


def _listed(stance: "Knowledge") -> str:
    """Sentences are numbered from 1, as in the other views."""
    posts = f"{stance.posts:,} post{'s' * (stance.posts != 1)}"
    lines = [
        f"Topic: {one_line(stance.topic or 'not given')}",
        f"Stance: {one_line(stance.stance or 'not given')} ({posts})",
    ]
    for reason in stance.reasons:
        sources = [f"{one_line(str(s.post))} #{s.unit + 1}" for s in reason.sources[:SOURCES_SHOWN]]
        if more := len(reason.sources) - len(sources):
            sources.append(f"{more:,} more")
        lines += [f"{reason.posts:5,}  {one_line(reason.text)}", f"       from {', '.join(sources)}"]
    return "\n".join(lines) + "\n"
