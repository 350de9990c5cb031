"""Training a model from labelled documents."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

from mlnparse.encoders.description import DEFAULT_ENCODER
from mlnparse.errors import InputError
from mlnparse.pipeline.checks import Item, labelled
from mlnparse.pipeline.model import ANY, Model
from mlnparse.pipeline.parser import GradedTask, Parser
from mlnparse.pipeline.task import ScoredDocument, TrainingRun, find_task
from mlnparse.scorers.ensemble import member_type
from mlnparse.scorers.folds import Progress, quietly
from mlnparse.text.document import Document


@dataclass(frozen=True)
class Training:
    """A new model, and each training document as scored by scorers that never saw it."""

    model: Model
    held_out: tuple[ScoredDocument, ...]


def train(
    task: str,
    documents: Iterable[Item],
    *,
    scorer: str | None = None,
    encoder: str | os.PathLike[str] | None = None,
    fine_tune: bool = False,
    device: str = "cpu",
    rules: str | os.PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    progress: Progress = quietly,
) -> Training:
    """Fit the scorer by folds, then the rule weights and any score on its held-out output.

    Documents that share `meta.group`, or else `meta.topic`, stay in one fold. Those with `meta.auxiliary`
    train only the scorer, at a lower weight.

    `encoder` is a name on the Hugging Face hub or a folder, `fine_tune` adapts it, and it runs on `device`.
    The scorer is `transformer` with either of the first two, and by default `logistic`.
    """
    chosen = find_task(task)
    reads_encoder = encoder is not None or fine_tune
    scorer = scorer or ("transformer" if reads_encoder else "logistic")
    if reads_encoder and scorer != "transformer":
        raise InputError(f"the scorer {scorer} reads no encoder; leave out --scorer, or choose transformer")
    if scorer not in chosen.settings.SCORERS:
        raise InputError(f"{task} has no scorer {scorer!r}; choose from {', '.join(chosen.settings.SCORERS)}")
    run = TrainingRun(
        chosen.settings.changed({**(settings or {}), "scorer": scorer}),
        rules,
        device=device,
        progress=progress,
        fine_tune=fine_tune,
    )
    for kind in run.settings.SCORERS[scorer]:
        member_type(kind, run.settings)  # says now if PyTorch is missing
    if encoder is not None:
        from mlnparse.encoders.pretrained import describe

        run = replace(run, encoder=describe(encoder))
    if run.encoder == DEFAULT_ENCODER and (device != "cpu" or not find_spec("onnxruntime")):
        # Training reads float vectors, so in int8 the model needs the rounding that is close to them.
        run = replace(run, encoder=replace(run.encoder, centred=True))
    corpora: dict[str, list[Document]] = {}
    for document in (labelled(item, chosen) for item in documents):
        corpora.setdefault(str(document.language) if chosen.by_language else ANY, []).append(document)
    if not corpora:
        raise InputError("there are no documents to train on")
    pipelines, held_out = {}, []
    for key, corpus in corpora.items():
        pipeline, scored = chosen.fit(corpus, run)
        languages = sorted({str(document.language) for document in corpus})
        pipelines[key] = replace(pipeline, languages=tuple(languages))
        held_out += scored
        if fine_tune and not pipelines[key].tuned_weights():
            raise InputError(f"the task {task} cannot fine-tune an encoder; leave out --fine-tune")
    model = Model(chosen, pipelines)
    if isinstance(chosen, GradedTask):
        model = replace(
            model, graders=chosen.fit_graders(Parser(model, device=run.device), held_out, progress)
        )
    return Training(model, tuple(held_out))
