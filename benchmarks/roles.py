"""Roles in judgments: the paper's tables, our models by folds, and the shipped ones on held-out text.

python -m benchmarks.roles --data DIR [headings] [paper] [japan] [india] [shipped] [fresh] [english] [long]
"""

import argparse
import resource
import tempfile
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import mlnparse
from benchmarks.build.roles import SCORERS, SETTINGS, training_judgments
from benchmarks.corpora.judgments import india_roles, ja_courts, ja_judgments, ja_judgments_linked, legaleval
from benchmarks.speed.library import forward_pass
from mlnparse import Document, Parser
from mlnparse.pipeline.evaluation import Evaluation, counterparts
from mlnparse.report.outline import outline
from mlnparse.tasks.roles import TASK
from mlnparse.text.document import Edge, Unit
from mlnparse.text.headings import find_headings
from mlnparse.text.judgments import find_orders, sentences_of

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


def india(data: Path) -> None:
    """Our two models' settings by 5 folds, tested against CRF-base."""
    baseline = cross_validated(india_roles(data), "logistic", CRF_BASE)
    report("india-roles, CRF-base", baseline)
    for name, scorer in reversed(SCORERS.items()):
        report(f"india-roles, {name}", cross_validated(india_roles(data), scorer, {}), baseline)


def next_main(parsed: Document) -> Document:
    """The baseline for FRAMING links, on the same roles and issue links."""
    mains = [number for number, unit in enumerate(parsed.units) if unit.label == "FRAMING-main"]
    edges = [edge for edge in parsed.edges if edge.label == "issue"]
    in_issue = {edge.source for edge in edges}
    for number, unit in enumerate(parsed.units):
        supports = unit.label == "FRAMING-sub" or (unit.label == "BACKGROUND" and number in in_issue)
        if supports and (later := bisect_left(mains, number)) < len(mains):
            edges.append(Edge(number, mains[later], "framing"))
    return replace(parsed, edges=tuple(edges))


def link_counts(gold: Document, parsed: Document) -> Counter[str]:
    """An issue link is right if its head is the labelled issue, or is labelled as linking to it."""
    own = [parsed.units.index(unit) for unit in counterparts(gold, parsed)]
    wanted = {own[edge.source]: own[edge.target] for edge in gold.edges if edge.label == "issue"}
    found = {edge.source: edge.target for edge in parsed.edges if edge.label == "issue"}
    titles = [-1, *(heading.unit for heading in find_headings(parsed) if heading.title)]
    counts = Counter(links=len(wanted))
    for source, issue in wanted.items():
        heading = titles[bisect_left(titles, source) - 1]
        for name, head in (("ours", found.get(source, -1)), ("heading", heading)):
            counts[name] += issue in (head, wanted.get(head))
    conclusions = [own[number] for number, unit in enumerate(gold.units) if unit.label == "CONCLUSION"]
    shown, orders = set(outline(parsed)), [own[number] for number in find_orders(sentences_of(gold), "ja")]
    counts.update(conclusions=len(conclusions), outlined=sum(unit in shown for unit in conclusions))
    counts.update(orders=len(orders), concluded=sum(parsed.units[n].label == "CONCLUSION" for n in orders))
    counts.update(sentences=len(parsed.units), shown=len(shown))
    return counts


