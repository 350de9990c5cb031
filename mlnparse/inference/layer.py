"""A rule file as a PyTorch module, whose parameters are the soft rules' weights."""

import os
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from mlnparse.destination import Destination, writing
from mlnparse.errors import InputError
from mlnparse.inference.differentiable import oracle, partition
from mlnparse.inference.differentiable.batches import Batch, Examples
from mlnparse.inference.differentiable.weights import Weights
from mlnparse.inference.grounding.evidence_arrays import declared
from mlnparse.inference.map_inference import Options
from mlnparse.inference.program import Program
from mlnparse.logic.rewriting import expanded, has_copies, reweighted
from mlnparse.logic.syntax import Acyclic, Variable, walk


class Layer(torch.nn.Module):
    """Each method takes one `Evidence`, a list of any sizes, or one whose arrays have an axis of examples.

    A loss has a value for each example. In `truth`, None is unknown: an atom, a predicate or a whole example.
    """

    def __init__(self, program: Program, steps: int = 200, time_limit: float | None = None) -> None:
        """SparseMAP stops after `steps` solves, if it has not converged. `time_limit` is for each solve."""
        super().__init__()
        if not isinstance(program, Program):
            raise InputError("a Layer takes a Program; for a rule file, give Program.load(path)")
        if not isinstance(steps, int) or steps < 1:
            raise InputError(f"the number of steps must be 1 or more, not {steps!r}")
        self._written, self.steps, self._options = _with_copies(program), steps, Options(time_limit)
        rules = self._written.rules
        self._soft = [number for number, rule in enumerate(rules) if not rule.hard]
        self._graphs = [isinstance(rules[number].formula, Acyclic) for number in self._soft]
        self.names = [rules[number].name for number in self._soft]
        """The soft rules, in the order of `weights`."""
        self.weights = torch.nn.Parameter(
            torch.tensor([rules[number].weight or 0.0 for number in self._soft])
        )

    def forward(self, evidence: Examples, predicates: Sequence[str] | None = None) -> Any:
        """SparseMAP, under any rules: a tensor for each predicate, of how true its atoms are, from 0 to 1.

        The predicates are the hidden ones unless others are named. A list gives a list of dictionaries.
        """
        return oracle.sparsemap(self._batch(evidence, predicates), self._weights(), self.steps, self._options)

    def marginals(self, evidence: Examples, predicates: Sequence[str] | None = None) -> Any:
        """The same with exact probabilities, wherever `log_partition` is exact."""
        return partition.marginals(self._batch(evidence, predicates), self._weights())

    def log_partition(self, evidence: Examples) -> Tensor:
        return partition.log_partition(self._batch(evidence), self._weights())

    def likelihood_loss(self, evidence: Examples, truth: Any) -> Tensor:
        """Minus the log probability of the labels. Unknown atoms are summed out."""
        return partition.likelihood_loss(self._batch(evidence), self._weights(), truth)

    def semantic_loss(self, evidence: Examples, truth: Any = None) -> Tensor:
        """Minus the log probability that the hard rules and any labels hold, were those rules not enforced.

        A `!` argument still takes exactly one constant, as after a softmax (Xu et al. 2018).
        """
        return partition.semantic_loss(self._batch(evidence), self._weights(), truth)

    def margin_loss(self, evidence: Examples, truth: Any, margin: float = 1.0) -> Tensor:
        """The structured hinge loss, under any rules. Unknown atoms are maximised out."""
        return oracle.margin_loss(self._batch(evidence), self._weights(), truth, margin, self._options)

    def sparsemap_loss(self, evidence: Examples, truth: Any) -> Tensor:
        """The Fenchel-Young loss of SparseMAP, under any rules. Unknown atoms are maximised out."""
        return oracle.sparsemap_loss(self._batch(evidence), self._weights(), truth, self.steps, self._options)

    def distribution(self, evidence: Examples) -> Any:
        """The Pyro distribution over worlds, wherever `log_partition` is exact."""
        from mlnparse.inference.differentiable.distribution import Worlds

        return Worlds(self._batch(evidence), self._weights())

    @property
    def program(self) -> Program:
        """The rules with the present weights, to four significant digits."""
        values = self._weights().values
        return Program(reweighted(self._written.theory, {number: values[number] for number in self._soft}))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rule file as it was written, with the present weights. An old file becomes a backup."""
        with Destination(path) as destination, writing(path), destination.replacing() as temporary:
            temporary.write_bytes(self.program.source.encode())

    def _batch(self, evidence: Examples, shown: Sequence[str] | None = ()) -> Batch:
        if shown is None:
            return Batch(self._written.templates, evidence, None)
        names = [shown] if isinstance(shown, str) else shown
        known = tuple(declared(self._written.theory, name).name for name in names)
        return Batch(self._written.templates, evidence, known)

    def _weights(self) -> Weights:
        weights: Tensor = self.weights
        if any(self._graphs):
            # A cycle is never a bonus. The gradient passes the bound, so that a weight can come back.
            weights = weights - weights.detach().clamp(max=0) * weights.new_tensor(self._graphs)
        return Weights.of(self._written.theory, self._soft, weights, self._soft * weights.requires_grad)

    def extra_repr(self) -> str:
        return f"{len(self._written.rules)} rules, {len(self._soft)} soft"


def _with_copies(program: Program) -> Program:
    """With a rule for each copy that `+` or `*` stands for."""
    if not any(map(has_copies, program.rules)):
        return program
    for rule in filter(has_copies, program.rules):
        parts = [part for node in (rule.formula, rule.factor) if node for part in walk(node)]
        for name in (rule.types[part.name] for part in parts if isinstance(part, Variable) and part.plus):
            if name not in program.theory.constants:
                raise rule.statement.error(f"+ needs the constants of {name}; list them as {name} = {{A, B}}")
    constants = {name: list(program.constants(name)) for name in program.theory.types}
    return Program(expanded(program.theory, constants))
