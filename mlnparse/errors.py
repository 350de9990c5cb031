"""The exceptions that mlnparse raises. Each message names the place, the cause and the remedy."""


class MlnparseError(Exception):
    """The root of every error that mlnparse raises."""


class InputError(MlnparseError):
    """A file, record, array or option cannot be used as given."""


class LimitError(InputError):
    """The input is past a stated limit."""


class RuleError(InputError):
    """A mistake in a rule file or a `.db` file."""


class ModelError(MlnparseError):
    """A model is missing, damaged, too new, or its encoder cannot be had."""


class InfeasibleError(MlnparseError):
    """No world satisfies the hard rules and the facts."""


class CorrectionError(InfeasibleError):
    """A person's corrections of the `units` cannot all hold, under the hard `rules` if any are named."""

    def __init__(self, message: str, units: tuple[int, ...] = (), rules: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.units, self.rules = units, rules
