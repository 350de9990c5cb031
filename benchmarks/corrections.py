"""What simulated corrections gain on the real essays set aside, with and without solving again.

A reader goes through an essay in order, and mends the first sentence whose head or kind of link is wrong.
"""

from dataclasses import replace

from benchmarks.corpora.pupils import labelled
from benchmarks.options import data_and_parser
from mlnparse.pipeline.evaluation import Evaluation
from mlnparse.text.corrected import overlaid
from mlnparse.text.document import Corrections, Document, Unit
from mlnparse.text.fields import CorrectedEdge

ROUNDS = 3


def heads(document: Document, source: int) -> set[CorrectedEdge]:
    edges = {CorrectedEdge(source, e.target, e.label) for e in document.edges if e.source == source}
    return edges or {CorrectedEdge(source, None)}


def with_one_more(parsed: Document, gold: Document) -> Document:
    wrong = (own for unit in range(len(gold.units)) if (own := heads(gold, unit)) != heads(parsed, unit))
    return replace(parsed, corrections=Corrections((*parsed.corrections.edges, *next(wrong, ()))))


def main() -> None:
    data, parser = data_and_parser(__doc__)
    print("| Essays | Corrections | Edge F1, only those changed | Solved again | p |\n|---|---|---|---|---|")
    for language in ("en", "ja"):
        golds = labelled(data, language, "aside-a")
        bare = ([Unit(unit.start, unit.end, unit.paragraph) for unit in gold.units] for gold in golds)
        scored = [
            parser.read(Document(gold.text, language=language, units=tuple(units)))
            for gold, units in zip(golds, bare, strict=True)
        ]
        patched = solved = [parser.decide(own).document for own in scored]
        for count in range(ROUNDS + 1):
            if count:
                patched = list(map(overlaid, map(with_one_more, patched, golds)))
                solved = [
                    parser.decide(replace(own, document=document)).document
                    for own, document in zip(scored, map(with_one_more, solved, golds), strict=True)
                ]
            without, again = (Evaluation.of(parser.model.task, golds, own) for own in (patched, solved))
            scores = " | ".join(f"{own.measures()['both F1']:.3f}" for own in (without, again))
            chance = again.p_values(without, 10_000)["both F1"]
            print(f"| {len(golds)} {language} | {count} | {scores} | {chance:.4f} |", flush=True)


if __name__ == "__main__":
    main()
