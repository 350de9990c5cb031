"""The exact sums as autograd functions: log Z, the marginals, and the losses that are made of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from mlnparse.errors import InputError
from mlnparse.inference.conflicts import infeasible
from mlnparse.inference.differentiable.batches import Batch, Group, as_array, as_tensor
from mlnparse.inference.differentiable.weights import Weights
from mlnparse.inference.grounding.arrays import NONE, Array, joined, nodes_of
from mlnparse.inference.learning.examples import Truth, labelled_atoms, read_labels
from mlnparse.inference.map_inference import Options
from mlnparse.inference.marginals.exact.plan import Plan, Sum
from mlnparse.inference.problem import Problem

# The step of the central difference that gives second derivatives, to about eight digits.
_STEP = 1e-4


@dataclass(frozen=True)
class Job:
    """A group with an exact plan, and each example's literals that the plan does not know to be false."""

    group: Group
    plan: Plan
    weights: Weights
    ruled_out: list[Array]

    def sum(self, weights: Array | None = None, inputs: dict[str, Array] | None = None) -> Sum:
        ruled_out = self.ruled_out if any(map(len, self.ruled_out)) else None
        weights = self.weights.values if weights is None else weights
        return Sum(self.plan, weights, inputs or self.group.numbers[0], len(self.ruled_out), ruled_out)

    def log_z(self, found: Sum | None = None) -> Tensor:
        """For each example, in float64; -inf if it has no world."""
        return _LogPartition.apply(
            self, found or self.sum(), self.weights.tensor, *self.group.tensors.values()
        )

    def checked_log_z(self) -> Tensor:
        found = self.sum()
        for place in (found.log_z == -np.inf).nonzero()[0]:
            raise no_world(self.group, self.weights, place)
        return self.log_z(found)

    def given(self, ruled_out: Sequence[Array]) -> "Job":
        return replace(
            self, ruled_out=[joined(list(own)) for own in zip(self.ruled_out, ruled_out, strict=True)]
        )


def no_world(group: Group, weights: Weights, place: int = 0) -> Exception:
    return infeasible(
        Problem(group.batch.templates.grounder, group.network(place), weights.values, Options())
    )


def broken_labels(group: Group, truth: Truth, place: int = 0) -> InputError:
    which = f" of example {group.members[place]}" * (group.batch.size > 1)
    fault = read_labels(group.network(place), truth).fault()[1]
    return InputError(f"the labels{which} break {fault}; correct them, or leave this example out")


def jobs(group: Group, weights: Weights) -> Iterator[Job]:
    """One plan serves the whole group, unless what an example's evidence fixes is needed for a plan."""
    templates, template, (arrays, ruled_out) = group.batch.templates, group.template, group.numbers
    network = template.network
    if not any(nodes_of(own).max() >= network.base for own in filter(len, ruled_out)):
        plan = templates.plan(template, weights.rules)
        if plan.feasible and not plan.obstacle:
            yield Job(group, plan, weights, ruled_out)
            return
    for place, literals in enumerate(ruled_out):
        masked = [
            (values[place % len(values)] == -np.inf).nonzero()[0] + network.offsets[name]
            for name, values in arrays.items()
            if name not in template.reals
        ]
        plan = templates.plan(template, weights.rules, joined([literals, *masked]))
        if not plan.feasible:
            raise no_world(group, weights, place)
        plan.require_exact()
        yield Job(group.take([place]), plan, weights, [NONE])


def _gradients(job: Job, found: Sum, scale: Array, needed: Sequence[bool]) -> list[Array | None]:
    """By the weights and then by each tensor."""
    sizes = {name: own.shape[1] for name, own in found.inputs.items()}
    wanted = {name: sizes[name] for name, need in zip(sizes, needed[1:], strict=True) if need}
    by_rule, by_name = found.gradients(scale, wanted, needed[0])
    return [by_rule if needed[0] else None, *map(by_name.get, sizes)]


def _like(arrays: Sequence[Array | None], tensors: Sequence[Tensor]) -> tuple[Tensor | None, ...]:
    return tuple(
        None if array is None else as_tensor(array, tensor)
        for array, tensor in zip(arrays, tensors, strict=True)
    )


class _LogPartition(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, job: Job, found: Sum, *tensors: Tensor) -> Tensor:
        ctx.job, ctx.found = job, found
        ctx.save_for_backward(*tensors)
        return torch.from_numpy(ctx.found.log_z.copy())

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> Any:
        needed, tensors = ctx.needs_input_grad[2:], ctx.saved_tensors
        if torch.is_grad_enabled():
            return None, None, *_Gradient.apply(ctx.job, ctx.found, needed, scale, *tensors)
        return None, None, *_like(_gradients(ctx.job, ctx.found, scale.numpy(), needed), tensors)


