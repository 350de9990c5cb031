"""Undoing slips of spelling in English, where they would hide a cue word or break a chain of words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np
from safetensors.numpy import load_file

from mlnparse.text.vocabulary import Keys, look_up
from mlnparse.text.wordlists import wordlist

# Sorted hashes of English words in lower case, which benchmarks/build/lexicon.py makes.
# Stored models depend on them: never change them.
LEXICON = Path(__file__).with_name("words") / "lexicon.en.safetensors"

# A shorter word is one slip from too many others.
SHORTEST = 4
_SHORTEST_CUE = 5
# No lexicon is sure to have names (a capital past the sentence's start), or parts of compounds and URLs.
_WORD = re.compile(rf"(?<![\w'/-])(?:[a-z]|^[A-Z])[a-z]{{{SHORTEST - 1},}}(?![\w'/-]|:/)")


def respelt(sentences: Sequence[str]) -> list[str]:
    """The normalised sentences of one text, with "peple" as "people".

    Only what is no English word changes, and only to a cue word or to a word that the text uses elsewhere.
    """
    words = [_WORD.findall(sentence) for sentence in sentences]
    counts = Counter(word.lower() for own in words for word in own)
    english = _english(counts)
    targets = defaultdict(list)
    for word in english | _cue_targets():
        targets[word[0]].append(word)
    meant = {}
    for word in counts.keys() - english - _cue_words():
        if near := [target for target in targets[word[0]] if is_one_slip(word, target)]:
            meant[word] = max(sorted(near), key=counts.__getitem__)

    def mended(match: re.Match[str]) -> str:
        word = match[0]
        return word[0] + meant.get(word.lower(), word)[1:]

    return [
        _WORD.sub(mended, sentence) if any(word.lower() in meant for word in own) else sentence
        for sentence, own in zip(sentences, words, strict=True)
    ]


def is_one_slip(written: str, meant: str) -> bool:
    """Whether two different words have a Damerau-Levenshtein distance of 1."""
    if abs(len(written) - len(meant)) > 1:
        return False
    while written and written[0] == meant[:1]:
        written, meant = written[1:], meant[1:]
    is_swap = written[:2] == meant[:2][::-1] and written[2:] == meant[2:]
    return is_swap or written[1:] in (meant, meant[1:]) or written == meant[1:]


def hashed(words: Iterable[str]) -> Keys:
    return np.fromiter(map(crc32, map(str.encode, words)), np.uint32)


def _english(words: Iterable[str]) -> set[str]:
    listed = list(words)
    _, found = look_up(hashed(listed), _lexicon())
    return {word for word, is_found in zip(listed, found.tolist(), strict=True) if is_found}


@cache
def _lexicon() -> Keys:
    return load_file(LEXICON)["keys"]


@cache
def _cue_words() -> frozenset[str]:
    """The words of the connectives, modalities and closed classes, with the usual misspellings they list."""
    cues = wordlist("discourse", "en")
    tables = cues["connectives"], cues["modalities"], wordlist("classes", "en")
    phrases = (phrase for table in tables for listed in table.values() for phrase in listed)
    return frozenset(" ".join(phrases).split())


@cache
def _cue_targets() -> set[str]:
    return _english(word for word in _cue_words() if len(word) >= _SHORTEST_CUE)
