"""Choosing the writer for a format and a place."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from mlnparse.batch.existing import DOT_COMMENT, refuse_foreign
from mlnparse.errors import InputError
from mlnparse.formats import dot, jsonl, rsd
from mlnparse.formats.inputs import MANIFEST, AnyPath, refuse_overwrite
from mlnparse.formats.journal import json_lines, writing
from mlnparse.formats.writers import FolderWriter, StreamWriter, Writer
from mlnparse.text.document import Document

OUTPUT_FORMATS = ("text", "json", "html", "csv", "xlsx", "brat", "rsd", "dot")

_SUFFIXES = {"": "text", ".txt": "text", ".jsonl": "json", ".ndjson": "json", ".htm": "html", ".gv": "dot"}
_SUFFIXES |= {f".{name}": name for name in ("json", "html", "csv", "xlsx", "rsd", "dot")}
_FILE_COLUMNS = 100


def output_format(path: AnyPath | None) -> str:
    """The format that a file name implies."""
    suffix = Path(path or "").suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(
            f"{path}: no format ends in {suffix}; use .jsonl, .html, .csv or .xlsx, or give --format"
        )
    return _SUFFIXES[suffix]


def open_writer(
    format: str, path: AnyPath | None = None, *, inputs: Iterable[AnyPath] = (), resume: bool = False
) -> Writer:
    """A writer to a file, to a folder (brat; rsd and dot without their suffix) or to standard output.

    It refuses to overwrite any of `inputs`, or any file but an earlier result. With `resume` it keeps what an
    earlier run finished, counted in `writer.done`, and appends.
    """
    if format not in OUTPUT_FORMATS:
        raise InputError(f"there is no output format {format!r}; choose from {', '.join(OUTPUT_FORMATS)}")
    if path is None:
        if resume or format in ("xlsx", "brat"):
            raise InputError(f"{'--resume' if resume else format} needs a place to write to; give -o PATH")
        return _open(format, None, resume)
    target = Path(path)
    with writing(target):
        refuse_overwrite(target, inputs, is_result=_is_result(format, target, resume))
        is_folder = target.is_dir() or _SUFFIXES.get(target.suffix.lower()) != format
        if format == "brat" or (format in ("rsd", "dot") and is_folder):
            return FolderWriter(target, resume, partial(_files, format))
        if target.is_dir():
            raise InputError(f"{target} is a folder; name a file for the {format} output")
        # Resuming checks a file and keeps what it holds, but builds a workbook anew.
        if not resume or format == "xlsx":
            refuse_foreign(target)
        # Better to learn now than after the first document that the place cannot be written to.
        if target.is_file():
            target.open("ab").close()
        target.parent.mkdir(parents=True, exist_ok=True)
        return _open(format, target, resume)


def _open(format: str, path: Path | None, resume: bool) -> Writer:
    if format == "text":
        from mlnparse.report import terminal

        shown = path is None and sys.stdout.isatty()
        width = shutil.get_terminal_size().columns if shown else _FILE_COLUMNS
        render = partial(terminal.render, width=width, colour=shown and not os.environ.get("NO_COLOR"))
        return StreamWriter(path, resume, render, None, lambda _, first: "" if first else "\n")
    if format == "html":
        from mlnparse.report.html import page_start, render_section, section_ids

        return StreamWriter(
            path, resume, render_section, section_ids, lambda doc, first: page_start(doc) if first else ""
        )
    if format == "csv":
        from mlnparse.formats.csv_writer import CsvWriter

        return CsvWriter(path, resume)
    if format == "xlsx" and path is not None:
        from mlnparse.formats.xlsx_writer import XlsxWriter

        return XlsxWriter(path, resume)
    if format == "rsd":
        return StreamWriter(
            path, resume, rsd.render, partial(_blocks, rsd.NEW_DOCUMENT, rsd.document_id, b"\n")
        )
    if format == "dot":
        scan = partial(_blocks, DOT_COMMENT, lambda line: json.loads(line.removeprefix(DOT_COMMENT)), b"}\n")
        return StreamWriter(
            path, resume, dot.render, scan, lambda doc, _: f"{DOT_COMMENT}{json.dumps(doc.id or '')}\n"
        )
    return StreamWriter(path, resume, jsonl.render, _record_ids)


def _is_result(format: str, target: Path, resume: bool) -> bool:
    """Whether what is at `target` comes from an earlier run, although it may lie in an input folder."""
    if target.is_dir():
        return (target / MANIFEST).exists()
    if not target.is_file():
        return False
    if format not in ("csv", "xlsx"):
        # Records and rsd are input as well; resuming checks them and only ever appends.
        return resume
    from mlnparse.formats.rows import is_result_header
    from mlnparse.formats.table import read_rows

    try:
        return resume or is_result_header(next((row.cells for row in read_rows(target)), ()))
    except InputError:
        return False


def _files(format: str, document: Document) -> dict[str, str]:
    if format == "brat":
        from mlnparse.formats import brat

        return {".txt": document.text, ".ann": brat.render(document)}
    return {f".{format}": (rsd if format == "rsd" else dot).render(document)}


def _record_ids(stream: IO[bytes]) -> Iterator[str]:
    return (record.get("id", "") for record in json_lines(stream, jsonl.RECORD_START))


def _blocks(start: str, read_id: Callable[[str], str], last_line: bytes, stream: IO[bytes]) -> Iterator[str]:
    """The ids of the whole blocks, each of which runs from a line that begins with `start` to `last_line`."""
    for first in iter(stream.readline, b""):
        if not start.encode().startswith(first[: len(start)].rstrip(b"\0")):
            raise ValueError
        if last_line in iter(stream.readline, b""):
            yield read_id(first.decode())
