"""The page's own words, in the language of the request. A report stays in its essay's."""

from functools import cache
from string import Template
from typing import Any

from flask import g

from mlnparse.report.wording import report_tables
from mlnparse.text.wordlists import wordlist


def phrase(key: str, **values: object) -> str:
    return phrases()[key].format(**values)


def phrases() -> dict[str, str]:
    """Every phrase, in words that suit the task being served."""
    return _phrases(g.locale, g.bench.task.view.text_noun)


@cache
def _phrases(locale: str, noun: str) -> dict[str, str]:
    words = wordlist("workbench", locale)
    nouns = words["nouns"][noun]
    nouns = nouns | {key.capitalize(): word.capitalize() for key, word in nouns.items()}
    own = words["phrases"] | ({} if noun == "essay" else words["general"])
    return {key: Template(text).substitute(nouns) for key, text in own.items()}


def label_name(table: str, label: str | None) -> str:
    """An element, label, stance, kind or remark, as the report names it."""
    own = wordlist("workbench", g.locale).get(table, {})
    return own.get(label) or report_words().get(table, {}).get(label, label or "")


def report_words() -> dict[str, Any]:
    return report_tables(g.locale, g.bench.task.view.essay)
