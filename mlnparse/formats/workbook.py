"""Reading the sheets of an `.xlsx` file."""

import datetime
import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EMPTY_CELL
from openpyxl.utils.datetime import from_excel

from mlnparse.errors import InputError
from mlnparse.files import opening
from mlnparse.formats.columns import Value
from mlnparse.formats.office import open_archive, unpacking

MAX_UNPACKED_BYTES = 1024 * 2**20
MAX_ROWS = 2**20  # Excel's own

_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f]|005[Ff])_")
# Japanese, Chinese and Korean Excel's own date formats, which openpyxl does not know by their numbers.
_DATE_FORMATS = {27, 28, 29, 30, 31, 34, 35, 36, *range(50, 59)}

Rows = Iterator[tuple[int, list[Value] | InputError]]


@contextmanager
def open_sheets(path: Path) -> Iterator[dict[str, tuple[bool, Rows]]]:
    """For each sheet's name, whether it is visible and its rows with their numbers."""
    with opening(path) as stream:
        with unpacking(path), warnings.catch_warnings(action="ignore"):
            archive = open_archive(stream, path, MAX_UNPACKED_BYTES)
            main = (archive.read(name) for name in archive.namelist() if name.endswith("/workbook.xml"))
            if b'"http://purl.oclc.org/ooxml/spreadsheetml/main"' in next(main, b""):
                raise InputError(
                    f"{path}: Strict Open XML is not read; save it as an ordinary Excel Workbook (.xlsx)"
                )
            load = cache(partial(openpyxl.load_workbook, stream, read_only=True, keep_links=False))
            sheets = load(data_only=True).worksheets
        yield {sheet.title: (sheet.sheet_state == "visible", _rows(sheet, load, path)) for sheet in sheets}


def _rows(sheet: Any, load: Callable[..., Any], path: Path) -> Rows:
    def numbered(data_only: bool) -> Iterator[tuple[int, Any]]:
        own = load(data_only=data_only)[sheet.title]
        # Some programs write a wrong size for the sheet, which openpyxl would cut it to.
        own.reset_dimensions()
        yield from enumerate(islice(own.iter_rows(), MAX_ROWS), 1)

    rows, formulas = numbered(True), numbered(False)

    def values(number: int, row: Any) -> list[Value] | InputError:
        # A cell that is stored without a value may be a formula that no spreadsheet has worked out.
        blank = [at for at, cell in enumerate(row) if cell.value is None and cell is not EMPTY_CELL]
        written = next(cells for at, cells in formulas if at == number) if blank else ()
        for at in (at for at in blank if written[at].data_type == "f" and row[at].data_type == "n"):
            return InputError(
                f"{path}: {sheet.title}!{row[at].coordinate} is a formula with no stored value; "
                "open the workbook in a spreadsheet and save it"
            )
        return [_value(cell) for cell in row]

    while True:
        # openpyxl warns of every feature that it skips, such as a drop-down list.
        with unpacking(path), warnings.catch_warnings(action="ignore"):
            batch = [(number, values(number, row)) for number, row in islice(rows, 100)]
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
    if isinstance(value, int | float) and cell.style_array.numFmtId in _DATE_FORMATS and 1 <= value < 2e6:
        value = from_excel(value, cell.parent.parent.epoch)
    if isinstance(value, int | float) and math.isfinite(value):
        if value != int(value):
            return value
        is_padded = len(cell.number_format) > 1 and not cell.number_format.strip("0")
        return str(int(value)).zfill(len(cell.number_format)) if is_padded else int(value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return str(value)
