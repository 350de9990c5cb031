"""How well a fitted grader agrees with its raters: the figures, and the text that `calibrate` prints."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from rich.cells import cell_len

from mlnparse.grading.agreement import Agreement, kappa_interval
from mlnparse.grading.essay import Floats
from mlnparse.grading.grader import Grader
from mlnparse.grading.subgroups import FEWEST_IN_GROUP, Subgroup
from mlnparse.text.wordlists import wordlist

_LANGUAGES = {"ja": "Japanese", "en": "English"}
_COLUMNS = ("essays", "QWK", "exact", "adjacent", "within 0.5", "MAE", "SMD")
# Agreement up to this is of no use, however badly length does.
_SLIGHT_QWK = 0.2


@dataclass(frozen=True)
class Rater:
    """`severity` is how far below the mean rater this one marks, within ± `margin` at 90%. `noise` is the
    standard deviation of their error. `agreement` is with their own SVR, which takes ten marks.
    """

    name: str
    essays: int
    severity: float
    margin: float
    noise: float
    agreement: Agreement | None


@dataclass(frozen=True)
class Report:
    """Cross-validated figures against the `consensus` mark of each essay that `ids` names.

    `held_out` is each essay's score by a fit without it. `coverage` is the share of marks inside their 90%
    intervals. `curve` is the agreement by the number of essays fitted on. One rater gives no `raters`.
    `groups` are by column, and `traits` has a report for each line of a rubric.
    """

    agreement: Agreement
    length_alone: Agreement
    coverage: float
    curve: dict[int, Agreement]
    raters: tuple[Rater, ...]
    between_raters: dict[tuple[str, str], Agreement]
    ids: Sequence[str | None]
    consensus: Floats
    held_out: Floats
    groups: Mapping[str, tuple[Subgroup, ...]] = field(default_factory=dict)
    traits: Mapping[str, "Report"] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """The report as plain lists and dictionaries."""
        essays = zip(self.ids, self.consensus.round(3).tolist(), self.held_out.round(3).tolist(), strict=True)
        return {
            "agreement": asdict(self.agreement),
            "length_alone": asdict(self.length_alone),
            "coverage": self.coverage,
            "curve": [{"size": size, **asdict(own)} for size, own in self.curve.items()],
            "raters": list(map(asdict, self.raters)),
            "between_raters": [{"raters": pair, **asdict(own)} for pair, own in self.between_raters.items()],
            "groups": {column: list(map(asdict, own)) for column, own in self.groups.items()},
            "traits": {name: own.to_dict() for name, own in self.traits.items()},
            "essays": [dict(zip(("id", "consensus", "held_out"), row, strict=True)) for row in essays],
        }


def summarise(grader: Grader, report: Report, language: str) -> str:
    """The report for a terminal."""
    scale, essays = grader.scale, report.agreement.essays
    low, high = kappa_interval(report.consensus, report.held_out, scale)
    rows = {"the score": report.agreement, "length alone": report.length_alone}
    rows |= {f"the score for {rater.name}": rater.agreement for rater in report.raters if rater.agreement}
    pairs = sorted(report.between_raters.items(), key=lambda item: -item[1].essays)[:10]
    rows |= {f"{first} against {second}": agreement for (first, second), agreement in pairs}
    parts = [
        f"{essays:,} {_LANGUAGES[language]} essays, marked from {scale.low:.4g} to {scale.high:.4g} "
        f"in steps of {scale.step:.3g}. Each was scored by a fit that had not seen it.\n"
        "No score leaves that range; calibrate --scale LOW HIGH sets another.\n"
        f"Fitted on: {grader.fitted_on}",
        _table([("", *_COLUMNS), *((name, *_figures(agreement)) for name, agreement in rows.items())]),
        f"QWK lies between {low:.2f} and {high:.2f}, with 95% confidence.\n"
        f"The 90% interval is the score ± {grader.margin:.2f}; it held {report.coverage:.0%} of the marks.",
    ]
    if report.raters:
        raters = [
            (r.name, f"{r.essays:,}", f"{r.severity:+.2f} ± {r.margin:.2f}", f"{r.noise:.2f}")
            for r in report.raters
        ]
        parts.append(_table([("rater", "essays", "severity", "noise"), *raters]))
        if not report.between_raters:
            parts.append("No raters share essays to compare, so severities assume equally able writers.")
    if report.curve:
        curve = {f"{size:,}": own for size, own in report.curve.items()} | {"all": report.agreement}
        points = [(size, f"{own.qwk:.2f}", f"{own.mae:.2f}") for size, own in curve.items()]
        parts.append(_table([("essays fitted on", "QWK", "MAE"), *points]))
    parts += [_subgroups(column, groups) for column, groups in report.groups.items()]
    if report.traits:
        traits = [
            (name, *_figures(own.agreement), f"{own.length_alone.qwk:.2f}")
            for name, own in report.traits.items()
        ]
        parts.append(_table([("trait", *_COLUMNS, "length's QWK"), *traits]))
    for name, trait in report.traits.items():
        least, _ = kappa_interval(trait.consensus, trait.held_out, grader.traits[name].scale)
        parts.append(f"{name}: {verdict(trait, least, language).splitlines()[-1]}")
        parts += [_subgroups(f"{name} by {column}", groups) for column, groups in trait.groups.items()]
    return "\n\n".join([*parts, verdict(report, low, language)])


def _subgroups(column: str, groups: Sequence[Subgroup]) -> str:
    rows = [
        (own.name, f"{own.agreement.essays:,}", *"-" * (len(_COLUMNS) - 1), "too few")
        if own.too_small
        else (own.name, *_figures(own.agreement), f"{own.dsm:+.2f} ± {own.margin:.2f}")
        for own in groups
    ]
    note = (
        "DSM is above 0 where the score favours a group more than the raters do; look into any past ± 0.10."
    )
    if any(own.too_small for own in groups):
        note += f"\nA group of fewer than {FEWEST_IN_GROUP} essays is too small to judge."
    return f"{_table([(column, *_COLUMNS, 'DSM'), *rows])}\n{note}"


def verdict(report: Report, least_qwk: float, language: str) -> str:
    """How far to trust the score, in plain words. `least_qwk` is the low end of its QWK's interval."""
    words, own, length = wordlist("grading", language)["verdict"], report.agreement, report.length_alone
    sentences = [words["error"].format(error=own.mae, length=length.mae)]
    if pairs := list(report.between_raters.values()):
        gap = sum(pair.mae * pair.essays for pair in pairs) / sum(pair.essays for pair in pairs)
        sentences.append(words["raters"].format(gap=gap))
    bar = max(length.qwk, _SLIGHT_QWK)
    if own.qwk <= bar or own.mae >= length.mae:
        sentences.append(words["poor"])
    else:
        sentences.append(words["unsure" if least_qwk <= bar else "useful"])
    return "\n".join(sentences)


def _figures(own: Agreement) -> list[str]:
    shares = [f"{share:.0%}" for share in (own.exact, own.adjacent, own.within_half)]
    return [f"{own.essays:,}", f"{own.qwk:.2f}", *shares, f"{own.mae:.2f}", f"{own.smd:+.2f}"]


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name + " " * (widths[0] - cell_len(name)), *map(str.rjust, cells, widths[1:])])
        for name, *cells in rows
    )
