"""One input, and what reading it gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mlnparse.errors import MlnparseError
from mlnparse.text.document import Document


@dataclass(frozen=True, slots=True)
class Source:
    """A file with the user's options for reading it. `name` is its id, or the start of its rows' ids."""

    path: Path
    name: str
    in_folder: bool = False
    text_column: str | None = None
    id_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None


class Failure(NamedTuple):
    """A document that cannot be read or parsed, in a batch whose others may."""

    id: str
    error: MlnparseError


Item = Document | Failure
