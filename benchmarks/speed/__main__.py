"""Times every model and command, through the library and the command line.

It needs one idle core: python -m benchmarks.speed --data DIR
"""

import argparse
import json
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from benchmarks.processes import Run, timed
from benchmarks.speed.inputs import MODELS, ROOT, batches, short_and_long


def command(*arguments: object, repeats: int = 1) -> Run:
    return min(timed("-m", "mlnparse", *arguments) for _ in range(repeats))


def library(data: Path, what: str) -> dict[str, Any]:
    return json.loads(timed("-m", "benchmarks.speed.library", data, what).output)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def cell(run: Run) -> str:
    return f"{run.seconds:.2f} s, {run.megabytes:,.0f} MB"


def written(path: Path, texts: Iterable[str]) -> Path:
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def start_up() -> None:
    """Each is the best of seven, taken in turns."""
    examples, ours = ROOT / "examples", ("-m", "mlnparse")
    lines = {
        "import numpy, scipy.sparse": ("-c", "import numpy, scipy.sparse"),
        "--help": (*ours, "--help"),
        "infer, small": (*ours, "infer", examples / "smokers.mln", examples / "smokers.db"),
        "discourse-fast, Japanese": (*ours, "parse", examples / "essay.ja.txt", "-m", "discourse-fast"),
        "discourse-fast, English": (*ours, "parse", examples / "essay.en.txt", "-m", "discourse-fast"),
    }
    rounds = [[timed(*line) for line in lines.values()] for _ in range(7)]
    best = [min(runs) for runs in zip(*rounds, strict=True)]
    rows = (
        (name, cell(run), f"{run.seconds / best[0].seconds:.2f}x")
        for name, run in zip(lines, best, strict=True)
    )
    table("Start", ["Command", "Time and memory", "Of the import"], rows)


def models(data: Path, folder: Path, names: Sequence[str]) -> None:
    forward, times = library(data, "baseline"), {name: library(data, name) for name in names}
    rows = (
        (name, batch, f"{forward[batch]:.1f} s", f"{own[batch]:.3f} s", f"{forward[batch] / own[batch]:.1f}x")
        for name, own in times.items()
        for batch in batches(data, name)
    )
    table("Warm, against the forward pass", ["Model", "Batch", "Forward pass", "Ours", "Faster"], rows)

    def doors(name: str) -> list[str]:
        short, long = short_and_long(data, name)
        inputs = short[-1:], next(iter(batches(data, name).values())), [long]
        runs = (
            command("parse", written(folder / "in.jsonl", texts), "-m", name, "-f", "json")
            for texts in inputs
        )
        return [name, f"{times[name]['cold']:.2f} s", f"{times[name]['long']:.2f} s", *map(cell, runs)]

    header = ["Model", "Library: one text, cold", "long, warm", "Command: one text", "batch", "long"]
    table("Each door", header, map(doors, names))
    for name in (name for name in names if "stages" in times[name]):
        one, ten = times[name]["stages"]
        rows = ((s, f"{one[s] * 1e3:.2f}", f"{ten[s] * 1e3:.1f}", f"{ten[s] / one[s]:.0f}x") for s in one)
        table(f"Stages of {name}", ["Stage", "One essay, ms", "Ten times the text, ms", "Growth"], rows)


def other_commands(data: Path, folder: Path) -> None:
    gold, fast = ROOT / "data" / "ja-essays" / "dev.jsonl", ("-m", "discourse-fast")
    lines = {
        "infer": ("infer", ROOT / "examples" / "smokers.mln", ROOT / "examples" / "smokers.db"),
        "evaluate": ("evaluate", gold, *fast),
        "learn": ("learn", ROOT / "rules" / "discourse.mln", gold, *fast, "-o", folder / "learned.mln"),
        "calibrate": ("calibrate", gold, *fast, "-o", folder / "calibrated"),
        "train": ("train", "discourse", gold, "-o", folder / "trained"),
    }
    rows = (
        (
            name if name in lines else f"parse to {name}",
            f"{seconds:.3f} s",
            cell(command(*lines.get(name, ("parse", gold, *fast, "-f", name, "-o", folder / name)))),
        )
        for name, seconds in library(data, "others").items()
    )
    table("Other commands, and formats", ["Job", "Library", "Command"], rows)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        start_up()
        models(given.data, Path(scratch), given.models)
        other_commands(given.data, Path(scratch))
