"""Readings with a reason said twice, for learning what a repeat should cost.

A corpus that marks every reason, repeated or not, cannot teach that by itself.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mlnparse.pipeline.task import ScoredDocument
from mlnparse.tasks.reasons.similarity import SAME, position_words, similarities

# The most of a repeat's content words that are swapped for others, as a paraphrase would.
REWORDED = 0.7


def with_repeats(readings: Sequence[ScoredDocument], reason: str, seed: int) -> Iterator[ScoredDocument]:
    """Each reading with one of its `reason` sentences said again, at the same score but with no label.

    A reason that already repeats an earlier one loses its label too. Only what the rules see is kept in step:
    the units, their label scores and their content words.
    """
    generator = random.Random(seed)
    vocabulary = [word for r in readings for words in r.features.tokens["content"] for word in words]
    for scored in readings:
        units, contents = list(scored.document.units), list(scored.features.tokens["content"])
        if not (reasons := [place for place, unit in enumerate(units) if unit.label == reason]):
            yield scored
            continue
        alike = similarities(contents, position_words(scored.document))
        for later in reasons[1:]:
            if any(alike[earlier, later] >= SAME for earlier in reasons if earlier < later):
                reasons.remove(later)
                units[later] = replace(units[later], label=None)
        original, share = generator.choice(reasons), generator.uniform(0, REWORDED)
        place, scores = generator.randint(original + 1, len(units)), scored.scores.labels
        units.insert(place, replace(units[original], label=None))
        contents.insert(
            place,
            [generator.choice(vocabulary) if generator.random() < share else w for w in contents[original]],
        )
        yield replace(
            scored,
            document=replace(scored.document, units=tuple(units)),
            features=replace(scored.features, tokens={"content": contents}),
            scores=replace(scored.scores, labels=np.insert(scores, place, scores[original], 0)),
        )
