"""The analysis of real pupils' essays that were set aside: python -m benchmarks.essays --data DIR

Every essay is parsed from raw text, and compared with each of its two independent model labellings.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import mlnparse
from benchmarks.corpora import pupils
from benchmarks.discourse import best_tree, previous
from mlnparse import Document, Parser
from mlnparse.pipeline.evaluation import Evaluation
from mlnparse.pipeline.task import ScoredDocument
from mlnparse.scorers.chain import viterbi
from mlnparse.tasks.discourse import TASK
from mlnparse.tasks.discourse.atoms import element_scores
from mlnparse.text.fields import ELEMENTS, STRUCTURES

HEADLINE = ("both F1", "element macro F1", "thesis accuracy", "structure accuracy", "calibration error")


def against(labellings: Sequence[Sequence[Document]], parsed: Sequence[Document]) -> Evaluation:
    """An essay's counts are summed over its labellings, so that it is resampled as one."""
    tallies = [TASK.tally(gold, own) for gold, own in zip(labellings[0], parsed, strict=True)]
    for labelling in labellings[1:]:
        for tally, gold, own in zip(tallies, labelling, parsed, strict=True):
            tally.update(TASK.tally(gold, own))
    return Evaluation(TASK, tuple(tallies))


def show(title: str, evaluation: Evaluation, details: bool = False) -> None:
    measures, intervals = evaluation.measures(), evaluation.intervals()
    figures = (
        "{} {:.3f} ({:.3f}-{:.3f})".format(name, measures[name], *intervals[name])
        for name in HEADLINE
        if name in measures
    )
    print(f"{title}: {', '.join(figures)}", flush=True)
    for what, labels in (("element", ELEMENTS), ("structure", STRUCTURES)) if details else ():
        names = {label: f"{what} {label} F1" for label in labels}
        print("   ", *(f"{label} {measures[name]:.2f}" for label, name in names.items() if name in measures))


def with_named_thesis(document: Document) -> Document:
    elements = [unit.element for unit in document.units]
    return replace(document, thesis=elements.index("thesis") if "thesis" in elements else None)


def by_position(scored: ScoredDocument, language: str) -> Document:
    """No model: each sentence linked to the one before, and the language's commonest place for a thesis."""
    document = scored.document
    thesis, structure = (0, "both") if language == "en" else (len(document.units) - 1, "tail")
    return replace(document, edges=tuple(previous(scored)), thesis=thesis, structure=structure)


def separately(
    parser: Parser, scored: ScoredDocument, tagger: Callable[[ScoredDocument], Sequence[int]]
) -> Document:
    """The best tree, beside elements that are chosen with no regard to it."""
    document = scored.document
    units = tuple(
        replace(unit, element=ELEMENTS[k]) for unit, k in zip(document.units, tagger(scored), strict=True)
    )
    return with_named_thesis(replace(document, units=units, edges=tuple(best_tree(parser, scored))))


TAGGERS: dict[str, Callable[[ScoredDocument], Sequence[int]]] = {
    "Viterbi": lambda scored: viterbi(scored.scores.labels, scored.scores.transitions),
    "the best marginals": lambda scored: element_scores(scored).argmax(1),
}


def raw(document: Document) -> Document:
    return Document(document.text, document.id, document.language)


def report(model: str, data: Path, language: str) -> None:
    parser = mlnparse.load(model)
    labellings = [pupils.labelled(data, language, part) for part in ("aside-a", "aside-b")]
    scored = [parser.read(raw(document)) for document in labellings[0]]
    parsed = [parser.decide(own).document for own in scored]
    print(f"\n{model}, {len(parsed)} essays in {language}")
    show(
        "one labelling against the other",
        against(labellings[:1], list(map(with_named_thesis, labellings[1]))),
    )
    show("by position", against(labellings, [by_position(own, language) for own in scored]))
    show("the model", against(labellings, parsed), details=True)
    for name in sorted({str(document.meta["source"]) for document in labellings[0]}):
        places = [i for i, document in enumerate(labellings[0]) if document.meta["source"] == name]
        part = [[documents[i] for i in places] for documents in (*labellings, parsed)]
        show(f"  {name}, {len(places)} essays", against(part[:-1], part[-1]))
    for name, tagger in TAGGERS.items() if parser.pipeline().labels.units else ():
        show(
            f"the best tree and {name}",
            against(labellings, [separately(parser, own, tagger) for own in scored]),
        )


def persuade(model: str, data: Path, step: int) -> None:
    """Against the elements that people gave to PERSUADE's essays on two prompts that training never saw."""
    parser, essays = mlnparse.load(model), list(pupils.persuade(data, "dev"))[::step]
    parsed = [parser(raw(essay)) for essay in essays]
    show(f"\n{model}, {len(essays):,} essays of PERSUADE dev", against([essays], parsed), details=True)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--models", nargs="+", default=["discourse", "discourse-fast"])
    options.add_argument("--step", type=int, default=1, help="take every so many of PERSUADE's dev essays")
    given = options.parse_args()
    for model_name in given.models:
        for code in ("en", "ja"):
            report(model_name, given.data, code)
        persuade(model_name, given.data, given.step)
