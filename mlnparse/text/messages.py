"""Messages and column names in a teacher's language.

Errors are raised in English, often in another process, and are put into the reader's language where they are
shown. `words/messages.LANGUAGE.toml` pairs each English message with its translation; {0}, {1} stand for the
parts that vary, which are translated in turn. A message that it lacks stays as it is.
"""

import re
from functools import cache

from mlnparse.text.wordlists import wordlist

PLACEHOLDER = re.compile(r"\{\d\}")
# Past this a message quotes so much that matching it could be slow.
_LONGEST = 2000


def translated(message: str, locale: str) -> str:
    """The message in the language `locale`, "en" or "ja"."""
    if locale == "en" or len(message) > _LONGEST:
        return message
    for fixed, pattern, translation in _catalogue(locale):
        if all(piece in message for piece in fixed) and (match := pattern.fullmatch(message)):
            return translation.format(*(translated(part, locale) for part in match.groups()))
    return message


@cache
def column_names(locale: str) -> dict[str, str]:
    """What a spreadsheet calls each column that is renamed. A user's column gives way to one of ours."""
    ours: dict[str, str] = {} if locale == "en" else wordlist("messages", locale)["columns"]
    return {name: f"{name} (input)" for name in ours.values()} | ours


@cache
def _catalogue(locale: str) -> list[tuple[list[str], re.Pattern[str], str]]:
    """The most specific message first, so that none is taken for part of another."""
    entries = []
    for english, translation in wordlist("messages", locale)["messages"].items():
        fixed = PLACEHOLDER.split(english)
        entries.append((fixed, re.compile("(.*?)".join(map(re.escape, fixed)), re.DOTALL), translation))
    return sorted(entries, key=lambda entry: (not entry[0][0], -sum(map(len, entry[0]))))
