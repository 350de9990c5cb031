"""`mlnparse train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from mlnparse.cli.console import progress, say, say_backup
from mlnparse.cli.options import Device, Encoding, Force
from mlnparse.destination import Destination


def train(
    task: Annotated[
        str, Argument(metavar="TASK", help="discourse, argument, roles, reasons, or a plug-in's.")
    ],
    data: Annotated[
        list[Path],
        Argument(metavar="DATA...", help="Labelled records, or brat, rsd, rs3 or microtext files."),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The model folder to write.")],
    scorer: Annotated[
        str | None, Option(metavar="NAME", help="logistic (the default), lstm or transformer.")
    ] = None,
    encoder: Annotated[
        str | None,
        Option(metavar="NAME|DIR", help="A Hugging Face encoder or a folder, for the transformer scorer."),
    ] = None,
    fine_tune: Annotated[
        bool, Option("--fine-tune", help="Adapt the encoder too, and keep it in the model folder.")
    ] = False,
    device: Device = "cpu",
    rules: Annotated[
        Path | None, Option(metavar="FILE", help="Start from these rules, not the task's own.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Change a setting, such as epochs=20 or seed=1."),
    ] = None,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Train a model on labelled documents: its scorer, its rule weights and any score."""
    from mlnparse.formats import read_documents
    from mlnparse.pipeline import training
    from mlnparse.pipeline.model import check_destination

    if not all("=" in change for change in changes or ()):
        raise BadParameter("write it as NAME=VALUE, such as seed=1", param_hint="--set")
    check_destination(output)
    with Destination(output, force, say_backup) as destination:
        trained = training.train(
            task,
            read_documents(data, encoding=encoding, exclude=output),
            scorer=scorer,
            encoder=encoder,
            fine_tune=fine_tune,
            device=device,
            rules=rules,
            settings=dict(change.split("=", 1) for change in changes or ()),
            progress=progress,
        )
        trained.model.write(destination)
    if fine_tune:
        say(
            f"The rule weights and any score come from the {len(trained.held_out)} documents "
            "that the encoder was not tuned on."
        )
    say(f"Wrote {output}. Measure it on other documents with: mlnparse evaluate GOLD --model {output}")
