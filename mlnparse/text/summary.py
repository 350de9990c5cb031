"""A judgment's summary: the orders, then each issue's question, conclusion and decisive reasons."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from mlnparse.text.document import Document
from mlnparse.text.judgments import find_opinions, find_orders, sentences_of
from mlnparse.text.numbering import split_numbering
from mlnparse.text.view import view_of
from mlnparse.text.wordlists import wordlist

# The most reasons that are quoted for one issue. The rest are given by number.
MOST_REASONS = 6
_PARTS = ("conclusion", "reasoning", "ground")
# The roles that a circumstance of the offence or the offender may get.
_CIRCUMSTANCES = ("FACT", "FRAMING-sub")

# In the order shown.
Kind = Literal["orders", "issue", "undecided", "case", "opinion"]


class Section(NamedTuple):
    """`question` states the issue or opens the opinion. An issue with nothing found on it is `undecided`.

    `answer` best says what was decided, and `steps` are the other conclusions and reasons, in order.
    `more` are the reasons that are given only by number.
    """

    kind: Kind
    question: int | None
    answer: int | None
    steps: list[int]
    more: list[int]

    @property
    def units(self) -> list[int]:
        """What is quoted, in the order shown."""
        return [unit for unit in (self.question, self.answer, *self.steps) if unit is not None]


def summary(document: Document) -> list[Section]:
    """Empty for a document with no issues.

    Whatever stands in a separate opinion is listed under that opinion, wherever its edges lead.
    """
    view, language = view_of(document), document.language or "en"
    heads = {edge.source: edge.target for edge in document.edges if edge.label == "issue"}
    if not view.summary or not (heads or document.issues):
        return []
    texts = sentences_of(document)
    parts = [
        "ground" if unit.label in view.grounds else view.parts.get(unit.label or "")
        for unit in document.units
    ]
    orders = [unit for unit in find_orders(texts, language) if parts[unit] == "conclusion"]
    opinions = find_opinions(texts, language)
    end = opinions[0] if opinions else len(texts)
    members: dict[int | None, list[int]] = {
        head: [] for head in sorted({*document.issues, *heads.values()}) if head < end
    }
    members |= {None: []} | {opinion: [] for opinion in opinions}
    taken = {*members, *orders}
    for unit, part in enumerate(parts):
        if part in _PARTS and unit not in taken:
            head = heads.get(unit) if unit < end else opinions[bisect_right(opinions, unit) - 1]
            members[None if unit < end and (head or 0) >= end else head].append(unit)
    supports = supporters(document)
    attached = set[int]().union(*supports.values())
    sections = [Section("orders", None, None, orders, [])] if orders else []
    for head, units in members.items():
        conclusions, reasons, grounds = ([u for u in units if parts[u] == part] for part in _PARTS)
        # A reason is the more decisive for leading straight to a conclusion, and for what supports it.
        ranks = {u: (parts[u + 1 : u + 2] == ["conclusion"], len(supports.get(u, ())), u) for u in reasons}
        answer = None if head is None else _answer(conclusions, reasons, texts)
        weighed = [u for u in _circumstances(document, texts, head, answer) if u not in attached]
        ranked = [*weighed, *sorted(set(reasons) - {answer}, key=ranks.__getitem__)]
        steps = sorted({*conclusions, *ranked[-MOST_REASONS:]} - {answer})
        more = sorted({*ranked, *(unit for unit in grounds if unit not in attached)} - {*steps})
        # A reason or conclusion that itself stands for an issue shows that it was decided.
        decided = bool(units) or (head is not None and parts[head] in ("conclusion", "reasoning"))
        kind: Kind = (
            "case" if head is None else "opinion" if head >= end else "issue" if decided else "undecided"
        )
        # A ground of appeal with nothing under it was answered under a narrower question.
        if decided or kind == "opinion" or (head is not None and parts[head] == "issue"):
            sections.append(Section(kind, head, answer, steps, more))
    return sorted(sections, key=lambda section: get_args(Kind).index(section.kind))


def supporters(document: Document) -> dict[int, list[int]]:
    """For each main reason, the sentences that support it."""
    found = defaultdict(list)
    for edge in document.edges:
        if edge.label == "framing":
            found[edge.target].append(edge.source)
    return dict(found)


def _says(name: str, text: str) -> bool:
    return bool(re.search(wordlist("judgments", "ja")[name], split_numbering(text, "ja")[1]))


def _answer(conclusions: Sequence[int], reasons: Sequence[int], texts: Sequence[str]) -> int | None:
    """The last of the most telling conclusions: what is so comes before who wins an argument.

    If even that says only who wins, the holding that it rests on takes its place.
    """

    def rank(unit: int) -> tuple[bool, bool, bool, bool, int]:
        bare, disposes, reviews, sums_up = (
            _says(name, texts[unit]) for name in ("bare", "disposes", "reviews", "sums_up")
        )
        return not bare, not disposes, not reviews, sums_up, unit

    best = max(conclusions, key=rank, default=None)
    if best is not None and _says("bare", texts[best]):
        return max((unit for unit in reasons if _says("holds", texts[unit])), default=best)
    return best


def _circumstances(
    document: Document, texts: Sequence[str], question: int | None, answer: int | None
) -> list[int]:
    """What a court weighs in choosing a penalty. It often tells these as plain facts, which have no edges."""
    if question is None or answer is None or not _says("sentencing", texts[question]):
        return []
    return [
        unit
        for unit in range(question + 1, answer)
        if document.units[unit].label in _CIRCUMSTANCES and not _says("sums_up_case", texts[unit])
    ]
