"""Which encoder a scorer reads. Importing this loads no PyTorch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EncoderDescription:
    """`name` is a Hugging Face repository, pinned by `revision`, or a local folder, which has none.

    `layers` count from 1. The pooling `low` reads the first of them, and the others read the last.
    """

    name: str
    revision: str | None
    layers: tuple[int, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "layers", tuple(self.layers))  # JSON gives a list


DEFAULT_ENCODER = EncoderDescription(
    "FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089", (4, 8)
)
