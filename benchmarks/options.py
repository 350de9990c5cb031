"""The command line of the benchmarks that measure one model's score."""

import argparse
from pathlib import Path

import mlnparse


def data_and_parser(description: str | None) -> tuple[Path, mlnparse.Parser]:
    """The folder of corpora that `--data` names, and the parser that `--model` does."""
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--model", default="discourse")
    arguments = options.parse_args()
    return arguments.data, mlnparse.load(arguments.model)
