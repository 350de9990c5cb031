"""Reads one example or many, and stacks the tensors of those that have the same ground network."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mlnparse.errors import InputError
from mlnparse.inference.differentiable.templates import Template, Templates
from mlnparse.inference.grounding.arrays import Array, joined
from mlnparse.inference.grounding.evidence_arrays import CERTAIN, atom_keys, declared, ground_evidence
from mlnparse.inference.grounding.ground_network import GroundNetwork
from mlnparse.inference.learning.examples import Truth
from mlnparse.logic.evidence import Evidence, read_arguments, read_facts, read_scores

Examples = Evidence | Sequence[Evidence]
"""One example, a list of any sizes, or one Evidence whose arrays have an axis of examples in front."""


def as_array(tensor: Tensor) -> Array:
    """NumPy converts float32 several times faster than torch does, but has no bfloat16."""
    own = tensor if tensor.dtype == torch.float32 else tensor.detach().to("cpu", torch.float64)
    return own.numpy(force=True).astype(float, copy=False)


def as_tensor(array: Array, like: Tensor) -> Tensor:
    own = array.astype(np.float32) if like.dtype == torch.float32 else array
    return torch.from_numpy(own.reshape(like.shape)).to(like)


@dataclass(frozen=True)
class Group:
    """Examples with one template. A tensor has a row for each of them, or one that they share."""

    batch: "Batch"
    template: Template
    members: Sequence[int]
    """Their places in the batch."""
    tensors: dict[str, Tensor]
    """The scores, and the values of the open reals."""

    def rows(self, name: str) -> int:
        tensor = self.tensors[name]
        return len(tensor) if tensor.ndim > len(self.template.network.compiled.types[name]) else 1

    def flat(self, name: str) -> Tensor:
        return self.tensors[name].reshape(self.rows(name), -1)

    def take(self, places: Sequence[int]) -> "Group":
        tensors = {
            name: own[list(places)] if self.rows(name) > 1 else own for name, own in self.tensors.items()
        }
        return Group(self.batch, self.template, [self.members[place] for place in places], tensors)

    def network(self, place: int = 0) -> GroundNetwork:
        """One example's own, with its numbers."""
        templates = self.batch.templates
        arrays = ground_evidence(templates.theory, self.batch.example(self.members[place]))
        return templates.grounder.network(replace(arrays, hidden=self.template.network.evidence.hidden))

    @cached_property
    def numbers(self) -> tuple[dict[str, Array], list[Array]]:
        """The tensors as flat arrays, with 0 for +inf; and each example's literals that must be false."""
        arrays, network = {}, self.template.network
        ruled_out = [self.template.fixed] * len(self.members)
        for name, tensor in self.tensors.items():
            arrays[name] = values = as_array(tensor).reshape(self.rows(name), -1)
            if np.vdot(values, values) < CERTAIN**2:
                continue
            if name in self.template.reals or np.isnan(values).any():
                faulty = ~(np.abs(values) < CERTAIN) if name in self.template.reals else np.isnan(values)
                # Reading that example alone raises the error that names the atom.
                self.network(int(faulty.any(1).argmax()))
            arrays[name] = np.where(values <= -CERTAIN, -np.inf, np.where(values >= CERTAIN, 0, values))
            if (certain := values >= CERTAIN).any():
                rows = np.broadcast_to(certain, (len(ruled_out), certain.shape[1]))
                more = [~(row.nonzero()[0] + network.offsets[name]) for row in rows]
                ruled_out = [joined(list(pair)) for pair in zip(ruled_out, more, strict=True)]
        return arrays, ruled_out


