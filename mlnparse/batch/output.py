"""Choosing the writer for a format and a place."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from mlnparse.destination import Destination, writing
from mlnparse.errors import InputError
from mlnparse.formats import dot, jsonl, rsd
from mlnparse.formats.inputs import MANIFEST, AnyPath, refuse_overwrite
from mlnparse.formats.journal import json_lines
from mlnparse.formats.source import Failure
from mlnparse.formats.stamps import Stamp
from mlnparse.formats.writers import FolderWriter, Job, StreamWriter, Writer
from mlnparse.text.document import Document
from mlnparse.text.messages import translated
from mlnparse.text.record import STAMP

OUTPUT_FORMATS = ("text", "tree", "json", "html", "csv", "xlsx", "brat", "rsd", "dot")

_SUFFIXES = {"": "text", ".txt": "text", ".jsonl": "json", ".ndjson": "json", ".htm": "html", ".gv": "dot"}
_SUFFIXES |= {f".{name}": name for name in ("json", "html", "csv", "xlsx", "rsd", "dot")}
_FILE_COLUMNS = 100
_DOT_COMMENT = "// id: "


def output_format(path: AnyPath | None) -> str:
    """The format that a file name implies."""
    suffix = Path(path or "").suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(
            f"{path}: no format ends in {suffix}; use .jsonl, .html, .csv or .xlsx, or give --format"
        )
    return _SUFFIXES[suffix]


def open_writer(
    format: str,
    path: AnyPath | None = None,
    *,
    inputs: Iterable[AnyPath] = (),
    resume: bool = False,
    stamp: Stamp | None = None,
    force: bool = False,
    locale: str = "en",
    on_backup: Callable[[Path, Path], object] | None = None,
) -> Writer:
    """A writer to a file, to a folder (brat; rsd and dot without their suffix) or to standard output.

    It refuses to overwrite any of `inputs`. Any other file becomes a numbered backup at the first result,
    unless `force` is given; `on_backup` is told both names. With `resume` it keeps what an earlier run
    finished, counted in `writer.done`, and appends, if that run had the same `stamp` (see `stamp_of`).
    `locale` is the language of a table's headers and errors.
    """
    if format not in OUTPUT_FORMATS:
        raise InputError(f"there is no output format {format!r}; choose from {', '.join(OUTPUT_FORMATS)}")
    destination = None if path is None else Destination(path, force, on_backup)
    job = Job(destination, resume, stamp or Stamp(), locale)
    if (destination is None or destination.is_device) and (resume or format in ("xlsx", "brat")):
        raise InputError(f"{'--resume' if resume else format} needs a place to write to; give -o PATH")
    if destination is None:
        return _open(format, job)
    target = destination.path
    with writing(target), ExitStack() as undo:
        refuse_overwrite(target, inputs, is_result=_is_result(target, resume))
        undo.enter_context(destination)
        is_folder = target.is_dir() or _SUFFIXES.get(target.suffix.lower()) != format
        if format == "brat" or (format in ("rsd", "dot") and is_folder and not destination.is_device):
            writer: Writer = FolderWriter(job, destination, partial(_files, format))
        elif target.is_dir():
            raise InputError(f"{target} is a folder; name a file for the {format} output")
        else:
            writer = _open(format, job)
        undo.pop_all()
    return writer


def _open(format: str, job: Job) -> Writer:
    if format in ("text", "tree"):
        from mlnparse.report import terminal

        shown = job.destination is None and sys.stdout.isatty()
        width = shutil.get_terminal_size().columns if shown else _FILE_COLUMNS
        view = partial(
            terminal.render,
            width=width,
            colour=shown and not os.environ.get("NO_COLOR"),
            tree=format == "tree",
        )
        return StreamWriter(job, lambda document, _, first: "\n" * (not first) + view(document), None)
    if format == "html":
        return StreamWriter(job, _section, _sections, partial(_failed_section, job.locale))
    if format == "csv":
        from mlnparse.formats.csv_writer import CsvWriter

        return CsvWriter(job)
    if format == "xlsx" and job.destination:
        from mlnparse.formats.xlsx_writer import XlsxWriter

        return XlsxWriter(job, job.destination)
    if format == "rsd":
        return StreamWriter(job, _rsd_block, partial(_blocks, rsd.NEW_DOCUMENT, rsd.document_id, b"\n"))
    if format == "dot":
        return StreamWriter(job, _dot_block, partial(_blocks, _DOT_COMMENT, _dot_id, b"}\n"))
    return StreamWriter(job, lambda document, stamp, _: jsonl.render(document, stamp), _records)


def _is_result(target: Path, resume: bool) -> bool:
    """Whether what is at `target` comes from an earlier run, and so is no input though it lies among them."""
    if not target.is_file():
        return (target / MANIFEST).exists()
    if resume:  # which checks the file, and only ever adds to it
        return True
    if target.suffix.lower() not in (".csv", ".xlsx"):
        with target.open("rb") as stream:
            return any(STAMP.encode() in line for line in islice(stream, 1000))
    from mlnparse.formats.rows import is_result_header
    from mlnparse.formats.table import read_rows

    try:
        rows = read_rows(target, sheet="results")
        return is_result_header(next((row.cells for row in rows), ()))
    except InputError:
        return False


def _files(format: str, document: Document) -> dict[str, str]:
    if format == "brat":
        from mlnparse.formats import brat

        return {".txt": document.text, ".ann": brat.render(document)}
    return {f".{format}": (rsd if format == "rsd" else dot).render(document)}


def _records(stream: IO[bytes]) -> Iterator[tuple[str, Stamp]]:
    for record in json_lines(stream, jsonl.RECORD_START):
        yield record.get("id", ""), Stamp.find(f"{STAMP} {record.get(STAMP, '')}", record["text"])


def _section(document: Document, stamp: str, first: bool) -> str:
    from mlnparse.report.html import page_start, render_section

    section = render_section(document).removesuffix("\n") + (stamp and f"<!-- {STAMP} {stamp} -->") + "\n"
    return page_start(document) + section if first else section


def _failed_section(locale: str, failure: Failure) -> str:
    from mlnparse.report.html import render_failure

    document = Document("", failure.id, locale, meta=failure.meta or {})
    return render_failure(document, translated(str(failure.error), locale))


def _sections(stream: IO[bytes]) -> Iterator[tuple[str, Stamp]]:
    from mlnparse.report.html import sections

    return ((name, Stamp.find(line)) for name, line in sections(stream))


def _rsd_block(document: Document, stamp: str, first: bool) -> str:
    return rsd.render(document).replace("\n", "\n" + (stamp and f"# {STAMP} = {stamp}\n"), 1)


def _dot_block(document: Document, stamp: str, first: bool) -> str:
    comments = f"{_DOT_COMMENT}{json.dumps(document.id or '')}\n" + (stamp and f"// {STAMP}: {stamp}\n")
    return comments + dot.render(document)


def _dot_id(line: str) -> str:
    return json.loads(line.removeprefix(_DOT_COMMENT))


def _blocks(
    start: str, read_id: Callable[[str], str], last_line: bytes, stream: IO[bytes]
) -> Iterator[tuple[str, Stamp]]:
    """The whole blocks, each of which runs from a line that begins with `start` to `last_line`."""
    lines = iter(stream.readline, b"")
    for first in lines:
        if not start.encode().startswith(first[: len(start)].rstrip(b"\0")):
            raise ValueError
        second = next(lines, b"")
        if second == last_line or last_line in lines:
            yield read_id(first.decode()), Stamp.find(second.decode())
