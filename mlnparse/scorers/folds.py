"""Training an ensemble by folds, which also gives every document scores from members that never saw it."""

import random
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mlnparse.encoders.description import EncoderDescription
from mlnparse.errors import InputError
from mlnparse.scorers.ensemble import Ensemble, Member, member_type
from mlnparse.scorers.features import Features, Floats, Scores, Shape, Targets
from mlnparse.scorers.likelihood import dot, loss
from mlnparse.scorers.settings import Settings

# Wraps a sequence that is about to be worked through, given what the work is; the command shows a bar.
Progress = Callable[[Sequence[Any], str], Iterable[Any]]


def quietly(items: Sequence[Any], description: str) -> Iterable[Any]:
    return items


def assign_folds(groups: Sequence[Hashable | None], count: int, seed: int = 0) -> list[int]:
    """A fold for each document, the same within a group; -1 for a group of None, which is never held out."""
    distinct = list(dict.fromkeys(group for group in groups if group is not None))
    if count < 2 or len(distinct) < 2:
        raise InputError(
            "training needs two or more folds, and labelled documents from two or more groups or topics"
        )
    random.Random(seed).shuffle(distinct)
    folds = {group: place % count for place, group in enumerate(distinct)}
    return [-1 if group is None else folds[group] for group in groups]


def fit_ensemble(
    kinds: Sequence[str],
    inputs: Sequence[Features],
    gold: Sequence[Targets],
    folds: Sequence[int],
    shape: Shape,
    settings: Settings,
    progress: Progress = quietly,
    encoder: EncoderDescription | None = None,
) -> tuple[Ensemble, dict[int, Scores]]:
    """Train each kind of member, and weigh the kinds on held-out scores, which also calibrates them.

    The neural members of all folds are kept and averaged; the logistic one is fitted again on everything.
    `encoder` is where the inputs' vectors came from, if they have any.
    Returns the ensemble and the raw held-out scores by document number.
    """
    held_out = [number for number, fold in enumerate(folds) if fold >= 0]
    # Summing over forests at every step of training gains little, so only the members' weights are fitted so.
    local = replace(shape, forest=False)
    numbered = sorted(set(folds) - {-1})
    kept: dict[str, list[Member]] = {kind: [] for kind in kinds}
    scores: dict[str, dict[int, Scores]] = {kind: {} for kind in kinds}
    for kind in kinds:
        for fold in progress(
            [*numbered, None] if kind == "logistic" else numbered, f"Training the {kind} scorer"
        ):
            seen = [number for number, own in enumerate(folds) if own != fold]
            seeded = replace(settings, seed=settings.seed + (fold or 0))
            member = member_type(kind, settings).fit(
                [inputs[i] for i in seen], [gold[i] for i in seen], local, seeded
            )
            scores[kind] |= {i: member.score(inputs[i]) for i in held_out if folds[i] == fold}
            if kind != "logistic" or fold is None:
                kept[kind].append(member)
    weights = _weights(
        [Scores.joined([scores[kind][i] for i in held_out]) for kind in kinds],
        Features.joined([replace(inputs[i], vectors=None) for i in held_out]),
        Targets.joined([gold[i] for i in held_out]),
        shape,
    )
    members = [
        (kind, weight / len(kept[kind]), member)
        for kind, weight in zip(kinds, weights, strict=True)
        for member in kept[kind]
    ]
    blended = {i: Scores.blend([scores[kind][i] for kind in kinds], weights) for i in held_out}
    return Ensemble(shape, settings, tuple(members), None if inputs[0].vectors is None else encoder), blended


def _weights(scores: Sequence[Scores], features: Features, targets: Targets, shape: Shape) -> list[float]:
    from scipy.optimize import minimize

    def objective(weights: Floats) -> tuple[float, Floats]:
        value, gradient = loss(Scores.blend(scores, weights), features, targets, shape)
        return value, np.array([dot(gradient, each) for each in scores])

    start = np.full(len(scores), 1 / len(scores))
    found = minimize(objective, start, jac=True, bounds=[(0.1, 2.0)] * len(scores), options={"ftol": 1e-6})
    return [round(float(weight), 4) for weight in found.x]
