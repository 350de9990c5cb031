"""Recurrent layers over sequences of different lengths, laid end to end."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

CELLS = {"lstm": nn.LSTM, "gru": nn.GRU}


class Recurrent(nn.Module):
    """Maps (items, inputs) to (items, outputs); with `both` directions, each gives half of the outputs.

    Each direction is padded at its own end, which on a CPU is several times faster than packed sequences.
    """

    def __init__(self, inputs: int, outputs: int, cell: str = "lstm", both: bool = True) -> None:
        super().__init__()
        count = 2 if both else 1
        self.directions = nn.ModuleList(CELLS[cell](inputs, outputs // count) for _ in range(count))

    def forward(self, items: Tensor, lengths: Sequence[int]) -> Tensor:
        sizes = torch.tensor(lengths)
        owners = torch.repeat_interleave(sizes)
        places = torch.arange(len(items)) - (sizes.cumsum(0) - sizes)[owners]
        outputs = []
        for direction, steps in zip(self.directions, (places, sizes[owners] - 1 - places), strict=False):
            slots = steps * len(lengths) + owners
            padded = items.new_zeros(max(lengths) * len(lengths), items.shape[1]).index_copy(0, slots, items)
            states, _ = direction(padded.view(max(lengths), len(lengths), -1))
            outputs.append(states.flatten(0, 1).index_select(0, slots))
        return torch.cat(outputs, 1)
