"""`mlnparse serve`."""

import sys
import threading
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, get_app_dir

from mlnparse.cli import options
from mlnparse.cli.console import say, show


def serve(
    folder: Annotated[
        Path | None,
        Argument(
            metavar="FOLDER",
            help="Keep the work here, and add any texts in it. Default: your own application folder.",
        ),
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="Default: any free port.")] = 0,
    model: options.Model = "discourse",
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
    locale: options.Locale = "en",
) -> None:
    """Open a local page on which to correct analyses, mark essays and print handouts."""
    import webbrowser

    from mlnparse.web.intake import read_folder
    from mlnparse.web.server import serving

    home = folder or Path(get_app_dir("mlnparse"))
    with serving(home, model, port, None if locale == "en" else locale) as server:
        if folder:
            read_folder(server.bench.store, server.bench.task.name)
            server.bench.wake()
        say(f"The work is kept in {server.bench.store.path}. Open this address; Ctrl-C stops the page.")
        show(server.address)
        if browser and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=(server.once,), daemon=True).start()
        server.run()
