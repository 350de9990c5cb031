"""Agreement of the shipped score with ratings that it was never fitted on, from raw text.

python -m benchmarks.scoring --data DIR [--model discourse-fast]
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import spearmanr

from benchmarks.corpora.marked import argrewrite, japanese_dev, set_aside
from benchmarks.options import data_and_parser
from mlnparse import Document, Parser
from mlnparse.grading.essay import Floats
from mlnparse.grading.profile import profile_of
from mlnparse.pipeline.task import ScoredDocument
from mlnparse.tasks.discourse.scoring import essay_of


def rho(first: Floats, second: Floats) -> str:
    """Spearman's correlation, with a 95% interval by resampling essays."""
    samples = np.random.default_rng(0).integers(len(first), size=(500, len(first)))
    low, high = np.quantile([spearmanr(first[own], second[own])[0] for own in samples], [0.025, 0.975])
    return f"{spearmanr(first, second)[0]:.3f} [{low:.2f}, {high:.2f}]"


def is_marked_down(scored: ScoredDocument, parser: Parser) -> bool:
    grader = parser.model.graders[scored.document.language]
    return bool(grader.inspected(profile_of(essay_of(scored), ()))[1])


def report(name: str, parser: Parser, essays: Sequence[Document]) -> None:
    """Against the mean of each essay's marks."""
    parsed = [scored for scored in map(parser.parse, essays) if scored.document.score.value is not None]
    damaged = sum(is_marked_down(scored, parser) for scored in parsed)
    print(f"## {name}\n{len(parsed)} of {len(essays)} scored; {damaged} marked down as damaged")
    marked = [scored.document for scored in parsed if scored.document.scores]
    means = np.array([np.mean(list(document.scores.values())) for document in marked])
    values, lows, highs = np.array([(d.score.value, *d.score.interval) for d in marked]).T
    print(f"the score, on {len(marked)} essays: rho {rho(values, means)}")
    print(f"length alone: rho {rho(np.array([len(document.text) for document in marked]), means)}")
    if pairs := [list(document.scores.values()) for document in marked if len(document.scores) == 2]:
        print(f"one rater with the other: rho {rho(*np.array(pairs).T)}")
    print(f"mean error {(values - means).mean():+.2f}, absolute {abs(values - means).mean():.2f}")
    print(f"the intervals hold {((lows <= means) & (means <= highs)).mean():.0%}")


def main() -> None:
    data, parser = data_and_parser(__doc__)
    for language in ("en", "ja"):
        report(f"real essays set aside, {language}", parser, set_aside(data, language))
    report("ArgRewrite, marked from 1 to 4", parser, argrewrite(data))
    report("ja-essays dev, intended levels", parser, japanese_dev())


if __name__ == "__main__":
    main()
