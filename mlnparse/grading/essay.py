"""A parsed essay as the grader sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlnparse.text.document import Document

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Keys = NDArray[np.uint32]


@dataclass(frozen=True)
class Essay:
    """A document of n sentences with its graph and thesis, and what the parser knew when it drew them.

    `links` (source, target, kind) and `roots` (n,) are the parser's probabilities; the kinds are causal,
    additional and multinuclear. `overlap` (n, n) is the root of the cosine of two sentences' content words,
    zero on the diagonal. `flags` are yes-or-no properties of each sentence, by name. Sentence `s` has the
    hashed `words[bounds[s]:bounds[s + 1]]`. `spans` locate the sentences in `text`, the normalised copy.
    `vectors` has a row a sentence. A parser that knows elements gives their probabilities, `elements`
    (n, element), and those of the `structures`.
    """

    document: Document
    text: str
    spans: Sequence[tuple[int, int]]
    links: Floats
    roots: Floats
    overlap: Floats
    flags: Mapping[str, NDArray[np.bool_]]
    words: Keys
    bounds: Integers
    vectors: Floats | None = None
    elements: Floats | None = None
    structures: Floats | None = None
