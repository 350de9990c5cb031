"""A trained model and its folder: model.json, safetensors weights, and rule files."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from mlnparse.destination import Destination, copy_permissions, writing
from mlnparse.encoders.description import TunedWeights
from mlnparse.errors import InputError, ModelError
from mlnparse.files import read_text
from mlnparse.inference.program import Program
from mlnparse.pipeline.migrations import FORMAT_VERSION, migrated
from mlnparse.pipeline.task import FeatureSet, Labels, Pipeline, Task, find_task
from mlnparse.registry import BUILT_IN, UnknownTaskError
from mlnparse.scorers.ensemble import Ensemble
from mlnparse.text.language import LANGUAGES

if TYPE_CHECKING:
    from mlnparse.grading.grader import Grader

SHIPPED = Path(__file__).parents[1] / "models"
NAMES = tuple(name for task in BUILT_IN for name in (task, f"{task}-fast"))
# The key of a pipeline that serves every language.
ANY = "any"

_DAMAGE = (
    InputError,
    OSError,
    SafetensorError,
    AttributeError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)
_OWN_FILE = re.compile(
    r"model\.json|rules(\.(ja|en))?\.mln|"
    r"(scorer|finder|first|structure|tagger_(ja|en)|issues|about|supports|encoder|grader)(\.(ja|en))?\.safetensors"
)


@dataclass(frozen=True)
class Model:
    """`pipelines` and `graders` are keyed by language."""

    task: Task
    pipelines: Mapping[str, Pipeline]
    graders: Mapping[str, "Grader"] = field(default_factory=dict)

    def save(self, folder: str | os.PathLike[str], force: bool = False) -> Path | None:
        """Write the folder whole or not at all. Files of your own in it are carried over.

        A model already there becomes a numbered backup, whose path is returned, unless `force` is given.
        """
        with Destination(folder, force) as destination:
            self.write(destination)
        return destination.backups[0] if destination.backups else None

    def write(self, destination: Destination) -> None:
        """Save to a folder that the caller has locked."""
        folder = destination.path
        check_destination(folder)
        with writing(folder), destination.replacing() as scratch:
            scratch.mkdir()
            if folder.exists():
                shutil.copytree(folder, scratch, symlinks=True, dirs_exist_ok=True)
            for path in _own_files(scratch):
                path.unlink()
            description = {
                "format_version": FORMAT_VERSION,
                "task": self.task.name,
                "pipelines": {key: _write_pipeline(own, scratch, key) for key, own in self.pipelines.items()},
                "graders": {
                    key: _write(grader, _path(scratch, "grader", key)) for key, grader in self.graders.items()
                },
            }
            (scratch / "model.json").write_text(json.dumps(description, indent=1) + "\n", "utf-8")
            for path in _own_files(scratch):
                copy_permissions(folder / path.name, path)


def check_destination(folder: Path) -> None:
    """Refuse a path that holds something other than a model."""
    if folder.exists() and not (
        folder.is_dir() and ((folder / "model.json").is_file() or not any(folder.iterdir()))
    ):
        raise InputError(f"{folder} exists and is not a model folder; name a new or empty folder")


def model_files(name: str | os.PathLike[str]) -> list[Path]:
    """The files that make up a shipped model or a model folder."""
    return _own_files(_folder(name))


def _own_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if _OWN_FILE.fullmatch(path.name))


def open_model(name: str | os.PathLike[str]) -> Model:
    """Read a shipped model by its name, or a model folder. Write ./NAME for a folder with a shipped name."""
    folder = _folder(name)
    with _described(name) as (task, description):
        pipelines = {
            key: _read_pipeline(entry, folder, key, task) for key, entry in description["pipelines"].items()
        }
        graders = {key: _read_grader(entry, folder, key) for key, entry in description["graders"].items()}
        if not pipelines:
            raise ValueError("it has no scorer")
    return Model(task, pipelines, graders)


def model_task(name: str | os.PathLike[str]) -> Task:
    """A model's task, found without reading its weights."""
    with _described(name) as (task, _):
        return task


