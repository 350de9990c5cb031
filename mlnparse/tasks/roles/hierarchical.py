"""The hierarchical BiLSTM-CRF of Yamada, Teufel and Tokunaga, with or without its heading encoder."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any
from zlib import crc32

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mlnparse.scorers.features import Bags, Features, Shape
from mlnparse.scorers.neural import NeuralScorer, Outputs
from mlnparse.tasks.roles.settings import RoleSettings


class Hierarchical(NeuralScorer[RoleSettings]):
    """A word LSTM and a character CNN encode each sentence, and a BiLSTM reads the window around it.

    `Features.tokens` gives each sentence's "words" and "characters", and as "heading" its characters if it is
    one and a placeholder if not. The paper runs a CRF in each window and keeps the centre's label; here the
    centres' scores share one CRF over the document, so that rules can see them.
    """

    def __init__(self, shape: Shape, settings: RoleSettings, statistics: Mapping[str, NDArray[Any]]) -> None:
        super().__init__(shape, settings, statistics)
        size, half = settings.embedding, (settings.hidden + 1) // 2
        self.words = nn.Embedding(len(statistics["words"]) + 1, size)
        self.characters = nn.Embedding(len(statistics["characters"]) + 1, size)
        self.word_reader = _LastState(size, half)
        self.character_reader = nn.Linear(3 * size, half)
        self.sentence_window = _Window(2 * half, half, settings.window)
        if settings.headings:
            self.heading_readers = nn.ModuleList(_LastState(size, half, step) for step in (1, -1))
            self.heading_window = _Window(2 * half, half, settings.window)
        self.dropout = nn.Dropout(settings.dropout)
        self.labels = nn.Linear((4 if settings.headings else 2) * half, shape.labels)
        self.transitions = nn.Parameter(torch.zeros(shape.labels, shape.labels))

    @classmethod
    def corpus_statistics(cls, features: Features, settings: RoleSettings) -> dict[str, NDArray[Any]]:
        return {
            role: Bags.of(features.tokens[role]).commonest(settings.max_features)[0]
            for role in ("words", "characters")
        }

    def forward(self, features: Features) -> Outputs:
        words, starts, lengths = self._embedded("words", features.tokens["words"])
        sentences = [self.word_reader(words, starts, lengths), self._convolved(features.tokens["characters"])]
        states = [self.sentence_window(self.dropout(torch.cat(sentences, 1)), features.lengths)]
        if self.settings.headings:
            characters, starts, lengths = self._embedded("characters", features.tokens["heading"])
            forwards, backwards = self.heading_readers
            headings = [
                forwards(characters, starts, lengths),
                backwards(characters, starts + lengths - 1, lengths),
            ]
            states.append(self.heading_window(self.dropout(torch.cat(headings, 1)), features.lengths))
        labels = self.labels(self.dropout(torch.cat(states, 1)))
        # The states lie within -1 to 1, so scores would take many steps to grow large enough.
        return 3 * labels, 3 * self.transitions, torch.zeros(0, 0), torch.zeros(len(labels))

    def _convolved(self, sentences: Sequence[list[str]]) -> Tensor:
        """Filters three characters wide, each at its highest in the sentence."""
        characters, _, lengths = self._embedded("characters", [[" ", *own, " "] for own in sentences])
        filtered = self.character_reader(torch.cat([characters.roll(shift, 0) for shift in (1, 0, -1)], 1))
        # A filter centred on the padding would see into the next sentence.
        inner = [own[1:-1].max(0).values for own in filtered.split(lengths.tolist())]
        return torch.stack(inner).tanh()

    def _embedded(self, role: str, sequences: Sequence[list[str]]) -> tuple[Tensor, Tensor, Tensor]:
        """All tokens' vectors end to end, with each sequence's start and length. Row 0 is the unknown."""
        statistics, tokens = self.statistics[role], list(chain.from_iterable(sequences))
        keys = np.fromiter(map(crc32, map(str.encode, tokens)), np.uint32)
        numbers = np.where(np.isin(keys, statistics), np.searchsorted(statistics, keys) + 1, 0)
        lengths = torch.tensor([len(sequence) for sequence in sequences])
        return getattr(self, role)(torch.as_tensor(numbers)), lengths.cumsum(0) - lengths, lengths


class _LastState(nn.Module):
    """An LSTM's last state over each of several stretches of `items`; a `step` of -1 reads backwards."""

    def __init__(self, inputs: int, outputs: int, step: int = 1) -> None:
        super().__init__()
        self.lstm, self.step = nn.LSTM(inputs, outputs), step

    def forward(self, items: Tensor, starts: Tensor, lengths: Tensor) -> Tensor:
        last = items.new_zeros(len(starts), self.lstm.hidden_size)
        # Stretches of about one length are read together, so that one long sentence does not pad all others.
        classes = (lengths + 15).log2().ceil()
        for size in classes.unique():
            (rows,) = torch.where(classes == size)
            steps = torch.arange(int(lengths[rows].max()))[:, None]
            places = (starts[rows] + self.step * steps).clamp(0, len(items) - 1)
            states, _ = self.lstm(items.index_select(0, places.flatten()).view(*places.shape, -1))
            last[rows] = states[lengths[rows] - 1, torch.arange(len(rows))]
        return last


class _Window(nn.Module):
    """A BiLSTM's output at the centre of the window around each unit. Windows stop at a document's ends."""

    def __init__(self, inputs: int, half: int, width: int) -> None:
        super().__init__()
        self.forwards, self.backwards = _LastState(inputs, half), _LastState(inputs, half, -1)
        self.reach = width // 2

    def forward(self, units: Tensor, lengths: Sequence[int]) -> Tensor:
        places = torch.arange(len(units))
        before = torch.cat([torch.arange(length) for length in lengths]).clamp(max=self.reach)
        after = torch.cat([torch.arange(length).flip(0) for length in lengths]).clamp(max=self.reach)
        return torch.cat(
            [
                self.forwards(units, places - before, before + 1),
                self.backwards(units, places + after, after + 1),
            ],
            1,
        )
