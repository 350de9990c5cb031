"""Sentences, as offsets into the unchanged text."""

import re
from collections.abc import Iterator
from functools import cache

from mlnparse.text.document import Unit
from mlnparse.text.front_matter import essay_body
from mlnparse.text.paragraphs import BLANKS, split_paragraphs
from mlnparse.text.wordlists import wordlist, wordset

__all__ = ["essay_body", "split_sentences"]

_VISIBLE = re.compile(f"[^{BLANKS}]")
_WORDLIKE = re.compile(r"[^\W_]")

_OPENERS = dict(zip("」』）)〕】］》〉”｣〟", "「『（（〔【［《〈“「〝", strict=True))
_SAME_OPENER = {"(": "（", "｢": "「"}
_JAPANESE_MARK = re.compile(r"[「『（(〔【［《〈“｢〝」』）)〕】］》〉”｣〟]|[。｡．.！？!?]+")
_STRAIGHT_QUOTES = re.compile('["＂]([^"＂]*)["＂]')
# The mark in "Yahoo!ニュース" or in a web address.
_INNER_MARK = re.compile(r"(?<=[A-Za-z])![ァ-ヶ]|(?<=[A-Za-z/])\?[A-Za-z_]+=")
_NUMBERING = re.compile(r"第?[0-9０-９一二三四五六七八九十]{1,3}|[ア-ン]")
_ALPHANUMERIC = re.compile("[0-9A-Za-z０-９Ａ-Ｚａ-ｚ]")

_ENGLISH_STOP = re.compile(r"""([.!?…．。！？]+(?:[ ]\.)*)(["'”’)\]]*)""")
# Short, since a writer who forgets to close one quotation often forgets to open the next.
_QUOTATION = re.compile(r"""["“](?<![^\s(,:]["“])\w[^"“”]{0,200}[^\s"“”]["”](?!\w)""")
_NEXT_WORD = re.compile(r"""(\s*)["'“‘(\[]*([^\W_]*)""")
_LAST_WORD = re.compile(r"""[^\s(\["“‘,;]*\Z""")
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}|[A-Z]")
_ITEM_NUMBER = re.compile(r"\(?(?:\d{1,3}(?:\.\d{1,2})*|[A-Za-z]|[ivx]+|[IVX]+)\)?")


def split_sentences(text: str, language: str) -> tuple[Unit, ...]:
    """The sentences of a text, without the white space between them. Paragraphs are numbered from 0."""
    find_ends = _japanese_ends if language == "ja" else _english_ends
    units: list[Unit] = []
    for number, (offset, limit) in enumerate(split_paragraphs(text, language)):
        paragraph, start, first = text[offset:limit], 0, len(units)
        for end in (*find_ends(paragraph), len(paragraph)):
            visible = _VISIBLE.search(paragraph, start, end)
            if visible is None:
                continue
            if len(units) > first and not _WORDLIKE.search(paragraph, start, end):
                units[-1] = Unit(units[-1].start, offset + end, number)
            else:
                units.append(Unit(offset + visible.start(), offset + end, number))
            start = end
    return tuple(units)


def _japanese_ends(paragraph: str) -> Iterator[int]:
    """Where sentences end. A stop inside brackets ends none, unless the bracket is never closed."""
    if (paragraph.count('"') + paragraph.count("＂")) % 2 == 0:
        paragraph = _STRAIGHT_QUOTES.sub(r"“\1”", paragraph)
    stops: list[tuple[int, int]] = []
    # For each kind of bracket now open: where it opened, and how many stops came before it.
    opened: dict[str, list[tuple[int, int]]] = {opener: [] for opener in _OPENERS.values()}
    for match in _JAPANESE_MARK.finditer(paragraph):
        mark = _SAME_OPENER.get(match[0], match[0])
        if mark in opened:
            opened[mark].append((match.start(), len(stops)))
        elif mark not in _OPENERS:
            stops.append(match.span())
        elif opened[_OPENERS[mark]]:
            start, count = opened[_OPENERS[mark]].pop()
            closes_sentence = len(stops) > count and stops[-1][1] == match.start()
            stands_alone = start == 0 or (0 < count <= len(stops) and start - stops[count - 1][1] <= 1)
            del stops[count:]
            if closes_sentence and stands_alone:
                stops.append(match.span())
        elif stops and stops[-1][1] == match.start():
            stops[-1] = match.span()
    previous = 0
    for start, end in stops:
        if _ends_japanese(paragraph, previous, start, end):
            yield end
            previous = end


