"""How an essay's analysis is shown."""

from mlnparse.text.view import View

VIEW = View(
    "discourse", graph=True, essay=True, labels=frozenset({"opinion", "narrative"}), context=("question",)
)
