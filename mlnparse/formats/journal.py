"""A file that grows a whole entry at a time, so that a stopped job can be taken up again."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

from mlnparse.destination import Destination
from mlnparse.errors import InputError

Entry = TypeVar("Entry")


def not_resumable(path: Path) -> InputError:
    """The error for `--resume` on a file that is not the output of this kind of job."""
    return InputError(
        f"{path}: cannot resume, since this is not mlnparse's output in this format; write elsewhere"
    )


class Journal(Generic[Entry]):
    """Appends to a file, or to standard output if `path` is None. It touches nothing before that.

    The first entry replaces what was there, by the rule of the `destination`, unless that was recovered.
    """

    def __init__(self, path: Path | None, destination: Destination | None = None) -> None:
        self.path, self._destination = path, destination
        self.size, self._owed = 0, ""
        self._stream: IO[bytes] | None = None

    def recover(self, scan: Callable[[IO[bytes]], Iterator[Entry]]) -> Iterator[Entry]:
        """The whole entries already there. `scan` yields each when it has read just to its end."""
        if self.path is not None and self.path.is_file():
            self._destination = None
            with self.path.open("rb") as stream:
                try:
                    for entry in scan(stream):
                        self.size = stream.tell()
                        yield entry
                    stream.seek(max(self.size - 1, 0))
                    # An editor may have saved a corrected last record without its line end.
                    self._owed = "\n" if self.size and stream.read(1) != b"\n" else ""
                except (ValueError, KeyError, TypeError, RecursionError):
                    raise not_resumable(self.path) from None

    def append(self, text: str) -> None:
        """Write all of the text or, if the disk is full, none of it."""
        data, self._owed = (self._owed + text).encode("utf-8", "backslashreplace"), ""
        if self.path is None:
            sys.stdout.flush()
            # As bytes, so that Windows leaves the line ends alone.
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
            self.size += len(data)
            return
        if self._stream is None:
            if self._destination and not self._destination.is_device:
                with self._destination.replacing(self.path) as scratch:
                    scratch.write_bytes(data)
                self._destination, self.size, data = None, len(data), b""
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._stream = self.path.open("ab", buffering=0)
            if self._destination is None:
                self._stream.truncate(self.size)
        try:
            written = 0
            while written < len(data):
                written += self._stream.write(data[written:])
            self.size += written
        except OSError:
            with suppress(OSError):
                self._stream.truncate(self.size)
            raise

    def close(self) -> None:
        """Put what was written on the disk. A later `append` carries on."""
        stream, self._stream = self._stream, None
        if stream is not None:
            with stream, suppress(OSError):  # pipes and devices cannot be synced
                os.fsync(stream.fileno())


def json_lines(stream: IO[bytes], start: str = "{") -> Iterator[Any]:
    """Scan a journal of JSON lines, each of which begins with `start`."""
    for line in iter(stream.readline, b""):
        # A power cut can leave zeros where the last entry was to go.
        if not start.encode().startswith(line[: len(start)].rstrip(b"\0")):
            raise ValueError
        try:
            yield json.loads(line)
        except ValueError:
            if line.endswith(b"\n"):
                raise