def _ends_japanese(paragraph: str, sentence_start: int, start: int, end: int) -> bool:
    mark = paragraph[start:end]
    if "。" in mark or "｡" in mark:
        return True
    following = "".join(paragraph[end : end + 12].splitlines())
    if mark[-1] not in ".．":
        return not _continuation().match(following) and not _INNER_MARK.match(paragraph, start)
    if len(mark) > 1 or _NUMBERING.fullmatch(paragraph, sentence_start, start):
        return False
    before = "".join(paragraph[max(start - 4, 0) : start].splitlines())
    if not _ALPHANUMERIC.match(before[-1:]):
        return True
    is_initial = before[-1].isalpha() and not _ALPHANUMERIC.match(before[-2:-1])
    return not is_initial and not _ALPHANUMERIC.match(following.lstrip())


@cache
def _continuation() -> re.Pattern[str]:
    """What carries a sentence on after a question mark, an exclamation mark or a closing bracket."""
    words = {key: "|".join(listed) for key, listed in wordlist("sentences", "ja").items()}
    return re.compile(
        rf"\s?(?!{words['openers']})(?:{words['continuations']}|(?:{words['particles']})(?![ぁ-ん]))"
    )


def _english_ends(paragraph: str) -> Iterator[int]:
    """Where sentences end. A stop inside a short quotation ends none, unless it is the quotation's last."""
    quoted = {
        stop.start()
        for quotation in _QUOTATION.finditer(paragraph)
        for stop in _ENGLISH_STOP.finditer(paragraph, *quotation.span())
        if stop.end() < quotation.end()
    }
    previous = 0
    for match in _ENGLISH_STOP.finditer(paragraph):
        if match.start() not in quoted and _ends_english(paragraph, previous, match):
            previous = match.end()
            yield previous


def _ends_english(paragraph: str, sentence_start: int, stop: re.Match[str]) -> bool:
    mark, closers = stop.groups()
    after = _NEXT_WORD.match(paragraph, stop.end())
    assert after is not None
    space, following = after.groups()
    if not following:
        return bool(space) and paragraph[after.end() : after.end() + 1] not in ",;:.!?"
    if following[0].islower() and (closers or mark == "…" or mark.count(".") > 1):
        return False
    if mark != ".":
        return True
    before = paragraph[max(stop.start() - 24, sentence_start) : stop.start()]
    last = _LAST_WORD.search(before.rsplit(" ", 1)[-1])
    assert last is not None
    word, key = last[0], last[0].lower()
    if key in _english("titles") and not closers:
        return False
    if following[0].isdigit() and (not space or key in _english("before_numbers")):
        return False
    if stop.start() - sentence_start < 12 and _ITEM_NUMBER.fullmatch(before.strip()):
        return False
    opens = following[0].isupper() and following.lower() in _english("openers")
    if not space and (
        following.lower() in _english("suffixes") or key.startswith(("www", "http")) or "@" in key
    ):
        return False
    if not space and opens and word.isdigit():
        return True
    if not space and (len(following) == 1 or len(word) == 1 or paragraph.startswith(".", after.end())):
        return len(word) > 2 and following in ("I", "i", "A") and not paragraph.startswith(".", after.end())
    if key in _english("abbreviations") or _INITIALS.fullmatch(word):
        return opens and not paragraph.startswith(".", after.end())
    return True


def _english(key: str) -> frozenset[str]:
    return wordset("sentences", "en", key)
