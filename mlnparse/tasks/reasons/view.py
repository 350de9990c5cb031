"""How a debate post's reasons are shown."""

from mlnparse.text.view import View

VIEW = View(
    "reasons",
    labels=frozenset({"reason", "other"}),
    key_labels=frozenset({"reason"}),
    parts={"reason": "reason"},
    left_out=frozenset({"other"}),
    selection=True,
    context=("topic", "stance"),
    outline_phrase="reasons",
    empty_phrase="no_reasons",
    noun="post",
)
