"""What `.docx` and `.xlsx` share: a zip archive, which must not unpack to more than a limit."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from mlnparse.errors import InputError, LimitError, MlnparseError

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# Real documents shrink by 3 to 50 times; a small file that swells past this is built to exhaust memory.
_MOST_SHRINKAGE, _ALWAYS_SAFE = 400, 8 * 2**20


@contextmanager
def unpacking(path: Path) -> Iterator[None]:
    """Turn whatever a damaged archive makes the zip, XML and spreadsheet libraries raise into one error."""
    try:
        yield
    except MlnparseError:
        raise
    except Exception as error:
        reason = str(error).partition("\n")[0][:80] or type(error).__name__
        raise InputError(
            f"{path}: this is damaged, or no {path.suffix} file ({reason}); open it and save it again"
        ) from None


def open_archive(stream: IO[bytes], path: Path, limit: int) -> zipfile.ZipFile:
    """The archive, if all but its pictures and other media unpack to `limit` bytes at the most."""
    signature = stream.read(4)
    if not signature:
        raise InputError(f"{path}: the file is empty")
    if signature == _OLE_SIGNATURE:
        raise InputError(
            f"{path}: this has a password or is in Office's old format; "
            f"save it as {path.suffix} without a password"
        )
    archive = zipfile.ZipFile(stream)
    check_size([part for part in archive.infolist() if "/media/" not in part.filename], path, limit)
    return archive


def check_size(parts: list[zipfile.ZipInfo], path: Path, limit: int) -> None:
    """Refuse parts that unpack to too much. zipfile never yields more than a part's declared size."""
    size, packed = sum(part.file_size for part in parts), sum(part.compress_size for part in parts)
    limit = min(limit, max(_MOST_SHRINKAGE * packed, _ALWAYS_SAFE))
    if size > limit:
        raise LimitError(
            f"{path} unpacks to {size // 2**20} MB, past the limit of {limit // 2**20} MB; split it up"
        )
