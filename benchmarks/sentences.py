"""The sentence splitter beside pySBD, on the sentences that GUM's annotators marked.

Both get each paragraph's text. Only boundaries inside a paragraph count, since the others are given.
"""

import argparse
import time
from itertools import accumulate, groupby
from pathlib import Path

import pysbd
from corpora.rst import gum

from mlnparse.text.sentences import split_sentences

SEGMENTER = pysbd.Segmenter(language="en", clean=False)


def ours(paragraph: str) -> list[int]:
    return [unit.start for unit in split_sentences(paragraph, "en")]


def theirs(paragraph: str) -> list[int]:
    return [0, *accumulate(map(len, SEGMENTER.segment(paragraph)))][:-1]


def paragraphs(data: Path, split: str) -> list[tuple[str, set[int]]]:
    """Each paragraph with the starts of its sentences."""
    found = []
    for document in gum(data, split):
        for _, members in groupby(document.units, lambda unit: unit.paragraph):
            units = list(members)
            starts = {unit.start - units[0].start for unit in units}
            text = document.text[units[0].start : units[-1].end]
            found.append((text, starts))
    return found


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--splits", nargs="+", default=["test", "test2"])
    arguments = options.parse_args()
    print("| Split | Splitter | Boundaries | Precision | Recall | F1 | CPU seconds |\n" + "|---" * 7 + "|")
    for split in arguments.splits:
        gold = paragraphs(arguments.data, split)
        for name, splitter in (("mlnparse", ours), ("pySBD", theirs)):
            began = time.process_time()
            found = [set(splitter(text)) - {0} for text, _ in gold]
            seconds = time.process_time() - began
            right = sum(len(own & starts) for own, (_, starts) in zip(found, gold, strict=True))
            given, true = sum(map(len, found)), sum(len(starts) - 1 for _, starts in gold)
            scores = f"{right / given:.3f} | {right / true:.3f} | {2 * right / (given + true):.3f}"
            print(f"| {split} | {name} | {true} | {scores} | {seconds:.2f} |")


if __name__ == "__main__":
    main()
