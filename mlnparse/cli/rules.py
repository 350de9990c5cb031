"""`mlnparse rules`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from mlnparse.cli.console import show
from mlnparse.cli.infer import Dialect
from mlnparse.cli.options import Model

rules = Typer(help="Show a model's rules, or check a rule file.")


@rules.command("show")
def show_rules(
    model: Model = "discourse",
    language: Annotated[
        Literal["ja", "en"] | None, Option(help="Which rules, for a model that has some for each language.")
    ] = None,
) -> None:
    """Print a model's rules with their learned weights, to edit and pass to --rules."""
    from mlnparse.pipeline.model import rule_text

    show(rule_text(model, language).removesuffix("\n"))


@rules.command()
def check(
    file: Annotated[Path, Argument(metavar="FILE", help="A rule file.")],
    model: Annotated[
        str | None,
        Option("--model", "-m", metavar="NAME|DIR", help="Check it as an addition to this model's rules."),
    ] = None,
    dialect: Dialect = None,
) -> None:
    """Report the first mistake in a rule file, and the formulas that Alchemy would weight differently."""
    from mlnparse.inference.program import Program

    if model is None:
        program = Program.load(file, dialect)
    else:
        from mlnparse.pipeline.model import open_model
        from mlnparse.pipeline.parser import with_rules

        program = next(iter(with_rules(open_model(model), None, file)[0].values())).program
    hard = sum(rule.hard for rule in program.rules)
    show(f"{file}: no mistakes; {len(program.rules) - hard} soft and {hard} hard rules")
    for note in program.notes():
        show(f"note: {note}")
