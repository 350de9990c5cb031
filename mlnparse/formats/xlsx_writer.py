"""Results as an Excel workbook. Rows go to a journal beside it, from which it is built at the end."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import reduce
from hashlib import sha256
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font

from mlnparse.errors import InputError, LimitError
from mlnparse.files import opening, replacing
from mlnparse.formats.columns import Value, letter
from mlnparse.formats.journal import json_lines, not_resumable
from mlnparse.formats.office import open_archive, unpacking
from mlnparse.formats.rows import guard, is_result_header, merge_columns
from mlnparse.formats.table import read_rows
from mlnparse.formats.table_writer import Cells, TableWriter
from mlnparse.formats.workbook import MAX_ROWS, MAX_UNPACKED_BYTES, open_sheets

# A cell holds 32,767 UTF-16 units, of which a character may take two.
_CELL_LENGTH = 16_000
_MAX_COLUMNS = 2**14
_LOOKS_ESCAPED = re.compile("_(?=x[0-9A-Fa-f]{4}_)")
# A number that reads back as it was typed: "007" and "1.50" stay text.
_PLAIN_NUMBER = re.compile(r"(?:0|[1-9][0-9]{0,9})(?:\.[0-9]{0,4}[1-9])?")
# With a digest of the cells, in the workbook's properties.
_SEAL = "mlnparse:"
_ADDITIONS = ("comments", "drawings", "media")
_WIDE_COLUMNS = ("thesis", "feedback", "key_units", "error", "text")


class XlsxWriter(TableWriter):
    """One row a document. Text too long for a cell goes on in further columns: "text (2)"."""

    def __init__(self, path: Path, resume: bool) -> None:
        self._book, self._rows = path, path.with_name(f".{path.name}.partial")
        super().__init__(path, self._rows)
        self._columns: list[str] = []
        self._count = 0
        if resume and not self._rows.exists() and path.exists():
            self._reopen()
        for row in self._journal.recover(json_lines) if resume else ():
            self._recovered(row)
            self._count_in(row)

    def _reopen(self) -> None:
        with replacing(self._rows) as scratch, scratch.open("w", encoding="ascii") as journal:
            for _, cells in read_rows(self._book):
                if not is_result_header(cells):
                    raise not_resumable(self._book)
                journal.write(json.dumps(cells) + "\n")

    def _count_in(self, row: dict[str, Value]) -> None:
        columns = merge_columns(self._columns, row)
        if self._count + 1 >= MAX_ROWS or len(columns) > _MAX_COLUMNS:
            raise LimitError(
                f"{self._book}: the results have more rows or columns than a sheet; write csv or json"
            )
        self._columns, self._count = columns, self._count + 1

    def _append(self, row: Cells) -> None:
        row = dict(_split_long_cells(row))
        self._count_in(row)
        self._journal.append(json.dumps(row, ensure_ascii=False) + "\n")

    def _finish(self) -> None:
        if not self._journal.size:
            return
        super()._finish()
        self._journal.close()
        retried = {place: dict(_split_long_cells(row)) for place, row in self._retried.items()}
        self._columns = reduce(merge_columns, retried.values(), self._columns)
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet("results")
        sheet.freeze_panes = "B2"
        sheet.auto_filter.ref = f"A1:{letter(len(self._columns) - 1)}{self._count + 1}"
        for index, column in enumerate(self._columns):
            sheet.column_dimensions[letter(index)].width = 50 if column in _WIDE_COLUMNS else 16
        header = [_text_cell(sheet, column) for column in self._columns]
        for cell in header:
            cell.font = Font(bold=True)
        sheet.append(header)
        digest = sha256(_essence(self._columns))
        with self._rows.open("rb") as stream:
            for place, old in enumerate(json_lines(stream)):
                row = retried.get(place, old)
                cells = [_cell(sheet, column, row.get(column, "")) for column in self._columns]
                digest.update(_essence(row.get(column, "") for column in self._columns))
                sheet.append(cells)
        book.properties.identifier = _SEAL + digest.hexdigest()
        with replacing(self._book) as scratch:
            book.save(scratch)
        self._rows.unlink()
        self._journal.size = 0


def is_untouched(path: Path) -> bool:
    """Whether a workbook holds the cells that we wrote, and no other sheet, cell, note or chart."""
    try:
        with opening(path) as stream, unpacking(path):
            archive = open_archive(stream, path, MAX_UNPACKED_BYTES)
            properties = archive.read("docProps/core.xml")
            has_additions = any(word in name for name in archive.namelist() for word in _ADDITIONS)
        if has_additions or _SEAL.encode() not in properties:
            return False
        with open_sheets(path) as sheets:
            digest = sha256()
            for _, cells in next(iter(sheets.values()))[1]:
                digest.update(_essence(cells))
            return len(sheets) == 1 and (_SEAL + digest.hexdigest()).encode() in properties
    except InputError:
        return False


def _essence(cells: Iterable[Value]) -> bytes:
    """A row without what saving may change: empty cells at its end, white space, a number's type."""
    texts = ("".join(cell.split()) if isinstance(cell, str) else f"{cell:.15g}" for cell in cells)
    line = "\t".join(texts).rstrip("\t")
    return (line and line + "\n").encode("utf-8", "backslashreplace")


def _split_long_cells(row: dict[str, Value]) -> Iterator[tuple[str, Value]]:
    for column, value in row.items():
        if not isinstance(value, str) or len(value) <= _CELL_LENGTH:
            yield column, value
            continue
        for part, start in enumerate(range(0, len(value), _CELL_LENGTH), 1):
            yield (column if part == 1 else f"{column} ({part})"), value[start : start + _CELL_LENGTH]


def _cell(sheet: Any, column: str, value: Value) -> Any:
    if not isinstance(value, str):
        return value
    if column not in ("id", "text") and _PLAIN_NUMBER.fullmatch(value):
        return float(value) if "." in value else int(value)
    return _text_cell(sheet, value) if value else None


def _text_cell(sheet: Any, text: str) -> Any:
    """A cell that is text whatever it starts with, and stays so when it is edited."""
    cell = WriteOnlyCell(sheet, _LOOKS_ESCAPED.sub("_x005F_", re.sub("\r\n?", "\n", text)))
    cell.data_type = "s"
    if guard(text) != text:
        cell.quotePrefix = True
    return cell
