"""Writing documents one at a time, so that what is finished survives a stop."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from mlnparse.destination import Destination, writing
from mlnparse.errors import InputError
from mlnparse.formats.inputs import MANIFEST
from mlnparse.formats.journal import Journal, json_lines
from mlnparse.formats.source import Failure, Item
from mlnparse.formats.stamps import Stamp
from mlnparse.text.document import Document
from mlnparse.text.plain import visible
from mlnparse.text.record import STAMP

_UNSAFE_IN_NAME = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*\ud800-\udfff]|^[.~ -]|[. ]$')
_RESERVED_ON_WINDOWS = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)
_INPUT_SUFFIX = re.compile(r"\.(?:txt|md|docx|pdf|html?|rs3|rs4|rsd|xml)$", re.IGNORECASE)


class Job(NamedTuple):
    """Where and how to write. The writer releases the `destination`; None is standard output."""

    destination: Destination | None
    resume: bool
    stamp: Stamp
    locale: str


def _stamped(document: Document) -> str:
    """What a result is made from: new corrections make another text."""
    return document.text + (json.dumps(document.to_dict()["corrections"]) if document.corrections else "")


class Writer:
    """Takes documents in order. `done` counts the ids that a resumed output held when it was opened."""

    resumable = True

    def __init__(self, job: Job, journal: Path | None) -> None:
        self._job, self.path = job, job.destination.path if job.destination else None
        self.resumable &= job.destination is not None and not job.destination.is_device
        self.done: Counter[str] = Counter()
        # How many documents `unfinished` has passed over; and whether some result's model is unknown.
        self.kept, self.unchecked = 0, False
        # By id, which may repeat: the digest of each text held, in order, or None for a row that failed.
        self._texts: defaultdict[str, list[str | None]] = defaultdict(list)
        self._journal: Journal[Any] = Journal(journal, job.destination if journal == self.path else None)

    def unfinished(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items that the output does not hold yet. It is an error if it holds another text by that id."""
        for item in items:
            held = self._texts.get(visible(item.id or ""))
            if not held or held[0] is None or isinstance(item, Failure):
                if held and held[0] is None:
                    del held[0]
                yield item
            elif same := [digest for digest in (Stamp().of(_stamped(item)).text, "") if digest in held]:
                held.remove(same[0])
                self.kept += 1
            else:
                raise self._differs(f"another text for {item.id}")

    def write(self, document: Document) -> None:
        """Add a document. It is in the output when this returns."""
        with writing(self.path or "standard output"):
            self._write(document, str(self._job.stamp.of(_stamped(document))) if self.resumable else "")

    def write_failure(self, failure: Failure) -> None:
        """Keep the place of a document that failed. Only tables and reports do."""

    def close(self) -> None:
        """Finish the output. If there was no document to write, an older output stays as it is."""
        with writing(self.path or "standard output"):
            try:
                self._finish()
            finally:
                self._journal.close()
                if self._job.destination:
                    self._job.destination.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _hold(self, name: str, stamp: Stamp) -> None:
        """Note a result that a resumed output holds."""
        for part, what in (
            ("model", "another model"),
            ("rules", "other rules"),
            ("options", "other options"),
        ):
            then, now = getattr(stamp, part), getattr(self._job.stamp, part)
            if then and now and then != now:
                raise self._differs(f"results made with {what}")
        self.unchecked |= not stamp.model
        self.done[name] += 1
        self._texts[visible(name)].append(stamp.text)

    def _differs(self, what: str) -> InputError:
        return InputError(
            f"{self.path}: cannot resume, since it holds {what}; "
            "run without --resume, which keeps it as a backup, or write elsewhere"
        )

    def _write(self, document: Document, stamp: str) -> None:
        raise NotImplementedError

    def _finish(self) -> None:
        if self._journal.size:
            self._journal.append("")  # drops a half-written tail even if nothing was left to do


class StreamWriter(Writer):
    """Documents one after another in one file.

    `render` is given a document, its stamp and whether it is the first. `scan` finds the ids and stamps in
    what it wrote; without that the file cannot be resumed. `render_failure` keeps the place of a failure.
    """

    def __init__(
        self,
        job: Job,
        render: Callable[[Document, str, bool], str],
        scan: Callable[[IO[bytes]], Iterator[tuple[str, Stamp]]] | None,
        render_failure: Callable[[Failure], str] = lambda failure: "",
    ) -> None:
        self._render, self.resumable = render, scan is not None
        self._render_failure, self._waiting = render_failure, ""
        super().__init__(job, job.destination.path if job.destination else None)
        if job.resume:
            if scan is None:
                raise InputError("this format cannot be resumed; write json, csv, xlsx or html")
            for name, stamp in self._journal.recover(scan):
                self._hold(name, stamp)

    def write_failure(self, failure: Failure) -> None:
        self._waiting += self._render_failure(failure)
        # Failures alone are no reason to replace an earlier result.
        if self._waiting and self._journal.size:
            with writing(self.path or "standard output"):
                self._journal.append(self._waiting)
            self._waiting = ""

    def _write(self, document: Document, stamp: str) -> None:
        self._journal.append(self._render(document, stamp, not self._journal.size) + self._waiting)
        self._waiting = ""


class FolderWriter(Writer):
    """Files named after each document's id. `render` gives their contents by suffix."""

    def __init__(self, job: Job, folder: Destination, render: Callable[[Document], dict[str, str]]) -> None:
        path = folder.path
        super().__init__(job, path / MANIFEST)
        if path.exists() and not (path / MANIFEST).exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(
                f"{path} is in use; this format writes a file for each document, so name a new folder"
            )
        self._folder, self._render = folder, render
        self._taken: Counter[str] = Counter()
        for entry in self._journal.recover(json_lines) if job.resume else ():
            self._hold(entry["id"], Stamp.find(json.dumps(entry)))
            self._stem(entry["id"])

    def _write(self, document: Document, stamp: str) -> None:
        files = self._render(document)
        self._journal.append("")  # marks the folder as ours before anything else is in it
        stem = self._stem(document.id or "")
        for suffix, content in files.items():
            with self._folder.replacing(self._folder.path / (stem + suffix)) as scratch:
                scratch.write_bytes(content.encode("utf-8", "backslashreplace"))
        self._journal.append(json.dumps({"id": document.id or "", "file": stem, STAMP: stamp}) + "\n")

    def _stem(self, name: str) -> str:
        """A file name that is safe on every system, stays in the folder and is no other document's."""
        base = _UNSAFE_IN_NAME.sub("_", _INPUT_SUFFIX.sub("", name)[:60]) or "document"
        stem = base = f"_{base}" if _RESERVED_ON_WINDOWS.match(base) else base
        while self._taken[stem.casefold()]:
            self._taken[base.casefold()] += 1
            stem = f"{base}-{self._taken[base.casefold()]}"
        self._taken[stem.casefold()] += 1
        return stem
