"""Parts that an essay lacks: its thesis, its conclusion, a reason's evidence, the answer to an objection."""

from collections.abc import Iterator

from mlnparse.grading.advice import absence
from mlnparse.grading.advice.draft import Draft, Finding

# A sentence of more words than this may hide a thesis or a whole conclusion.
_RUN_ON = 45
# And a reason of more than this mostly explains itself.
_WITH_ITS_OWN = 33
# How sure each regression must be; and how much less will do where the parser too found no thesis.
THRESHOLDS = {
    "en": {"no_thesis": 0.7, "no_conclusion": 0.5, "no_evidence": 0.4},
    "ja": {"no_thesis": 0.85, "no_conclusion": 0.55, "no_evidence": 0.5},
}
_AGREED = 0.2
_SEEMS_A_THESIS = 0.25


def no_thesis_or_conclusion(draft: Draft) -> Iterator[Finding]:
    last = draft.last
    # Sentences that never end hide what they hold.
    if draft.elements is None or sum(draft.words) > _RUN_ON * len(draft.words):
        return
    # A story that ends on a feeling has both its point and its ending.
    if draft.is_story and (draft.says("feeling", last) or draft.says("feeling", last - 1)):
        return
    features, needed = absence.essay_features(draft), THRESHOLDS[draft.language]
    chance = absence.chance_of("no_thesis", features, draft)
    is_doubted = max(draft.chance("thesis")) < 0.6
    thesis = draft.document.thesis
    likeliest = max(range(last + 1), key=draft.chance("thesis").__getitem__)
    stated = draft.having("thesis") or [likeliest] * (draft.chance("thesis")[likeliest] > _SEEMS_A_THESIS)
    if stated and all(draft.says("undecided", place) for place in stated):
        yield Finding("no_thesis", "undecided", (stated[0],))
    elif chance + _AGREED * (thesis is None) > needed["no_thesis"] and is_doubted:
        if draft.is_story:
            # This asks for an ending too.
            yield Finding("no_thesis", "no_point", (last,))
            return
        yield Finding("no_thesis", "no_thesis", (0,))
    if draft.words[last] > 1.5 * _RUN_ON or draft.says("stance", last):
        return
    if absence.chance_of("no_conclusion", features, draft) > needed["no_conclusion"]:
        yield Finding("no_conclusion", "no_ending" if draft.is_story else "no_conclusion", (last,))


def no_reason(draft: Draft) -> Iterator[Finding]:
    """A few words that take a position, with nothing to hold it up."""
    thesis = draft.document.thesis
    if draft.elements is None or thesis is None or sum(draft.words) > _RUN_ON or draft.is_story:
        return
    support = sum(draft.chance("reason", "evidence", "rebuttal"))
    if support < 0.7 and not any(draft.says("because", place) for place in range(len(draft.sentences))):
        yield Finding("no_reason", "no_reason", (thesis,))


def no_evidence(draft: Draft) -> Iterator[Finding]:
    """Reasons in the body that the essay drops at once, the surest first."""
    if draft.is_story:
        return
    chances = {
        place: absence.chance_of("no_evidence", absence.reason_features(draft, place), draft)
        for place in absence.possibly_bare(draft)
        if draft.words[place] < _WITH_ITS_OWN and draft.chance("reason")[place] > 0.2
        if not (draft.says("example", place) or draft.flags["refers"][place] or draft.says("speech", place))
    }
    for place in sorted(chances, key=chances.__getitem__, reverse=True):
        if chances[place] > THRESHOLDS[draft.language]["no_evidence"]:
            yield Finding("no_evidence", "no_evidence", (place,))


def unanswered(draft: Draft) -> Iterator[Finding]:
    """An opposing view that the writer reports, after which nothing turns back."""
    if draft.is_story or draft.document.thesis is None:
        return
    counter, rebuttal, count = draft.chance("counter"), draft.chance("rebuttal"), len(draft.sentences)
    for place in draft.having("counter"):
        reach = range(place, min(max(draft.paragraph_of[place][-1], place + 2) + 2, count))
        if counter[place] < 0.6 or not draft.says("objection", place):
            continue
        if sum(rebuttal[place:]) < 0.4 and not any(draft.says("turn", other) for other in reach):
            yield Finding("unanswered", "unanswered", (place,))
            return
