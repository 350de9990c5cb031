"""`mlnparse parse`."""

import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, BadParameter, Exit, Option

from mlnparse.cli import options
from mlnparse.cli.console import LOCALE, progress, say, say_backup
from mlnparse.errors import InputError, ModelError
from mlnparse.text.messages import translated

if TYPE_CHECKING:
    from mlnparse.formats import Failure, Item, Writer

Format = Literal["text", "tree", "json", "jsonl", "html", "csv", "xlsx", "brat", "rsd", "dot"]


def parse(
    files: Annotated[
        list[str] | None,
        Argument(
            metavar="FILE",
            help="Folders, .zip, .txt, .md, .docx, .pdf, .html, tables, .jsonl, RST or brat. - is a pipe.",
        ),
    ] = None,
    model: options.Model = "discourse",
    format: Annotated[
        Format | None,
        Option(
            "--format",
            "-f",
            metavar="FORMAT",
            help="text, tree, json, html, csv, xlsx, brat, rsd or dot. Default: as -o ends, or text.",
        ),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="PATH", help="Write here, not to standard output.")
    ] = None,
    rules: options.Rules = None,
    add_rules: options.AddRules = None,
    explain: Annotated[
        bool, Option("--explain", help="Say why, where the rules overrode the scorer.")
    ] = False,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    language: Annotated[
        Literal["ja", "en"] | None, Option(help="The language of texts that state none. Default: detected.")
    ] = None,
    question: Annotated[
        str | None, Option(metavar="TEXT", help="The question set, for essays that state none (discourse).")
    ] = None,
    topic: Annotated[
        str | None, Option(metavar="TEXT", help="The topic of posts that state none (reasons).")
    ] = None,
    stance: Annotated[
        str | None, Option(metavar="TEXT", help="The stance of posts that state none (reasons).")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Keep what -o holds, and parse only the rest.")] = False,
    force: options.Force = False,
    locale: options.Locale = "en",
    jobs: Annotated[int, Option("--jobs", "-j", min=1, metavar="N", help="Use this many processes.")] = 1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster that has this scheduler.")
    ] = None,
    device: options.Device = "cpu",
    time_limit: options.TimeLimit = None,
    solver: options.Solver = None,
) -> None:
    """Find the structure of texts, and score essays."""
    from mlnparse.batch import open_writer, output_format, parse_all, stamp_of
    from mlnparse.formats import Inputs
    from mlnparse.pipeline.model import NAMES
    from mlnparse.pipeline.parser import TIME_LIMIT, load

    if not files and (sys.stdin is None or sys.stdin.isatty()):
        raise BadParameter("name a file or folder, or - to type a text", param_hint="FILE")
    if scheduler is not None:
        if jobs > 1:
            raise BadParameter("the cluster decides how many workers there are", param_hint="--jobs")
        logging.disable(logging.ERROR)  # Dask logs a traceback for each fault that we report in a line
        # A cluster's workers have another working directory.
        model = model if model in NAMES else str(Path(model).absolute())
        rules, add_rules = rules and rules.absolute(), [path.absolute() for path in add_rules or ()]
    loader = partial(
        load,
        model,
        rules=rules,
        add_rules=add_rules,
        time_limit=time_limit or TIME_LIMIT,
        solver=solver,
        explain=explain,
        device=device,
    )
    files = files or ["-"]
    tally: Counter[str] = Counter()
    inputs = Inputs(
        files,
        text_column=text_column,
        id_column=id_column,
        sheet=sheet,
        encoding=encoding,
        exclude=output,
        on_skip=partial(_skipped, tally),
    )
    defaults = {"question": question, "topic": topic, "stance": stance}
    stamp = None
    # A cluster's workers may be the only ones to have the model.
    if output and (scheduler is None or model in NAMES or Path(model).exists()):
        stamp = stamp_of(
            model, rules=rules, add_rules=add_rules, language=language, explain=explain, **defaults
        )
    with open_writer(
        "json" if format == "jsonl" else format or output_format(output),
        output,
        inputs=[*files, *options.rule_files(rules, *(add_rules or ()))] if output else (),
        resume=resume,
        stamp=stamp,
        force=force,
        locale=locale,
        on_backup=say_backup,
    ) as writer:
        if writer.unchecked:
            say(f"{output} does not say which model made it, so --resume could not check that.")
        items = _with_defaults(writer.unfinished(inputs), language, defaults)
        if scheduler is None:
            items = _checked_first(items, model)
        with closing(parse_all(items, loader, jobs=jobs, scheduler=scheduler)) as results:
            # A bar would be drawn through results that go to the same terminal.
            if sys.stderr.isatty() and (output or not sys.stdout.isatty()):
                total = inputs.count()
                left = total and max(total - writer.done.total(), 0)
                _write(progress(results, "Parsing", left), writer, tally)
            else:
                _write(results, writer, tally)
    _conclude(tally, writer.kept, output)


