"""The few issues that a sentence may be about, and the few FRAMING-main sentences that it may support."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from mlnparse.scorers.features import Bags, Features, Floats, Pairs
from mlnparse.tasks.roles.issues import (
    BACKGROUND,
    CONCLUSION,
    FACT,
    IDENTIFYING,
    MAIN,
    OTHER,
    SUB,
    Judgment,
    bigrams,
    overlap,
)
from mlnparse.text.wordlists import wordlist

# The most candidates of a sentence, for each kind of edge.
CANDIDATES = 5
# A sentence less likely than this to have a role that is linked gets none.
_UNLIKELY = 0.02
LEAST_ISSUE = 0.01
_LEAST_MAIN = 0.1
_WINDOW = 30
_ISSUE_NUMBERS, _FRAMING_NUMBERS = 14, 14

# A source, a target, whether the target comes later, and the pair's numbers.
Row = tuple[int, int, bool, list[float]]


def about_features(judgment: Judgment, issues: Floats) -> Features:
    """`issues` is each sentence's probability of stating one. No head means the case as a whole."""
    disposes = re.compile(wordlist("roles", "ja")["disposes"])
    cues = []
    for unit, place in enumerate(judgment.layout):
        names = [*judgment.cues(unit), *disposes.findall(place.words)]
        names += [f"under {heading.title[-2:]}" for heading in place.above[-1:]]
        for side, near in (("<", unit - 1), (">", unit + 1), (">>", unit + 2)):
            for other in judgment.layout[max(near, 0) : near + 1]:
                shared = other.paragraph == place.paragraph
                names += [f"{side}{shared} {word}" for word in disposes.findall(other.words)]
        cues.append(names)
    return _features(judgment, cues, list(_issue_rows(judgment, issues)), _ISSUE_NUMBERS)


def _issue_rows(judgment: Judgment, issues: Floats) -> Iterator[Row]:
    """An issue is taken up where it is stated or repeated, and lasts until another is.

    Its `reach` is the probability that it has been taken up and that no other has since. The candidates are
    those of greatest reach, and the next one below.
    """
    layout, roles, first = judgment.layout, judgment.roles, judgment.first.tolist()
    content = cache(lambda unit: bigrams(layout[unit].words))
    # A heading that repeats an issue may also be taken for a new one.
    openings = [
        [
            (issue, float(issues[issue]))
            for issue in dict.fromkeys((first[unit], unit))
            if issues[issue] > LEAST_ISSUE
        ]
        for unit in range(len(layout))
    ]
    linked = (1 - roles[:, FACT] - roles[:, OTHER] > _UNLIKELY).tolist()
    concluded = np.cumsum(roles[:, CONCLUSION]).tolist()
    reaches: dict[int, tuple[float, int]] = {}
    for unit, place in enumerate(layout):
        if place.opinion is not None or place.stage == "orders":
            continue
        for issue, belief in openings[unit]:
            reaches = {other: (reach * (1 - 0.98 * belief), at) for other, (reach, at) in reaches.items()}
            reaches[issue] = belief, unit
            reaches = dict(sorted(reaches.items(), key=lambda item: -item[1][0])[:CANDIDATES])
        if not linked[unit]:
            continue
        options = dict([item for item in reaches.items() if item[0] != unit][: CANDIDATES - 1])
        below = range(unit + 1, min(unit + _WINDOW, len(layout)))
        later = ((issue, belief, at) for at in below for issue, belief in openings[at] if belief > 0.2)
        for issue, belief, at in later:
            if issue not in options and issue != unit:
                options[issue] = belief, at
                break
        above = {heading.unit for heading in place.above}
        total = sum(reach for reach, at in options.values() if at <= unit)
        for issue, (reach, at) in options.items():
            within, headed = at in above, layout[at].heading
            numbers = [
                *(math.log(reach + 1e-4) / 3, reach, reach / (total + reach * (at > unit)), total),
                *(issues[issue], within, headed and not within, within * issues[issue], at == unit),
                math.log1p(abs(unit - at)) / 2,
                min(abs(concluded[unit] - concluded[at]), 4) / 2,
                layout[at].stage == place.stage,
                layout[at].paragraph == place.paragraph,
                2 * overlap(content(unit), content(issue)),
            ]
            yield unit, issue, at > unit, numbers


def supports_features(judgment: Judgment) -> Features:
    """No head means that the sentence supports no FRAMING-main."""
    cues = [judgment.cues(unit) for unit in range(len(judgment.layout))]
    return _features(judgment, cues, list(_framing_rows(judgment)), _FRAMING_NUMBERS)


def _framing_rows(judgment: Judgment) -> Iterator[Row]:
    """The candidates are the likeliest to be the next FRAMING-main, and the last."""
    layout, roles = judgment.layout, judgment.roles
    content = cache(lambda unit: bigrams(layout[unit].words))
    mains = roles[:, MAIN].tolist()
    breaks = [place.heading and bool(place.words) for place in layout]
    between = [roles[:, MAIN], roles[:, CONCLUSION], roles[:, IDENTIFYING], roles[:, OTHER], breaks]
    between.append([bool(place.number) for place in layout])
    sums = np.vstack([np.zeros(len(between)), np.cumsum(np.array(between, np.float64).T, 0)])
    for unit in np.flatnonzero(roles[:, SUB] + roles[:, BACKGROUND] > _UNLIKELY).tolist():
        place = layout[unit]
        for step, kept in ((1, CANDIDATES - 2), (-1, 2)):
            options, unmet = [], 1.0
            for other in range(unit + step, min(max(unit + step * _WINDOW, -1), len(layout)), step):
                if layout[other].opinion != place.opinion or unmet < 0.01:
                    break
                if mains[other] > _LEAST_MAIN:
                    options.append((mains[other] * unmet**0.5, mains[other] * unmet, other))
                    unmet *= 1 - mains[other]
            for _, nearest, other in sorted(options, reverse=True)[:kept]:
                low, high = sorted((unit, other))
                crossed = sums[high] - sums[low + 1]
                crossed[-1] += bool(layout[high].number)
                numbers = [
                    *(math.log(mains[other]), mains[other], nearest, math.log(high - low) / 2),
                    *np.minimum(crossed, 2).tolist(),
                    layout[other].paragraph == place.paragraph,
                    other + 1 == len(layout) or layout[other + 1].paragraph != layout[other].paragraph,
                    layout[other].above == place.above,
                    3 * overlap(content(unit), content(other)),
                ]
                yield unit, other, step > 0, numbers


def _features(judgment: Judgment, cues: Sequence[list[str]], rows: Sequence[Row], width: int) -> Features:
    sources, targets, contexts = np.array([row[:3] for row in rows], np.intp).reshape(-1, 3).T
    numbers = np.array([[*row[3], 1] for row in rows], np.float32).reshape(-1, width + 1)
    pairs = Pairs(sources, targets, contexts, 2 * numbers)
    return Features(Bags.of(cues), Bags.of([()] * len(cues)), judgment.roles.astype(np.float32), pairs=pairs)
