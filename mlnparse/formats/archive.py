"""The files in a `.zip`, read in memory one at a time. Nothing is written, whatever their names say."""

import io
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePosixPath
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

from mlnparse.errors import InputError
from mlnparse.files import decode, opening
from mlnparse.formats.inputs import CLUTTER, natural
from mlnparse.formats.office import check_size, open_archive, unpacking
from mlnparse.formats.pupils import with_pupils
from mlnparse.formats.source import Source

MAX_UNPACKED_BYTES = 8 * 2**30
MAX_FILE_BYTES = 256 * 2**20

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


class Member:
    """A file in an open archive, with as much of `Path` as the readers use."""

    def __init__(self, archive: ZipFile, entry: ZipInfo, shown: str) -> None:
        self._archive, self._entry, self._shown = archive, entry, shown
        self.suffix = PurePosixPath(shown).suffix

    def __str__(self) -> str:
        return self._shown

    __fspath__ = __str__

    def is_dir(self) -> bool:
        return self._entry.orig_filename.endswith("/")

    def is_file(self) -> bool:
        return not self.is_dir()

    def open(self, mode: str) -> IO[bytes]:
        if self._entry.flag_bits & _ENCRYPTED:
            raise InputError(f"{self}: the archive has a password; unpack it, and name the folder")
        check_size([self._entry], self, MAX_FILE_BYTES)
        with unpacking(self):
            return io.BytesIO(self._archive.read(self._entry))


@contextmanager
def members(source: Source, prefix: str) -> Iterator[list[Source]]:
    """A source for each file and empty folder, named as in the unpacked folder, after `prefix`."""
    with opening(source.path) as stream:
        with unpacking(source.path):
            archive = open_archive(stream, source.path, MAX_UNPACKED_BYTES)
        named = [
            (name, entry)
            for name, entry in zip(_names(archive, source), archive.infolist(), strict=True)
            if not any(CLUTTER.match(part) and part.strip(".") for part in name.split("/"))
        ]
        named.sort(key=lambda pair: [natural(part) for part in pair[0].split("/")])
        sources = []
        for (name, entry), (following, _) in pairwise([*named, ("", ZipInfo())]):
            member: Any = Member(archive, entry, f"{source.path}/{name}")
            if member.is_file() or (name and not following.startswith(f"{name}/")):
                sources.append(replace(source, path=member, name=prefix + name, in_folder=True))
        if not sources:
            raise InputError(f"{source.path}: the archive has no files to read")
        yield with_pupils(sources)


def _names(archive: ZipFile, source: Source) -> list[str]:
    """Windows writes names in its own code page, and macOS in UTF-8 without saying so."""
    entries = archive.infolist()
    names = [entry.orig_filename for entry in entries]
    unmarked = [place for place, entry in enumerate(entries) if not entry.flag_bits & _UTF8_NAME]
    # All at once, since one name is too short to show its encoding.
    raw = "\n".join(" ".join(names[place].split("\n")) for place in unmarked).encode("cp437")
    try:
        decoded = decode(raw, str(source.path)).split("\n")
    except InputError:
        decoded = []  # an odd name is no reason to lose the essays
    for place, name in zip(unmarked, decoded, strict=False):
        names[place] = name
    return [unicodedata.normalize("NFC", name.replace("\\", "/").strip("/")) for name in names]
