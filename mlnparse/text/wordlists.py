"""Word lists, kept as data: `words/NAME.LANGUAGE.toml`."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def wordlist(name: str, language: str) -> dict[str, Any]:
    """The contents of one word file. Every caller gets the same object, so leave it as it is."""
    return tomllib.loads((files("mlnparse.text") / "words" / f"{name}.{language}.toml").read_text("utf-8"))


@cache
def wordset(name: str, language: str, key: str) -> frozenset[str]:
    """One list of a word file, as a set."""
    return frozenset(wordlist(name, language)[key])
