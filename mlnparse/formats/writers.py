"""Writing documents one at a time, so that what is finished survives a stop."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, Self

from mlnparse.errors import InputError
from mlnparse.files import replacing
from mlnparse.formats.inputs import MANIFEST
from mlnparse.formats.journal import Journal, json_lines, writing
from mlnparse.formats.source import Failure, Item
from mlnparse.text.document import Document
from mlnparse.text.plain import visible

_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*\ud800-\udfff]|^[.~ -]|[. ]$')
_RESERVED_ON_WINDOWS = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)
_INPUT_SUFFIX = re.compile(r"\.(?:txt|md|docx|rs3|rs4|rsd|xml)$", re.IGNORECASE)


class Writer:
    """Takes documents in order. `done` counts the ids that a resumed output held when it was opened."""

    resumable = True

    def __init__(self, path: Path | None, journal: Path | None) -> None:
        self.path = path
        self.done: Counter[str] = Counter()
        self._journal: Journal[Any] = Journal(journal)

    def unfinished(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items that the output does not hold yet. Of those that share an id, it holds the first."""
        left = self.done.copy()
        for item in items:
            # An output may hold an id with its control characters spelled out.
            name = item.id if item.id and item.id in left else visible(item.id or "")
            if isinstance(item, Document) and left[name] > 0:
                left[name] -= 1
            else:
                yield item

    def write(self, document: Document) -> None:
        """Add a document. It is in the output when this returns."""
        with writing(self.path or "standard output"):
            self._write(document)

    def write_failure(self, failure: Failure) -> None:
        """Keep the place of a document that failed. Only tables do."""

    def close(self) -> None:
        """Finish the output. If there was no document to write, an older output stays as it is."""
        with writing(self.path or "standard output"):
            try:
                self._finish()
            finally:
                self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _write(self, document: Document) -> None:
        raise NotImplementedError

    def _finish(self) -> None:
        if self._journal.size:
            self._journal.append("")  # drops a half-written tail even if nothing was left to do


class StreamWriter(Writer):
    """Documents one after another in one file.

    `scan` finds the ids in what `render` wrote; without it the file cannot be resumed. `before` gives what
    stands before a document, given whether it is the first.
    """

    def __init__(
        self,
        path: Path | None,
        resume: bool,
        render: Callable[[Document], str],
        scan: Callable[[IO[bytes]], Iterator[str]] | None,
        before: Callable[[Document, bool], str] = lambda document, first: "",
    ) -> None:
        super().__init__(path, path)
        self._render, self._before, self.resumable = render, before, scan is not None
        if resume:
            if scan is None:
                raise InputError("this format cannot be resumed; write json, csv, xlsx or html")
            self.done.update(self._journal.recover(scan))

    def _write(self, document: Document) -> None:
        self._journal.append(self._before(document, not self._journal.size) + self._render(document))


class FolderWriter(Writer):
    """Files named after each document's id. `render` gives their contents by suffix."""

    def __init__(self, path: Path, resume: bool, render: Callable[[Document], dict[str, str]]) -> None:
        super().__init__(path, path / MANIFEST)
        if path.exists() and not (path / MANIFEST).exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(
                f"{path} is in use; this format writes a file for each document, so name a new folder"
            )
        self._folder, self._render = path, render
        self._taken: Counter[str] = Counter()
        for entry in self._journal.recover(json_lines) if resume else ():
            self.done[entry["id"]] += 1
            self._stem(entry["id"])

    def _write(self, document: Document) -> None:
        files = self._render(document)
        self._journal.append("")  # marks the folder as ours before anything else is in it
        stem = self._stem(document.id or "")
        for suffix, content in files.items():
            with replacing(self._folder / (stem + suffix)) as scratch:
                scratch.write_bytes(content.encode("utf-8", "backslashreplace"))
        self._journal.append(json.dumps({"id": document.id or "", "file": stem}) + "\n")

    def _stem(self, name: str) -> str:
        """A file name that is safe on every system, stays in the folder and is no other document's."""
        base = _UNSAFE_IN_NAME.sub("_", _INPUT_SUFFIX.sub("", name)[:60]) or "document"
        stem = base = f"_{base}" if _RESERVED_ON_WINDOWS.match(base) else base
        while self._taken[stem.casefold()]:
            self._taken[base.casefold()] += 1
            stem = f"{base}-{self._taken[base.casefold()]}"
        self._taken[stem.casefold()] += 1
        return stem
