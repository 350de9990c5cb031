"""SparseMAP against perturbed MAP (Berthet et al. 2020), as a layer under a loss on its output.

A linear scorer learns to match a teacher's best worlds, from the squared error of the layer's output. Every
method gets the same CPU time, and is measured by the F1 of the best worlds on new problems.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from mlnparse import Evidence, Layer, Program

PROGRAMS = {
    "assignment of 12": ("A(n, n!)\nCOUNT(i: A(i, j)) <= 1.", 12),
    "forest of 7, crossings cost": (
        "A(n, n)\nCOUNT(j: A(i, j)) <= 1.\nACYCLIC A.\n0.5 !(A(a, c) ^ A(b, d) ^ a < b ^ b < c ^ c < d)",
        7,
    ),
}
FEATURES, SECONDS, SEEDS, TESTS = 20, 1.5, 3, 30


def best(program: Program, scores: Tensor) -> Tensor:
    return torch.tensor(program.solve(Evidence(scores={"A": scores})).array("A"), dtype=torch.float32)


def sparsemap(program: Program, scores: Tensor) -> Tensor:
    return Layer(program)(Evidence(scores={"A": scores}))["A"]


def perturbed(samples: int, program: Program, scores: Tensor) -> Tensor:
    """The mean best world under Gaussian noise; its Jacobian is their covariance with the noise."""
    noise = torch.randn(samples, *scores.shape)
    worlds = torch.stack([best(program, scores.detach() + own) for own in noise])
    slopes = (noise * (scores - scores.detach())).sum((1, 2))[:, None, None]
    return worlds.mean(0) + ((worlds - worlds.mean(0)) * slopes).sum(0) / (samples - 1)


def trial(method: Callable[[Program, Tensor], Tensor], program: Program, size: int, seed: int) -> list[float]:
    torch.manual_seed(seed)
    teacher, tests = 2 * torch.randn(FEATURES) / FEATURES**0.5, torch.randn(TESTS, size, size, FEATURES)
    student = (torch.randn(FEATURES) / FEATURES**0.5).requires_grad_()
    optimiser, spent, steps = torch.optim.Adam([student], 0.1), 0.0, 0
    while spent < SECONDS:
        features = torch.randn(size, size, FEATURES)
        target, start = best(program, features @ teacher), time.process_time()
        optimiser.zero_grad()
        (method(program, features @ student) - target).square().sum().backward()
        optimiser.step()
        spent, steps = spent + time.process_time() - start, steps + 1
    gold, found = (
        torch.stack([best(program, own @ w) for own in tests]) for w in (teacher, student.detach())
    )
    return [float(2 * (gold * found).sum() / (gold + found).sum()), 1000 * spent / steps]


def main() -> None:
    torch.set_num_threads(1)
    methods = {"SparseMAP": sparsemap} | {f"perturbed, {n} samples": partial(perturbed, n) for n in (4, 16)}
    for title, (source, size) in PROGRAMS.items():
        program = Program.from_text(source)
        sparsemap(program, torch.randn(size, size, requires_grad=True)).sum().backward()
        for name, method in methods.items():
            f1, cost = np.transpose([trial(method, program, size, seed) for seed in range(SEEDS)])
            print(
                f"{title:30}{name:24}F1 {f1.mean():.3f} ± {f1.std(ddof=1):.3f}  {cost.mean():.1f} ms a step",
                flush=True,
            )


if __name__ == "__main__":
    main()
