"""What a result was made from, stored with it so that `--resume` keeps only what would come out the same."""

import re
from hashlib import sha256
from typing import NamedTuple

from mlnparse.text.plain import visible
from mlnparse.text.record import STAMP

_WRITTEN = re.compile(rf"{STAMP}\W+(\w*(?:\.\w*){{3}})")


class Stamp(NamedTuple):
    """Digests. An empty one is unknown, as in the results of release 0.1.0."""

    text: str = ""
    model: str = ""
    rules: str = ""
    options: str = ""

    def __str__(self) -> str:
        return ".".join(self)

    def of(self, text: str) -> "Stamp":
        """This stamp for one text, as a table's cell would hold it."""
        return self._replace(text=digest(re.sub("\r\n?", "\n", visible(text)).encode()))

    @staticmethod
    def find(entry: str, text: str | None = None) -> "Stamp":
        """The stamp in an entry of an output; or, failing that, one for its `text`."""
        if found := _WRITTEN.findall(entry):
            return Stamp(*found[-1].split("."))
        return Stamp() if text is None else Stamp().of(text)


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:12]
