"""How an argument model is trained."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from mlnparse.errors import InputError
from mlnparse.scorers.settings import Settings

# The sentences of its paragraph that the LSTM reads with a component: how many before it, and how many after.
CONTEXTS: dict[str, tuple[int | None, int | None]] = {
    "S": (0, 0),
    "Pf1": (1, 0),
    "Pf2": (2, 0),
    "PfAll": (None, 0),
}
CONTEXTS |= {"Pb1": (0, 1), "Pb2": (0, 2), "PbAll": (0, None)}

_CHOICES = {
    "features": ("all", "paper"),
    "context": tuple(CONTEXTS),
    "pooling": ("last", "mean"),
    "cell": ("lstm", "gru", "bilstm"),
}


@dataclass(frozen=True)
class ArgumentSettings(Settings):
    """docs/argument.md explains each."""

    SCORERS: ClassVar[Mapping[str, tuple[str, ...]]] = {**Settings.SCORERS, "lstm": ("logistic", "component")}
    MEMBERS: ClassVar[Mapping[str, str]] = {
        **Settings.MEMBERS,
        "component": "mlnparse.tasks.argument.lstm:Component",
    }

    penalty: float = 12.0
    word_gain: float = 4.0
    iterations: int = 40
    views: tuple[str, ...] = ("mean", "before", "last")
    hidden: int = 160
    dropout: float = 0.4
    epochs: int = 6
    features: str = "all"
    reach: int = 30
    # The LSTM over a component and its context.
    context: str = "Pf1"
    pooling: str = "last"
    cell: str = "lstm"
    states: int = 200

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(
                    f"the setting {name} is one of {', '.join(choices)}, not {getattr(self, name)!r}"
                )
        if self.states < 2 or self.states % 2:
            raise InputError(f"the setting states must be even and at least 2, not {self.states}")
