"""What moved a score, for the teacher. The wording is in `text/words/grading.*.toml`."""

from collections.abc import Mapping

from mlnparse.grading.agreement import Scale
from mlnparse.text.document import Feedback
from mlnparse.text.wordlists import wordlist

# The least move of the score that is worth a remark, as a share of the scale.
_NOTABLE = 0.02


def score_remarks(moves: Mapping[str, float], scale: Scale, language: str) -> tuple[Feedback, ...]:
    """The two aspects that raised the score most above that of an average essay, and two that lowered it."""
    words, ranked = wordlist("grading", language), sorted(moves, key=moves.__getitem__)
    remarks = []
    for kind, sign, aspects in (("raised", 1, ranked[:-3:-1]), ("lowered", -1, ranked[:2])):
        notable = [
            words["remarks"]["move"].format(aspect=words["aspects"][aspect], move=moves[aspect])
            for aspect in aspects
            if sign * moves[aspect] >= _NOTABLE * (scale.high - scale.low)
        ]
        if notable:
            remarks.append(
                Feedback(kind, (), words["remarks"][kind].format(words["remarks"]["and"].join(notable)))
            )
    return tuple(remarks)