class _Gradient(torch.autograd.Function):
    """The Hessian is symmetric, so its product with a vector is how the gradient changes along that vector.

    Two more sums give that, whatever the algorithm (Domke 2010).
    """

    @staticmethod
    def forward(
        ctx: Any, job: Job, found: Sum, needed: Sequence[bool], scale: Tensor, *tensors: Tensor
    ) -> Any:
        ctx.job = job
        ctx.save_for_backward(scale, *tensors)
        return _like(_gradients(job, found, as_array(scale), needed), tensors)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *directions: Tensor | None) -> Any:
        job, (scale, *tensors), needed = ctx.job, ctx.saved_tensors, ctx.needs_input_grad[4:]
        inputs = job.group.numbers[0]
        point = [job.weights.values, *inputs.values()]
        moves = [
            np.zeros(1) if way is None else as_array(way).reshape(at.shape)
            for way, at in zip(directions, point, strict=True)
        ]
        step = _STEP / (max(np.abs(move).max(initial=0) for move in moves) or 1)
        sides = []
        for sign in (1, -1):
            weights, *values = (at + sign * step * move for at, move in zip(point, moves, strict=True))
            found = job.sum(weights, dict(zip(inputs, values, strict=True)))
            sides.append([np.nan_to_num(found.log_z), *_gradients(job, found, as_array(scale), needed)])
        changes = [None if up is None else (up - down) / (2 * step) for up, down in zip(*sides, strict=True)]
        return None, None, None, *_like(changes, [scale, *tensors])


def log_partition(batch: Batch, weights: Weights) -> Tensor:
    return batch.gathered(
        [(job.group, job.checked_log_z()) for own in batch.groups for job in jobs(own, weights)]
    )


def marginals(batch: Batch, weights: Weights) -> Any:
    return batch.atoms([_marginals(job) for group in batch.groups for job in jobs(group, weights)])


def _marginals(job: Job) -> tuple[Group, dict[str, Tensor]]:
    """The marginals are the gradient by the scores, so each example gets scores of its own."""
    group, scope = job.group, job.group.template.network.scope
    tensors, names = dict(group.tensors), group.template.shown
    for name in names:
        own = tensors.get(name, torch.zeros(())).to("cpu", torch.float64)
        tensors[name] = own.expand(len(group.members), *scope.shape(name))
    job = replace(job, group=replace(group, tensors=tensors))
    for place in ((found := job.sum()).log_z == -np.inf).nonzero()[0]:
        raise no_world(group, job.weights, place)
    needed, scale = (
        [False, *(name in names for name in tensors)],
        torch.ones(len(group.members), dtype=torch.float64),
    )
    gradients = _Gradient.apply(job, found, needed, scale, job.weights.tensor, *tensors.values())
    return group, {name: own for name, own in zip(tensors, gradients[1:], strict=True) if name in names}


def _labelled_log_z(job: Job, labels: Sequence[Truth | None]) -> Tensor:
    """The sum over the worlds that agree with each example's labels."""
    group, ruled_out = job.group, []
    for member in group.members:
        if (truth := labels[member]) is None:
            ruled_out.append(NONE)
            continue
        atoms, known = labelled_atoms(group.template.network, truth)
        nodes = known.nonzero()[0][1:]
        ruled_out.append(np.where(atoms[nodes], ~nodes, nodes))
    log_z = job.given(ruled_out).log_z()
    for place in (log_z.detach().numpy() == -np.inf).nonzero()[0]:
        job.checked_log_z()
        raise broken_labels(group, labels[group.members[place]] or {}, place)
    return log_z


def likelihood_loss(batch: Batch, weights: Weights, truth: Any) -> Tensor:
    labels, found = batch.labels(truth), (job for group in batch.groups for job in jobs(group, weights))
    return batch.gathered([(job.group, job.checked_log_z() - _labelled_log_z(job, labels)) for job in found])


def semantic_loss(batch: Batch, weights: Weights, truth: Any) -> Tensor:
    labels, rules = batch.labels(truth), batch.templates.theory.rules
    free = replace(weights, rules=weights.rules - {number for number, rule in enumerate(rules) if rule.hard})
    parts = []
    for job in (job for group in batch.groups for job in jobs(group, weights)):
        every = torch.cat([own.checked_log_z() for own in jobs(job.group, free)])
        parts.append((job.group, every - _labelled_log_z(job, labels)))
    return batch.gathered(parts)
