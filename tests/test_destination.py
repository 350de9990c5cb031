"""The backup rule, and a kill at every step of every command that writes."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import mlnparse
from mlnparse.destination import Destination

ROOT = Path(__file__).parents[1]


def contents(path):
    if path.is_dir():
        return {file.name: file.read_bytes() for file in path.iterdir()}
    return path.read_bytes() if path.exists() else None


def test_a_model_folder_is_backed_up_and_keeps_the_users_files_and_permissions(tmp_path):
    model, folder = mlnparse.load("reasons-fast").model, tmp_path / "model.v2"
    assert model.save(folder) is None
    (folder / "notes.txt").write_text("mine")
    (folder / "model.json").chmod(0o600)
    folder.chmod(0o700)
    old = contents(folder)
    assert model.save(folder) == tmp_path / "model.v2.backup-1"
    assert model.save(folder, force=True) is None
    assert [contents(path) for path in tmp_path.iterdir()] == [old, old]
    assert [path.stat().st_mode & 0o777 for path in (folder, folder / "model.json")] == [0o700, 0o600]
    with pytest.raises(mlnparse.InputError, match="not a model folder"):
        model.save(tmp_path, force=True)


def test_a_failed_write_changes_nothing(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), Destination(tmp_path / "a") as place, place.replacing() as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"a": b"old"}


def test_the_newest_backup_has_the_highest_number_and_a_link_stays_a_link(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    (tmp_path / "a.backup-7.txt").write_text("older")
    (tmp_path / "link").symlink_to("a.txt")
    with Destination(tmp_path / "link") as place, place.replacing() as scratch:
        scratch.write_text("new")
    assert contents(tmp_path) == {
        "a.txt": b"new",
        "link": b"new",
        "a.backup-7.txt": b"older",
        "a.backup-8.txt": b"old",
    }


# Runs a command in a fork for each line of input, and kills it just before its Nth change to the folder.
# The slow work is done once, so that the forks go straight to their writing.
KILLER = """
import os, signal, sys
from mlnparse.cli import main
from mlnparse.pipeline import parser, training
from mlnparse.tasks.discourse import calibration

def once(function):
    results = []
    return lambda *args, **options: (results or results.append(function(*args, **options)) or results)[0]

parser.load, training.train = once(parser.load), once(training.train)
calibration.calibrate = once(calibration.calibrate)
folder, *command = sys.argv[1:]
answers, sys.stdout = sys.stdout, sys.stderr
main([word.replace(folder, folder + "-warm") for word in command])
CHANGES = ("open", "os.rename", "os.remove", "os.truncate", "os.chmod", "os.mkdir", "os.rmdir")
for line in sys.stdin:
    if not (child := os.fork()):
        left = [int(line)]
        def hook(event, arguments):
            if event in CHANGES and (folder in str(arguments[0]) or event != "open"):
                left[0] -= 1
                if left[0] < 0:
                    os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(hook)
        os._exit(main(command))
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=answers, flush=True)
"""
ESSAYS = ("parse", "examples/essay.en.txt", "examples/essay.ja.txt", "-m", "discourse-fast")
COMMANDS = {
    "out.jsonl": ESSAYS,
    "out.csv": ESSAYS,
    "out.xlsx": ESSAYS,
    "brat": (*ESSAYS, "-f", "brat"),
    "out.mln": ("learn", "examples/smokers.mln", "examples/smokers.db"),
    "trained": ("train", "reasons", "tests/version1/stored/inputs/reasons.gold.jsonl"),
    "calibrated": ("calibrate", "tests/cases/flat-rater.csv", "-m", "discourse-fast"),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_kill_at_any_step_leaves_the_old_content_whole(tmp_path, name):
    before, folder = tmp_path / "before", tmp_path / "run"
    (before / name if "." not in name else before).mkdir(parents=True)
    watched = Path(name)
    if name == "brat":
        (before / name / ".mlnparse-written.jsonl").touch()
        watched /= "essay.en.ann"
    (before / name / "model.json" if name.endswith("ed") else before / watched).write_text("old work")
    old = contents(before / watched)
    command = [sys.executable, "-c", KILLER, folder, *COMMANDS[name], "-o", folder / name]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(command, cwd=ROOT, env=environment, text=True, **pipes) as killer:
        for step in itertools.count():
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(before, folder)
            print(step, file=killer.stdin, flush=True)
            status = int(killer.stdout.readline())
            backup = folder / watched.with_name(f"{watched.stem}.backup-1{watched.suffix}")
            assert old in (contents(folder / watched), contents(backup)), step
            if status != -signal.SIGKILL:
                break
    assert status == 0 and step > 5 and contents(backup) == old != contents(folder / watched)
