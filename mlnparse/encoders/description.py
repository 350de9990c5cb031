"""Which encoder a scorer reads. Importing this loads no PyTorch."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

# Starts the revision of a local folder, which is a digest of its files.
LOCAL = "sha256:"


@dataclass(frozen=True)
class TunedWeights:
    """The weights that fine-tuning changed, as the bytes of a safetensors file."""

    digest: str
    data: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, data: bytes) -> Self:
        return cls(hashlib.sha256(data).hexdigest(), data)


@dataclass(frozen=True)
class EncoderDescription:
    """`name` is a Hugging Face repository or the path of a folder, and `revision` pins its contents.

    `layers` count from 1. The pooling `low` reads the first of them, and the others read the last.
    `centred` chooses how the default encoder is rounded to int8. It is closer to float, but a scorer needs
    the rounding that it was trained on.
    """

    name: str
    revision: str | None
    layers: tuple[int, ...]
    tuned: TunedWeights | None = None
    centred: bool = False

    @property
    def is_local(self) -> bool:
        return self.revision is not None and self.revision.startswith(LOCAL)

    def stored(self) -> dict[str, Any]:
        """A description for JSON. Any tuned weights are named by their digest, and stored apart."""
        stored: dict[str, Any] = {"name": self.name, "revision": self.revision, "layers": list(self.layers)}
        if self.tuned:
            stored["tuned"] = self.tuned.digest
        if self.centred:
            stored["centred"] = True
        return stored

    @classmethod
    def restore(cls, stored: Mapping[str, Any], tuned: TunedWeights | None = None) -> Self:
        """`tuned` are the weights that were found beside the description."""
        if "tuned" not in stored:
            tuned = None
        elif tuned is None or tuned.digest != stored["tuned"]:
            raise ValueError("the fine-tuned encoder's file is missing or has changed")
        return cls(
            stored["name"], stored["revision"], tuple(stored["layers"]), tuned, stored.get("centred", False)
        )


DEFAULT_ENCODER = EncoderDescription(
    "FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089", (4, 8)
)
