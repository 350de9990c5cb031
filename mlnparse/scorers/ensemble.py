"""A model's scorer: one or more members whose raw scores are added up."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pkgutil import resolve_name
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from mlnparse.encoders.description import EncoderDescription, TunedWeights
from mlnparse.installed import importing
from mlnparse.scorers.features import Features, Scores, Shape, Targets
from mlnparse.scorers.settings import Settings

S = TypeVar("S", bound=Settings, contravariant=True)


class Member(Protocol[S]):
    """One trained scorer. It gives raw scores, and is stored as named arrays."""

    @classmethod
    def fit(cls, inputs: Sequence[Features], gold: Sequence[Targets], shape: Shape, settings: S) -> Self: ...

    @classmethod
    def restore(cls, shape: Shape, settings: S, arrays: Mapping[str, NDArray[Any]]) -> Self: ...

    def arrays(self) -> dict[str, NDArray[Any]]: ...

    def score(self, features: Features) -> Scores: ...


def member_type(kind: str, settings: Settings) -> type[Member[Any]]:
    with importing("a neural scorer", "use a -fast model or --scorer logistic"):
        found: type[Member[Any]] = resolve_name(settings.MEMBERS[kind])
    return found


def encoded(
    features: Features, encoder: EncoderDescription | None, poolings: Sequence[str], device: str = "cpu"
) -> Features:
    """The features with the encoder's vectors filled in, if there is an encoder."""
    if encoder is None or features.vectors is not None:
        return features
    from mlnparse.encoders.encoder import shared_encoder

    vectors = shared_encoder(encoder, device).vectors(features.text, features.spans, poolings)
    return replace(features, vectors=vectors)


@dataclass(frozen=True)
class Ensemble:
    """`members` lists each one's kind, its weight in the sum, and the scorer itself."""

    shape: Shape
    settings: Settings
    members: tuple[tuple[str, float, Member[Any]], ...]
    encoder: EncoderDescription | None = None

    def load_encoder(self, device: str) -> None:
        """Fetch and load any encoder now, so that what goes wrong is not blamed on the first text."""
        if self.encoder:
            from mlnparse.encoders.encoder import shared_encoder

            shared_encoder(self.encoder, device)

    def encoded(self, features: Features, device: str = "cpu") -> Features:
        return encoded(features, self.encoder, self.settings.views, device)

    def score(self, features: Features) -> Scores:
        """Raw scores for features that `encoded` has seen."""
        scores = [member.score(features) for _, _, member in self.members]
        return Scores.blend(scores, (weight for _, weight, _ in self.members))

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """A description for JSON, and the arrays for safetensors."""
        description = {
            "shape": asdict(self.shape),
            "settings": asdict(self.settings),
            "encoder": self.encoder and self.encoder.stored(),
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
        cls,
        description: Mapping[str, Any],
        arrays: Mapping[str, NDArray[Any]],
        defaults: Settings,
        tuned: TunedWeights | None = None,
    ) -> Self:
        shape, settings = Shape(**description["shape"]), defaults.changed(description["settings"])
        members = []
        for number, entry in enumerate(description["members"]):
            own = {name.partition("/")[2]: a for name, a in arrays.items() if name.startswith(f"{number}/")}
            member = member_type(entry["kind"], settings).restore(shape, settings, own)
            members.append((entry["kind"], float(entry["weight"]), member))
        encoder = description["encoder"] and EncoderDescription.restore(description["encoder"], tuned)
        return cls(shape, settings, tuple(members), encoder)