def _skipped(tally: Counter[str], note: str) -> None:
    tally["skipped"] += 1
    say(f"skipped {note}")


def _with_defaults(
    items: Iterable["Item"], language: str | None, meta: dict[str, str | None]
) -> Iterator["Item"]:
    from mlnparse.formats import Failure

    for item in items:
        if not isinstance(item, Failure):
            lacking = {key: value for key, value in meta.items() if value and not item.meta.get(key)}
            if lacking or language:
                item = replace(item, language=item.language or language, meta={**item.meta, **lacking})
        yield item


def _checked_first(items: Iterator["Item"], model: str) -> Iterator["Item"]:
    """Refuse texts past the limits before the model loads. Once it has, it checks them itself."""
    from mlnparse.formats import Failure
    from mlnparse.pipeline.checks import prepared
    from mlnparse.pipeline.model import model_task
    from mlnparse.text.sentences import split_sentences

    for item in items:
        if not isinstance(item, Failure):
            try:
                document = prepared(item, task := model_task(model))
                units = document.units or split_sentences(document.text, str(document.language))
                prepared(replace(document, units=units), task)
            except InputError as error:
                item = Failure.of(item, error)
            else:
                yield item
                break
        yield item
    yield from items


def _write(results: Iterable["Item"], writer: "Writer", tally: Counter[str]) -> None:
    """Count the documents that were "written", "refused" as bad input, or "failed" otherwise."""
    from mlnparse.formats import Failure

    try:
        for result in results:
            if isinstance(result, Failure):
                say(f"error: {_described(result)}")
                tally["refused" if isinstance(result.error, InputError | ModelError) else "failed"] += 1
                writer.write_failure(result)
                continue
            writer.write(result)
            tally["written"] += 1
            if result.inference and not result.inference.optimal:
                say(f"{result.id}: the time limit was hit, so a better answer may exist; raise --time-limit")
    except KeyboardInterrupt:
        if writer.resumable:
            say(f"Stopped. What is finished is in {writer.path}; add --resume to go on.")
        raise


def _described(failure: "Failure") -> str:
    """The error with the document's id, unless the place that it names says as much."""
    message = str(failure.error)
    return message if f"/{failure.id}:" in f"/{message}" else f"{failure.id}: {message}"


def _conclude(tally: Counter[str], kept: int, output: Path | None) -> None:
    written, lost = tally["written"], tally["refused"] + tally["failed"]
    skipped = tally["skipped"]
    if (output and written + kept) or (lost + skipped and written + lost + skipped > 1):
        documents = f"{written:,} document{'s' * (written != 1)}"
        parts = [f"Parsed {documents} into {output}" if output and written + kept else f"Parsed {documents}"]
        parts += [f"{kept:,} had been done before"] * bool(kept) + [f"{lost:,} failed"] * bool(lost)
        parts += [f"{skipped:,} skipped, as listed above"] * bool(skipped)
        locale = LOCALE.get()
        say(
            translated("; ", locale).join(translated(part, locale) for part in parts)
            + translated(".", locale)
        )
    if lost:
        raise Exit(1 if written or kept or tally["failed"] else 2)
