"""What version 2 of the features adds for Japanese: a sentence's stage, form, paragraph and section."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from mlnparse.scorers.features import Floats
from mlnparse.tasks.roles.layout import Place, is_argued, is_listed

_BRACKETED = re.compile(r"\([^()]*\)|〔[^〔〕]*〕")
# Older judgments write the small kana large.
_LARGE_KANA = str.maketrans("っゃゅょ", "つやゆよ")
_CLAUSE_WORDS = 14
_TELLING_STAGES = ("offence", "exhibits", "applied", "sentencing", "relief")
_STAGE_GAIN = 3


def place_cues(layout: Sequence[Place], classes: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """`classes` name each sentence's keywords, modality and connective."""
    for groups in zip(_own(layout, classes), _paragraph(layout, classes), _section(layout), strict=True):
        yield [name for group in groups for name in group]


def stage_numbers(layout: Sequence[Place]) -> Floats:
    """For each stage that all but settles the role, and for a party's section: whether a sentence is in it.

    Few judgments have these, so as cues their weights would be held too close to zero.
    """
    rows = [
        [place.of_party and place.stage != "ruling", *(place.stage == stage for stage in _TELLING_STAGES)]
        for place in layout
    ]
    is_text = np.array([not (place.heading and (place.opens or place.number)) for place in layout])
    return _STAGE_GAIN * np.array(rows, np.float32) * is_text[:, None]


def last_clause(words: Sequence[str]) -> list[str]:
    """The last words outside brackets, and their pairs, since the last main clause decides the role."""
    depth, outside = 0, []
    for word in words:
        if word == "(":
            depth += 1
        elif word == ")":
            depth = max(depth - 1, 0)
        elif not depth:
            outside.append(word)
    last = outside[-_CLAUSE_WORDS:]
    return [f"${word}" for word in (*last, *map(" ".join, pairwise(last)))]


def _own(layout: Sequence[Place], classes: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """A sentence's stage and form, and how it ends before any citation."""
    for unit, place in enumerate(layout):
        stage, form, kind = place.stage, place.form, "heading" if place.heading else "text"
        plain = _BRACKETED.sub("", _BRACKETED.sub("", place.words)) or place.words
        plain = plain.translate(_LARGE_KANA)
        names = [f"stage {stage} {kind}", f"opens {place.opens}", f"party {place.of_party} {stage} {kind}"]
        names += [f"form {form}", f"form {form} {kind}", f"form {form} {stage} {kind}"]
        names += [f"stage {stage} {name}" for name in ("$" + plain[-5:], *classes[unit])]
        names += [f"plain ${plain[-size:]}" for size in (3, 5, 8, 12)]
        names += [f"stopped {plain.endswith('。')} {stage} {bool(place.number)}"]
        names += [f"<form {layout[unit - 1].form}"] if unit else []
        yield names


def _paragraph(layout: Sequence[Place], classes: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """How a sentence's paragraph opens and ends."""
    lasts = {place.paragraph: unit for unit, place in enumerate(layout)}
    firsts: dict[int, int] = {}
    for unit, place in enumerate(layout):
        first, last = firsts.setdefault(place.paragraph, unit), lasts[place.paragraph]
        names = []
        if first < unit:
            names += [f"first form {layout[first].form}", f"first ^{layout[first].words[:3]}"]
        if last > unit:
            names += [f"last form {layout[last].form}", *(f"last {name}" for name in classes[last])]
        yield names


def _section(layout: Sequence[Place]) -> Iterator[list[str]]:
    """The headings over a sentence. Whether a heading names a question shows in what stands under it."""
    held: dict[int, set[str]] = defaultdict(set)
    sizes: Counter[int] = Counter()
    for unit, place in enumerate(layout):
        for heading in place.above:
            if heading.unit != unit:
                held[heading.unit].add(str(place.form))
                sizes[heading.unit] += 1
    for unit, place in enumerate(layout):
        stage, form = place.stage, place.form
        if place.heading:
            names = [f"holds {inner} {form}" for inner in sorted(held[unit])]
            names += [f"size {sizes[unit].bit_length()} {stage}", f"depth {len(place.above)} {stage} {form}"]
            names += [f"parent {layout[outer.unit].form} {form}" for outer in place.above[-2:-1]]
            names += [f"next {other.form} {other.heading} {form}" for other in layout[unit + 1 : unit + 2]]
            names += [f"listed {is_listed(layout, unit)} {is_argued(layout, unit)}"]
            names += [f"title ${place.words[-2:]} {stage} {place.of_party}"]
        else:
            names = [f"section {layout[outer.unit].form}" for outer in place.above if outer.title]
            names += [f"section ${outer.title[-2:]}" for outer in place.above[-1:]]
        yield names
