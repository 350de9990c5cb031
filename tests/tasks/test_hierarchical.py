from dataclasses import replace

import numpy as np
import pytest
import torch

from mlnparse.scorers.features import Bags, Features, Shape
from mlnparse.tasks.roles.hierarchical import Hierarchical
from mlnparse.tasks.roles.settings import RoleSettings

SETTINGS = RoleSettings(hidden=8, embedding=4, window=5)
SENTENCES = ["a b", "b c a", "c " * 40, "a", "b b", "c a", "a c b", "b"]


def features(sentences):
    tokens = {"words": [s.split() for s in sentences], "characters": [list(s) for s in sentences]}
    nothing = Bags.of([[]] * len(sentences))
    return Features(
        nothing, nothing, np.zeros((len(sentences), 0)), tokens=tokens | {"heading": tokens["characters"]}
    )


@pytest.fixture
def network():
    torch.manual_seed(0)
    return Hierarchical(
        Shape(3, chain=True), SETTINGS, Hierarchical.corpus_statistics(features(SENTENCES), SETTINGS)
    ).eval()


def test_a_sentence_bears_on_its_window_and_no_further(network):
    before = network.score(features(SENTENCES)).labels
    after = network.score(features([*SENTENCES[:4], "c c a", *SENTENCES[5:]])).labels
    assert np.flatnonzero(abs(after - before).max(1) > 1e-5).tolist() == [2, 3, 4, 5, 6]


def test_documents_in_a_batch_do_not_see_each_other(network):
    parts = [features(SENTENCES[:3]), features(SENTENCES[3:])]
    alone = np.vstack([network.score(part).labels for part in parts])
    assert network.score(Features.joined(parts)).labels == pytest.approx(alone, abs=1e-5)


def test_the_heading_encoder_reads_headings(network):
    given = features(SENTENCES)
    without = replace(given, tokens=given.tokens | {"heading": [["."]] * len(SENTENCES)})
    assert not np.allclose(network.score(given).labels, network.score(without).labels)
