import os
import subprocess
import sys

import mlnparse
from mlnparse.cli import COMMANDS
from mlnparse.cli.console import progress, say, show

PARSE = [sys.executable, "-m", "mlnparse", "parse", "--model", "discourse-fast"]


def test_version_and_unknown_command(run):
    assert run("--version") == (0, f"mlnparse {mlnparse.__version__}\n", "")
    assert run("prase").status == 2


def test_help_lists_every_command_and_loads_nothing_heavy():
    script = "import sys, mlnparse.cli; mlnparse.cli.main(['--help']); print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert all(f"\n  {name} " in done.stdout for name in COMMANDS)
    assert not {"numpy", "torch", "fugashi"} & set(done.stderr.split())


def test_japanese_passes_through_an_ascii_locale():
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(PARSE, input="私は賛成だ。".encode(), capture_output=True, env=ascii_only)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "私は賛成だ。" in done.stdout.decode()


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(PARSE, input=b"Yes.", stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_escape_codes_are_spelled_out(capsys):
    show("a\x1b[2J\rb")
    say("[bold]\x07")
    assert capsys.readouterr() == ("a\\x1b[2J\\rb\n", "[bold]\\x07\n")


def test_the_bar_is_drawn_only_on_a_terminal(capsys, monkeypatch):
    assert list(progress([1, 2], "Training [x]")) == [1, 2]
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert list(progress([1, 2], "Training [x]")) == [1, 2]
    out, err = capsys.readouterr()
    assert not out and "Training [x]" in err and "2/2" in err
