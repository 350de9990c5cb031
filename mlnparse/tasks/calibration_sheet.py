"""Reading marked essays: from tables and records, or from files beside a sheet of marks by file name."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mlnparse.errors import InputError, MlnparseError
from mlnparse.formats import read_documents
from mlnparse.formats.columns import fold, text_candidates
from mlnparse.formats.inputs import find_sources
from mlnparse.formats.table import read_rows
from mlnparse.tasks.calibration_marks import quoted, sheet_words
from mlnparse.tasks.calibration_names import Names, match_rows
from mlnparse.text.document import Document

PathLike = str | os.PathLike[str]

_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm")
_RECORDS = (".jsonl", ".ndjson", ".json")
# Characters; a comment beside a mark is shorter.
_ESSAY_LENGTH = 200
# Each search for a near name reads every name.
_MOST_HINTS = 20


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
    names = Names([str(document.id) for document in documents])
    columns, matches = match_rows([row.cells for row in rows], names, id_column, marks)
    unclaimed = sorted(set(range(len(documents))).difference(*matches))
    joined = [(place, replace(documents[place], scores={}, meta={})) for place in unclaimed]
    for (number, cells), places in zip(rows, matches, strict=True):
        name = cells.get(columns[0], "")
        if len(places) > 1:
            ids = quoted(*(names.ids[place] for place in places[:5])) + ", ..." * (len(places) > 5)
            raise InputError(
                f"{marks}:{number}: {quoted(name)} could be any of {ids}; write the name in full"
            )
        if places:
            meta = {column: cell for column, cell in cells.items() if column not in columns}
            joined.append((places[0], replace(documents[places[0]], scores={}, meta=meta)))
        elif fold(name) not in sheet_words("summary_rows"):
            near = names.nearest(name, unclaimed) if len(problems) < _MOST_HINTS else None
            remedy = f"is it {quoted(near)}?" if near else "check the spelling"
            problems.append(InputError(f"{marks}:{number}: no essay is called {quoted(name)}; {remedy}"))
    return Marked([document for _, document in sorted(joined, key=lambda pair: pair[0])], problems)


def _same(first: Path, second: Path) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)


def _find_sheet(files: Sequence[Path], sheet: str | None, encoding: str | None) -> Path | None:
    """The table that lists the other files; or the only one that could, so that the error is about it."""
    ids = [file.name for file in files if file.suffix.lower() not in _TABLES + _RECORDS]
    names, found, short = Names(ids), [], []
    for table in (file for file in files if ids and file.suffix.lower() in _TABLES):
        rows = [row.cells for row in read_rows(table, sheet=sheet, encoding=encoding)]
        columns = list(rows[0]) if rows else []
        prose, holds_essays = text_candidates(columns, rows)
        if holds_essays or not rows:
            continue
        is_short = all(len(str(row.get(column, ""))) < _ESSAY_LENGTH for row in rows for column in prose)
        # A table of essays has numbers too, so only whole names show that long cells are comments.
        find = names.places if is_short else names.whole
        counts = [sum(bool(find(row.get(column, ""))) for row in rows) for column in columns]
        found += [table] * (2 * max(counts) >= min(len(rows), len(ids)))
        short += [table] * is_short
    if len(found) > 1:
        raise InputError(f"{' and '.join(map(str, found))} both list the essays; choose one with --marks")
    return next(iter(found or (short if len(files) == len(ids) + 1 else [])), None)
