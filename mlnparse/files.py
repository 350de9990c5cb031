"""Reading a user's text file, and writing a file or folder whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlnparse.errors import InputError

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "euc_jis_2004", "cp1252"]


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Turn the bytes of the file called `name` into text, line ends unchanged."""
    if not data:
        return ""
    if encoding is None:
        import chardet

        encoding = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data))["encoding"]
    if encoding is None:
        raise InputError(f"{name}: this is a binary file, not text; save it as UTF-8 text")
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{name}: cannot be read as {encoding} ({error}); save it as UTF-8") from None


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """Read a text file in any of the encodings that people save Japanese and English in."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return decode(data, str(path), encoding)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write a file or folder at; it takes the place of `path` only if the block ends well."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}.", dir=target.parent))
    try:
        yield scratch / "new"
        if target.is_dir() and (scratch / "new").is_dir():
            target.rename(scratch / "old")
        (scratch / "new").replace(target)
    finally:
        if (scratch / "old").exists() and not target.exists():
            (scratch / "old").rename(target)
        shutil.rmtree(scratch)
