"""The page's own words, in the language of the request. A report stays in its essay's."""

from flask import g

from mlnparse.text.wordlists import wordlist


def phrase(key: str, **values: object) -> str:
    return wordlist("workbench", g.locale)["phrases"][key].format(**values)


def label_name(table: str, label: str | None) -> str:
    """An element, label, stance, kind or remark, as the report names it."""
    own = wordlist("workbench", g.locale).get(table, {})
    return own.get(label) or wordlist("report", g.locale).get(table, {}).get(label, label or "")
