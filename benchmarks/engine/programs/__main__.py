"""Times the engine and its peers on the same problems, and checks that their optima are equal.

The engine's time includes reading the rule file once a row, and grounding every problem.
"""

import argparse
import importlib
import math
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks.engine.programs.benchmark import Benchmark
from benchmarks.engine.timing import timed
from mlnparse import Program, Solution

SETS = (
    "dedicated",
    "language",
    "operations",
    "puzzles",
    "planning",
    "networks",
    "decoding",
    "selection",
    "recovery",
)
UNFINISHED = "none finished"


def engine(benchmark: Benchmark, source: str) -> Callable[[Any], Any]:
    programs: list[Program] = []

    def solve(data: Any) -> Any:
        programs[:] = programs or [Program.from_text(source)]
        return programs[0].solve(benchmark.evidence(data))

    return solve


def compare(
    benchmark: Benchmark, problems: list[Any], warm: Any, cap: int, wordings: bool
) -> tuple[float, list[str]]:
    """Our time over the best peer's, and the cells of a row. Past the cap, a method is given that time."""

    def score(data: Any, found: Any) -> float:
        return found.score - benchmark.constant(data) if isinstance(found, Solution) else found

    def seconds(method: Callable[[Any], Any], to_beat: float) -> tuple[float, list[float]]:
        # The engine warms up with a program of its own, so it keeps nothing.
        first = partial(
            method if method in benchmark.peers.values() else engine(benchmark, benchmark.rules), warm
        )
        times, optima = timed(method, problems, math.ceil(to_beat), score, 2, min(0.2, 1.5 * to_beat), first)
        return sum(times) if len(times) == len(problems) else cap, optima

    ours, optima = seconds(engine(benchmark, benchmark.rules), cap)
    best, winner, others, reworded = float(cap), UNFINISHED, [], []
    for name, peer in benchmark.peers.items():
        theirs, values = seconds(peer, best)
        others.append(values)
        if theirs < best:
            best, winner = theirs, name
    for text in benchmark.wordings.values() if wordings else ():
        time, values = seconds(engine(benchmark, Program.from_text(benchmark.rules).extend(text).source), cap)
        others.append(values)
        reworded.append(f"{time / ours:.1f}")
    for values in others:
        if any(abs(mine - other) > 1e-4 for mine, other in zip(optima, values, strict=False)):
            raise AssertionError(f"the optima of {benchmark.name} differ: {optima} and {values}")
    each = [f"{'> ' * (time >= cap)}{1000 * time / len(problems):,.2f}" for time in (ours, best)]
    return ours / best, [each[0], winner, each[1], f"{ours / best:.2f}", ", ".join(reworded)]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    options.add_argument("--only", nargs="+", help="the programs to run, by name")
    options.add_argument("--cap", type=int, default=20, help="seconds for one method on one row")
    options.add_argument("--wordings", action="store_true", help="time the other wordings too")
    given = options.parse_args()
    for name in given.sets:
        print(
            f"\n| {name} | size | noise | ms | best peer | its ms | ratio | other wordings |\n|{'---|' * 8}"
        )
        ratios = []
        for benchmark in importlib.import_module(f"{__package__}.{name}").BENCHMARKS:
            if given.only and benchmark.name not in given.only:
                continue
            # Libraries load here, so that no method's time includes its imports.
            warm = benchmark.make(*benchmark.rows[0][:2], np.random.default_rng(99))
            engine(benchmark, benchmark.rules)(warm)
            for size, noise, count in benchmark.rows:
                problems = [benchmark.make(size, noise, np.random.default_rng(seed)) for seed in range(count)]
                ratio, cells = compare(benchmark, problems, warm, given.cap, given.wordings)
                if cells[1] != UNFINISHED or ratio < 1:
                    ratios.append(ratio)
                print(f"| {benchmark.name} | {size:,} | {noise} | {' | '.join(cells)} |", flush=True)
        if ratios:
            print(f"\ngeometric mean {geometric_mean(ratios):.2f}, worst {max(ratios):.2f}")


if __name__ == "__main__":
    main()
