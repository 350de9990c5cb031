"""A recurrent network over a component and its context, beside a linear score of its features."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from mlnparse.scorers.features import Bags, Features, Shape
from mlnparse.scorers.neural import NeuralScorer, Outputs
from mlnparse.scorers.recurrent import Recurrent
from mlnparse.tasks.argument.settings import ArgumentSettings

MAX_WORDS = 3_000
MAX_CUES = 2_000
WORD_WIDTH = 50
SEQUENCES_AT_ONCE = 40


class Component(NeuralScorer[ArgumentSettings]):
    """Scores labels from `tokens["context"]`, and leaves edges to other members.

    `settings.cell` is lstm, gru or bilstm; `states` is its width; `pooling` takes its last state or the mean.
    """

    def __init__(
        self, shape: Shape, settings: ArgumentSettings, statistics: Mapping[str, NDArray[Any]]
    ) -> None:
        super().__init__(shape, settings, statistics)
        self.words = nn.Embedding(len(statistics["words"]) + 1, WORD_WIDTH)
        nn.init.normal_(self.words.weight, std=0.3)
        both = settings.cell == "bilstm"
        self.reader = Recurrent(WORD_WIDTH, settings.states, settings.cell.removeprefix("bi"), both)
        self.states = nn.Linear(settings.states, shape.labels)
        self.numbers = nn.Linear(int(statistics["width"][0]), shape.labels)
        self.cues = nn.EmbeddingBag(
            len(statistics["cues"]) + 1, shape.labels, mode="sum", include_last_offset=True
        )
        nn.init.zeros_(self.cues.weight)
        nn.init.zeros_(self.numbers.weight)

    @classmethod
    def corpus_statistics(cls, features: Features, settings: ArgumentSettings) -> dict[str, NDArray[Any]]:
        return {
            "words": Bags.of(features.tokens["context"]).commonest(MAX_WORDS)[0],
            "cues": features.cues.commonest(MAX_CUES)[0],
            "width": np.array([features.numbers.shape[1]]),
        }

    def forward(self, features: Features) -> Outputs:
        sequences = features.tokens["context"]
        # Sequences of about one length are read together, so that little of the work is padding.
        order = torch.tensor([len(words) for words in sequences]).argsort(stable=True)
        pooled = [
            self._pooled([sequences[i] for i in part.tolist()]) for part in order.split(SEQUENCES_AT_ONCE)
        ]
        states = nn.functional.dropout(
            torch.cat(pooled)[order.argsort()], self.settings.dropout, self.training
        )
        cues, bounds = features.cues.among(self.statistics["cues"])
        linear = self.numbers(torch.as_tensor(features.numbers, dtype=torch.float32))
        linear = linear + self.cues(torch.as_tensor(cues), torch.as_tensor(bounds))
        shape, pairs = self.shape, len(features.pairs.sources) if features.pairs else 0
        # The linear weights must grow large in few steps.
        labels = self.states(states) + 3 * linear
        blank = (
            torch.zeros(shape.labels, shape.labels),
            torch.zeros(pairs, shape.kinds),
            torch.zeros(len(labels)),
        )
        return labels, *blank

    def _pooled(self, sequences: list[list[str]]) -> torch.Tensor:
        places, bounds = Bags.of([word] for words in sequences for word in words).among(
            self.statistics["words"]
        )
        numbers = np.zeros(len(bounds) - 1, np.int64)
        numbers[np.diff(bounds) > 0] = places + 1
        lengths = torch.tensor([len(words) for words in sequences])
        states = self.reader(self.words(torch.from_numpy(numbers)), lengths.tolist())
        if self.settings.pooling == "mean":
            sums = states.new_zeros(len(lengths), states.shape[1])
            return sums.index_add(0, torch.repeat_interleave(lengths), states) / lengths[:, None]
        ends = lengths.cumsum(0)
        if self.settings.cell != "bilstm":
            return states[ends - 1]
        # The backward half has read everything when it reaches the first word.
        return torch.cat([states[ends - 1].chunk(2, 1)[0], states[ends - lengths].chunk(2, 1)[1]], 1)
