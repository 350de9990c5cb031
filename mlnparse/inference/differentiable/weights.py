"""The rules' weights, of which some may be tensors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mlnparse.errors import InputError
from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.problem import check_weighted
from mlnparse.logic.source import nearest
from mlnparse.logic.syntax import Acyclic
from mlnparse.logic.theory import Theory

_LARGEST = 1e9


@dataclass(frozen=True)
class Weights:
    tensor: Tensor
    """One for each of the theory's rules and each `!` predicate, as networks number them; 0 if hard."""
    values: Array
    rules: frozenset[int]
    """Those that count: the hard ones, and those with a weight or a gradient."""

    @classmethod
    def of(cls, theory: Theory, numbers: list[int], given: Tensor | None, learned: list[int]) -> "Weights":
        """The weights as written, but for the rules with these `numbers`. The `learned` need a gradient."""
        rules = theory.rules
        check_weighted(rules[number] for number in sorted({*range(len(rules))} - {*numbers}))
        implied = sum(bool(predicate.exclusive) for predicate in theory.predicates.values())
        values = np.array([rule.weight or 0.0 for rule in rules] + [0.0] * implied, float)
        tensor = torch.from_numpy(values)
        if given is not None:
            tensor = tensor.index_put(
                (torch.tensor(numbers, dtype=torch.long),), given.to("cpu", torch.float64)
            )
            values = tensor.detach().numpy()
        for number in numbers:
            lowest = 0 if isinstance(rules[number].formula, Acyclic) else -_LARGEST
            if not lowest <= values[number] <= _LARGEST:
                raise InputError(
                    f"the weight of {rules[number].name} is {values[number]}; "
                    f"it must be from {lowest:g} to {_LARGEST:g}"
                )
        counted = [
            n for n, weight in enumerate(values.tolist()) if weight or n >= len(rules) or rules[n].hard
        ]
        return cls(tensor, values, frozenset(counted + learned * torch.is_grad_enabled()))

    @classmethod
    def named(cls, theory: Theory, given: Mapping[str, Any]) -> "Weights":
        if not isinstance(given, Mapping):
            raise InputError("the weights must be a dictionary with a rule's name for each key")
        soft = {rule.name: number for number, rule in enumerate(theory.rules) if not rule.hard}
        tensors = {}
        for name, weight in given.items():
            if name not in soft:
                raise InputError(f"there is no soft rule {name}; {nearest(name, soft)}")
            if not isinstance(weight, int | float | np.number | Tensor) or np.prod(np.shape(weight)) != 1:
                raise InputError(f"the weight of {name} must be one number, not {weight!r}")
            tensors[soft[name]] = torch.as_tensor(weight, dtype=torch.float64).cpu().reshape(())
        stacked = torch.stack(list(tensors.values())) if tensors else None
        return cls.of(theory, list(tensors), stacked, [n for n, own in tensors.items() if own.requires_grad])
