"""Records, one a line. A file that is one indented record, or one array of them, is read too."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from mlnparse.errors import InputError
from mlnparse.files import MAX_DOCUMENT_BYTES, UNDECODED, read_lines, too_large
from mlnparse.formats.source import Failure, Item, Source
from mlnparse.text.document import Document
from mlnparse.text.record import STAMP

RECORD_START = '{"format_version"'

_WHOLE_FILE = re.compile(r"\s*(?:[\[{]\s*$|\[\s*\{)")
# JSON lets these stand as they are, but terminals act on some and `str.splitlines` breaks at others.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
# Data frames write a gap as NaN, and people paste tabs into strings.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None, strict=False)
_DEEPEST = 50


def read(source: Source, lines: Iterable[str] | None = None) -> Iterator[Item]:
    """A document for each record. One without an id is called FILE:LINE."""
    numbered = enumerate(read_lines(source.path, source.encoding) if lines is None else lines, 1)
    filled = (
        (number, line.lstrip("\ufeff")) for number, line in numbered if line.strip("\ufeff\x1a \t\r\n\u3000")
    )
    first = next(filled, None)
    if first is None:
        raise InputError(f"{source.path}: the file is empty")
    if _WHOLE_FILE.match(first[1]):
        whole = _load(_join(chain([first], filled), source), str(source.path))
        for number, record in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield _document(record, source, number)
        return
    for number, line in chain([first], filled):
        try:
            record = _load(line, f"{source.path}:{number}")
        except InputError as error:
            yield Failure(f"{source.name}:{number}", error)
        else:
            yield _document(record, source, number)


def render(document: Document, stamp: str = "") -> str:
    """The document's record as one line."""
    record = document.to_dict() | ({STAMP: stamp} if stamp else {})
    line = json.dumps(record, ensure_ascii=False, default=_plain)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, and whatever else a caller has put in `meta` or `facts`."""
    return (
        value.tolist() if hasattr(value, "tolist") else dict(value) if hasattr(value, "keys") else str(value)
    )


def _join(lines: Iterable[tuple[int, str]], source: Source) -> str:
    pieces, size = [], 0
    for _, line in lines:
        pieces.append(line)
        if (size := size + len(line)) > MAX_DOCUMENT_BYTES:
            raise too_large(f"{source.path}, which is not one record a line,", MAX_DOCUMENT_BYTES)
    return "".join(pieces)


def _load(text: str, place: str) -> Any:
    if not text.isascii() and UNDECODED.search(text):
        raise InputError(
            f"{place}: some bytes are not in the file's encoding; save it as UTF-8 or give --encoding"
        )
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        reason = "nested too deeply" if isinstance(error, RecursionError) else str(error)[:100]
        raise InputError(
            f'{place}: this is not JSON ({reason}); write one {{"text": "..."}} a line'
        ) from None


def _document(record: Any, source: Source, number: int) -> Item:
    name = f"{source.name}:{number}"
    try:
        if isinstance(record, dict):
            record = _rename(_rename(record, source.id_column, "id"), source.text_column, "text")
            if type(record.get("id")) in (str, int) and record["id"] != "":
                name = UNDECODED.sub("?", str(record["id"]))
        document = Document.from_dict(record)
        _check_depth([document.meta, document.facts])
    except InputError as error:
        return Failure(name, type(error)(f"{source.path}:{number}: {error}"))
    if not document.text.strip():
        return Failure.of(
            replace(document, id=name), InputError(f"{source.path}:{number}: the text is empty")
        )
    return document if document.id else replace(document, id=name)


def _rename(record: dict[str, Any], key: str | None, field: str) -> dict[str, Any]:
    """Let the user's key stand for one of ours. In a mixed batch, records that have ours keep it."""
    if key is None or key == field or (key not in record and field in record):
        return record
    if key not in record:
        raise InputError(f"the record has no {key!r}; its keys are: {', '.join(record)}")
    return {{key: field, field: f"{field}_"}.get(name, name): value for name, value in record.items()}


def _check_depth(level: list[Any]) -> None:
    """What Python's own limit only just lets in could not be written out again."""
    for _ in range(_DEEPEST):
        containers = (item.values() if isinstance(item, dict) else item for item in level)
        level = [inner for container in containers for inner in container if isinstance(inner, dict | list)]
        if not level:
            return
    raise InputError(f"the record is nested more than {_DEEPEST} deep")
