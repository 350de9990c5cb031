"""Tables of essays or of marks, from `.csv`, `.tsv` or `.xlsx`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from mlnparse.errors import InputError
from mlnparse.files import UNDECODED, read_lines
from mlnparse.formats.columns import (
    Value,
    count_names,
    find_column,
    find_header,
    letter,
    listed,
    text_candidates,
    usual_id_column,
)
from mlnparse.formats.delimited import read_cells
from mlnparse.formats.kinds import EARLIER_RESULT
from mlnparse.formats.rows import is_result_header, unescape_formula, untranslated_header
from mlnparse.formats.source import Failure, Item, Source
from mlnparse.text.document import Document
from mlnparse.text.normalise import normalise_name
from mlnparse.text.record import STAMP

_SAMPLE_ROWS = 60

_Cells = Iterable[tuple[int, Sequence[Value] | InputError]]


class Row(NamedTuple):
    """One row by column name. `number` is its row as a spreadsheet shows it."""

    number: int
    cells: dict[str, Value]


@dataclass(frozen=True)
class _Table:
    sheet: str
    place: str
    columns: list[str]
    sample: list[dict[str, Value]]
    rows: Iterator[tuple[int, dict[str, Value] | InputError]]


def read_rows(path: str | Path, *, sheet: str | None = None, encoding: str | None = None) -> Iterator[Row]:
    """The rows under a table's header, which need hold no essays. An empty cell is ""."""
    with _open_tables(Source(Path(path), str(path), sheet=sheet, encoding=encoding)) as tables:
        tables = [table for table in tables if len(table.columns) > 1 and table.sample] or tables[:1]
        if len({tuple(table.columns) for table in tables}) > 1:
            raise InputError(
                f"{path}: choose one of the sheets {listed([t.sheet for t in tables])} with --sheet"
            )
        for table in tables:
            for number, cells in table.rows:
                if isinstance(cells, InputError):
                    raise cells
                yield Row(number, cells)


def read(source: Source, lines: Iterable[str] | None = None) -> Iterator[Item]:
    """A document for each row of each sheet that holds essays, the row's other cells in `meta`."""
    with _open_tables(source, lines) as tables:
        for table, text_column in _with_text_columns(tables, source):
            id_column = usual_id_column([column for column in table.columns if column != text_column])
            if source.id_column is not None:
                id_column = find_column(source.id_column, table.columns, table.place)
            prefix = f"{source.name}:{table.sheet}" if len(tables) > 1 else source.name
            for number, cells in table.rows:
                name = f"{prefix}:{number}"
                if isinstance(cells, InputError):
                    yield Failure(name, cells)
                else:
                    yield _document(cells, text_column, id_column, name, f"{table.place}:{number}")


def _document(
    cells: dict[str, Value], text_column: str, id_column: str | None, name: str, place: str
) -> Item:
    if id_column is not None:
        name = str(cells[id_column]).strip() or name
    if any(
        isinstance(cell, str) and not cell.isascii() and UNDECODED.search(cell) for cell in cells.values()
    ):
        problem = "the row has bytes that are not in the file's encoding; save it as UTF-8 or give --encoding"
        return Failure(UNDECODED.sub("?", name), InputError(f"{place}: {problem}"))
    text = str(cells.pop(text_column))
    cells.pop(STAMP, None)
    if id_column is not None and normalise_name(id_column) == "id":
        cells.pop(id_column, None)
    if not text.strip():
        problem = f"the column {listed([text_column])} is empty in this row"
        return Failure(name, InputError(f"{place}: {problem}"), cells)
    return Document(text, name, meta=cells)


def _with_text_columns(tables: list[_Table], source: Source) -> list[tuple[_Table, str]]:
    """The sheets that hold essays, each with its column of text. The others are named as skipped."""
    found, problems = [], []
    reasons = {table.place: "no column looks like prose" for table in tables}
    for table in tables:
        columns, is_named = text_candidates(table.columns, table.sample)
        if source.in_folder and is_result_header(table.columns):
            reasons[table.place] = EARLIER_RESULT
        elif source.text_column is not None:
            try:
                found.append((table, [find_column(source.text_column, table.columns, table.place)], True))
            except InputError as error:
                reasons[table.place] = str(error).removeprefix(f"{table.place}: ")
                problems += [error] * bool(columns or not source.in_folder)
        elif columns:
            # Without a header and other columns, only its length tells an essay from a cover sheet's note.
            is_long = any(len(str(row.get(columns[0]))) >= 200 for row in table.sample)
            found.append((table, columns, is_named or is_long or len(table.columns) > 1))
    found = [entry for entry in found if entry[2]] or found
    if not found and problems:
        raise problems[0]
    # In a folder, a table without essays is the sheet of marks, unless a pupil handed it in.
    if found or not source.in_folder or source.pupil or not tables:
        if not any(table.sample for table in tables):
            raise InputError(f"{source.path}: the table has no rows of data")
        for table, columns, _ in found or [(max(tables, key=lambda table: len(table.columns)), [], False)]:
            if len(columns) != 1:
                cause = f"any of {listed(columns)} could hold the texts" if columns else reasons[table.place]
                raise InputError(
                    f"{table.place}: {cause}; name one with --text-column. "
                    f"The columns are {listed(table.columns)}"
                )
    for place in sorted(reasons.keys() - {table.place for table, _, _ in found if table.sample}):
        source.skip(f"{place}: {reasons[place]}")
    return [(table, columns[0]) for table, columns, _ in found]


