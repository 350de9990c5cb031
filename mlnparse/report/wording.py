"""What both views say of a document, in its language. Units are numbered from 1, as readers count."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from mlnparse.text.document import BrokenRule, Document, Edge, Feedback, Score, Unit
from mlnparse.text.fields import SCORE_REMARKS
from mlnparse.text.language import detect_language
from mlnparse.text.view import view_of
from mlnparse.text.wordlists import wordlist


class Broken(NamedTuple):
    """All the groundings of one rule that a document breaks."""

    title: str
    cost: str
    units: list[int]


@cache
def report_tables(language: str, is_essay: bool) -> dict[str, Any]:
    """The report's words. Only an essay has a teacher."""
    tables = wordlist("report", language)
    if is_essay:
        return tables
    return {name: table | tables.get(f"general_{name}", {}) for name, table in tables.items()}


class Wording:
    """Phrases for one document. What they quote from it is not yet made safe to print."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.language = document.language or detect_language(document.text)
        self.view = view_of(document)
        self.tables = report_tables(self.language, self.view.essay)
        self.is_graph = self.view.graph or (bool(document.edges) and not self.view.summary)
        self.unit = self.view.unit

    def __call__(self, key: str, count: int = 1, **values: object) -> str:
        """The phrase of that key, singular or plural by `count`."""
        phrase = self.tables["phrases"][key]
        return (phrase if isinstance(phrase, str) else phrase[count != 1]).format(count=count, **values)

    def name(self, table: str, label: str | None) -> str:
        """A label in the reader's words. A user's own label is its own name."""
        return self.tables[table].get(label, label or "")

    def noted(self, main: str, note: str) -> str:
        """A phrase with a note in brackets, if there is one."""
        return self("aside", main=main, note=note) if note else main

    def joined(self, parts: Iterable[str]) -> str:
        return self("comma").join(filter(None, parts))

    def size(self) -> str:
        return self(f"{self.unit}_count", len(self.document.units))

    def units(self, indices: Iterable[int]) -> str:
        """Such as "sentences 2, 5–9"; nothing if there are none."""
        distinct = sorted(set(indices))
        runs: list[list[int]] = []
        for index in distinct:
            if runs and runs[-1][-1] == index:
                runs[-1].append(index + 1)
            else:
                runs.append([index + 1])
        numbers = (f"{run[0]}–{run[-1]}" if len(run) > 2 else self.joined(map(str, run)) for run in runs)
        return self(f"{self.unit}s", len(distinct), numbers=self.joined(numbers)) if runs else ""

    def role(self, unit: Unit) -> str:
        """A sentence's element, or a unit's label with its stance."""
        if unit.element:
            return self.name("elements", unit.element)
        return self.noted(self.name("labels", unit.label), self.name("stances", unit.stance))

    def role_in(self, section: str, unit: Unit) -> str:
        """A judgment's sentence says so wherever it is not the court's."""
        return self.noted(self.role(unit), self("not_the_court") if section == "opinion" else "")

    def link(self, edge: Edge) -> str:
        """An edge as said of its source, such as "reason for 3"."""
        phrase = self.tables["links"].get(edge.label, "{kind} → {head}")
        return phrase.format(kind=edge.label, head=edge.target + 1)

    def scale(self, score: Score) -> str:
        return self("scale", low=f"{score.scale[0]:g}", high=f"{score.scale[1]:g}") if score.scale else ""

    def interval(self, score: Score) -> str:
        if not score.interval:
            return ""
        return self("interval", low=mark(score.interval[0], score), high=mark(score.interval[1], score))

    def withheld(self, score: Score) -> str:
        """Why there is no score. A reason starts with an English code, which a Japanese reader is spared."""
        reason = score.withheld or "–"
        code, _, why = reason.partition(": ")
        return why if self.language == "ja" and code.isascii() and not why.isascii() else reason

    def raters(self, score: Score) -> str:
        """The mark that each rater would give, where there are several."""
        marks = score.raters or {}
        return self.joined(f"{name} {mark(value, score)}" for name, value in marks.items() if len(marks) > 1)

    def traits(self, score: Score) -> str:
        return self.joined(f"{name} {mark(value, score)}" for name, value in (score.traits or {}).items())

    def advice(self) -> list[Feedback]:
        """The remarks for the writer."""
        return [remark for remark in self.document.feedback if remark.kind not in SCORE_REMARKS]

    def moves(self) -> list[str]:
        """What moved the score, for the teacher."""
        return [remark.message for remark in self.document.feedback if remark.kind in SCORE_REMARKS]

    def time_limit(self) -> str:
        """A warning if the search was cut short, else nothing."""
        inference = self.document.inference
        if inference is None or inference.optimal:
            return ""
        gap = self("gap", gap=inference.gap) if math.isfinite(inference.gap) else ""
        return self.noted(self("time_limit_hit"), gap)

    def broken(self) -> list[Broken]:
        """One entry a rule, since n loose sentences break a rule on pairs n(n-1)/2 times."""
        by_rule: dict[str, list[BrokenRule]] = defaultdict(list)
        for violation in self.document.inference.violations if self.document.inference else ():
            by_rule[violation.rule].append(violation)
        entries = []
        for rule, violations in by_rule.items():
            values = {value for v in violations for value in v.variables.values() if isinstance(value, int)}
            entries.append(
                Broken(
                    self.noted(rule, self.tables["rules"].get(rule, "")),
                    self("broken_cost", len(violations), cost=sum(v.cost for v in violations)),
                    sorted(value for value in values if 0 <= value < len(self.document.units)),
                )
            )
        return entries

    def not_analysed(self) -> list[tuple[str, str]]:
        """Each kind of text that was left out, with its lines. A running header is quoted once."""
        lines: dict[str, dict[str, None]] = defaultdict(dict)
        for part in self.document.left_out:
            quote = " ".join(self.document.quote(part).split())
            lines[part.kind][re.sub(r"\d+", "#", quote) if part.kind == "page" else quote] = None
        return [(self.name("left_out", kind), " / ".join(quotes)) for kind, quotes in lines.items()]

    def context(self) -> list[tuple[str, str]]:
        """What the view shows above the text, such as a debate post's topic, each after its heading."""
        meta = self.document.meta
        return [
            (self.name("phrases", key), self.name("stances", str(meta[key])))
            for key in self.view.context
            if meta.get(key) not in (None, "")
        ]


def mark(value: float, score: Score) -> str:
    """A mark to one decimal, or to two on a scale as short as 0 to 1."""
    return f"{value:.{2 if score.scale and score.scale[1] - score.scale[0] < 2 else 1}f}"


def percent(confidence: float | None) -> str:
    """A confidence, which is never rounded up to certainty."""
    return "" if confidence is None else f"{min(confidence, 0.99) if confidence < 1 else confidence:.0%}"
