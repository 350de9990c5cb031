"""Whether the shipped scores fall, or at least do not rise, when a good essay is spoiled.

python -m benchmarks.validity --data DIR [--model discourse-fast]
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.corpora.marked import ellipse, japanese_dev
from benchmarks.options import data_and_parser
from mlnparse import Document, Parser
from mlnparse.grading.spoiling import Paragraphs, joined, led_by, paragraphs_of, shuffled

GOOD_ESSAYS = 60
# Half of these are not among the connectives that fitting sprinkles.
CONNECTIVES = {
    "en": ["However", "Moreover", "Therefore", "For example", "Hence", "Besides", "Likewise", "Nonetheless"],
    "ja": ["しかし", "また", "したがって", "例えば", "ゆえに", "そのうえ", "すなわち", "ところが"],
}


def spoiled(
    own: Paragraphs, other: Paragraphs, language: str, random: Random
) -> Iterator[tuple[str, Paragraphs]]:
    """Each way to spoil an essay. `other` is a good essay on another subject."""
    yield "shuffle the sentences", shuffled(own, random)
    longest = max(range(len(own)), key=lambda place: len(own[place]))
    yield "repeat a paragraph", own[: longest + 1] + own[longest:]
    strange = [sentence for paragraph in other for sentence in paragraph]
    yield "append off-topic sentences", [*own, strange[len(strange) // 3 :][:4]]
    yield (
        "sprinkle connectives",
        [
            [
                led_by(random.choice(CONNECTIVES[language]), s, language) if n % 2 else s
                for n, s in enumerate(p)
            ]
            for p in own
        ],
    )


def changes(parser: Parser, essays: Sequence[Document]) -> dict[str, list[float]]:
    """What each way of spoiling does to each essay's score. A copy that gets no score counts as NaN."""
    parsed = [document for document in map(parser, essays) if document.score.value is not None]
    found: dict[str, list[float]] = {}
    for place, document in enumerate(parsed):
        language, other = document.language, parsed[place - len(parsed) // 2]
        for name, copy in spoiled(paragraphs_of(document), paragraphs_of(other), language, Random(place)):
            value = parser(joined(copy, language)).score.value
            found.setdefault(name, []).append(np.nan if value is None else value - document.score.value)
    return found


def good(essays: Sequence[Document], least: float) -> list[Document]:
    return [essay for essay in essays if max(essay.scores.values()) >= least][:GOOD_ESSAYS]


def strangers(data: Path) -> dict[str, list[str]]:
    """Texts that are no essays, or in neither language."""
    from mlnparse.formats import read_documents

    def texts(name: str, size: int) -> list[str]:
        documents = list(read_documents(data / name))[:10]
        return [document.text[len(document.text) // 3 :][:size] for document in documents]

    return {
        "German editorials": texts("pcc", 3000),
        "Chinese articles": texts("gcdt", 800),
        "stretches of Japanese judgments": texts("ja-judgments/dev.jsonl", 800),
        "an essay's first two sentences": [
            "。".join(e.text.split("。")[:2]) + "。" for e in japanese_dev()[:10]
        ],
    }


def main() -> None:
    data, parser = data_and_parser(__doc__)
    print("| Language | Change | Essays | Score falls | Mean change | Withheld |\n|---|---|---|---|---|---|")
    for language, essays in ("en", good(ellipse(data)[1], 3.5)), ("ja", good(japanese_dev(), 4)):
        for name, values in changes(parser, essays).items():
            moves = np.array(values)
            error = 1.96 * np.nanstd(moves) / len(moves) ** 0.5
            print(
                f"| {language} | {name} | {len(moves)} | {(moves < 0).mean():.0%} "
                f"| {np.nanmean(moves):+.2f} ± {error:.2f} | {np.isnan(moves).sum()} |"
            )
    for name, texts in strangers(data).items():
        reasons = Counter((parser(text).score.withheld or "scored").partition(":")[0] for text in texts)
        print(f"{name}: {dict(reasons)}")


if __name__ == "__main__":
    main()
