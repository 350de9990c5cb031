"""Joining a treebank's segments, whose words are often spaced apart, into text as people write it."""

import re
from collections.abc import Sequence

_SPACED = {
    "ja": re.compile(r"[^\x00-\x7f] (?:[、。，．]|[はがをのに] )"),
    "en": re.compile(r"\w (?:[,.;?!](?: |$)|n['’]t\b)"),
}
_CLOSES = re.compile(r"[,.;:?!%)\]}”’…]+$|(?:n['’]t|['’](?:s|m|d|re|ve|ll))$|[-/]$", re.IGNORECASE)
_OPENS = ("(", "[", "{", "“", "‘", "„", "$", "£", "-", "/")


def detokenise(
    segments: Sequence[str], starts_paragraph: Sequence[bool], language: str
) -> tuple[str, list[tuple[int, int]]]:
    """The text, a paragraph a line, and each segment's span in it. Natural spacing is left alone."""
    spaced = 3 * sum(bool(_SPACED[language].search(segment)) for segment in segments) >= len(segments)
    pieces: list[str] = []
    spans = []
    length, previous, quoting, new_paragraph = 0, "", False, False
    for segment, starts in zip(segments, starts_paragraph, strict=True):
        new_paragraph |= starts
        start = None
        for word in segment.split() if spaced else filter(None, [" ".join(segment.split())]):
            quoting &= not new_paragraph
            if word == '"':
                quoting = not quoting
            if previous:
                touches = _touch(previous, word, quoting, language) if spaced or language == "ja" else False
                gap = "\n" if new_paragraph else "" if touches else " "
                pieces.append(gap)
                length += len(gap)
            start = length if start is None else start
            pieces.append(word)
            length, previous, new_paragraph = length + len(word), word, False
        spans.append((length if start is None else start, length))
    return "".join(pieces), spans


def _touch(left: str, right: str, quoting: bool, language: str) -> bool:
    """Whether no space belongs between two words. `quoting`: a straight quote is open after `right`."""
    if language == "ja":
        return not all(letter.isascii() and letter.isalpha() for letter in (left[-1], right[0]))
    if right == '"':
        return not quoting or left in _OPENS
    return bool(_CLOSES.match(right)) or left in _OPENS or (left == '"' and quoting)
