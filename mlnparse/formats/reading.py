"""Documents from files, folders and standard input."""

import io
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from mlnparse.errors import InputError, MlnparseError
from mlnparse.files import MAX_DOCUMENT_BYTES, decode, named_codec, opening, read_text, too_large
from mlnparse.formats import jsonl
from mlnparse.formats.inputs import STANDARD_INPUT, AnyPath, find_sources
from mlnparse.formats.kinds import (
    EARLIER_RESULT,
    RECORDS,
    TABLES,
    holds_analyses,
    reason_to_skip,
    refuse_unreadable,
    suffix_of,
)
from mlnparse.formats.pupils import with_pupils
from mlnparse.formats.source import Failure, Item, Source
from mlnparse.text.document import Document
from mlnparse.text.plain import one_line

# The module whose `read(path, encoding)` gives a file's one document.
_ONE = {".ann": "brat", ".xml": "microtext", ".rs3": "rs3", ".rs4": "rs3"}
_ONE |= {".md": "markdown", ".markdown": "markdown", ".docx": "docx", ".docm": "docx"}
_ONE |= {".pdf": "pdf", ".html": "html", ".htm": "html"}
# The module whose `read(source)` gives many.
_MANY = dict.fromkeys(RECORDS, "jsonl") | dict.fromkeys(TABLES, "table") | {".rsd": "rsd"}

_JSON_START = r'\s*(?:\[\s*)?\{\s*"'


class Inputs:
    """The documents in files, folders and "-" (standard input), one at a time, each with an id.

    A file, row or record that cannot be read gives a `Failure` in its place. A path that does not exist
    raises at once. `exclude` is left out of any folder. Each file, sheet or row that holds no essay is named,
    with the reason, to `on_skip`; by default that is a logged warning.
    """

    def __init__(
        self,
        paths: AnyPath | Iterable[AnyPath],
        *,
        text_column: str | None = None,
        id_column: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        exclude: AnyPath | None = None,
        on_skip: Callable[[str], object] | None = None,
    ) -> None:
        if encoding is not None:
            named_codec(encoding)
        skip = on_skip or (lambda note: logging.getLogger("mlnparse").warning("skipped %s", one_line(note)))
        self._sources = [
            replace(
                source,
                text_column=text_column,
                id_column=id_column,
                sheet=sheet,
                encoding=encoding,
                skip=skip,
            )
            for source in with_pupils(find_sources(paths, exclude))
        ]

    def __iter__(self) -> Iterator[Item]:
        is_empty, has_raw_texts = True, False
        results = []
        for source in self._sources:
            if source.in_folder and holds_analyses(source):
                results.append(source)
                continue
            for item in _items(source, is_alone=len(self._sources) == 1):
                is_empty = False
                has_raw_texts |= source.in_folder and isinstance(item, Document) and not item.units
                yield item
        # Beside essays, our results are those essays over again. Without any, they are what was meant.
        for source in results:
            if has_raw_texts:
                source.skip(f"{source.path}: {EARLIER_RESULT}")
            else:
                is_empty = False
                yield from _items(source)
        if self._sources and is_empty:
            raise InputError(
                f"{self._sources[0].path}: found no texts; to read a table, name it and give --text-column"
            )

    def count(self) -> int | None:
        """About how many items there are, found by reading any table or archive. None for a pipe."""
        if any(source.path == STANDARD_INPUT or source.path.is_fifo() for source in self._sources):
            return None
        return sum(
            sum(1 for _ in _items(replace(source, skip=lambda note: None)))
            if source.path.suffix.lower() in (*_MANY, ".zip")
            else 1
            for source in self._sources
        )


def read_documents(
    paths: AnyPath | Iterable[AnyPath],
    *,
    on_error: Callable[[str, MlnparseError], object] | None = None,
    **options: Any,
) -> Iterator[Document]:
    """The documents of `Inputs(paths, **options)`. What cannot be read raises, or goes to `on_error`."""
    for item in Inputs(paths, **options):
        if isinstance(item, Document):
            yield item
        elif on_error is None:
            raise item.error
        else:
            on_error(item.id, item.error)


