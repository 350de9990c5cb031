"""Options that several commands share. Use one as a type: `model: Model = "discourse"`."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option


def _seconds(value: float | None) -> float | None:
    if value is not None and not value > 0:
        raise BadParameter("give a number of seconds above 0")
    return value


Model = Annotated[
    str,
    Option(
        "--model",
        "-m",
        metavar="NAME|DIR",
        help="discourse, argument, roles or reasons; any of them with -fast; or a model folder.",
    ),
]
Rules = Annotated[Path | None, Option("--rules", metavar="FILE", help="Use these rules, not the model's.")]
AddRules = Annotated[
    list[Path] | None,
    Option(
        "--add-rules",
        metavar="FILE",
        help="Add these rules; may be repeated. A reused name replaces its rule.",
    ),
]
TimeLimit = Annotated[
    float | None,
    Option(
        "--time-limit",
        metavar="SECONDS",
        callback=_seconds,
        help="Stop each solve after this long, with the best answer so far.",
    ),
]
Solver = Annotated[str | None, Option("--solver", metavar="NAME", help="highs (the default), cbc or gurobi.")]
Device = Annotated[str, Option("--device", metavar="NAME", help="Where neural models run: cpu, cuda or mps.")]

TextColumn = Annotated[
    str | None,
    Option("--text-column", metavar="COLUMN", help="The column of the texts, by name, number or letter."),
]
IdColumn = Annotated[str | None, Option("--id-column", metavar="COLUMN", help="The column of their ids.")]
Sheet = Annotated[str | None, Option("--sheet", metavar="NAME", help="Read only this sheet of a workbook.")]
Encoding = Annotated[
    str | None,
    Option(
        "--encoding", metavar="NAME", help="The encoding of text files, such as cp932. Default: detected."
    ),
]
