"""Reading `.csv` and `.tsv`, whichever separator they really use."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from mlnparse.errors import InputError
from mlnparse.files import MAX_DOCUMENT_BYTES
from mlnparse.formats.columns import count_names

_ONE_COLUMN = "\x1f"
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_SAMPLE_LINES = 200
_MOST_LINES_IN_A_ROW = 50_000
_MOST_BROKEN_QUOTES = 100


def read_cells(
    lines: Iterable[str], name: str, wanted: Sequence[str] = ()
) -> Iterator[tuple[int, list[str] | InputError]]:
    """Each row's cells, or what is wrong with it, and its number as a spreadsheet shows it."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_DOCUMENT_BYTES))
    lines = iter(lines)
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (declared := _SEPARATOR_LINE.fullmatch(sample[0])):
        separator, sample = declared[1], sample[1:]  # Excel gives this line no row
    else:
        separators = ("\t,;|" if name.lower().endswith(".tsv") else ",\t;|") + _ONE_COLUMN
        separator = max(separators, key=lambda separator: _fit(sample, separator, wanted))
    return _rows(chain(sample, lines), separator, name)


def _fit(sample: list[str], separator: str, wanted: Sequence[str]) -> tuple[int, int]:
    """How well a separator splits the lines: into known column names, then into rows of one width."""
    reader = csv.reader(sample, delimiter=separator, skipinitialspace=True)
    rows = [row for row in reader if len(row) > 1 or (row and separator == _ONE_COLUMN)]
    names = max(
        (count_names(row, wanted) for row in rows[: 1 if separator == _ONE_COLUMN else 20]), default=0
    )
    if separator == _ONE_COLUMN:
        return names, 1
    widths = Counter(map(len, rows))
    # Prose has commas too, but the first line of a table of one column does not.
    width, count = max(widths.items(), key=lambda item: item[1], default=(0, 0))
    short = any(len(row) == width and max(map(len, row)) < 200 and not row[1].islower() for row in rows[:20])
    return names, count if short or names or count == len(rows) else 0


def _rows(lines: Iterator[str], separator: str, name: str) -> Iterator[tuple[int, list[str] | InputError]]:
    """Read strictly, since a stray quotation mark would otherwise swallow the rows after it."""
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            if len(taken) > _MOST_LINES_IN_A_ROW:
                raise csv.Error
            yield line

    number, width, broken = 1, 0, 0
    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        row: list[str] | InputError | None
        try:
            row = next(reader, None)
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)
            row = taken[0].rstrip("\r\n").split(separator)
            # Tab-separated exports seldom quote, so there a quotation mark is the writer's own.
            if separator not in ("\t", _ONE_COLUMN) or len(row) < width:
                row = InputError(
                    f"{name}:{number}: a quoted cell is not closed, or has a quotation mark that is not "
                    "doubled; mend the line, or save the table from a spreadsheet"
                )
                if (broken := broken + 1) > _MOST_BROKEN_QUOTES:
                    raise row from None
        if row is None:
            return
        if isinstance(row, list):
            width = width if width > 1 else len(row)
        yield number, row
        number += 1
        taken.clear()
