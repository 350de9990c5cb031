"""Where each sentence of a Japanese judgment stands, as its headings and set phrases tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from mlnparse.text.headings import Heading, is_heading
from mlnparse.text.judgments import find_opinions, find_orders
from mlnparse.text.numbering import split_numbering
from mlnparse.text.wordlists import wordlist

# Within the court's own reasoning, a heading of any other stage only restates what it is about.
_AFTER_RULING = ("sentencing", "applied", "offence", "exhibits", "annex")


@dataclass(frozen=True, slots=True)
class Place:
    """A normalised sentence's `number` and the `words` after it, with the headings `above` it.

    `stage` and `form` are classes of words/roles.ja.toml, and a heading `opens` a stage. `opinion` is the
    sentence that opens the separate opinion that it is in. `of_party` is true under a party's name.
    """

    number: str
    words: str
    paragraph: int
    above: tuple[Heading, ...]
    heading: bool
    stage: str
    opens: str | None
    form: str | None
    opinion: int | None
    of_party: bool


def places(
    texts: Sequence[str], sections: Sequence[tuple[Heading, ...]], paragraphs: Sequence[int]
) -> list[Place]:
    """A stage lasts until the next one opens, whatever the numbering says."""
    orders, opinions = set(find_orders(texts, "ja")), set(find_opinions(texts, "ja"))
    stage, opinion, party_depth, found = "caption" if orders else "start", None, None, []
    pleaded = False  # The older style has 事実 for what the parties say, and then 理由 for the ruling.
    for unit, (text, above, paragraph) in enumerate(zip(texts, sections, paragraphs, strict=True)):
        heading, words = is_heading(unit, above), split_numbering(text, "ja")[1]
        title = above[-1].title if above and above[-1].unit == unit else None
        number, words = text.removesuffix(words), above[-1].title if heading else words
        opens, form = first_class("stages", title or "", "ja"), first_class("forms", words, "ja")
        if unit in opinions:
            stage, opinion = "opinion", unit
        elif unit in orders:
            stage = "orders"
        elif opens == "reasons" and pleaded:
            stage, party_depth = "ruling", None
        elif opens and stage != "opinion" and (stage != "ruling" or opens in _AFTER_RULING):
            stage, party_depth = opens, None
        elif stage == "orders":
            stage = "start"
        pleaded = pleaded or opens == "pleadings"
        if form == "party":
            party_depth = len(above) - (title is not None)
        elif party_depth is not None and title is not None and len(above) <= party_depth:
            party_depth = None
        of_party = party_depth is not None
        found.append(Place(number, words, paragraph, above, heading, stage, opens, form, opinion, of_party))
        if stage != "opinion" and first_class("signposts", words[-30:], "ja") == "closing":
            stage = "closed"
    return found


def is_listed(layout: Sequence[Place], unit: int) -> bool:
    """Whether a sentence is a numbered item under the heading 争点."""
    place = layout[unit]
    is_numbered = bool(place.number or bare_number(layout, unit))
    return is_numbered and place.stage == "issues" and not place.opens and not place.of_party


def is_argued(layout: Sequence[Place], unit: int) -> bool:
    """Whether a numbered heading has the parties' contentions right under it."""
    place, following = layout[unit], layout[min(unit + 1, len(layout) - 1)]
    is_title = place.heading and bool(place.number) and not place.opens and place.form != "party"
    return is_title and following.form == "party" and place.stage in ("issues", "contentions")


def bare_number(layout: Sequence[Place], unit: int) -> str:
    """The number that stands alone just above a sentence, if any."""
    return layout[unit - 1].number if unit and not layout[unit - 1].words else ""


def circumstances(layout: Sequence[Place]) -> list[int]:
    """The sentences under 量刑の理由, but for any that restates the case."""
    restates = re.compile(wordlist("judgments", "ja")["sums_up_case"])
    weighed = (unit for unit, place in enumerate(layout) if place.stage == "sentencing" and not place.heading)
    return [unit for unit in weighed if not restates.search(layout[unit].words)]


def first_class(table: str, text: str, language: str) -> str | None:
    """The first class of a table of the word list that the text fits."""
    found = {match.lastgroup for match in class_pattern(table, language).finditer(text)}
    return next((name for name in wordlist("roles", language)[table] if name in found), None)


@cache
def class_pattern(table: str, language: str) -> re.Pattern[str]:
    """One pattern for a table of the word list, with a group named for each class."""
    choices = "|".join(
        f"(?P<{name}>{pattern})" for name, pattern in wordlist("roles", language)[table].items()
    )
    return re.compile(choices if language == "ja" else rf"\b(?:{choices})")
