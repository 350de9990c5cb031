"""Which sentences state a judgment's issues, and which only repeat one that was stated above."""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mlnparse.scorers.features import Bags, Features, Floats, Integers
from mlnparse.tasks.roles.layout import Place, bare_number, is_argued, is_listed
from mlnparse.text.numbering import split_numbering
from mlnparse.text.wordlists import wordlist

# The Japanese roles, in the order of the scores' columns.
ROLES = ("BACKGROUND", "CONCLUSION", "FACT", "FRAMING-main", "FRAMING-sub", "IDENTIFYING", "OTHER")
BACKGROUND, CONCLUSION, FACT, MAIN, SUB, IDENTIFYING, OTHER = range(len(ROLES))

# How many earlier questions a sentence is compared with, which keeps the time linear.
_REMEMBERED = 100
_SAME_WORDS = 0.7
_AHEAD = 8
# The key of an issue that needs no number, since the court has only one.
_THE_ISSUE = "the issue"
_SHORTEST_QUESTION = 8
_DIGITS = str.maketrans("一二三四五六七八九", "123456789")


@dataclass(frozen=True)
class Judgment:
    """Each sentence's place, its probability of each of `ROLES`, and the `first` to ask its question.

    A sentence that repeats no question is its own first.
    """

    layout: Sequence[Place]
    roles: Floats
    first: Integers

    @classmethod
    def of(cls, layout: Sequence[Place], roles: Floats) -> "Judgment":
        return cls(layout, roles, np.array(_first_mentions(layout, roles[:, IDENTIFYING])))

    def cues(self, unit: int) -> list[str]:
        """The few features of a sentence that tell how it is linked."""
        place, role = self.layout[unit], ROLES[self.roles[unit].argmax()]
        words, kind = place.words, "heading" if place.heading else "text"
        names = [role, f"{place.form} {kind}", f"{place.stage} {role}", f"{kind} {bool(place.number)}"]
        return [*names, *(f"^{words[:size]}" for size in (2, 4)), *(f"${words[-size:]}" for size in (4, 7))]


def bigrams(words: str) -> frozenset[str]:
    """Pairs of neighbouring characters that hold no hiragana or punctuation, as a sentence's content."""
    return frozenset(a + b for run in re.findall(r"[^\Wぁ-ん]{2,}", words) for a, b in pairwise(run))


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    """Dice's coefficient."""
    return 2 * len(first & second) / max(len(first) + len(second), 1)


class _Question(NamedTuple):
    """`key` is its number, such as 3ア. It is `named` so (争点3ア), or else only stands at that number."""

    unit: int
    key: str
    named: bool
    listed: bool
    content: frozenset[str]


def _first_mentions(layout: Sequence[Place], identifying: Floats) -> list[int]:
    """A heading such as 争点2について repeats the question with that number, or with much the same words."""
    label, only = (re.compile(wordlist("roles", "ja")[name]) for name in ("issue_number", "only_issue"))
    first, parent = list(range(len(layout))), ""
    asked: deque[_Question] = deque(maxlen=_REMEMBERED)
    for unit, place in enumerate(layout):
        listed = is_listed(layout, unit)
        likely = listed or is_argued(layout, unit) or identifying[unit] > 0.15
        if not place.words or place.opinion is not None or place.form == "party":
            continue
        if not likely and not place.heading:
            continue
        key, named, number = "", True, _key(place.number or bare_number(layout, unit))
        if match := label.search(place.words):
            key = _key(match[1])
        elif place.form == "names_issue" or (place.heading and only.match(place.words)):
            key = _THE_ISSUE
        else:
            named = False
            if number and likely and place.stage in ("issues", "contentions") and not place.of_party:
                parent = number if number.isdigit() else parent
                key = number if number.isdigit() else parent + number
        own = _Question(unit, key, named, listed, bigrams(label.sub("", place.words)))
        likeness = [_likeness(own, other) for other in asked]
        if max(likeness, default=0) >= _SAME_WORDS:
            first[unit] = asked[int(np.argmax(likeness))].unit
        elif likely:
            asked.append(own)
    return first


def _likeness(own: _Question, earlier: _Question) -> float:
    """The same number counts, unless it is in no list and the words differ. Another number counts against."""
    if own.listed and earlier.listed and own.key != earlier.key:
        return 0
    shared = overlap(own.content, earlier.content)
    if own.named and own.key == earlier.key:
        is_bare = min(len(own.content), len(earlier.content)) < 4
        return shared + (earlier.listed or is_bare or shared > 0.3)
    return shared - 0.25 * (len({own.key, earlier.key} - {"", _THE_ISSUE}) > 1)


def listed_issues(layout: Sequence[Place]) -> dict[int, bool]:
    """For each item of the list of 争点, whether it is an issue: of 3, 3ア and 3イ, only the finest are."""
    worded = (unit for unit, place in enumerate(layout) if place.words and place.form != "reports")
    items = [unit for unit in worded if is_listed(layout, unit)]
    styles: list[str | None] = []
    depths = []
    for unit in items:
        style = split_numbering(layout[unit].number or bare_number(layout, unit), "ja")[0]
        styles[styles.index(style) if style in styles else len(styles) :] = [style]
        depths.append(len(styles))
    return {unit: later <= depth for unit, (depth, later) in zip(items, pairwise([*depths, 0]), strict=True)}


