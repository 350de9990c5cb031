"""Words of a normalised sentence: by MeCab and UniDic in Japanese, by rule in English."""

import os
import re
import threading
from functools import cache, lru_cache
from typing import Any, NamedTuple

from mlnparse.text.wordlists import wordlist


class Token(NamedTuple):
    """One word. `start` is its offset in the sentence; `pos` is as in "助詞-係助詞", "助動詞" or "modal"."""

    surface: str
    lemma: str
    pos: str
    start: int


_NUMBER = r"\d+(?:[.,]\d+)*(?![^\W_])"
_CONTRACTION = r"[^\W_]+?(?=n't\b)|n't\b|(?<=[^\W_])'(?:s|m|d|re|ve|ll)\b"
_ENGLISH = re.compile(rf"{_NUMBER}|{_CONTRACTION}|[^\W_]+|\S", re.IGNORECASE)
# Much faster, and the same for a sentence without an apostrophe.
_UNCONTRACTED = re.compile(rf"{_NUMBER}|[^\W_]+|\S")
_CONTRACTED = {
    "ca": "can",
    "wo": "will",
    "n't": "not",
    "'m": "am",
    "'re": "are",
    "'ve": "have",
    "'ll": "will",
}
_CONTENT = (
    "word",
    "名詞-普通名詞",
    "名詞-固有名詞",
    "動詞-一般",
    "形容詞-一般",
    "形状詞-一般",
    "形状詞-タリ",
)

# MeCab stops at a NUL, cannot take a lone surrogate, and is quadratic in a run of one kind of character.
_UNSAFE = re.compile("[\x00\ud800-\udfff]")
_PIECE = re.compile(r"(?s).{1,1000}(?:\Z|(?<=[。、\s]))|.{1,1000}")
_LOCK = threading.Lock()


def tokenize(sentence: str, language: str) -> list[Token]:
    """The words and punctuation marks of a normalised sentence. White space is no token."""
    if language == "ja":
        return _japanese(sentence)
    new = tuple.__new__  # twice as fast as Token(...), on the hottest line of the fast models
    words = (_ENGLISH if "'" in sentence else _UNCONTRACTED).finditer(sentence)
    return [new(Token, _english_word(match[0]) + (match.start(),)) for match in words]  # noqa: RUF005


def is_content(token: Token) -> bool:
    """Whether the word carries meaning of its own: a noun, or a verb or adjective that is no auxiliary."""
    return token.pos in _CONTENT


def _japanese(sentence: str) -> list[Token]:
    sentence = _UNSAFE.sub(" ", sentence)
    tokens, new, find, position = [], tuple.__new__, sentence.find, 0
    for piece in _PIECE.findall(sentence):
        with _LOCK:
            analysis = _tagger().parse(piece)
        for line in analysis.split("\n"):
            surface, lemma, pos = _japanese_word(line)
            if surface:
                position = find(surface, position)
                tokens.append(new(Token, (surface, lemma, pos, position)))
                position += len(surface)
    return tokens


@cache
def _tagger() -> Any:
    """MeCab, set to print only the three fields that we use: reading them from its nodes is much slower."""
    import fugashi
    import unidic_lite

    folder = unidic_lite.DICDIR
    known, unknown = r"%m\\t%f[7]\\t%F-[0,1]\\n", r"%m\\t%m\\t%F-[0,1]\\n"
    return fugashi.GenericTagger(
        f'-r "{os.path.join(folder, "mecabrc")}" -d "{folder}" -O "" -F "{known}" -U "{unknown}" -E "\\\\n"'
    )


@lru_cache(maxsize=1 << 15)
def _japanese_word(line: str) -> tuple[str, str, str]:
    fields = line.split("\t")
    if len(fields) != 3 or fields[0].isspace():
        return "", "", ""
    surface, lemma, pos = fields
    # UniDic tells homographs apart by a gloss: "スマホ-smartphone", "私-代名詞".
    return surface, lemma.partition("-")[0] or surface, pos


@lru_cache(maxsize=1 << 15)
def _english_word(surface: str) -> tuple[str, str, str]:
    lower = surface.lower()
    if not lower[-1].isalnum():
        return surface, lower, "punctuation"
    if lower[0].isdigit():
        return surface, lower, "number"
    lower = _CONTRACTED.get(lower, lower)
    pos = _word_classes().get(lower)
    return (surface, lower, pos) if pos else (surface, _stem(lower), "word")


@cache
def _word_classes() -> dict[str, str]:
    return {word: pos for pos, words in reversed(wordlist("classes", "en").items()) for word in words}


def _stem(word: str) -> str:
    """Strip inflection, so that "studies", "studied" and "study" meet, as do "making" and "make"."""
    if len(word) > 4 and word.endswith(("ies", "ied")):
        return word[:-3] + "y"
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for suffix in ("ing", "ed"):
        stem = word.removesuffix(suffix)
        if stem != word and len(stem) > 2 and not word.endswith("eed") and set(stem) & set("aeiouy"):
            return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] and stem[-1] not in "lsfz" else stem
    return word.removesuffix("e") if len(word) > 3 else word
