"""Documents from files, folders and standard input."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from itertools import chain
from typing import IO

from mlnparse.errors import InputError, MlnparseError
from mlnparse.files import MAX_DOCUMENT_BYTES, decode, named_codec, opening, read_text, too_large
from mlnparse.formats import jsonl
from mlnparse.formats.inputs import STANDARD_INPUT, UNREAD_SUFFIXES, AnyPath, find_sources
from mlnparse.formats.source import Failure, Item, Source
from mlnparse.text.document import Document

# The module whose `read(path, encoding)` gives a file's one document.
_ONE = {".ann": "brat", ".xml": "microtext", ".rs3": "rs3", ".rs4": "rs3"}
_ONE |= {".md": "markdown", ".markdown": "markdown", ".docx": "docx", ".docm": "docx"}
# The module whose `read(source)` gives many.
_MANY = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".rsd": "rsd"}
_MANY |= dict.fromkeys((".csv", ".tsv", ".xlsx", ".xlsm"), "table")

_JSON_START = r'\s*(?:\[\s*)?\{\s*"'


class Inputs:
    """The documents in files, folders and "-" (standard input), one at a time, each with an id.

    A file, row or record that cannot be read gives a `Failure` in its place. A path that does not exist
    raises at once. `exclude` is left out of any folder.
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
    ) -> None:
        if encoding is not None:
            named_codec(encoding)
        self._sources = [
            replace(source, text_column=text_column, id_column=id_column, sheet=sheet, encoding=encoding)
            for source in find_sources(paths, exclude)
        ]

    def __iter__(self) -> Iterator[Item]:
        item = None
        for item in chain.from_iterable(map(_items, self._sources)):
            yield item
        if self._sources and item is None:
            raise InputError(
                f"{self._sources[0].path}: found no essays; to read a table, name it and give --text-column"
            )

    def count(self) -> int | None:
        """How many items there are, found by reading any table or records. None if an input is a pipe."""
        if not all(source.path != STANDARD_INPUT and source.path.is_file() for source in self._sources):
            return None
        return sum(
            sum(1 for _ in _items(source)) if source.path.suffix.lower() in _MANY else 1
            for source in self._sources
        )


def read_documents(
    paths: AnyPath | Iterable[AnyPath],
    *,
    text_column: str | None = None,
    id_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    exclude: AnyPath | None = None,
    on_error: Callable[[str, MlnparseError], object] | None = None,
) -> Iterator[Document]:
    """The documents of `Inputs`. What cannot be read raises, or is passed to `on_error` with its id."""
    for item in Inputs(
        paths, text_column=text_column, id_column=id_column, sheet=sheet, encoding=encoding, exclude=exclude
    ):
        if isinstance(item, Document):
            yield item
        elif on_error is None:
            raise item.error
        else:
            on_error(item.id, item.error)


def _items(source: Source) -> Iterator[Item]:
    suffix = source.path.suffix.lower()
    try:
        if source.path == STANDARD_INPUT:
            if sys.stdin is None:
                raise InputError("standard input is closed; name a file")
            stream = getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode())
            yield from _stream_items(stream, replace(source, path=source.path.with_name("stdin")))
        elif suffix in UNREAD_SUFFIXES:
            raise InputError(
                f"{source.path}: {suffix} files are not read; save it as {UNREAD_SUFFIXES[suffix]}"
            )
        elif os.path.exists(source.path) and not os.path.isfile(source.path):
            if source.in_folder:
                raise InputError(f"{source.path}: this is no ordinary file; to read it, name it")
            with opening(source.path) as stream:
                yield from _stream_items(stream, source)
        elif suffix in _MANY:
            yield from import_module(f"mlnparse.formats.{_MANY[suffix]}").read(source)
        elif suffix in _ONE:
            yield _named(
                import_module(f"mlnparse.formats.{_ONE[suffix]}").read(source.path, source.encoding), source
            )
        else:
            yield _named(Document(read_text(source.path, source.encoding, MAX_DOCUMENT_BYTES)), source)
    except InputError as error:
        yield Failure(source.name, error)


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
    elif source.text_column is not None or _MANY.get(source.path.suffix.lower()) == "table":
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