def _key(number: str) -> str:
    return re.sub(r"[\W第の]", "", number).translate(_DIGITS)


def issue_features(judgment: Judgment) -> Features:
    """What a sentence says, how much reasoning follows it or its repeats, and what competes with it."""
    layout, roles, first = judgment.layout, judgment.roles, judgment.first
    count, units = len(layout), np.arange(len(layout))
    decided = roles[:, MAIN] + roles[:, CONCLUSION] * [place.stage != "orders" for place in layout]
    of_court = np.array([place.opinion is None for place in layout])
    headings = np.array([place.heading for place in layout])
    asks = np.maximum(roles[:, IDENTIFYING], [place.form == "ground" for place in layout]) * of_court
    # What each heading's section holds, and the strongest question above each sentence.
    held, inner, outer, posed, grounded = np.zeros((5, count))
    for unit, place in enumerate(layout):
        for heading in (heading.unit for heading in place.above if heading.unit != unit):
            held[heading] += decided[unit] * of_court[unit]
            inner[heading] += asks[unit] * place.heading
            outer[unit] = max(outer[unit], roles[heading, IDENTIFYING])
            grounded[unit] = max(grounded[unit], layout[heading].form == "ground")
            posed[heading] = max(posed[heading], asks[unit] * (not place.heading))
    poses, ceded = _posed_under_grounds(judgment)
    repeats = np.bincount(first, minlength=count) - (first == units)
    np.maximum.at(held, first, held.copy())
    so_far = np.concatenate([[0], np.cumsum(decided * of_court)])
    ahead = so_far[np.minimum(units + 1 + _AHEAD, count)] - so_far[units + 1]
    earlier = np.concatenate([[0], np.maximum.accumulate(asks)[:-1]])
    headed, numbered = (asks * headings).max(), any(place.form == "numbered_issue" for place in layout)
    before = np.vstack([roles[:1], roles[:-1]])
    columns = [
        *roles.T,
        *before[:, [CONCLUSION, MAIN, IDENTIFYING]].T,
        *(asks * factor for factor in (1, outer, earlier, ~headings * headed, np.minimum(inner, 2) / 2)),
        *(outer, earlier, np.full(count, headed), np.minimum(inner, 2) / 2),
        *(
            np.minimum(held, 1),
            np.minimum(held, 1) * asks,
            np.minimum(ahead, 2) / 2,
            np.minimum(so_far[:-1], 1),
        ),
        *(posed, posed * asks, grounded, grounded * asks, grounded * headings, np.minimum(held, 8) / 8),
        *(2 * poses, 2 * ceded),
        *(first != units, repeats > 0, (first != units) * asks),
    ]
    by_number = {first[unit] for unit in units[first != units] if layout[unit].form == "numbered_issue"}
    cues = []
    for unit, place in enumerate(layout):
        state = "repeat" if first[unit] != unit else "repeated" if repeats[unit] else "single"
        opens = not unit or layout[unit - 1].paragraph != place.paragraph
        names = [f"{state} {name}" for name in (place.form, place.stage, place.heading, numbered)]
        names += [f"{place.stage} {place.heading} {place.of_party} {place.opens}", f"opens {opens}"]
        listed, next_above = is_listed(layout, unit), layout[min(unit + 1, count - 1)].above
        is_parent = listed and len(next_above) > len(place.above)
        names += [f"listed {listed} {is_parent}", f"numbered later {unit in by_number}"]
        names += [f"after {layout[unit - 1].form} {bool(layout[unit - 1].words)} {opens}"]
        names += [f"holds {held[unit] > 0.5} {inner[unit] > 0.5} {outer[unit] > 0.5} {place.form}"]
        names += [
            f"argued {is_argued(layout, unit)}",
            f"depth {len(place.above)} {place.heading} {place.stage}",
        ]
        names += [
            f"under {layout[above.unit].form} {place.form}" for above in place.above if above.unit != unit
        ]
        cues.append(names + judgment.cues(unit))
    return Features(Bags.of(cues), Bags.of([()] * count), 2 * np.array(columns, np.float32).T)


def _posed_under_grounds(judgment: Judgment) -> tuple[Floats, Floats]:
    """The first sentence to pose a question under a ground of appeal states its issue, and not the heading.

    Returns each sentence's probability of being that first one, and each heading's of having one.
    """
    layout = judgment.layout
    poses, ceded = np.zeros((2, len(layout)))
    for unit, place in enumerate(layout):
        for heading in (heading.unit for heading in place.above if heading.unit != unit):
            if layout[heading].form == "ground":
                # そこで検討する names no question.
                content = min(len(bigrams(place.words)) / _SHORTEST_QUESTION, 1)
                poses[unit] = (1 - ceded[heading]) * judgment.roles[unit, IDENTIFYING] * content
                ceded[heading] += poses[unit]
    return poses, ceded
