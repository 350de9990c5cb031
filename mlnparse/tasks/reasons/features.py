"""A post's sentences as features: those of Inagaki and Ishizuka, with words and classes of cues."""

from collections.abc import Sequence

import numpy as np

from mlnparse.scorers.features import Bags, Features, Floats
from mlnparse.scorers.settings import Settings
from mlnparse.tasks.reasons.similarity import content, position_words, similarities
from mlnparse.text.cues import Cues, sentence_cues, word_names
from mlnparse.text.document import Document
from mlnparse.text.normalise import model_copy

# The longer a post, the smaller its share of reasons; unchecked, the trend would leave a long one none.
_MANY = 8


def post_features(document: Document, settings: Settings) -> Features:
    """`tokens["content"]` holds each sentence's content words, for the rules' similarities."""
    text, spans = model_copy(document)
    cues = [sentence_cues(text[start:end], document.language or "en") for start, end in spans]
    contents = [content(own.tokens) for own in cues]
    return Features(
        Bags.of(_cue_names(cues)),
        Bags.of(map(word_names, cues)),
        _numbers(document, cues, contents),
        text,
        spans,
        tokens={"content": contents},
    )


def _cue_names(cues: Sequence[Cues]) -> list[list[str]]:
    """Place, length and cue words. The classes have the same names in both languages, so they transfer."""
    classes = [
        [f"c:{c.connective}", *(f"m:{name}" for name in sorted(c.modalities)), *sorted(c.marks)] for c in cues
    ]
    names = []
    for place, own in enumerate(cues):
        after = len(cues) - 1 - place
        where = f"first {place == 0} last {after == 0}"
        words = [token.lemma for token in own.tokens]
        names.append(
            [
                f"start {min(place, 4)}",
                f"end {min(after, 3)}",
                f"{where} of {min(len(cues), 7)}",
                f"length {min(len(words) // 4, 10)}",
                f"{where} length {len(words).bit_length()}",
                *classes[place],
                *(f"{where} {name}" for name in classes[place]),
                *("<" + name for name in (classes[place - 1] if place else ())),
                *(">" + name for name in (classes[place + 1] if after else ())),
                *("^" + " ".join(words[:size]) for size in (1, 2)),
            ]
        )
    return names


def _numbers(document: Document, cues: Sequence[Cues], contents: Sequence[list[str]]) -> Floats:
    """Length, position, capitals, and similarity to the topic, the stance and the other sentences."""
    count, given = len(cues), position_words(document)
    alike = np.sqrt(similarities([*contents, *given]))
    among, (topic, stance) = alike[:count, :count], alike[count:, :count]
    lengths = np.log1p([len(c.tokens) for c in cues])
    meaningful = np.log1p([len(c.content) for c in cues])
    centrality = among.sum(1) / max(count - 1, 1)
    surfaces = ["".join(token.surface for token in c.tokens) for c in cues]
    columns = [
        lengths - 3,
        lengths - lengths.mean(),
        lengths == lengths.max(),
        meaningful - 2,
        np.append(0, lengths[:-1] - 3),
        np.append(lengths[1:] - 3, 0),
        np.arange(count) / count,
        np.full(count, np.log(min(count, _MANY)) - 1.5),
        np.full(count, 1 / min(count, _MANY)),
        [3 * sum(map(str.isupper, surface)) / (len(surface) + 1) for surface in surfaces],
        *(np.full(count, bool(words)) for words in given),
        *(2 * column for own in (topic, stance) for column in (own, own - own.mean(), own**2)),
        2 * centrality,
        2 * (centrality - centrality.mean()),
        among.max(1),
        np.append(0, among.diagonal(1)),
        np.append(among.diagonal(1), 0),
    ]
    return np.array(columns, np.float32).T
