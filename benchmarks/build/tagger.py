"""The fine-tuned taggers of `discourse`. `benchmarks.build.discourse` calls `with_taggers` last.

A tagger learns on English essays and model-written Japanese ones, then on the real Japanese ones. A copy of
it goes on to more English essays. MLNPARSE_CACHE saves encoding an essay again.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np
import torch
from torch import Tensor, nn

from mlnparse import Document
from mlnparse.pipeline.model import ANY, Model
from mlnparse.scorers.ensemble import Ensemble
from mlnparse.scorers.features import Features, Shape
from mlnparse.scorers.neural import linear_schedule
from mlnparse.tasks.discourse import TASK
from mlnparse.tasks.discourse.structure import stated_structure
from mlnparse.tasks.discourse.tagger import Tagger
from mlnparse.tasks.discourse.tagging import tagger_stage, token_features
from mlnparse.text.fields import ELEMENTS, STRUCTURES

SHAPE = Shape(len(ELEMENTS))
SETTINGS = replace(TASK.settings, scorer="transformer", views=("mean", "last"), dropout=0.2)
# The tagger's share in the scores, beside `tagging.MAIN_WEIGHT`.
WEIGHT = 0.42
TYPES = [name for name in STRUCTURES if name != "none"]
THESIS = ELEMENTS.index("thesis")
# Learning rates of the adapters and of the rest, in the first round and the later ones.
FIRST_RATES, LATER_RATES = (1e-3, 2e-3), (6e-4, 1e-3)
# How many essays with a graph, and of PERSUADE's without one, the English tagger reads in its own round.
LINKED, FURTHER = 1_200, 1_800
# bfloat16 is quicker with AVX-512, and six times as slow with AVX2.
ARITHMETIC = torch.bfloat16 if torch.backends.cpu.get_cpu_capability() == "AVX512" else torch.float32


class Learner(nn.Module):
    """A tagger, and a head for training alone: one softmax over (the thesis, the structure type) or none."""

    def __init__(self, tagger: Tagger) -> None:
        super().__init__()
        self.tagger, self.places = tagger, nn.Linear(SETTINGS.hidden, len(TYPES))
        self.whole = nn.Sequential(
            nn.Linear(3 * SETTINGS.hidden, 64), nn.Tanh(), nn.Linear(64, len(TYPES) + 1)
        )

    def forward(self, essay: Document) -> Tensor:
        """The loss."""
        states = self.tagger.sentence_states(features_of(essay))
        elements = self.tagger.units(states)
        whole = self.whole(torch.cat([states.mean(0), states.amax(0), states[-1]]))
        stated = self.places(states) + elements[:, [THESIS]] + whole[:-1]
        choices = torch.cat([stated.flatten(), 2 * whole[-1:]]).log_softmax(0)
        gold = torch.tensor([ELEMENTS.index(str(unit.element)) for unit in essay.units])
        types = torch.tensor([stated_structure(essay) in (name, None) for name in TYPES])
        right = torch.cat([((gold == THESIS)[:, None] & types).flatten(), (gold != THESIS).all()[None]])
        return 3 * nn.functional.cross_entropy(elements, gold) - choices[right].logsumexp(0)


def with_taggers(model: Model, corpus: Sequence[Document]) -> Model:
    essays = list({essay.id: essay for essay in corpus if essay.units[0].element}.values())
    japanese = japanese_tagger(essays)
    taggers = {tagger_stage("ja"): japanese, tagger_stage("en"): english_tagger(essays, japanese)}
    pipeline = model.pipelines[ANY]
    return replace(model, pipelines={ANY: replace(pipeline, stages={**pipeline.stages, **taggers})})


def japanese_tagger(essays: Sequence[Document]) -> Ensemble:
    torch.manual_seed(0)
    random = Random(0)
    linked = [essay for essay in real(essays, "en") if essay.edges]
    written = [essay for essay in essays if "source" not in essay.meta]
    first = random.sample(linked, 2 * len(linked) // 3) + written
    learner = Learner(untrained(random.sample(first, 70)))
    train(learner, shuffled(first, random) + shuffled(first, random), FIRST_RATES)

    whole = [essay for essay in real(essays, "ja") if "removed" not in essay.meta]
    copies = [essay for essay in real(essays, "ja") if "removed" in essay.meta]
    epochs = [shuffled(whole + random.sample(copies, len(copies) // 5), random) for _ in range(3)]
    train(learner, [essay for epoch in epochs for essay in epoch], LATER_RATES)
    return finished(learner.tagger, epochs[0][:40])


def english_tagger(essays: Sequence[Document], japanese: Ensemble) -> Ensemble:
    torch.manual_seed(0)
    order = english_order(essays)
    learner = Learner(Tagger.restore(SHAPE, SETTINGS, japanese.members[0][2].arrays()))
    train(learner, order, LATER_RATES)
    return finished(learner.tagger, order[:40])


def english_order(essays: Sequence[Document]) -> list[Document]:
    random = Random(1)
    linked = random.sample([essay for essay in real(essays, "en") if essay.edges], LINKED)
    further = random.sample([essay for essay in real(essays, "en") if not essay.edges], FURTHER)
    return shuffled(linked + further, random)


def real(essays: Sequence[Document], language: str) -> list[Document]:
    return [essay for essay in essays if essay.language == language and "source" in essay.meta]


def features_of(essay: Document) -> Features:
    return token_features(TASK.training_features(essay, SETTINGS), "cpu")


def shuffled(essays: Sequence[Document], random: Random) -> list[Document]:
    return random.sample(essays, len(essays))


@torch.no_grad()
def untrained(essays: Sequence[Document]) -> Tagger:
    """A tagger that standardises its sentence vectors as these essays' are."""
    features = list(map(features_of, essays))
    statistics = {"widths": np.array([features[0].numbers.shape[1]])}
    tagger = Tagger(SHAPE, SETTINGS, statistics)
    vectors = torch.cat(list(map(tagger.sentence_vectors, features))).numpy()
    tagger.statistics = statistics | {"mean": vectors.mean(0), "spread": vectors.std(0) + 1e-3}
    return tagger


