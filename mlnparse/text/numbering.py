"""The number that opens a judgment's heading or paragraph, such as 第1, (2) or ア."""

import re
from functools import cache

from mlnparse.text.wordlists import wordlist


def split_numbering(sentence: str, language: str) -> tuple[str | None, str]:
    """The style of the number that opens a normalised sentence, and the rest."""
    match = _numbering(language).match(sentence)
    return (match.lastgroup, sentence[match.end() :]) if match else (None, sentence)


@cache
def _numbering(language: str) -> re.Pattern[str]:
    styles = wordlist("headings", language)["numbering"]
    return re.compile("|".join(f"(?P<{style}>{pattern})" for style, pattern in styles.items()))
