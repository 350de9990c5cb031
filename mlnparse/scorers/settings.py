"""How a scorer is trained."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from mlnparse.errors import InputError

VIEWS = ("mean", "low", "first", "last", "before")


@dataclass(frozen=True)
class Settings:
    """A task states its own defaults, and may add fields in a subclass. docs/training.md explains each."""

    # The kinds of member that each value of `--scorer` stands for.
    SCORERS: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "logistic": ("logistic",),
        "transformer": ("logistic", "network"),
    }
    # Each kind's class. They are imported on use, so that a logistic model never loads torch.
    MEMBERS: ClassVar[Mapping[str, str]] = {
        "logistic": "mlnparse.scorers.logistic:Logistic",
        "network": "mlnparse.scorers.network:Network",
    }

    scorer: str = "logistic"
    seed: int = 0
    folds: int = 5
    auxiliary_weight: float = 0.3
    # The logistic scorer.
    penalty: float = 3.0
    word_gain: float = 2.0
    max_features: int = 20_000
    iterations: int = 100
    # The neural scorers.
    views: tuple[str, ...] = ("mean", "low", "first", "last")
    hidden: int = 192
    depth: int = 1
    dropout: float = 0.3
    epochs: int = 16
    batch: int = 8
    learning_rate: float = 2e-3
    weight_decay: float = 0.1
    # Fine-tuning the encoder.
    tuning_share: float = 0.6
    tuning_epochs: int = 3
    tuning_rate: float = 3e-5

    def __post_init__(self) -> None:
        for name in (
            "penalty",
            "word_gain",
            "max_features",
            "iterations",
            "epochs",
            "batch",
            "learning_rate",
            "tuning_share",
            "tuning_epochs",
            "tuning_rate",
        ):
            if not getattr(self, name) > 0:
                raise InputError(f"the setting {name} must be above zero")
        for name in ("dropout", "tuning_share"):
            if getattr(self, name) >= 1:
                raise InputError(f"the setting {name} must be below 1")
        if self.hidden < 2 or self.hidden % 2:
            raise InputError("the setting hidden must be even: half of it runs in each direction")
        if not self.views or not set(self.views) <= set(VIEWS):
            raise InputError(f"the views are {', '.join(VIEWS)}, not {', '.join(self.views)}")

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """These settings with some replaced; a value may be given as the text that a user typed."""
        values = {}
        for name, value in changes.items():
            if name not in vars(self):
                raise InputError(f"there is no setting {name!r}; the settings are {', '.join(vars(self))}")
            values[name] = _converted(name, value, getattr(self, name))
        return replace(self, **values)


def _converted(name: str, value: Any, default: Any) -> Any:
    try:
        if isinstance(default, tuple):
            return tuple(value.split(",") if isinstance(value, str) else value)
        if isinstance(default, bool):
            return {"true": True, "false": False}[str(value).lower()]
        converted = type(default)(value)
    except (KeyError, TypeError, ValueError):
        raise InputError(f"the setting {name} takes a value like {default!r}, not {value!r}") from None
    if not isinstance(converted, str) and not 0 <= converted < float("inf"):
        raise InputError(f"the setting {name} must be zero or more, not {value!r}")
    return converted
