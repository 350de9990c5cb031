"""Times the engine and its peers on the same problems, and checks that their optima are equal.

Times are CPU seconds. A peer's total for a row is capped; one that hits the cap is not run on larger sizes.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import mlnparse
from benchmarks.engine import instances
from benchmarks.engine.essay_peers import PEERS, textbook
from benchmarks.engine.instances import DECLARATIONS, RULES, Essay
from benchmarks.engine.other_peers import CHAIN_PEERS, ENTITY_PEERS
from benchmarks.engine.timing import Method, timed

PARTS = ("essays", "trained", "random", "chain", "entities", "wording", "tuffy")
ESSAY_COUNTS = {8: 40, 15: 40, 25: 20, 50: 3, 100: 2}


def engine(source: str, answer: Callable[[Any], Any]) -> Method:
    """The rule file is read within the first problem's time, and grounded within every problem's."""
    programs: list[mlnparse.Program] = []

    def solve(problem: Any) -> Any:
        programs[:] = programs or [mlnparse.Program.from_text(source)]
        return answer(programs[0].solve(problem.evidence()))

    return solve


def value_of(problem: Any, answer: Any) -> float:
    return problem.value(answer)


def links(solution: Any) -> set[tuple[int, int]]:
    return set(solution.true("Link"))


def compare(ours: Method, peers: Mapping[str, Method], rows: Mapping[str, Sequence[Any]], cap: int) -> None:
    print(f"\n| problems | mlnparse, ms each | {' | '.join(peers)} |\n|{'---|' * (len(peers) + 2)}")
    capped = set()
    for name, problems in rows.items():
        seconds, optima = timed(ours, problems, cap, value_of)
        cells = [
            f"{1000 * sum(seconds) / len(seconds):.1f}" if len(seconds) == len(problems) else "over the cap"
        ]
        for peer, method in peers.items():
            if peer in capped or len(seconds) < len(problems):
                cells.append("not run")
                continue
            theirs, values = timed(method, problems, cap, value_of)
            if any(abs(mine - other) > 1e-6 for mine, other in zip(optima, values, strict=False)):
                raise AssertionError(f"{peer} disagrees on {name}: {values} against {optima}")
            if len(theirs) == len(problems):
                cells.append(f"{sum(theirs) / sum(seconds):,.1f}x")
            else:
                cells.append(f"> {cap / sum(seconds[: len(theirs) + 1]):,.0f}x ({len(theirs)} solved)")
                capped.add(peer)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def tuffy(folder: Path, query: str) -> None:
    files = [str(folder / name) for name in ("prog.mln", "evidence.db")]
    command = [sys.executable, "-m", "mlnparse", "infer", *files, "--query", query]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    message, usage = child.stderr.read().strip(), os.wait4(child.pid, 0)[2]
    seconds = usage.ru_utime + usage.ru_stime
    print(f"\n{folder.name}: {seconds:.1f} s, {usage.ru_maxrss / 1024:.0f} MB; {message}")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument(
        "--data", type=Path, help="the folder that holds mln/tuffy-rc and mln/tuffy-lp-uwcse"
    )
    options.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS, help="for the discourse rules")
    options.add_argument("--longest", type=int, default=100, help="the most sentences")
    options.add_argument("--cap", type=int, default=30, help="seconds for one method on one row")
    arguments = options.parse_args()
    parts, cap, ours = arguments.parts, arguments.cap, engine(DECLARATIONS + RULES, links)
    # Libraries load here, so that no method's time includes its imports.
    for method in (*PEERS.values(), engine(DECLARATIONS + RULES, links)):
        method(instances.random_essay(4, 0))
    if "essays" in parts:
        parser = mlnparse.load("discourse-fast")
        scores = [parser.evidence(essay).scores for essay in mlnparse.read_documents(instances.ESSAYS)]
        essays = [Essay(given["Edge"].round(3), given["Root"].round(3)) for given in scores]
        compare(ours, {"textbook ILP": textbook}, {f"{len(essays)} dev essays": essays}, 4 * cap)
    for part, make in (("trained", instances.trained_essay), ("random", instances.random_essay)):
        if part in parts:
            rows = {
                f"{k} {part}, {n} sentences": [make(n, seed) for seed in range(k)]
                for n, k in ESSAY_COUNTS.items()
                if n <= arguments.longest
            }
            compare(ours, {name: PEERS[name] for name in arguments.peers}, rows, cap)
    if "chain" in parts:
        rows = {
            f"5 chains of {n:,}": [instances.random_chain(n, seed) for seed in range(5)] for n in (200, 2_000)
        }
        compare(
            engine(instances.CHAIN, lambda s: [label for _, label in s.true("Label")]), CHAIN_PEERS, rows, cap
        )
    if "entities" in parts:
        rows = {
            f"5 sets of {n} mentions": [instances.random_mentions(n, s) for s in range(5)] for n in (30, 100)
        }
        compare(engine(instances.ENTITIES, lambda s: set(s.true("Same"))), ENTITY_PEERS, rows, cap)
    if "wording" in parts:
        rewordings = {name: engine(DECLARATIONS + text, links) for name, text in instances.REWORDINGS.items()}
        makers = {"trained": instances.trained_essay, "random": instances.random_essay}
        rows = {
            f"40 {p}, {n} sentences": [makers[p](n, s) for s in range(40)] for p in makers for n in (15, 25)
        }
        compare(ours, rewordings, rows, cap)
    if "tuffy" in parts and arguments.data:
        tuffy(arguments.data / "mln" / "tuffy-lp-uwcse", "advisedBy")
        tuffy(arguments.data / "mln" / "tuffy-rc", "category")


if __name__ == "__main__":
    main()
