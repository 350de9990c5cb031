"""Reading the sheets of an `.xlsx` file."""

import datetime
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from mlnparse.files import opening
from mlnparse.formats.columns import Value
from mlnparse.formats.office import open_archive, unpacking

MAX_UNPACKED_BYTES = 1024 * 2**20
MAX_ROWS = 2**20  # Excel's own

_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f]|005[Ff])_")


@contextmanager
def open_sheets(path: Path) -> Iterator[dict[str, tuple[bool, Iterator[tuple[int, list[Value]]]]]]:
    """For each sheet's name, whether it is visible and its rows with their numbers."""
    with opening(path) as stream:
        with unpacking(path), warnings.catch_warnings(action="ignore"):
            open_archive(stream, path, MAX_UNPACKED_BYTES)
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield {
                sheet.title: (sheet.sheet_state == "visible", _rows(sheet, path)) for sheet in book.worksheets
            }


def _rows(sheet: Any, path: Path) -> Iterator[tuple[int, list[Value]]]:
    # Some programs write a wrong size for the sheet, which openpyxl would cut it to.
    sheet.reset_dimensions()
    rows = enumerate(islice(sheet.iter_rows(), MAX_ROWS), 1)
    while True:
        # openpyxl warns of every feature that it skips, such as a drop-down list.
        with unpacking(path), warnings.catch_warnings(action="ignore"):
            batch = [(number, [_value(cell) for cell in row]) for number, row in islice(rows, 100)]
        if not batch:
            return
        yield from batch


def _value(cell: Any) -> Value:
    """The cell as the sheet shows it, but for the digits that a format rounds away."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and math.isfinite(value):
        if value != int(value):
            return value
        is_padded = len(cell.number_format) > 1 and not cell.number_format.strip("0")
        return str(int(value)).zfill(len(cell.number_format)) if is_padded else int(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)