@contextmanager
def _open_tables(source: Source, lines: Iterable[str] | None = None) -> Iterator[list[_Table]]:
    """The table of a text file, or of each visible sheet that is not empty."""
    path, wanted = source.path, [name for name in (source.text_column, source.id_column) if name]
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        cells = read_cells(read_lines(path, source.encoding) if lines is None else lines, str(path), wanted)
        yield _table(cells, "", str(path), wanted, source)
        return
    from mlnparse.formats.workbook import open_sheets

    with open_sheets(path) as sheets:
        names = [name for name, (visible, _) in sheets.items() if visible]
        if source.sheet is not None:
            names = [name for name in sheets if normalise_name(name) == normalise_name(source.sheet)]
            if not names:
                raise InputError(
                    f"{path}: no sheet is called {source.sheet!r}; the sheets are {listed(list(sheets))}"
                )
        for name in (name for name in sheets if name not in names and source.sheet is None):
            source.skip(f"{path}:{name}: the sheet is hidden; read it with --sheet")
        places = {name: f"{path}:{name}" if len(sheets) > 1 else str(path) for name in names}
        yield [
            table for name in names for table in _table(sheets[name][1], name, places[name], wanted, source)
        ]


def _table(cells: _Cells, sheet: str, place: str, wanted: Sequence[str], source: Source) -> list[_Table]:
    """The table among the rows, or none if they are all empty."""
    rows = (
        (
            number,
            row if isinstance(row, InputError) else ["" if str(cell).isspace() else cell for cell in row],
        )
        for number, row in cells
        if isinstance(row, InputError) or any(str(cell).strip(" \t\r\n\u3000\xa0\x1a") for cell in row)
    )
    head = list(islice(rows, _SAMPLE_ROWS))
    sound = [(at, row) for at, (_, row) in enumerate(head) if not isinstance(row, InputError)]
    if not sound:
        if head and isinstance(head[0][1], InputError):
            raise head[0][1]
        return []
    start, has_header = find_header([row for _, row in sound], wanted)
    first, header = sound[start]
    names = header if has_header else [""] * len(header)
    columns = _column_names(names)
    columns = untranslated_header(columns) if is_result_header(columns) else columns
    is_ours = is_result_header(columns) and not sheet

    def by_name(number: int, row: list[Value] | InputError) -> dict[str, Value] | InputError:
        if isinstance(row, InputError):
            return row
        if not sheet and any(cell != "" for cell in row[len(columns) :]):
            return InputError(
                f"{place}:{number}: the row has {len(row)} cells but the header has {len(columns)}; "
                "put a cell that holds the separator in quotation marks"
            )
        found = {column: row[at] if at < len(row) else "" for at, column in enumerate(columns)}
        found |= {letter(at): cell for at, cell in enumerate(row) if at >= len(columns) and cell != ""}
        # A column with no name counts only where it has something in it.
        unnamed = (column for column, name in zip(columns, names, strict=True) if name == "" and has_header)
        for column in [column for column in unnamed if found[column] == "" and column not in used]:
            del found[column]
        return {column: unescape_formula(cell) for column, cell in found.items()} if is_ours else found

    body = head[first + has_header :]
    used = {
        columns[at] for _, row in sound[start:] for at, cell in enumerate(row[: len(columns)]) if cell != ""
    }
    sample = [row for row in (by_name(*item) for item in body) if not isinstance(row, InputError)]
    if not sample and (errors := [row for _, row in body if isinstance(row, InputError)]):
        raise errors[0]

    def remaining() -> Iterator[tuple[int, dict[str, Value] | InputError]]:
        for number, row in chain(head, rows):
            if isinstance(row, InputError):
                yield number, row
            elif number < head[first][0]:
                source.skip(f"{place}:{number}: the row stands above the table")
            elif not has_header or row != header:  # joined exports repeat their header
                yield number, by_name(number, row)
            elif number > head[first][0] or not count_names(header, wanted):
                source.skip(f"{place}:{number}: the row is taken for a header")

    shown = [column for column in columns if (column in used or not has_header) and column != STAMP]
    return [_Table(sheet, place, shown, sample, remaining())]


def _column_names(header: Sequence[Value]) -> list[str]:
    """A name of its own for each column: its letter if it has none, and "name (2)" for a repeat."""
    names: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for index, cell in enumerate(header):
        name = base = UNDECODED.sub("?", str(cell)).strip().strip("\ufeff") or letter(index)
        while name in names:
            repeats[base] = repeats.get(base, 1) + 1
            name = f"{base} ({repeats[base]})"
        names[name] = None
    return list(names)
