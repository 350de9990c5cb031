"""What changed in the structure between two drafts of an essay."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from mlnparse.errors import LimitError
from mlnparse.text.document import Document, Feedback
from mlnparse.text.fields import SCORE_REMARKS

# The share of pairs of letters that two sentences must have in common to be one sentence, reworded.
_ALIKE = 0.5
# Every sentence is compared with every other.
_MOST_UNITS = 1_000


@dataclass(frozen=True)
class Changes:
    """`pairs` maps a unit of the second draft to its forerunner. Lists hold the second draft's units, but
    for `removed`. `counts` has each role whose number of units differs, with both numbers.
    """

    pairs: dict[int, int]
    added: list[int]
    removed: list[int]
    reworded: list[int]
    recast: list[int]
    relinked: list[int]
    is_new_thesis: bool
    counts: dict[str, tuple[int, int]]
    resolved: list[Feedback]
    raised: list[Feedback]


def changes_between(first: Document, second: Document) -> Changes:
    if max(len(first.units), len(second.units)) > _MOST_UNITS:
        raise LimitError(f"drafts of up to {_MOST_UNITS:,} sentences can be compared")
    pairs = _aligned(first, second)
    roles = [[unit.element or unit.label or "" for unit in draft.units] for draft in (first, second)]
    before, after = map(Counter, roles)
    old_heads = {(edge.source, edge.target) for edge in first.edges}
    new_heads = {
        (pairs[edge.source], pairs.get(edge.target)) for edge in second.edges if edge.source in pairs
    }
    moved = {source for source, _ in old_heads ^ new_heads}
    thesis = None if second.thesis is None else pairs.get(second.thesis, -1)
    return Changes(
        pairs,
        added=[unit for unit in range(len(second.units)) if unit not in pairs],
        removed=sorted(set(range(len(first.units))) - set(pairs.values())),
        reworded=[new for new, old in pairs.items() if _words(second, new) != _words(first, old)],
        recast=[new for new, old in pairs.items() if roles[1][new] != roles[0][old]],
        relinked=[new for new, old in pairs.items() if old in moved],
        is_new_thesis=thesis != first.thesis,
        counts={role: (before[role], after[role]) for role in before | after if before[role] != after[role]},
        resolved=_only_in(first, second),
        raised=_only_in(second, first),
    )


def _words(document: Document, unit: int) -> str:
    return " ".join(document.quote(document.units[unit]).split())


def _aligned(first: Document, second: Document) -> dict[int, int]:
    """The most alike sentences pair off first, by Dice's coefficient, wherever they have moved to."""
    olds, news = ([_bigrams(draft.quote(unit)) for unit in draft.units] for draft in (first, second))
    candidates = [
        (-likeness, abs(new - old), new, old)
        for new, ours in enumerate(news)
        for old, theirs in enumerate(olds)
        if (likeness := 2 * len(ours & theirs) / (len(ours) + len(theirs))) >= _ALIKE
    ]
    pairs: dict[int, int] = {}
    taken = set()
    for *_, new, old in sorted(candidates):
        if new not in pairs and old not in taken:
            pairs[new] = old
            taken.add(old)
    return dict(sorted(pairs.items()))


def _bigrams(sentence: str) -> set[str]:
    """Of words where there are spaces, with the words themselves; otherwise of characters."""
    text = unicodedata.normalize("NFKC", sentence).casefold()
    tokens = re.findall(r"[a-z0-9']+|\w", text) or [text]
    words = {token for token in tokens if token.isascii() or len(tokens) == 1}
    return words | set(map(" ".join, pairwise(tokens)))


def _only_in(draft: Document, other: Document) -> list[Feedback]:
    """One remark of each kind of fault that the other draft is free of."""
    known = {remark.kind for remark in other.feedback} | {
        "strength",
        "thesis",
        "comment",
        *SCORE_REMARKS,
    }
    return list({remark.kind: remark for remark in draft.feedback if remark.kind not in known}.values())
