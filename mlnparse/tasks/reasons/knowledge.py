"""The inference knowledge in many parsed posts: for each topic and stance, the distinct reasons given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from mlnparse.tasks.reasons import REASON
from mlnparse.tasks.reasons.similarity import content, position, position_words, profiles
from mlnparse.text.cues import sentence_cues
from mlnparse.text.document import Document
from mlnparse.text.normalise import normalise

# Stricter than within a post, since each sentence is compared with so many more.
MERGED = 0.5


@dataclass(frozen=True, slots=True)
class Source:
    """Sentence number `unit` of the post with the id `post`; `text` is that post's `text[start:end]`."""

    post: str | None
    unit: int
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Reason:
    """`text` is the first and surest source, normalised. `posts` counts the posts that give this reason."""

    text: str
    posts: int
    sources: tuple[Source, ...]


@dataclass(frozen=True, slots=True)
class Knowledge:
    """The reasons for one stance on one topic, the commonest first. `posts` counts those that take it."""

    topic: str | None
    stance: str | None
    posts: int
    reasons: tuple[Reason, ...]


def gather(posts: Iterable[Document]) -> list[Knowledge]:
    """Group posts whose reasons are labelled by `meta.topic` and `meta.stance`, and merge near-duplicates."""
    groups: dict[tuple[str, ...], list[Document]] = {}
    for post in posts:
        key = tuple(normalise(name or "", "en").casefold() for name in position(post))
        groups.setdefault(key, []).append(post)
    knowledge = []
    for group in groups.values():
        topic, stance = position(group[0])
        knowledge.append(Knowledge(topic, stance, len(group), _distinct(group)))
    return knowledge


def _distinct(posts: Sequence[Document]) -> tuple[Reason, ...]:
    """The surest sentence not yet placed takes in all that are like it, so unlike ones never chain up."""
    found = [
        (owner, place, post, unit)
        for owner, post in enumerate(posts)
        for place, unit in enumerate(post.units)
        if unit.label == REASON
    ]
    found.sort(key=lambda entry: -(entry[3].confidence or 0))
    sources = [Source(post.id, place, u.start, u.end, post.quote(u)) for _, place, post, u in found]
    languages = [post.language or "en" for _, _, post, _ in found]
    wordings = [normalise(source.text, language) for source, language in zip(sources, languages, strict=True)]
    cues = list(map(sentence_cues, wordings, languages))
    rows = profiles([content(c.tokens) for c in cues], position_words(posts[0]))
    columns = rows.T.tocsr()
    # "It is safe" and "it is not safe" have the same content words.
    negated = np.array(["negation" in c.marks for c in cues])
    free, reasons = np.ones(len(found), bool), []
    for leader in range(len(found)):
        if free[leader]:
            alike = (rows[leader : leader + 1] @ columns).toarray()[0] >= MERGED
            alike[leader] = True
            members = np.flatnonzero(free & alike & (negated == negated[leader])).tolist()
            free[members] = False
            count = len({found[member][0] for member in members})
            reasons.append(Reason(wordings[leader], count, tuple(sources[member] for member in members)))
    return tuple(sorted(reasons, key=lambda reason: -reason.posts))
