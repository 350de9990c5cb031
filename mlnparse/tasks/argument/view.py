"""How claims and premises are shown."""

from mlnparse.text.view import View

VIEW = View(
    "argument",
    graph=True,
    unit="component",
    labels=frozenset({"MajorClaim", "Claim", "Premise"}),
    central=frozenset({"MajorClaim"}),
    key_labels=frozenset({"MajorClaim", "Claim"}),
    empty_phrase="no_components",
)