@contextmanager
def _described(name: str | os.PathLike[str]) -> Iterator[tuple[Task, dict[str, Any]]]:
    """A model's task and its model.json. Whatever goes wrong in the block is put down to a damaged folder."""
    path = _folder(name) / "model.json"
    try:
        description = json.loads(path.read_text("utf-8"))
        if description["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{name} has format version {description['format_version']}, and this mlnparse reads up to "
                f"{FORMAT_VERSION}; upgrade mlnparse"
            )
        yield find_task(description["task"]), migrated(description)
    except UnknownTaskError as error:
        raise ModelError(f"{name}: {error}") from None
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise ModelError(f"{name}: the model folder is damaged ({cause}); copy or train it again") from error


def rule_text(name: str | os.PathLike[str], language: str | None = None) -> str:
    """A model's rule file, read without its weights. One with rules for each language must be told which."""
    folder = _folder(name)
    paths = {key: path for key in (ANY, *LANGUAGES) if (path := _path(folder, "rules", key)).is_file()}
    if not paths:
        raise ModelError(f"{name}: the model folder is damaged (it has no rule file); copy or train it again")
    key = ANY if ANY in paths else language or (next(iter(paths)) if len(paths) == 1 else None)
    if key not in paths:
        raise InputError(f"{name} has rules for {' and for '.join(paths)}; choose with --language")
    return read_text(paths[key])


def _folder(name: str | os.PathLike[str]) -> Path:
    folder = SHIPPED / name if name in NAMES else Path(name)
    if not (folder / "model.json").is_file():
        raise ModelError(
            f"{name} is neither a shipped model nor a folder with a model.json; "
            f"the models are {', '.join(NAMES)}"
        )
    return folder


def _path(folder: Path, stem: str, key: str) -> Path:
    if not stem.isidentifier():
        raise ValueError(f"{stem!r} is no name for a stage")
    if key not in (ANY, *LANGUAGES):
        raise ValueError(f"{key!r} is no language")
    suffix = "mln" if stem == "rules" else "safetensors"
    return folder / (f"{stem}.{suffix}" if key == ANY else f"{stem}.{key}.{suffix}")


def _write(item: "Ensemble | Grader", path: Path) -> dict[str, Any]:
    description, arrays = item.stored()
    path.write_bytes(save(arrays))
    return description


def _write_pipeline(pipeline: Pipeline, folder: Path, key: str) -> dict[str, Any]:
    _path(folder, "rules", key).write_bytes(pipeline.program.source.encode())
    if tuned := pipeline.tuned_weights():
        _path(folder, "encoder", key).write_bytes(tuned.data)
    return {
        "labels": asdict(pipeline.labels),
        "features": {"name": pipeline.features.name, "version": pipeline.features.version},
        "scaling": {name: list(pair) for name, pair in pipeline.scaling.items()},
        "scorer": _write(pipeline.scorer, _path(folder, "scorer", key)),
        "stages": {name: _write(stage, _path(folder, name, key)) for name, stage in pipeline.stages.items()},
        "languages": list(pipeline.languages),
    }


def _read_pipeline(entry: Mapping[str, Any], folder: Path, key: str, task: Task) -> Pipeline:
    path = _path(folder, "encoder", key)
    tuned = TunedWeights.of(path.read_bytes()) if path.is_file() else None

    def ensemble(stem: str, description: Mapping[str, Any]) -> Ensemble:
        return Ensemble.restore(description, load_file(_path(folder, stem, key)), task.settings, tuned)

    labels = entry["labels"]
    return Pipeline(
        Labels(tuple(labels["units"]), tuple(labels["kinds"]), labels["optional"]),
        _feature_set(task, folder, **entry["features"]),
        ensemble("scorer", entry["scorer"]),
        Program.load(_path(folder, "rules", key)),
        {name: (float(scale), float(bias)) for name, (scale, bias) in entry["scaling"].items()},
        {name: ensemble(name, stage) for name, stage in entry["stages"].items()},
        tuple(entry.get("languages", ())),
    )


def _feature_set(task: Task, folder: Path, name: str, version: int) -> FeatureSet[Any]:
    for offered in task.feature_sets:
        if (offered.name, offered.version) == (name, version):
            return offered
    known = ", ".join(f"{offered.name} {offered.version}" for offered in task.feature_sets)
    raise ModelError(
        f"{folder} needs the feature set {name} {version}, and the task {task.name} has {known}; "
        "upgrade the package that the task comes from"
    )


def _read_grader(entry: Mapping[str, Any], folder: Path, key: str) -> "Grader":
    from mlnparse.grading.grader import Grader

    return Grader.restore(entry, load_file(_path(folder, "grader", key)))
