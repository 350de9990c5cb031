"""The parts of a judgment that its wording makes certain: the orders, and the separate opinions."""

import re
from collections.abc import Sequence
from functools import cache

from mlnparse.text.document import Document
from mlnparse.text.normalise import model_copy
from mlnparse.text.numbering import split_numbering
from mlnparse.text.pages import blank_furniture
from mlnparse.text.wordlists import wordlist

_SHORTEST_LINE = 25


def sentences_of(document: Document) -> list[str]:
    """The normalised units, without page numbers and the like."""
    text, spans = model_copy(blank_furniture(document))
    return [text[start:end] for start, end in spans]


def separate_opinions(document: Document) -> list[int]:
    """`find_opinions` of a document."""
    return find_opinions(sentences_of(document), "ja") if document.language == "ja" else []


def court_units(document: Document) -> int:
    """How many units come before any separate opinion."""
    return min(separate_opinions(document), default=len(document.units))


def find_orders(sentences: Sequence[str], language: str) -> list[int]:
    """The whole sentences under 主文, given normalised units.

    Where nothing marks their end there are none, or all that follows would pass for orders.
    """
    if language != "ja":
        return []
    orders: list[int] | None = None
    for place, sentence in enumerate(sentences):
        if orders is None:
            if _has("orders", sentence):
                orders = []
            elif _pattern("run_in_order").match(sentence):
                orders = [place]
        elif _has("after_orders", sentence):
            return orders
        elif _has("closing", sentence):
            break
        elif split_numbering(sentence, language)[1].endswith("。") or _is_broken_order(sentences, place):
            orders.append(place)
    return []


def _is_broken_order(sentences: Sequence[str], place: int) -> bool:
    """Whether a unit is the first line of a numbered order that was cut at the margin."""
    styles = [split_numbering(sentence, "ja")[0] for sentence in sentences[place : place + 2]]
    is_full = len(sentences[place]) >= _SHORTEST_LINE
    return is_full and styles[0] is not None and styles[1:] == [None] and sentences[place + 1].endswith("。")


def find_opinions(sentences: Sequence[str], language: str) -> list[int]:
    """The normalised units that open a concurring or dissenting opinion. Each runs up to the next."""
    starts, is_closed = [], False
    for place, sentence in enumerate(sentences if language == "ja" else ()):
        if "意" in sentence and (_has("opinion", sentence) or (is_closed and _has("late_opinion", sentence))):
            starts.append(place)
        is_closed = is_closed or ("主" in sentence and _has("closing", sentence))
    return starts


def _has(name: str, sentence: str) -> bool:
    return bool(_pattern(name).search(sentence.replace(" ", "")))


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(wordlist("judgments", "ja")[name])
