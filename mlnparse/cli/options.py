"""Options that several commands share. Use one as a type: `model: Model = "discourse"`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import BadParameter, Option

from mlnparse.cli.console import LOCALE


def _seconds(value: float | None) -> float | None:
    if value is not None and not value > 0:
        raise BadParameter("give a number of seconds above 0")
    return value


def rule_files(*paths: Path | None) -> list[Path]:
    """The rule files given and those that they include, all of which are inputs."""
    from mlnparse.files import read_text
    from mlnparse.logic.source import with_includes

    files = [path for path in paths if path and path.is_file()]
    return files + [Path(piece.name) for path in files for piece in with_includes(read_text(path), str(path))]


def _set_locale(value: str) -> str:
    LOCALE.set(value)
    return value


Locale = Annotated[
    Literal["en", "ja"],
    Option(
        "--locale",
        envvar="MLNPARSE_LOCALE",
        callback=_set_locale,
        is_eager=True,
        help="The language of messages and of a spreadsheet's headers. 日本語にするには ja",
    ),
]
Force = Annotated[bool, Option("--force", help="Replace what -o names without keeping a backup.")]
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
Marks = Annotated[Path | None, Option("--marks", metavar="FILE", help="A sheet of marks by file name or id.")]
Raters = Annotated[
    list[str] | None,
    Option("--rater", "--score-column", metavar="COLUMN", help="A column of marks; once for each rater."),
]
By = Annotated[
    list[str] | None,
    Option(
        "--by", metavar="COLUMN", help="Report the agreement in each group of this column; may be repeated."
    ),
]
