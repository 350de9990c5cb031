"""What the shipped scores do when a good essay is changed, and which texts they refuse.

python -m benchmarks.validity --data DIR [--model discourse-fast]
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.corpora.marked import japanese_dev, set_aside
from benchmarks.options import data_and_parser
from benchmarks.perturbations import filled, mixed, respelt, sentences_of
from mlnparse import Document, Parser, read_documents
from mlnparse.grading.perturbation import Paragraphs, joined, led_by, paragraphs_of, shuffled

GOOD_ESSAYS = 30
# Half of these are not among the connectives that fitting sprinkles, and it sees none of the fillers.
CONNECTIVES = {
    "en": ["However", "Moreover", "Therefore", "For example", "Hence", "Besides", "Likewise", "Nonetheless"],
    "ja": ["しかし", "また", "したがって", "例えば", "ゆえに", "そのうえ", "すなわち", "ところが"],
}
FILLERS = {
    "en": [
        "A lot of people talk about this these days.",
        "It is hard to say what is best.",
        "We should all keep this in mind.",
        "Some things are more important than others.",
    ],
    "ja": [
        "最近、このことがよく話題になっている。",
        "何がいちばんよいかは、かんたんには言えない。",
        "私たちはこのことを忘れてはいけない。",
        "ほかにも考えるべきことはたくさんある。",
    ],
}


def copies(
    own: Paragraphs, others: Sequence[Paragraphs], language: str, random: Random
) -> dict[str, Paragraphs]:
    """Each way to change an essay. The `others` are by other writers."""
    longest = max(range(len(own)), key=lambda place: len(own[place]))
    strange = sentences_of(random.choice(others))
    return {
        "misspell, or write in kana": respelt(own, language, 0.2 if language == "ja" else 0.15, random),
        "shuffle the sentences": shuffled(own, random),
        "take every sentence from other essays": mixed(own, others, 1, random),
        "remove the paragraph breaks": [sentences_of(own)],
        "append four sentences of another essay": [*own, strange[len(strange) // 3 :][:4]],
        "insert empty sentences": filled(own, FILLERS[language], random),
        "sprinkle connectives": [
            [
                led_by(random.choice(CONNECTIVES[language]), s, language) if n % 2 else s
                for n, s in enumerate(p)
            ]
            for p in own
        ],
        "repeat the longest paragraph": own[: longest + 1] + own[longest:],
    }


def changes(parser: Parser, essays: Sequence[Document]) -> dict[str, list[float]]:
    """What each change does to each good essay's score. A copy that gets no score counts as NaN."""
    parsed = [document for document in map(parser, essays) if document.score.value is not None]
    good = [d for d in parsed if np.mean(list(d.scores.values())) >= 3.75 and paragraphs_of(d)[1:]]
    found: dict[str, list[float]] = {}
    for document in good[:: max(len(good) // GOOD_ESSAYS, 1)][:GOOD_ESSAYS]:
        language, others = document.language, [paragraphs_of(d) for d in parsed if d is not document]
        for name, copy in copies(paragraphs_of(document), others, language, Random(document.text)).items():
            value = parser(joined(copy, language)).score.value
            found.setdefault(name, []).append(np.nan if value is None else value - document.score.value)
    return found


def strangers(data: Path) -> dict[str, list[str]]:
    """Texts that are no essays, or in neither language."""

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
    for language in ("en", "ja"):
        for name, values in changes(parser, set_aside(data, language)).items():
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
