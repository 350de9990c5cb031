"""Times log Z and its backward pass from a rule file, beside libraries that code each structure by hand.

The peers need only torch: pip install --no-deps torch-struct supar pytorch-crf
"""

import importlib
import importlib.util
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial

import torch
import torch_struct
import torchcrf
from torch import Tensor

from mlnparse import Evidence, Program

BATCH, LENGTH, ROUNDS = 32, 50, 25

TAGS = "Tag(token, tag!)\n"
CHAIN = TAGS + "real Move(tag, tag)\n1 (Tag(i, a) ^ Tag(i + 1, b)) * Move(a, b)"
STEPS = TAGS + "Step(i, a, b) := Tag(i, a) ^ Tag(i + 1, b)"
TREE = """Head(word, word!)
Link(i, j) := Head(i, j) ^ i != j
ACYCLIC Link.
COUNT(i: Head(i, i)) = 1."""

Methods = dict[str, Callable[[], Tensor]]


def supar_structs():
    """Without the packages' `__init__`, which import SuPar's parsers and all that those need."""
    for name in ("supar", "supar.utils"):
        if name not in sys.modules:
            sys.modules[name] = importlib.util.module_from_spec(importlib.util.find_spec(name))
    return importlib.import_module("supar.structs")


def chains(labels: int, ragged: bool = False) -> tuple[Methods, list[Tensor]]:
    scores, crf = torch.randn(BATCH, LENGTH, labels, requires_grad=True), torchcrf.CRF(labels)
    moves, chain, steps = crf.transitions, Program.from_text(CHAIN), Program.from_text(STEPS)
    with torch.no_grad():
        moves.normal_(), crf.start_transitions.zero_(), crf.end_transitions.zero_()
    lengths = torch.linspace(LENGTH, 10 if ragged else LENGTH, BATCH).long()
    mask, padded = (
        torch.arange(LENGTH)[:, None] < lengths,
        partial(torch.nn.functional.pad, moves, (0, 1, 0, 1)),
    )

    def listed() -> Tensor:
        rows = [row[:size] for row, size in zip(scores, lengths.tolist(), strict=True)] if ragged else scores
        return chain.log_partition([Evidence(scores={"Tag": row}, facts={"Move": moves}) for row in rows])

    def by_torch_struct() -> Tensor:
        edges = scores[:, 1:, :, None] + moves.T
        edges = torch.cat((edges[:, :1] + scores[:, :1, None], edges[:, 1:]), 1)
        return torch_struct.LinearChainCRF(edges, lengths).partition

    methods = {
        "stacked": lambda: chain.log_partition(Evidence(scores={"Tag": scores}, facts={"Move": moves})),
        "list": listed,
        "as Step": lambda: steps.log_partition(
            Evidence(scores={"Tag": scores, "Step": moves.expand(LENGTH, -1, -1)})
        ),
        "torch-struct": by_torch_struct,
        "SuPar": lambda: supar_structs().LinearChainCRF(scores, padded(), lengths).log_partition,
        "pytorch-crf": lambda: crf._compute_normalizer(scores.transpose(0, 1), mask),
    }
    if ragged:
        del methods["stacked"], methods["as Step"]
    if labels > 20:  # Its parallel scan holds batch x length x labels^3 numbers.
        del methods["torch-struct"]
    return methods, [scores, moves]


def trees(words: int) -> tuple[Methods, list[Tensor]]:
    """Each library gets its scores in its own layout. Ours has (word, head), and a root heads itself."""
    scores, program = torch.randn(BATCH, words, words), Program.from_text(TREE)
    by_head = scores.mT.contiguous()
    rooted = torch.nn.functional.pad(
        torch.cat((scores.diagonal(0, 1, 2)[..., None], scores), 2), (0, 0, 1, 0)
    )
    methods = {
        "stacked": lambda: program.log_partition(Evidence(scores={"Head": scores})),
        "list": lambda: program.log_partition([Evidence(scores={"Head": row}) for row in scores]),
        "torch-struct": lambda: torch_struct.NonProjectiveDependencyCRF(by_head).partition,
        "SuPar": lambda: supar_structs().MatrixTree(rooted).log_partition,
    }
    return methods, [own.requires_grad_() for own in (scores, by_head, rooted)]


def timed(method: Callable[[], Tensor], leaves: list[Tensor]) -> tuple[float, Tensor]:
    for leaf in leaves:
        leaf.grad = None
    start = time.process_time()
    log_z = method()
    log_z.sum().backward()
    return 1000 * (time.process_time() - start), log_z.detach()


def compare(title: str, methods: Methods, leaves: list[Tensor]) -> None:
    first = {name: timed(method, leaves) for name, method in methods.items()}
    # The methods take turns, and each is timed on its second call, so that none gains from the one before.
    rounds = [
        {name: [timed(own, leaves)[0] for _ in range(2)][1] for name, own in methods.items()}
        for _ in range(ROUNDS)
    ]
    print(f"{title}; first call, with grounding: {next(iter(first.values()))[0]:.0f} ms")
    for name in methods:
        median, error = sorted(own[name] for own in rounds)[ROUNDS // 2], first[name][1] - first["list"][1]
        print(f"  {name:14}{median:8.2f} ms   log Z differs by {error.abs().max():.1g}", flush=True)


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    Program.from_text("P(n)").log_partition(
        Evidence(scores={"P": torch.zeros(1, requires_grad=True)})
    ).backward()
    one = torch.randn(25, 25, requires_grad=True)
    cold = timed(lambda: Program.from_text(TREE).log_partition(Evidence(scores={"Head": one})), [one])[0]
    print(f"one tree of 25 words, from the rule text: {cold:.0f} ms")
    for words in (25, 60):
        compare(f"trees of {words}", *trees(words))
    for labels in (9, 45):
        compare(f"chains of {LENGTH}, {labels} labels", *chains(labels))
    for labels in (9, 45):
        compare(f"chains of 10 to {LENGTH}, {labels} labels", *chains(labels, ragged=True))


if __name__ == "__main__":
    main()
