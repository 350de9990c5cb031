"""Which texts a grader may score: those enough like the essays that it was fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mlnparse.grading.basis import Basis, known
from mlnparse.grading.essay import Essay
from mlnparse.grading.profile import Profile
from mlnparse.text.language import is_foreign
from mlnparse.text.wordlists import wordlist

FEWEST_SENTENCES = 3


@dataclass(frozen=True)
class Scope:
    """Bounds on a text's characters, its sentences' mean length, and the share of known words."""

    shortest: int
    longest: int
    tersest: float
    least_familiar: float

    @classmethod
    def fit(cls, profiles: Sequence[Profile], basis: Basis) -> Self:
        """Well outside the 2nd and 98th percentiles of the essays."""
        shortest, longest = np.quantile([profile.size for profile in profiles], [0.02, 0.98])
        # A word that only two essays hold is known thanks to each, and would not be were that essay new.
        keys, rarity = basis.keys["words"], basis.rarity["words"]
        common = keys[rarity < 1 + np.log(len(profiles) / 2.5)]
        familiar = [len(known(p.bags["words"], common)) / max(len(p.bags["words"]), 1) for p in profiles]
        return cls(
            int(shortest / 3),
            int(longest * 4),
            round(float(np.quantile([p.size / p.sentences for p in profiles], 0.02)) / 3, 1),
            round(float(np.quantile(familiar, 0.02)) * 0.7, 3),
        )

    def refusal(self, essay: Essay, profile: Profile, basis: Basis) -> str | None:
        """Why the text gets no score, if so: a fixed English tag, then the cause in its language."""
        reasons = wordlist("grading", str(essay.document.language))["withheld"]
        words = profile.bags["words"]
        familiar = len(known(words, basis.keys["words"])) / max(len(words), 1)
        if is_foreign(essay.text):
            return "another language: " + reasons["foreign"]
        if profile.sentences < FEWEST_SENTENCES:
            return "too short: " + reasons["sentences"].format(limit=FEWEST_SENTENCES)
        if profile.size < self.shortest:
            return "too short: " + reasons["short"].format(size=profile.size, limit=self.shortest)
        if profile.size > self.longest:
            return "too long: " + reasons["long"].format(size=profile.size, limit=self.longest)
        if profile.size < self.tersest * profile.sentences:
            return "unfamiliar: " + reasons["terse"]
        if familiar < self.least_familiar:
            return "unfamiliar: " + reasons["wording"].format(share=familiar, limit=self.least_familiar)
        return None