def _items(source: Source, is_alone: bool = False) -> Iterator[Item]:
    pupil = {"pupil": source.pupil} if source.pupil else {}
    try:
        for item in _read(source, is_alone):
            if isinstance(item, Failure):
                yield item._replace(meta=pupil | dict(item.meta or {})) if pupil else item
            else:
                yield replace(item, meta=pupil | dict(item.meta)) if pupil else item
    except InputError as error:
        yield Failure(source.name, error, pupil or None)


def _read(source: Source, is_alone: bool) -> Iterator[Item]:
    path = source.path
    if path == STANDARD_INPUT:
        if sys.stdin is None:
            raise InputError("standard input is closed; name a file")
        stream = getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode())
        yield from _stream_items(stream, replace(source, path=path.with_name("stdin")))
        return
    suffix = suffix_of(source)
    is_read = suffix in (*_ONE, *_MANY, ".txt", ".zip")
    if source.in_folder and (reason := reason_to_skip(source, suffix, is_read)):
        source.skip(f"{path}: {reason}")
        return
    refuse_unreadable(source, suffix)
    if not path.is_file():
        if source.in_folder:
            raise InputError(f"{path}: this is no ordinary file; to read it, name it")
        with opening(path) as stream:
            yield from _stream_items(stream, source)
    elif suffix in (".zip", ".ann") and not isinstance(path, Path):
        raise InputError(f"{path}: this is not read inside an archive; unpack it, and name the folder")
    elif suffix == ".zip":
        from mlnparse.formats.archive import members

        with members(source, "" if is_alone and not source.in_folder else f"{source.name}/") as sources:
            for member in sources:
                yield from _items(member)
    elif suffix in _MANY:
        yield from import_module(f"mlnparse.formats.{_MANY[suffix]}").read(source)
    elif suffix in _ONE:
        document = import_module(f"mlnparse.formats.{_ONE[suffix]}").read(path, source.encoding)
        if pages := document.meta.get("pages_without_text"):
            source.skip(f"{path}: page {pages} has only pictures")
        yield _named(document, source)
    else:
        yield _named(Document(read_text(path, source.encoding, MAX_DOCUMENT_BYTES)), source)


def _named(document: Document, source: Source) -> Document:
    if not document.text.strip():
        raise InputError(f"{source.path}: the file is empty")
    # Folders of brat files repeat their file names.
    return document if document.id and source.path.suffix != ".ann" else replace(document, id=source.name)


def _stream_items(stream: IO[bytes], source: Source) -> Iterator[Item]:
    """A pipe holds records, which are read as they come; a table, if a text column is named; or one text."""
    name = str(source.path)
    data = stream.readline(MAX_DOCUMENT_BYTES + 1)
    if re.match(_JSON_START.encode(), data.removeprefix(b"\xef\xbb\xbf")):
        yield from jsonl.read(source, _record_lines(data, stream, source))
        return
    data += stream.read(MAX_DOCUMENT_BYTES + 1 - len(data))
    if len(data) > MAX_DOCUMENT_BYTES:
        raise too_large(name, MAX_DOCUMENT_BYTES)
    text = decode(data, name, source.encoding)
    if re.match(_JSON_START, text):
        yield from jsonl.read(source, io.StringIO(text, newline=""))
    elif source.text_column is not None or source.path.suffix.lower() in TABLES:
        from mlnparse.formats import table

        yield from table.read(source, io.StringIO(text, newline=""))
    else:
        yield _named(Document(text), source)


def _record_lines(line: bytes, stream: IO[bytes], source: Source) -> Iterator[str]:
    while line:
        if len(line) > MAX_DOCUMENT_BYTES:
            raise too_large(f"{source.path}: one line", MAX_DOCUMENT_BYTES)
        try:
            text = decode(line, str(source.path), source.encoding)
        except InputError:
            # The reader of records reports this line and goes on.
            text = line.decode("ascii", "surrogateescape")
        yield from io.StringIO(text, newline="")
        line = stream.readline(MAX_DOCUMENT_BYTES + 1)
