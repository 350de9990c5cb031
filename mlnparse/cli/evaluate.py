"""`mlnparse evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from mlnparse.cli.console import progress, show
from mlnparse.cli.options import AddRules, Device, Encoding, Model, Rules


def evaluate(
    gold: Annotated[
        list[Path],
        Argument(metavar="GOLD...", help="Labelled records, or brat, rsd, rs3 or microtext files."),
    ],
    model: Model = "discourse",
    rules: Rules = None,
    add_rules: AddRules = None,
    against: Annotated[
        str | None,
        Option(metavar="NAME|DIR", help="Compare with this model, by a paired randomisation test."),
    ] = None,
    raw: Annotated[bool, Option("--raw", help="Make the model find the units too.")] = False,
    format: Annotated[Literal["text", "json"], Option(help="How to print the measures.")] = "text",
    device: Device = "cpu",
    encoding: Encoding = None,
) -> None:
    """Measure a model on labelled documents. With changed rules, show what they gain or lose."""
    from mlnparse.errors import InputError
    from mlnparse.formats import read_documents
    from mlnparse.pipeline import evaluation
    from mlnparse.pipeline.parser import load

    parser = load(model, rules=rules, add_rules=add_rules, device=device)
    baseline = load(against or model, device=device) if against or rules or add_rules else None
    if baseline and baseline.model.task is not parser.model.task:
        raise InputError(f"{model} and {against} do different tasks; compare two models of one task")
    documents = list(read_documents(gold, encoding=encoding))
    ours = evaluation.evaluate(parser, progress(documents, "Parsing"), raw=raw)
    intervals = ours.intervals()
    rows: dict[str, dict[str, Any]] = {
        name: {"value": value, "interval": intervals[name]} for name, value in ours.measures().items()
    }
    if baseline:
        theirs = evaluation.evaluate(baseline, progress(documents, "Parsing to compare"), raw=raw)
        before, p_values = theirs.measures(), ours.p_values(theirs)
        for name, row in rows.items():
            other = before.get(name, 0.0)
            row |= {"baseline": other, "change": row["value"] - other, "p": p_values[name]}
    if format == "json":
        show(json.dumps({"documents": len(documents), "measures": rows}, ensure_ascii=False))
    else:
        versus = f", against {against or 'its own rules'}" if baseline else ""
        show(f"{model} on {len(documents):,} document{'s' * (len(documents) != 1)}{versus}\n{_table(rows)}")


def _table(rows: dict[str, dict[str, Any]]) -> str:
    width = max(map(len, rows))
    compared = "p" in next(iter(rows.values()))
    lines = [f"{'':{width}}  value  95% interval" + "  baseline  change       p" * compared]
    for name, row in rows.items():
        low, high = row["interval"]
        line = f"{name:{width}}  {row['value']:5.3f}  {low:6.3f}-{high:5.3f}"
        if compared:
            line += f"  {row['baseline']:8.3f}  {row['change']:+6.3f}  {max(row['p'], 1e-4):6.4f}"
        lines.append(line)
    return "\n".join(lines)