class Batch:
    def __init__(self, templates: Templates, examples: Examples, shown: tuple[str, ...] | None = ()) -> None:
        """The predicates `shown` get nodes and marginals, even without scores. None is every hidden one."""
        self.templates, self.listed = templates, not isinstance(examples, Evidence)
        if self.listed and (isinstance(examples, Mapping | str) or not isinstance(examples, Iterable)):
            raise InputError(f"give an Evidence or a list of them, not {type(examples).__name__}")
        self._given: list[Evidence] = [examples] if isinstance(examples, Evidence) else list(examples)
        if not self._given:
            raise InputError("the batch has no examples")
        alike: dict[Hashable, list[int]] = {}
        for number, evidence in enumerate(self._given):
            alike.setdefault(self._form(number, evidence), []).append(number)
        self.stacked = self._stacked_names(self._given[0])
        """The arrays that have an axis of examples."""
        self.size = (
            len(self._given) if not self.stacked else len(self._values(self._given[0])[self.stacked[0]])
        )
        self._types: list[Tensor] = []
        self.groups = [self._group(key, members, shown) for key, members in alike.items()]

    def _values(self, evidence: Evidence) -> dict[str, Any]:
        """The scores, and the reals that are open: those in arrays or tensors that only multiply weights."""
        reals = {
            name: given
            for name, given in evidence.facts.items()
            if name in self.templates.factors and (hasattr(given, "shape") or _tensors_in(given))
        }
        return {**evidence.scores, **reals}

    def _form(self, number: int, evidence: Evidence) -> Hashable:
        """Equal for examples that have the same template."""
        if not isinstance(evidence, Evidence):
            raise InputError(f"evidence must be an Evidence, not {type(evidence).__name__}")
        form: list[Any] = [evidence.query and tuple(evidence.query), evidence.query is None]
        for name, constants in evidence.domains.items():
            form += name, constants if type(constants) is int else _constants(constants)
        values = self._values(evidence) if evidence.facts else evidence.scores
        for name, given in values.items():
            form += name, given.shape if hasattr(given, "shape") else self._shape(name, given)
        for name, given in evidence.facts.items():
            if name not in values or name in evidence.scores:
                if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in _tensors_in(given)):
                    raise InputError(
                        f"{name} requires a gradient, and facts get none, but for reals that only "
                        "multiply weights; detach it"
                    )
                facts = read_facts(declared(self.templates.theory, name), given)
                form += (
                    name,
                    tuple(facts.items()) if isinstance(facts, dict) else (facts.shape, facts.tobytes()),
                )
                self._given[number] = evidence = replace(evidence, facts={**evidence.facts, name: facts})
        return tuple(form)

    def _shape(self, name: str, given: Any) -> Hashable:
        predicate = declared(self.templates.theory, name)
        if isinstance(given, Mapping):
            return tuple([read_arguments(predicate, atom) for atom in given]), None
        return np.shape(read_scores(predicate, given))  # type: ignore[arg-type]

    def _stacked_names(self, evidence: Evidence) -> list[str]:
        if self.listed:
            return []
        counts = {
            name: len(given)
            for name, given in self._values(evidence).items()
            if getattr(given, "ndim", 0) == len(declared(self.templates.theory, name).types) + 1
        }
        if len(set(counts.values())) > 1 or 0 in counts.values():
            found = ", ".join(f"{count} for {name}" for name, count in counts.items())
            raise InputError(
                f"the arrays must have the same number of examples, and at least one, not {found}"
            )
        return list(counts)

    def example(self, number: int) -> Evidence:
        if not self.stacked:
            return self._given[number]
        evidence, values = self._given[0], self._values(self._given[0])
        return self._with(evidence, {name: values[name][number] for name in self.stacked})

    def _with(self, evidence: Evidence, values: Mapping[str, Any]) -> Evidence:
        scores = {name: values.get(name, given) for name, given in evidence.scores.items()}
        facts = {
            name: own if name in scores else values.get(name, own) for name, own in evidence.facts.items()
        }
        return replace(evidence, scores=scores, facts=facts)

    def _blank(self, number: int) -> Evidence:
        evidence, values = self.example(number), {}
        for name, given in self._values(evidence).items():
            fill = float(name not in evidence.scores)
            values[name] = (
                dict.fromkeys(given, fill) if isinstance(given, Mapping) else np.full(np.shape(given), fill)
            )
        return self._with(evidence, values)

    def _group(self, key: Hashable, members: list[int], shown: tuple[str, ...] | None) -> Group:
        first = self._given[members[0]]
        reals = tuple(name for name in self._values(first) if name not in first.scores)
        template = self.templates.template(
            (key, *self.stacked), partial(self._blank, members[0]), reals, shown
        )
        tensors = {}
        for name in (*first.scores, *reals):
            given = [
                (own.facts if name in reals else own.scores)[name]
                for own in map(self._given.__getitem__, members)
            ]
            self._types += _tensors_in(given[0])
            if all(own is given[0] for own in given):
                tensors[name] = _tensor(template.network, name, given[0])
            else:
                tensors[name] = torch.stack([_tensor(template.network, name, own) for own in given])
        return Group(self, template, range(self.size) if self.stacked else members, tensors)

    def typed(self, tensor: Tensor) -> Tensor:
        """With the dtype and the device of the input; float64 if that has no tensors."""
        dtypes = [own.dtype for own in self._types if own.is_floating_point()]
        return tensor.to(self._types[0].device, reduce(torch.promote_types, dtypes)) if dtypes else tensor

    def gathered(self, parts: Sequence[tuple[Group, Tensor]]) -> Tensor:
        """One number for each example, in order, from those of its groups. A lone example's has no axis."""
        values = parts[0][1]
        if len(parts) > 1:
            order = np.argsort([member for group, _ in parts for member in group.members])
            values = torch.cat([own for _, own in parts])[order]
        return self.typed(values if self.listed or self.stacked else values[0])

    def atoms(self, parts: Sequence[tuple[Group, dict[str, Tensor]]]) -> Any:
        """The same for a flat tensor of each predicate: a dictionary or, for a list, a list of them."""
        found: list[dict[str, Tensor]] = [{} for _ in range(self.size)]
        for group, values in parts:
            for name, own in values.items():
                own = self.typed(own).reshape(len(own), *group.template.network.scope.shape(name))
                for member, row in zip(group.members, own.unbind(), strict=True):
                    found[member][name] = row
        if self.stacked:
            return {name: torch.stack([own[name] for own in found]) for name in found[0]}
        return found if self.listed else found[0]

    def labels(self, truth: Any) -> list[Truth | None]:
        """Each example's labels, or None if it has none."""
        if truth is None or not (self.listed or self.stacked):
            return [truth] * self.size
        if self.stacked and isinstance(truth, Mapping):
            for name, own in truth.items():
                if own is not None and getattr(own, "shape", ())[:1] != (self.size,):
                    raise InputError(
                        f"the labels of {name} must be an array with a row for each of {self.size} examples"
                    )
            return [
                {name: own if own is None else own[n] for name, own in truth.items()}
                for n in range(self.size)
            ]
        if not isinstance(truth, Sequence) or len(truth) != self.size:
            raise InputError(
                f"give a list with the labels of each of the {self.size} examples, or None for one"
            )
        return list(truth)


def _constants(given: Any) -> Hashable:
    """A domain as part of a key. What is no domain is refused later."""
    given = given.tolist() if hasattr(given, "tolist") else given
    return given if isinstance(given, range) else repr(given)


def _tensors_in(given: Any) -> list[Tensor]:
    if isinstance(given, Tensor):
        return [given]
    return (
        [value for value in given.values() if isinstance(value, Tensor)] if isinstance(given, Mapping) else []
    )


def _tensor(network: GroundNetwork, name: str, given: Any) -> Tensor:
    if isinstance(given, Tensor):
        return given
    predicate, shape = network.theory.predicates[name], network.scope.shape(name)
    read = (read_facts if predicate.kind == "real" else read_scores)(predicate, given)
    if not isinstance(read, dict):
        return torch.from_numpy(read)
    keys = atom_keys(predicate, [read_arguments(predicate, atom) for atom in given], network.evidence.domains)
    dense = torch.zeros(math.prod(shape), dtype=torch.float64)
    if values := [torch.as_tensor(value, dtype=torch.float64).cpu() for value in given.values()]:
        dense[keys] = torch.stack(values)
    return dense.reshape(shape)
