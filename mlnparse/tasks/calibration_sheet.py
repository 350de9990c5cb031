"""Reading marked essays: from tables and records, or from files beside a sheet of marks by file name."""

import os
import posixpath
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mlnparse.errors import InputError, MlnparseError
from mlnparse.formats import read_documents
from mlnparse.formats.columns import Value, find_column, fold, listed, text_candidates
from mlnparse.formats.inputs import find_sources
from mlnparse.formats.table import Row, read_rows
from mlnparse.tasks.calibration_marks import is_named_for_marks, sheet_words
from mlnparse.text.document import Document

PathLike = str | os.PathLike[str]

_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm")
_RECORDS = (".jsonl", ".ndjson", ".json")


@dataclass(frozen=True)
class Marked:
    """Essays with their marks in `scores` or `meta`. `problems` name what could not be read or matched."""

    documents: list[Document]
    problems: list[MlnparseError]


def read_marked(
    paths: PathLike | Iterable[PathLike],
    marks: PathLike | None = None,
    *,
    text_column: str | None = None,
    id_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Marked:
    """Read essays as `read_documents` does, and join the rows of the sheet of `marks` to them by name or id.

    A table among the paths, or in a folder, whose rows name the other files is taken for that sheet.
    """
    paths = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    files = [source.path for source in find_sources(paths)]
    marks = _find_sheet(files, sheet, encoding) if marks is None else Path(marks)
    in_tables = any(file.suffix.lower() in _TABLES and not (marks and _same(file, marks)) for file in files)
    problems: list[MlnparseError] = []
    documents = list(
        read_documents(
            [path for path in paths if not (marks and _same(path, marks))],
            text_column=text_column,
            id_column=id_column,
            sheet=sheet if in_tables else None,
            encoding=encoding,
            exclude=marks,
            on_error=lambda _, error: problems.append(error),
        )
    )
    if not documents:
        raise problems[0] if problems else InputError("there are no essays; name their files or folder too")
    if marks is None:
        return Marked(documents, problems)
    rows = list(read_rows(marks, sheet=None if in_tables else sheet, encoding=encoding))
    index = _index([str(document.id) for document in documents])
    column = _name_column(rows, index, id_column, marks, str(documents[0].id))
    joined, unmarked = [], dict(enumerate(documents))
    for number, cells in rows:
        name = cells.pop(column, "")
        if len(places := _places(name, index)) > 1:
            ids = listed([str(documents[place].id) for place in places])
            raise InputError(f"{marks}:{number}: {name!r} could be any of {ids}; write the name in full")
        if places:
            joined.append((places[0], replace(documents[places[0]], scores={}, meta=cells)))
            unmarked.pop(places[0], None)
        elif fold(name) not in sheet_words("summary_rows"):
            problems.append(InputError(f"{marks}:{number}: no essay is called {name!r}; check the spelling"))
    joined += [(place, replace(document, scores={}, meta={})) for place, document in unmarked.items()]
    return Marked([document for _, document in sorted(joined, key=lambda pair: pair[0])], problems)


def _same(first: Path, second: Path) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)


def _find_sheet(files: Sequence[Path], sheet: str | None, encoding: str | None) -> Path | None:
    names = [file.name for file in files if file.suffix.lower() not in _TABLES + _RECORDS]
    index, found = _index(names), []
    for table in (file for file in files if index and file.suffix.lower() in _TABLES):
        rows = list(read_rows(table, sheet=sheet, encoding=encoding))
        columns = rows[0].cells if rows else {}
        counts = [sum(bool(_places(row.cells.get(column, ""), index)) for row in rows) for column in columns]
        holds_essays = text_candidates(list(columns), [row.cells for row in rows])[1]
        if not holds_essays and 2 * max(counts, default=0) >= min(len(rows), len(names)) > 0:
            found.append(table)
    if len(found) > 1:
        raise InputError(f"{' and '.join(map(str, found))} both list the essays; choose one with --marks")
    return found[0] if found else None


def _key(name: Value) -> str:
    """A name without what people and spreadsheets vary: case, width, spaces, slashes and leading zeros."""
    text = "".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).replace("\\", "/")
    return text.lstrip("0") or "0" if text.isdecimal() else text.removeprefix("./")


def _index(ids: Sequence[str]) -> dict[str, list[int]]:
    """The essays that each name may stand for: an id, with or without its folders and its suffix."""
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for place, name in enumerate(ids):
        exact.setdefault(_key(name), []).append(place)
        base = posixpath.basename(name)
        for short in {_key(base), _key(posixpath.splitext(name)[0]), _key(posixpath.splitext(base)[0])}:
            loose.setdefault(short, []).append(place)
    return loose | exact


def _places(name: Value, index: dict[str, list[int]]) -> list[int]:
    """The essays that a cell may name. Folders that lie above the essays' own are passed over."""
    key = _key(name)
    while key not in index and "/" in key:
        key = key.partition("/")[2]
    return index.get(key, [])


def _name_column(
    rows: Sequence[Row], index: dict[str, list[int]], wanted: str | None, path: Path, example: str
) -> str:
    """The column that names the most essays. Row numbers and marks lose to file names."""
    columns = list(dict.fromkeys(column for row in rows for column in row.cells))
    if wanted is not None:
        columns = [find_column(wanted, columns, path)]
    cells = {column: [row.cells.get(column, "") for row in rows] for column in columns}
    named = {column: {_key(cell) for cell in cells[column] if _places(cell, index)} for column in columns}
    most = max(map(len, named.values()), default=0)
    if not most:
        raise InputError(
            f"{path}: no column names the essays, as in {example!r}; the columns are {listed(columns)}"
        )
    close = [column for column in columns if 2 * len(named[column]) > most]
    close = [column for column in close if not all(map(str.isdecimal, named[column]))] or close
    close = [column for column in close if not is_named_for_marks(column)] or close
    if len({str([_places(cell, index) for cell in cells[column]]) for column in close}) > 1:
        raise InputError(f"{path}: any of {listed(close)} could name the essays; choose one with --id-column")
    return close[0]
