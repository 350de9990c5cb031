"""Which existing files output may replace: only our own results, with nothing of the user's added."""

from pathlib import Path

from mlnparse.errors import InputError
from mlnparse.formats import jsonl, rsd

DOT_COMMENT = "// id: "


def refuse_foreign(path: Path) -> None:
    """Raise unless `path` is missing, empty, a device or an earlier result in any format."""
    if path.is_file() and path.stat().st_size and not _is_ours(path):
        raise InputError(
            f"{path} exists and is not a result as mlnparse wrote it, so replacing it could lose your work; "
            "give -o a new name, or delete the file first"
        )


def _is_ours(path: Path) -> bool:
    with path.open("rb") as stream:
        head = stream.read(4096)
        if head.startswith(jsonl.RECORD_START.encode()):
            # Records that were labelled for training start the same way, but hold no inference.
            return b'"inference"' in head + stream.readline()
    if head.startswith(b"PK\3\4"):
        from mlnparse.formats import xlsx_writer

        return xlsx_writer.is_untouched(path)
    if head.startswith(b'\xef\xbb\xbf"id",'):
        from mlnparse.formats import csv_writer

        return csv_writer.is_untouched(path)
    from mlnparse.report import html, terminal

    text = head.decode("utf-8", "replace")
    return text.startswith((html.OPENING, rsd.NEW_DOCUMENT, DOT_COMMENT)) or terminal.is_view(text)
