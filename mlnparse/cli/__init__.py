"""The `mlnparse` command. Each of its commands is `NAME` in `cli/NAME.py`."""

import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from mlnparse import __version__
from mlnparse.cli.console import LOCALE, say
from mlnparse.errors import InfeasibleError, MlnparseError

COMMANDS = ("parse", "serve", "train", "calibrate", "evaluate", "knowledge", "rules", "infer", "learn")


def run() -> None:
    """The entry point of a process that runs one command."""
    # Imports make many objects and no garbage; searching them for cycles takes a fifth of a short command.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status.

    0: done. 1: a document failed, or the hard rules cannot hold. 2: bad usage or input. 130: Ctrl-C.
    """
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    # Results are UTF-8 even where the locale's code page lacks some of an essay's characters.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    LOCALE.set("en")
    try:
        # Building only the command that was asked for keeps the start short.
        app = _app([name for name in arguments[:1] if name in COMMANDS] or COMMANDS)
        # Given None, Typer reads the arguments itself, and expands wildcards on Windows.
        typer.main.get_command(app).main(None if arguments == sys.argv[1:] else arguments, "mlnparse")
    except SystemExit as done:
        return int(done.code or 0)
    except KeyboardInterrupt:
        return 130
    except MlnparseError as error:
        say(f"error: {error}")
        return 1 if isinstance(error, InfeasibleError) else 2
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        return 2
    return 0


def _app(names: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for name in names:
        command = getattr(import_module(f"mlnparse.cli.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, no_args_is_help=True)
        else:
            app.command(name)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"mlnparse {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Show how a text argues: its sentence graph, claims, roles or reasons. Try: mlnparse parse FILE"""
