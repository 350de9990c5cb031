"""The features that may only raise a shipped score, and those that may only lower it.

Features are correlated, so a free fit gives some the wrong sign. That ranks its own essays no worse, but pays
a writer for, say, cutting a conclusion that takes up the opening.
"""

# Parts of the features' names.
_RAISING = (
    *("surest thesis", "surest reason", "surest evidence", "surest rebuttal", "surest conclusion"),
    *("type both", "linked to thesis", "evidence linked to reason", "rebuttal linked to counter"),
    *("start with end", "start with last sentence", "start and end", "echo"),
    *("a paragraph of", "the last sentence closes", "the first sentence opens", "in the first paragraph"),
    *("developed reasons", "reasons with evidence", "evidence for each reason", "open with a point"),
    *("words fit", "lead to the thesis", "unrelated ending", "least related stretch"),
)
_LOWERING = (
    *("type none", "share of other", "crossing edges", "random", "close to none", "in the body"),
    *("only one", "fewer than three", "share of the longest", "single sentences", "unevenness", "overlong"),
)


def sign_of(feature: str) -> int:
    if any(part in feature for part in _RAISING):
        return 1
    return -1 if any(part in feature for part in _LOWERING) else 0
