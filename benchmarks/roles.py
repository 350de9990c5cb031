"""Roles in judgments: the paper's tables, our models by folds, and the shipped ones on held-out text.

python -m benchmarks.roles --data DIR [headings] [paper] [japan] [india] [shipped] [long]
"""

import argparse
import resource
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import mlnparse
from benchmarks.build.roles import SCORERS
from benchmarks.corpora.judgments import india_roles, ja_judgments, legaleval
from mlnparse import Document, Parser
from mlnparse.pipeline.evaluation import Evaluation
from mlnparse.text.headings import find_headings

# Small and brief, so that all the networks train in minutes on one core.
LSTM = {"hidden": 64, "epochs": 6, "batch": 1, "learning_rate": 0.01, "dropout": 0.2, "weight_decay": 0.05}
PAPER_FOLDS = 3
CRF_BASE = {"context": False, "headings": False}
PAPER: dict[str, tuple[str, dict[str, Any]]] = {
    "CRF-base": ("logistic", CRF_BASE),
    "CRF-base+H": ("logistic", CRF_BASE | {"headings": True}),
    **{
        f"hBiLSTM-CRF{mark} (w = {window})": (
            "lstm",
            LSTM | CRF_BASE | {"headings": bool(mark), "window": window},
        )
        for mark in ("", "+H")
        for window in (11, 21, 31)
    },
}


def cross_validated(judgments: Sequence[Document], scorer: str, settings: dict[str, Any]) -> Evaluation:
    """Each judgment is labelled by scorers that never saw it."""
    training = mlnparse.train("roles", judgments, scorer=scorer, settings=settings)
    parsed = (Parser(training.model).decide(scored).document for scored in training.held_out)
    return Evaluation.of(training.model.task, (scored.document for scored in training.held_out), parsed)


def report(title: str, result: Evaluation, baseline: Evaluation | None = None) -> None:
    measures, intervals = result.measures(), result.intervals()
    cells = [f"{name} {measures[name]:.3f}" for name in ("macro precision", "macro recall")]
    for name in ("macro F1", "weighted F1"):
        cells.append(f"{name} {measures[name]:.3f} ({intervals[name][0]:.3f}-{intervals[name][1]:.3f})")
    if baseline:
        cells.append(f"p {result.p_values(baseline)['macro F1']:.4f}")
    roles = (
        f"{name[:-3]} {value:.3f}"
        for name, value in sorted(measures.items())
        if name[0].isupper() and "F1" in name
    )
    print(f"{title}: {', '.join(cells)}\n    {', '.join(roles)}", flush=True)


def headings(data: Path) -> None:
    """The detector, and length and final punctuation alone, against the markup of the corpus's source."""
    for split in ("train", "dev"):
        counts: Counter[str] = Counter()
        for judgment in ja_judgments(data, split):
            gold = set(judgment.meta["heading_paragraphs"])
            texts = [(unit.paragraph, judgment.quote(unit)) for unit in judgment.units]
            counts["gold"] += len(gold)
            for name, found in {
                "detector": {judgment.units[heading.unit].paragraph for heading in find_headings(judgment)},
                "length and stop": {number for number, text in texts if len(text) <= 80 and text[-1] != "。"},
            }.items():
                counts.update({name: len(found), f"{name} right": len(found & gold)})
        for name in ("detector", "length and stop"):
            right, found, gold = counts[f"{name} right"], counts[name], counts["gold"]
            print(
                f"{split}, {name}: P {right / found:.3f} R {right / gold:.3f}",
                f"F {2 * right / (found + gold):.3f}",
            )


