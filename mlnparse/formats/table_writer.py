"""What CSV and xlsx output share: a row for every document, so that the rows line up with the input's."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from mlnparse.formats.columns import Value
from mlnparse.formats.journal import writing
from mlnparse.formats.rows import ERROR, failure_row, to_row
from mlnparse.formats.source import Failure, Item
from mlnparse.formats.writers import Writer
from mlnparse.text.document import Document
from mlnparse.text.plain import visible

Cells = dict[str, Value]


class TableWriter(Writer):
    """A resumed job tries the failed rows again. `_retried` holds their new cells, by row from 0."""

    def __init__(self, path: Path | None, journal: Path) -> None:
        super().__init__(path, journal)
        self._retried: dict[int, Cells] = {}
        self._held: Counter[str] = Counter()
        self._old_rows = 0
        # Ids may repeat, so a failed row is known by its id and by how many rows had that id before it.
        self._failed: set[tuple[str, int]] = set()
        self._places: defaultdict[str, deque[int]] = defaultdict(deque)
        self._waiting: list[Cells] = []

    def unfinished(self, items: Iterable[Item]) -> Iterator[Item]:
        seen: Counter[str] = Counter()
        for item in items:
            name = visible(item.id or "")
            turn = seen[name]
            if turn < self._held[name]:
                seen[name] += 1
            if turn >= self._held[name] or (name, turn) in self._failed:
                yield item

    def write_failure(self, failure: Failure) -> None:
        self._waiting.append(failure_row(failure))
        # Failures alone are no reason to replace an earlier result.
        if self._journal.size:
            with writing(self.path or "standard output"):
                self._flush()

    def _write(self, document: Document) -> None:
        self._waiting.append(to_row(document))
        self._flush()

    def _flush(self) -> None:
        rows, self._waiting = self._waiting, []
        for row in rows:
            if places := self._places.get(str(row["id"])):
                self._retried[places.popleft()] = row
            else:
                self._append(row)

    def _recovered(self, row: Cells) -> None:
        """Note the next row of a resumed output."""
        name = str(row.get("id", ""))
        if row.get(ERROR):
            self._failed.add((name, self._held[name]))
            self._places[name].append(self._old_rows)
        else:
            self.done[name] += 1
        self._held[name] += 1
        self._old_rows += 1

    def _append(self, row: Cells) -> None:
        raise NotImplementedError