def report_links(title: str, gold: Sequence[Document], parsed: Sequence[Document]) -> None:
    """All four tasks, beside the baselines for links."""
    result, baseline = Evaluation.of(TASK, gold, parsed), Evaluation.of(TASK, gold, map(next_main, parsed))
    report(title, result)
    measures, each = result.measures(), list(map(link_counts, gold, parsed))
    by_judgment = [Evaluation(TASK, (tally,)).measures()["macro F1"] for tally in result.tallies]
    total = sum(each, Counter[str]())
    several = sum((own for own, d in zip(each, gold, strict=True) if len(d.issues) > 1), Counter[str]())
    print(
        f"    macro F1 by judgment {fmean(by_judgment):.3f};",
        f"orders {total['concluded']} of {total['orders']};",
        f"conclusions outlined {total['outlined'] / total['conclusions']:.3f}",
        f"in {total['shown'] / total['sentences']:.0%} of the sentences\n   ",
        f"issues F1 {measures['issue sentence F1']:.3f}; issue edges F1 {measures['issue edge F1']:.3f};",
        f"FRAMING F1 {measures['framing edge F1']:.3f},",
        f"next main {baseline.measures()['framing edge F1']:.3f}",
    )
    line, keys = "{:.3f}, nearest heading {:.3f}", ("ours", "heading")
    for name, counts in (("all", total), ("two or more issues", several)):
        print(f"    issue links, {name}:", line.format(*(counts[key] / counts["links"] for key in keys)))
    means = (fmean(c[key] / c["links"] for c in each if c["links"]) for key in keys)
    print("    issue links by judgment:", line.format(*means), flush=True)


def japan(data: Path) -> None:
    """The shipped settings by 5 folds of the training judgments."""
    judgments = training_judgments(data, "ja")
    for name, scorer in reversed(SCORERS.items()):
        training = mlnparse.train("roles", judgments, scorer=scorer, settings=SETTINGS["ja"])
        parsed = [Parser(training.model).decide(scored).document for scored in training.held_out]
        report_links(f"{name}, by folds", judgments, parsed)


def shipped(data: Path) -> None:
    """The Japanese judgments that were set aside first."""
    first, second = ja_courts(data, "aside-a"), ja_courts(data, "aside-b")
    report_links("the second labelling", first, second)
    parts = {"aside-a": first, "aside-b": second, "administrative": ja_judgments_linked(data, "dev")}
    report_shipped(data, parts)


def fresh(data: Path) -> None:
    """The Japanese judgments that were never seen while the models and rules were made."""
    report_shipped(data, {"fresh": ja_courts(data, "fresh")})


def report_shipped(data: Path, parts: dict[str, list[Document]]) -> None:
    """Each part from raw text; then the first with its roles given, for the links alone."""
    plain = [replace(judgment, edges=(), issues=()) for judgment in training_judgments(data, "ja")]
    baseline = Parser(mlnparse.train("roles", plain, settings=CRF_BASE | {"folds": 2}).model)
    for part, gold in parts.items():
        report(f"CRF-base, {part}", mlnparse.evaluate(baseline, gold, raw=True))
    title, first = next(iter(parts.items()))
    for name in reversed(SCORERS):
        parser = mlnparse.load(name)
        for part, gold in parts.items():
            report_links(f"{name}, {part}", gold, [parser(judgment.text) for judgment in gold])
        report_links(f"{name}, {title}, roles given", first, [parser(with_roles(one)) for one in first])


def with_roles(judgment: Document) -> Document:
    units = tuple(Unit(unit.start, unit.end, unit.paragraph) for unit in judgment.units)
    roles = {str(number): unit.label for number, unit in enumerate(judgment.units)}
    return Document(judgment.text, language="ja", units=units).corrected(labels=roles)


def english(data: Path) -> None:
    """LegalEval's dev judgments, from raw text."""
    for name in reversed(SCORERS):
        report(
            f"{name}, LegalEval dev", mlnparse.evaluate(mlnparse.load(name), legaleval(data, "dev"), raw=True)
        )


def long(data: Path) -> None:
    """Time and peak memory on the longest judgment and its first tenth, beside a bare forward pass."""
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
    print("the forward pass:", forward_pass({"first tenth": [text[: len(text) // 10]]}, time.process_time))


def main() -> None:
    parts = {part.__name__: part for part in (long, headings, paper, japan, india, shipped, fresh, english)}
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("parts", nargs="*", default=list(parts))
    options.add_argument("--data", type=Path, required=True)
    arguments = options.parse_args()
    for name in arguments.parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
