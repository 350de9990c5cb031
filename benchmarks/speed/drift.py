"""How results differ between processors: python -m benchmarks.speed.drift FILE

The first run saves the vectors, edges and scores of 40 essays in FILE. Each later run, on whatever machine,
compares its own with them.
"""

import argparse
from itertools import islice
from pathlib import Path

import numpy as np
import torch

import mlnparse

ESSAYS = Path(__file__).parents[2] / "data" / "ja-essays" / "dev.jsonl"


def results(count: int, device: str) -> dict[str, np.ndarray]:
    parser = mlnparse.load("discourse", device=device)
    parsed = [parser.parse(essay.text) for essay in islice(mlnparse.read_documents(ESSAYS), count)]
    edges = [
        f"{number} {edge.source} {edge.target} {edge.label}"
        for number, scored in enumerate(parsed)
        for edge in scored.document.edges
    ]
    return {
        "vectors": np.concatenate([scored.features.vectors for scored in parsed]),
        "edges": np.array(edges),
        "scores": np.array([scored.document.score.value for scored in parsed], float),
    }


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("file", type=Path)
    options.add_argument("--essays", type=int, default=40)
    options.add_argument("--device", default="cpu")
    chosen = options.parse_args()
    ours = results(chosen.essays, chosen.device)
    print(f"This processor: {torch.backends.cpu.get_cpu_capability()}")
    if chosen.file.exists():
        saved = np.load(chosen.file)
        print(f"Numbers in the vectors that differ: {np.mean(ours['vectors'] != saved['vectors']):.1%}")
        print(
            f"Edges that differ: {len(np.setdiff1d(saved['edges'], ours['edges']))} of {len(saved['edges'])}"
        )
        print(f"Largest change in a score: {np.nanmax(np.abs(ours['scores'] - saved['scores'])):.2f}")
    else:
        with chosen.file.open("wb") as file:
            np.savez(file, **ours)
