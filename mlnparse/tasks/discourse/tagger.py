"""A second tagger of elements, over fine-tuned layers of the encoder. See benchmarks/build/tagger.py."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mlnparse.encoders.adapted import WIDTH, AdaptedLayers
from mlnparse.encoders.encoder import pooled
from mlnparse.scorers.features import Features, Shape
from mlnparse.scorers.neural import NeuralScorer, Outputs
from mlnparse.scorers.recurrent import Recurrent
from mlnparse.scorers.settings import Settings


class Tagger(NeuralScorer[Settings]):
    """Reads one essay. Its features' `vectors` are the states of tokens, and `spans` count tokens."""

    def __init__(self, shape: Shape, settings: Settings, statistics: Mapping[str, NDArray[Any]]) -> None:
        super().__init__(shape, settings, statistics)
        self.adapted = AdaptedLayers()
        self.vectors = nn.Linear(len(settings.views) * WIDTH, settings.hidden)
        self.numbers = nn.Linear(int(statistics["widths"][0]), settings.hidden)
        self.context = Recurrent(settings.hidden, settings.hidden)
        self.units = nn.Linear(settings.hidden, shape.labels)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, features: Features) -> Outputs:
        labels = self.units(self.sentence_states(features)).log_softmax(1)
        count = self.shape.labels
        return labels, torch.zeros(count, count), torch.zeros(0, 0), torch.zeros(len(labels))

    def sentence_vectors(self, features: Features) -> Tensor:
        tokens = self.adapted(torch.as_tensor(features.vectors))
        return pooled(tokens[:, None], np.array(features.spans), self.settings.views)

    def sentence_states(self, features: Features) -> Tensor:
        mean, spread = torch.tensor(self.statistics["mean"]), torch.tensor(self.statistics["spread"])
        vectors = (self.sentence_vectors(features) - mean) / spread
        numbers = torch.as_tensor(features.numbers, dtype=torch.float32)
        states = (self.vectors(self.dropout(vectors)) * 0.25 + self.numbers(numbers)).tanh()
        in_context: Tensor = self.dropout(states + 2 * self.context(self.dropout(states), features.lengths))
        return in_context
