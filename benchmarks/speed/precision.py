"""What int8 costs in F1, against the same layers in float: python -m benchmarks.speed.precision --data DIR"""

import argparse
from pathlib import Path

import mlnparse
from benchmarks.corpora import graphs

if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    data = options.parse_args().data
    rows = [
        ("discourse", graphs.OURS / "ja-essays", "both F1"),
        ("discourse", data / "en-essays", "both F1"),
        ("argument", graphs.OURS / "ja-arguments", "relation F1"),
        ("roles", data / "ja-judgments", "macro F1"),
    ]
    print("| Model | Dev set | Measure | int8 | float |\n|---|---|---|---|---|")
    for model, folder, measure in rows:
        gold = list(mlnparse.read_documents(folder / "dev.jsonl"))
        # Only the device named "cpu" is quantised.
        figures = (
            mlnparse.evaluate(mlnparse.load(model, device=d), gold).measures()[measure]
            for d in ("cpu", "cpu:0")
        )
        print(
            f"| {model} | {folder.name} | {measure} | {' | '.join(f'{f:.3f}' for f in figures)} |", flush=True
        )
