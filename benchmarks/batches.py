"""Memory and speed of `mlnparse parse` over a large batch, with one job and with two.

It needs two idle cores: python -m benchmarks.batches [--essays 20000] [--model discourse-fast]
"""

import argparse
import filecmp
import json
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.processes import Run, timed

SOURCE = Path(__file__).parents[1] / "data" / "ja-essays" / "train.jsonl"


def write_essays(path: Path, count: int) -> Path:
    """Essays that all differ, so that no cache can stand in for work: each has a paragraph of another."""
    essays = [json.loads(line)["text"].split("\n") for line in SOURCE.read_text("utf-8").splitlines()]
    draw = random.Random(0)
    with path.open("w", encoding="utf-8") as stream:
        for number in range(count):
            paragraphs = list(essays[number % len(essays)])
            paragraphs[draw.randrange(len(paragraphs))] = draw.choice(draw.choice(essays))
            text = "\n".join(paragraphs) + f"同じ意見の人は{number}人いた。"
            print(json.dumps({"id": number, "text": text}, ensure_ascii=False), file=stream)
    return path


def run(essays: Path, model: str, jobs: int) -> Run:
    """The command's time, start and workers included, and the peak memory of its largest process."""
    output = essays.with_suffix(f".{jobs}.jsonl")
    return timed("-m", "mlnparse", "parse", essays, "--model", model, "--jobs", jobs, "-o", output)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--essays", type=int, default=20_000)
    options.add_argument("--model", default="discourse-fast")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sizes = given.essays // 20, given.essays
        files = {size: write_essays(Path(folder, f"{size}.jsonl"), size) for size in sizes}
        runs = {(size, jobs): run(files[size], given.model, jobs) for jobs in (1, 2) for size in sizes}
        one, two = runs[given.essays, 1], runs[given.essays, 2]
        same = filecmp.cmp(
            *(files[given.essays].with_suffix(f".{jobs}.jsonl") for jobs in (1, 2)), shallow=False
        )
    print("| Essays | Jobs | Seconds | CPU seconds | Peak memory of a process, MB |\n|---|---|---|---|---|")
    for (size, jobs), (seconds, cpu_seconds, megabytes, _) in runs.items():
        print(f"| {size:,} | {jobs} | {seconds:.1f} | {cpu_seconds:.1f} | {megabytes:.0f} |")
    growth = one.megabytes / runs[sizes[0], 1].megabytes
    print(f"\nTwenty times the essays take {growth:.2f}x the memory.")
    print(f"Two jobs are {one.seconds / two.seconds:.2f}x as fast as one.")
    if not same:
        sys.exit("one job and two gave different results")


if __name__ == "__main__":
    main()
