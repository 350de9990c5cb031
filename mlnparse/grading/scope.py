"""Which texts a grader may score: those enough like the essays that it was fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np

from mlnparse.grading.basis import Basis, known
from mlnparse.grading.essay import Essay
from mlnparse.grading.profile import Profile
from mlnparse.text.language import is_foreign
from mlnparse.text.wordlists import wordlist

FEWEST_SENTENCES = 3
# A word is common if this share of the essays hold it.
_COMMON = 0.05
# A Japanese title may be all kanji, so this little says nothing of the language.
_LONGEST_HEADING = 30


@dataclass(frozen=True)
class Scope:
    """Bounds on a text's characters, its sentences' mean length, and the share of common words.

    A common word is one whose rarity in the basis is below `rarest`.
    """

    shortest: int
    longest: int
    tersest: float
    rarest: float
    least_familiar: float

    @classmethod
    def fit(cls, profiles: Sequence[Profile], basis: Basis) -> Self:
        """Well outside the 2nd and 98th percentiles of the essays."""
        shortest, longest = np.quantile([profile.size for profile in profiles], [0.02, 0.98])
        # Each of these essays counts among those that hold its words, as a new one would not.
        holders = max(2, ceil(_COMMON * len(profiles)))
        common, own = (1 + np.log(len(profiles) / (count - 0.5)) for count in (holders, holders + 1))
        familiar = [_familiarity(profile, basis, own) for profile in profiles]
        return cls(
            int(shortest / 3),
            int(longest * 4),
            round(float(np.quantile([p.size / p.sentences for p in profiles], 0.02)) / 3, 1),
            round(float(common), 4),
            round(float(np.quantile(familiar, 0.02)) * 0.87, 3),
        )

    def familiarity(self, profile: Profile, basis: Basis) -> float:
        """The text's share of common words, as a multiple of the least that is scored."""
        return _familiarity(profile, basis, self.rarest) / max(self.least_familiar, 1e-6)

    def refusal(self, essay: Essay, profile: Profile, familiarity: float) -> str | None:
        """Why the text gets no score, if so: a fixed English tag, then the cause in its language."""
        reasons = wordlist("grading", str(essay.document.language))["withheld"]
        if len(essay.text) > _LONGEST_HEADING and is_foreign(essay.text):
            return "another language: " + reasons["foreign"]
        if profile.sentences < FEWEST_SENTENCES:
            return "too short: " + reasons["sentences"].format(limit=FEWEST_SENTENCES)
        if profile.size < self.shortest:
            return "too short: " + reasons["short"].format(size=profile.size, limit=self.shortest)
        if profile.size > self.longest:
            return "too long: " + reasons["long"].format(size=profile.size, limit=self.longest)
        if profile.size < self.tersest * profile.sentences:
            return "unfamiliar: " + reasons["terse"]
        if familiarity < 1:
            return "unfamiliar: " + reasons["wording"]
        return None


def _familiarity(profile: Profile, basis: Basis, rarest: float) -> float:
    rarity = basis.rarity["words"][known(profile.words, basis.keys["words"])]
    return int((rarity < rarest).sum()) / max(len(profile.words), 1)
