"""What to do with a file of a folder or archive that no reader takes: it fails, or is skipped, by name."""

import os
import re
from pathlib import Path

from mlnparse.destination import BACKUP
from mlnparse.errors import InputError
from mlnparse.files import opening
from mlnparse.formats.inputs import is_microtext
from mlnparse.formats.source import Source

# Essays may well be in these. Each with what to save it as.
_UNREAD = dict.fromkeys((".doc", ".odt", ".rtf", ".pages", ".jtd", ".gdoc", ".wps"), ".docx or .txt")
_UNREAD |= dict.fromkeys((".xls", ".ods", ".numbers", ".gsheet"), ".xlsx or .csv")
_UNREAD |= dict.fromkeys((".7z", ".rar", ".lzh", ".gz", ".tgz", ".tar"), ".zip")
_PICTURES = (".jpg", ".jpeg", ".png", ".heic", ".heif", ".gif", ".bmp", ".tif", ".tiff", ".webp")
_SIGNATURES = {
    b"%PDF": ".pdf",
    b"PK\3\4": ".docx",
    b"\xff\xd8\xff": ".jpg",
    b"\x89PNG": ".png",
    b"{\\rtf": ".rtf",
}
_NOTES = re.compile(r"(?:readme|licen[cs]e)(?:\.\w+)?", re.IGNORECASE)


def suffix_of(source: Source) -> str:
    """In lower case. Uploads often lose theirs, and "J. Smith" has none: then the first bytes decide."""
    suffix = source.path.suffix.lower()
    if re.fullmatch(r"\.[a-z0-9]{1,8}", suffix) and not suffix[1:].isdigit():
        return suffix
    if not source.path.is_file():
        return ""
    with opening(source.path) as stream:
        start = stream.read(8)
    return next((own for signature, own in _SIGNATURES.items() if start.startswith(signature)), ".txt")


def refuse_unreadable(source: Source, suffix: str) -> None:
    """Raise for a file that may well hold an essay, in a form that cannot be read."""
    if suffix in _PICTURES:
        raise InputError(f"{source.path}: this is a photo or a scan, not text; ask for the typed essay")
    if suffix in _UNREAD:
        raise InputError(f"{source.path}: {suffix} files are not read; save it as {_UNREAD[suffix]}")


def reason_to_skip(source: Source, suffix: str, is_read: bool) -> str | None:
    """Why a file that the user did not name is no essay. What a pupil handed in fails instead."""
    path = source.path
    if BACKUP.fullmatch(os.path.basename(path)):
        return "it is a backup"
    if path.is_dir() and suffix not in _UNREAD:
        if source.pupil:
            raise InputError(f"{path}: the folder has no files to read")
        return "the folder is empty, a link or an earlier result"
    if _NOTES.fullmatch(os.path.basename(path)) and not source.pupil:
        return "it is a note on the files"
    refuse_unreadable(source, suffix)
    if suffix in (".html", ".htm") and path.is_file():
        with opening(path) as stream:
            if b"<!-- mlnparse report -->" in stream.read(64):
                return "it is an earlier result"
    if suffix in (".json", ".xml"):
        is_read = isinstance(path, Path) and is_microtext(path)
    if suffix and not is_read:
        if source.pupil:
            raise InputError(f"{path}: {suffix} files are not read; save it as .docx or .txt")
        return f"{suffix} files in a folder are not read"
    return None
