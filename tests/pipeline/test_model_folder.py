import json
from pathlib import Path

import pytest

import mlnparse
from mlnparse.pipeline.migrations import migrated

ESSAY = (Path(__file__).parents[2] / "examples" / "essay.en.txt").read_text("utf-8")


@pytest.fixture
def folder(tmp_path):
    mlnparse.load("argument-fast").model.save(tmp_path)
    return tmp_path


def edit(folder, change):
    description = json.loads((folder / "model.json").read_text())
    change(description["pipelines"]["any"])
    (folder / "model.json").write_text(json.dumps(description))


def test_a_saved_folder_says_what_it_needs_and_parses_as_before(folder):
    description = json.loads((folder / "model.json").read_text())
    assert description["format_version"] == 2
    assert migrated(description) == description
    assert description["pipelines"]["any"]["features"]["name"] == "component"
    assert description["pipelines"]["any"]["scorer"]["encoder"] is None
    assert mlnparse.load(folder)(ESSAY) == mlnparse.load("argument-fast")(ESSAY)


def test_a_feature_set_that_this_release_lacks_is_named(folder):
    edit(folder, lambda pipeline: pipeline["features"].update(version=99))
    with pytest.raises(mlnparse.ModelError, match="needs the feature set component 99"):
        mlnparse.load(folder)


def test_a_stage_cannot_name_a_file_outside_the_folder(folder):
    edit(folder, lambda pipeline: pipeline["stages"].update({"../first": pipeline["stages"]["first"]}))
    with pytest.raises(mlnparse.ModelError, match="no name for a stage"):
        mlnparse.load(folder)
