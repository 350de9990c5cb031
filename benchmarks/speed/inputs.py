"""The texts that are timed. No model was trained or tuned on any of them."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[2]
MODELS = [name for task in ("discourse", "argument", "roles", "reasons") for name in (task, f"{task}-fast")]


def texts(path: Path) -> list[str]:
    return [json.loads(line)["text"] for line in path.read_bytes().splitlines()]


def batches(data: Path, model: str) -> dict[str, list[str]]:
    """The batches that a model is timed on, by name."""
    if model.startswith("roles"):
        return {"3 judgments": sorted(texts(data / "timing" / "ja-judgments.jsonl"), key=len)[2:5]}
    return {
        "30 Japanese essays": texts(ROOT / "data" / "ja-essays" / "dev.jsonl")[:30],
        "20 English essays": texts(data / "timing" / "en-essays.jsonl")[:20],
    }


def short_and_long(data: Path, model: str) -> tuple[list[str], str]:
    """Ten texts of the usual size, and one text of ten times the size."""
    if model.startswith("roles"):
        judgments = sorted(texts(data / "timing" / "ja-judgments.jsonl"), key=len)
        return judgments[:1], judgments[-1]
    ten = next(iter(batches(data, model).values()))[:10]
    return ten, "\n".join(ten)
