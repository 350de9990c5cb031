"""A model's scorer: one or more members whose raw scores are added up."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from mlnparse.encoders.description import DEFAULT_ENCODER
from mlnparse.scorers.features import Features, Scores, Shape, Targets
from mlnparse.scorers.settings import Settings

# Imported on use, so that a logistic model never loads torch.
MEMBERS = {
    "logistic": ("scorers.logistic", "Logistic"),
    "network": ("scorers.network", "Network"),
    "component": ("tasks.argument.lstm", "Component"),
    "hierarchical": ("tasks.roles.hierarchical", "Hierarchical"),
}


class Member(Protocol):
    """One trained scorer. It gives raw scores, and is stored as named arrays."""

    @classmethod
    def fit(
        cls, parts: Sequence[Features], answers: Sequence[Targets], shape: Shape, settings: Any
    ) -> Self: ...

    @classmethod
    def restore(cls, shape: Shape, settings: Any, arrays: Mapping[str, NDArray[Any]]) -> Self: ...

    def arrays(self) -> dict[str, NDArray[Any]]: ...

    def score(self, features: Features) -> Scores: ...


def member_type(kind: str) -> type[Member]:
    module, name = MEMBERS[kind]
    found: type[Member] = getattr(import_module(f"mlnparse.{module}"), name)
    return found


def encoded(features: Features, settings: Settings, device: str = "cpu") -> Features:
    """The features with the encoder's vectors filled in, if the scorer reads them."""
    if settings.scorer != "transformer" or features.vectors is not None:
        return features
    from mlnparse.encoders.encoder import shared_encoder

    return replace(
        features,
        vectors=shared_encoder(DEFAULT_ENCODER, device).vectors(
            features.text, features.spans, settings.views
        ),
    )


@dataclass(frozen=True)
class Ensemble:
    """`members` lists each one's kind, its weight in the sum, and the scorer itself."""

    shape: Shape
    settings: Settings
    members: tuple[tuple[str, float, Member], ...]

    def score(self, features: Features) -> Scores:
        """Raw scores for features that `encoded` has seen."""
        scores = [member.score(features) for _, _, member in self.members]
        return Scores.blend(scores, (weight for _, weight, _ in self.members))

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """A description for JSON, and the arrays for safetensors."""
        description = {
            "shape": asdict(self.shape),
            "settings": asdict(self.settings),
            "members": [{"kind": kind, "weight": weight} for kind, weight, _ in self.members],
        }
        arrays = {
            f"{number}/{name}": np.ascontiguousarray(array)
            for number, (_, _, member) in enumerate(self.members)
            for name, array in member.arrays().items()
        }
        return description, arrays

    @classmethod
    def restore(
        cls, description: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]], defaults: Settings
    ) -> Self:
        shape, settings = Shape(**description["shape"]), defaults.changed(description["settings"])
        members = []
        for number, entry in enumerate(description["members"]):
            own = {name.partition("/")[2]: a for name, a in arrays.items() if name.startswith(f"{number}/")}
            member = member_type(entry["kind"]).restore(shape, settings, own)
            members.append((entry["kind"], float(entry["weight"]), member))
        return cls(shape, settings, tuple(members))
