"""Bringing an older model.json up to today's format, in memory. The folder itself is never changed."""

from typing import Any

FORMAT_VERSION = 2

# What version 1 took for granted. These describe stored folders, so they stay as they are when defaults move.
_VERSION_1_ENCODER = {
    "name": "FacebookAI/xlm-roberta-base",
    "revision": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "layers": [4, 8],
}
_VERSION_1_FEATURES = {"discourse": "essay", "argument": "component", "roles": "judgment", "reasons": "post"}


def migrated(description: dict[str, Any]) -> dict[str, Any]:
    return _from_version_1(description) if description["format_version"] == 1 else description


def _from_version_1(description: dict[str, Any]) -> dict[str, Any]:
    """Version 2 names each scorer's encoder and each pipeline's feature set, and lists any stages by name."""
    task, pipelines = description["task"], {}
    for key, part in description["parts"].items():
        pipelines[key] = {
            "labels": part["labels"] | {"optional": False},
            "features": {"name": _VERSION_1_FEATURES.get(task, task), "version": 1},
            "scaling": part["scaling"],
            "scorer": _with_encoder(part["scorer"]),
            "stages": {name: _with_encoder(part[name]) for name in ("finder", "first") if part[name]},
        }
    return {"format_version": 2, "task": task, "pipelines": pipelines, "graders": description["graders"]}


def _with_encoder(scorer: dict[str, Any]) -> dict[str, Any]:
    reads_vectors = any(member["kind"] == "network" for member in scorer["members"])
    return scorer | {"encoder": _VERSION_1_ENCODER if reads_vectors else None}