def paper(data: Path) -> None:
    """Tables 3 and 4, tested against CRF-base; then the best of each family on LegalEval."""
    judgments, results = ja_judgments(data, "train", "dev"), {}
    for title, (scorer, settings) in PAPER.items():
        results[title] = cross_validated(judgments, scorer, settings | {"folds": PAPER_FOLDS})
        report(title, results[title], results["CRF-base"])
    plain, headed, crf = (
        max(
            (title for title in results if title.startswith(family)),
            key=lambda t: results[t].measures()["macro F1"],
        )
        for family in ("hBiLSTM-CRF (", "hBiLSTM-CRF+H", "CRF")
    )
    p_values = results[headed].p_values(results[plain])
    print(
        f"{headed} against {plain}, p:", {name: round(p, 3) for name, p in p_values.items() if "F1" in name}
    )
    for title in (crf, max(plain, headed, key=lambda t: results[t].measures()["macro F1"])):
        scorer, settings = PAPER[title]
        brief = settings | {"folds": 2, "epochs": 4}
        model = mlnparse.train("roles", legaleval(data, "train"), scorer=scorer, settings=brief).model
        report(f"LegalEval dev, {title}", mlnparse.evaluate(Parser(model), legaleval(data, "dev")))


def by_folds(corpus: str, judgments: Sequence[Document]) -> None:
    """Our two models' settings by 5 folds, tested against CRF-base."""
    baseline = cross_validated(judgments, "logistic", CRF_BASE)
    report(f"{corpus}, CRF-base", baseline)
    for name, scorer in reversed(SCORERS.items()):
        report(f"{corpus}, {name}", cross_validated(judgments, scorer, {}), baseline)


def japan(data: Path) -> None:
    by_folds("ja-judgments", ja_judgments(data, "train", "dev"))


def india(data: Path) -> None:
    by_folds("india-roles", india_roles(data))


def shipped(data: Path) -> None:
    """On the dev files: with the corpus's sentences, from raw text, and with Japanese lines wrapped."""
    japanese, english = ja_judgments(data, "dev"), legaleval(data, "dev")
    for name in reversed(SCORERS):
        parser = mlnparse.load(name)
        report(f"{name}, ja-judgments dev", mlnparse.evaluate(parser, japanese))
        report(f"{name}, ja-judgments dev, raw", mlnparse.evaluate(parser, japanese, raw=True))
        report(
            f"{name}, ja-judgments dev, wrapped", mlnparse.evaluate(parser, map(wrapped, japanese), raw=True)
        )
        report(f"{name}, LegalEval dev", mlnparse.evaluate(parser, english))
        report(f"{name}, LegalEval dev, raw", mlnparse.evaluate(parser, english, raw=True))


def wrapped(judgment: Document, width: int = 37) -> Document:
    """The judgment with a line break after every `width` characters of a paragraph, and its units moved."""
    text, places, column = "", [], 0
    for character in judgment.text:
        if column == width and character != "\n":
            text, column = text + "\n", 0
        places.append(len(text))
        text, column = text + character, 0 if character == "\n" else column + 1
    units = (replace(u, start=places[u.start], end=places[u.end - 1] + 1) for u in judgment.units)
    return replace(judgment, text=text, units=tuple(units))


def long(data: Path) -> None:
    """Time and peak memory on the longest judgment and on its first tenth, with and without an added rule."""
    text = max((d.text for d in mlnparse.read_documents(data / "timing" / "ja-judgments.jsonl")), key=len)
    with tempfile.TemporaryDirectory() as folder:
        (rule := Path(folder, "rule.mln")).write_text("COUNT(i: Role(i, CONCLUSION)) <= 3.\n")
        parsers = {"roles-fast": mlnparse.load("roles-fast")}
        parsers["roles-fast, at most three conclusions"] = mlnparse.load("roles-fast", add_rules=rule)
    for title in (*parsers, "roles"):
        parser = parsers.get(title) or mlnparse.load(title)
        parser(text[:500])
        for part in (text[: len(text) // 10], text):
            start = time.process_time()
            document = parser(part)
            seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            size = f"{len(part):,} characters, {len(document.units):,} sentences"
            print(
                f"{title}: {size}, {seconds:.2f} s, peak {peak / 1024:.0f} MB, {document.inference.optimal=}"
            )


def main() -> None:
    parts = {part.__name__: part for part in (long, headings, paper, japan, india, shipped)}
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("parts", nargs="*", default=list(parts))
    options.add_argument("--data", type=Path, required=True)
    arguments = options.parse_args()
    for name in arguments.parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