def train(learner: Learner, order: Sequence[Document], rates: tuple[float, float]) -> None:
    learner.train()
    learner.tagger.adapted.arithmetic = ARITHMETIC
    adapters = list(learner.tagger.adapted.parameters())
    others = [weight for name, weight in learner.named_parameters() if ".adapted." not in name]
    groups = [{"params": adapters, "lr": rates[0], "weight_decay": 0}, {"params": others, "lr": rates[1]}]
    optimiser, size = torch.optim.AdamW(groups, weight_decay=0.1, fused=True), SETTINGS.batch
    steps = len(order) // size
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: linear_schedule(step, steps))
    for step in range(steps):
        optimiser.zero_grad()
        for essay in order[step * size : (step + 1) * size]:
            (learner(essay) / size).backward()
        nn.utils.clip_grad_norm_(learner.parameters(), 2.0, foreach=True)
        optimiser.step()
        schedule.step()


@torch.no_grad()
def finished(tagger: Tagger, essays: Sequence[Document]) -> Ensemble:
    """The stage, with the statistics that int8 needs of each adapter's input on these essays."""
    seen: dict[nn.Module, list[Tensor]] = {adapter: [] for adapter in tagger.adapted.adapters()}
    hooks = [own.register_forward_pre_hook(lambda own, given: seen[own].append(given[0])) for own in seen]
    for essay in essays:
        tagger.sentence_vectors(features_of(essay))
    for hook, (adapter, parts) in zip(hooks, seen.items(), strict=True):
        hook.remove()
        inputs = torch.cat(parts).float()
        adapter.channels = torch.cat([inputs.mean(0), inputs.std(0)])
    return Ensemble(SHAPE, SETTINGS, (("tagger", WEIGHT, Tagger.restore(SHAPE, SETTINGS, tagger.arrays())),))
