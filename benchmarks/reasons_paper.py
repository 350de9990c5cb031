"""The CRF of Inagaki and Ishizuka and its two baselines, on their features, with WordNet's similarities."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.corpora.wordnet import WordNet
from mlnparse import Document
from mlnparse.scorers.chain import viterbi
from mlnparse.scorers.features import Bags, Features, Floats, Shape, Targets
from mlnparse.scorers.logistic import Logistic
from mlnparse.scorers.settings import Settings
from mlnparse.text.tokens import is_content, tokenize

CUE_WORDS = ("because", "since", "as", "so", "therefore", "thus", "reason", "why", "if", "due")
MERGE_ABOVE = 0.8


@dataclass(frozen=True)
class Post:
    """`own` has a row of single-sentence features for each sentence; `alike` is (sentences, sentences, 3)."""

    own: Floats
    alike: Floats
    labels: list[int]


def described(post: Document, wordnet: WordNet) -> Post:
    texts = [post.quote(unit) for unit in post.units]
    *sentences, topic = (tokenize(text, "en") for text in (*texts, post.meta["topic"]))
    *words, topic_words = ([t.surface.lower() for t in own if is_content(t)] for own in (*sentences, topic))

    def similarity(first: list[str], second: list[str]) -> Floats:
        """The paper's equation 2, with each of the three word similarities."""
        pairs = [(0.0, 0.0, 0.0), *(wordnet.similarities(*pair) for pair in product(first, second))]
        return np.sum(pairs, 0) / max(len(first) + len(second), 1)

    count = len(texts)
    alike = np.zeros((count, count, 3))
    for first, second in zip(*np.triu_indices(count, 1), strict=True):
        alike[first, second] = alike[second, first] = similarity(words[first], words[second])
    own = [
        [
            np.log1p(len(tokens)),
            place / count,
            place == 0,
            place == count - 1,
            sum(map(str.isupper, text)) / len(text),
            *similarity(words[place], topic_words),
            *(any(token.surface.lower() == cue for token in tokens) for cue in CUE_WORDS),
        ]
        for place, (text, tokens) in enumerate(zip(texts, sentences, strict=True))
    ]
    return Post(np.array(own, float), alike, [int(unit.label == "reason") for unit in post.units])


def fit_crf(posts: Sequence[Post]) -> Callable[[Post], list[int]]:
    """Similarity bears on two labels at once, so a state is a pair: 2 * the label before + this one."""

    def numbers(post: Post) -> Floats:
        return np.hstack([post.own, np.vstack([np.zeros(3), post.alike.diagonal(1).T])])

    scaler = StandardScaler().fit(np.vstack([numbers(post) for post in posts]))

    def features(post: Post) -> Features:
        nothing = Bags.of([[]] * len(post.own))
        return Features(nothing, nothing, (numbers(post) - scaler.mean_) / scaler.scale_)

    def targets(post: Post) -> Targets:
        states = np.array([2 * before + own for before, own in pairwise([0, *post.labels])])
        return Targets(states, np.zeros((0, 0)), np.ones(len(states)), np.ones(len(states)))

    crf = Logistic.fit(
        list(map(features, posts)), list(map(targets, posts)), Shape(4, chain=True), Settings()
    )
    impossible = np.where(np.arange(4)[:, None] % 2 == np.arange(4) // 2, 0, -np.inf)

    def predict(post: Post) -> list[int]:
        scores = crf.score(features(post))
        scores.labels[0, 2:] = -np.inf
        return [state % 2 for state in viterbi(scores.labels, scores.transitions + impossible)]

    return predict


def fit_svm(posts: Sequence[Post]) -> Pipeline:
    """LIBSVM with its defaults."""
    labels = [label for post in posts for label in post.labels]
    return make_pipeline(StandardScaler(), SVC()).fit(np.vstack([post.own for post in posts]), labels)


def clustered(post: Post, scores: Floats) -> list[int]:
    """Of the sentences that the SVM accepts, the best of each cluster by group average of path similarity."""
    accepted = np.flatnonzero(scores > 0)
    if len(accepted) > 1:
        alike = post.alike[accepted][:, accepted, 0][np.triu_indices(len(accepted), 1)]
        ceiling = alike.max() + MERGE_ABOVE  # linkage wants distances
        clusters = fcluster(linkage(ceiling - alike, "average"), ceiling - MERGE_ABOVE, "distance")
        accepted = [max(accepted[clusters == c], key=scores.__getitem__) for c in set(clusters)]
    return [int(place in accepted) for place in range(len(scores))]
