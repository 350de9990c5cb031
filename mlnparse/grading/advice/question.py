"""Whether an essay is about the question that was set.

The test is lexical, and errs towards silence. An essay may answer in other words, so a missing word counts
only where we list the other words for its subject, or where the question has many and the essay lacks them.
"""

import re
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from mlnparse.grading.advice.draft import Draft
from mlnparse.text.document import Document
from mlnparse.text.front_matter import set_question
from mlnparse.text.language import detect_language
from mlnparse.text.normalise import normalise
from mlnparse.text.tokens import Token, is_content, tokenize
from mlnparse.text.wordlists import wordlist

# A question on no listed subject needs this many keywords. An essay may have one in eight by chance.
_FEWEST_KEYWORDS, _ONE_IN = 5, 8
_KANJI = re.compile("[一-鿿]")


class _Keyword(NamedTuple):
    """A word of the question: its hashed lemma, its other forms, and whether it names a listed subject."""

    lemma: int
    forms: re.Pattern[str]
    is_listed: bool


def question_of(document: Document) -> str:
    """`meta.question`, or else the question copied above the essay; empty if there is neither."""
    if isinstance(given := document.meta.get("question"), str) and given.strip():
        return given.strip()
    first = document.units[0]
    if not document.text[: first.start].strip():
        return ""
    return set_question(document.text[: first.end], str(document.language)) or ""


def is_off_topic(draft: Draft, question: str) -> bool:
    keywords = _keywords(question, draft.language)
    # A story answers its question by an instance, which need share no word with it.
    if not keywords or draft.is_story:
        return False
    text = " ".join(draft.sentences).lower()
    found = [word for word in keywords if word.forms.search(text) or word.lemma in draft.lemmas]
    if any(word.is_listed for word in keywords):
        return not any(word.is_listed for word in found) and 2 * len(found) < len(keywords)
    return len(keywords) >= _FEWEST_KEYWORDS and len(found) <= len(keywords) // _ONE_IN


@lru_cache(maxsize=64)
def _keywords(question: str, language: str) -> tuple[_Keyword, ...]:
    words, text = wordlist("advice", language)["question"], normalise(question, language)
    if detect_language(question) != language or re.search(words["open"], text, re.IGNORECASE):
        return ()
    general = {token.lemma for token in tokenize(words["general"], language)} | set(words["general"].split())
    tokens = {
        token.lemma: token
        for token in tokenize(text, language)
        if is_content(token) and general.isdisjoint((token.lemma, token.surface))
    }
    return tuple(_keyword(token, language) for token in tokens.values())


def _keyword(token: Token, language: str) -> _Keyword:
    word, words = token.surface.lower(), wordlist("advice", language)
    if language == "ja":
        kanji = set(_KANJI.findall(word)) - set(words["question"]["common_kanji"])
        forms = {word, word[:3], word[-3:], *kanji}
    else:
        forms = {word[:4], token.lemma[:4]}
    synonyms: set[str] = set()
    for naming, telling in (subject.split("|") for subject in words["subjects"]):
        if not {word, word.removesuffix("s"), token.lemma}.isdisjoint(naming.split()):
            synonyms.update(naming.split(), telling.split())
    choices = "|".join(map(re.escape, sorted(forms | synonyms)))
    pattern = re.compile(choices if language == "ja" else rf"\b(?:{choices})")
    return _Keyword(crc32(token.lemma.encode()), pattern, bool(synonyms))
