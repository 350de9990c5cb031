"""A program with its evidence as a Pyro distribution over worlds."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import torch
from pyro.distributions import TorchDistribution, constraints
from torch import Tensor

from mlnparse.errors import InputError
from mlnparse.inference.differentiable.batches import Batch, as_array
from mlnparse.inference.differentiable.partition import jobs
from mlnparse.inference.differentiable.weights import Weights
from mlnparse.inference.learning.examples import labelled_atoms


class Worlds(TorchDistribution):
    """A value holds 0 or 1 for each hidden atom: in its predicate's shape or, if there are several, flat."""

    arg_constraints: ClassVar[dict[str, Any]] = {}

    def __init__(self, batch: Batch, weights: Weights) -> None:
        if batch.listed:
            raise InputError(
                "a distribution takes one Evidence; for a batch, put an axis in front of its scores"
            )
        self._batch, (group,) = batch, batch.groups
        self._network = network = group.template.network
        self._jobs = list(jobs(group, weights))
        self._log_z = torch.cat([job.checked_log_z() for job in self._jobs])
        self._shapes = {name: network.scope.shape(name) for name in network.compiled.base}
        event = next(iter(self._shapes.values())) if len(self._shapes) == 1 else (network.base - 1,)
        super().__init__(
            torch.Size([batch.size] * bool(batch.stacked)), torch.Size(event), validate_args=False
        )

    @property
    def support(self) -> Any:
        return constraints.independent(constraints.boolean, len(self.event_shape))

    def pack(self, truth: Mapping[str, Any]) -> Tensor:
        """The value for one example's labels, in any form that the losses take."""
        atoms, known = labelled_atoms(self._network, truth)
        if not known.all():
            raise InputError("a value has no unknown atoms; for partial labels, use Layer.likelihood_loss")
        return self._batch.typed(torch.from_numpy(atoms[1:].astype(float)).reshape(self.event_shape))

    def unpack(self, value: Tensor) -> dict[str, Tensor]:
        """Each hidden predicate's atoms, with an axis an argument after any axes of draws and examples."""
        front = value.shape[: value.ndim - len(self.event_shape)]
        parts = value.reshape(*front, -1).split([math.prod(shape) for shape in self._shapes.values()], -1)
        return {
            name: own.reshape(front + shape)
            for (name, shape), own in zip(self._shapes.items(), parts, strict=True)
        }

    def sample(self, sample_shape: Any = ()) -> Tensor:
        """Exact and independent. They follow torch's seed."""
        random, draws = np.random.default_rng(int(torch.randint(2**62, ()))), []
        for job in self._jobs:
            found = job.sum()
            for row, unary in enumerate(found.unary):
                joint = found.joint[row % len(found.joint)]
                draws.append(
                    job.plan.sample(unary[None], joint[None], math.prod(sample_shape), random)[:, 1:]
                )
        values = torch.from_numpy(np.stack(draws, 1).astype(float))
        return self._batch.typed(values.reshape(self.shape(torch.Size(sample_shape))))

    def log_prob(self, value: Tensor) -> Tensor:
        """-inf for a world that breaks a hard rule."""
        front = value.shape[: value.ndim - len(self.event_shape)]
        if value.shape[len(front) :] != self.event_shape or ((value != 0) & (value != 1)).any():
            raise InputError(f"a value is a tensor of 0 and 1 whose shape ends in {tuple(self.event_shape)}")
        front, nodes = torch.broadcast_shapes(front, self.batch_shape), np.arange(1, self._network.base)
        atoms = as_array(value.expand(front + self.event_shape)).reshape(-1, self._batch.size, len(nodes))
        ruled_out, parts = np.where(atoms > 0, ~nodes, nodes), []
        for job in self._jobs:
            places = [*range(len(job.ruled_out))] * len(atoms)
            repeated = replace(job, group=job.group.take(places), ruled_out=job.ruled_out * len(atoms))
            own = ruled_out[:, job.group.members].reshape(len(places), -1)
            parts.append(repeated.given(list(own)).log_z().reshape(len(atoms), -1))
        return self._batch.typed((torch.cat(parts, 1) - self._log_z).reshape(front))
