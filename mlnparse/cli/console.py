"""Results on standard output; messages and progress on standard error. Users' text stays text in both."""

import sys
from collections.abc import Iterable, Iterator, Sized
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

from mlnparse.text.messages import translated
from mlnparse.text.plain import visible

Item = TypeVar("Item")

# The language of messages, which `--locale` sets for the command that is running.
LOCALE = ContextVar("locale", default="en")


def show(result: str) -> None:
    """Print lines of a result, with any escape code in them spelled out."""
    print(_harmless(result), flush=True)


def say(message: str) -> None:
    """Print a message, above the progress bar if there is one."""
    print(_harmless(translated(message, LOCALE.get())), file=sys.stderr, flush=True)


def say_backup(path: Path, backup: Path) -> None:
    say(f"The earlier {path} is kept as {backup}.")


def _harmless(text: str) -> str:
    # A lone carriage return would let the rest of the text write over the line.
    return visible(text).replace("\r\n", "\n").replace("\r", "\\r")


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """The items, under a bar that goes when they are done. There is no bar unless a terminal shows it."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TimeRemainingColumn(),
        console=Console(file=sys.stderr, soft_wrap=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(description, total=len(items) if isinstance(items, Sized) else total)
        for item in items:
            yield item
            bar.advance(task)
