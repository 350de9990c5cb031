"""One input, and what reading it gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mlnparse.errors import InputError, MlnparseError
from mlnparse.text.document import Document


@dataclass(frozen=True, slots=True)
class Source:
    """A file with the user's options for reading it. `name` is its id, or the start of its rows' ids.

    `skip` is told of whatever is passed over, as "PLACE: REASON".
    """

    path: Path
    name: str
    in_folder: bool = False
    text_column: str | None = None
    id_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    pupil: str | None = None
    skip: Callable[[str], object] = lambda note: None


class Failure(NamedTuple):
    """A document that cannot be read or parsed, in a batch whose others may. `meta` is its other cells."""

    id: str
    error: MlnparseError
    meta: Mapping[str, Any] | None = None

    @classmethod
    def of(cls, document: Document, error: MlnparseError) -> "Failure":
        return cls(document.id or "", error, {**document.meta, **document.scores})


Item = Document | Failure


def only_pictures(path: Path) -> InputError:
    """The error for a file that may show an essay, but has no text."""
    return InputError(f"{path}: this is a photo or a scan, not text; ask for the typed text")
