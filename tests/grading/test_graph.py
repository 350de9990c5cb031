from itertools import combinations
from math import isfinite, log1p
from random import Random

import networkx
import pytest

from mlnparse.grading.graph import crossings, passages
from mlnparse.grading.shape import directed_features, undirected_features
from tests.grading.graphs import graph


@pytest.mark.parametrize(
    ("units", "edges", "thesis", "structure"),
    [
        ("o", "", 0, "head"),
        ("nonnnnnn", "0A1 2C1 3C2", 1, "head"),
        ("nnonnnnn", "0A2 1C2", 2, "middle"),
        ("nnnnnonn", "0A5 7C5", 5, "middle"),
        ("nnnnnnon", "0C1 1C6 7A6", 6, "tail"),
        # More sentences lead to 4, though more are linked straight to 0.
        ("onnnonnn", "1C0 2C0 5C4 6C5 7C6", 4, "middle"),
        ("nnnn", "2M1 3C2", 1, "middle"),
        ("nnno", "", 3, "tail"),
    ],
)
def test_thesis_and_structure(units, edges, thesis, structure):
    document = graph(units, edges)
    assert (document.thesis, document.structure) == (thesis, structure)


def random_graphs():
    """Any graph that edited rules could allow: cycles and several heads too."""
    random = Random(0)
    for _ in range(300):
        count = random.randint(1, 9)
        pairs = {
            (random.randrange(count), random.randrange(count)) for _ in range(random.randint(0, count + 2))
        }
        edges = " ".join(f"{i}{random.choice('CAM')}{j}" for i, j in sorted(pairs) if i != j)
        yield graph("".join(random.choices("on", k=count)), edges)


def test_no_sentence_is_derived_from_more_than_the_thesis():
    for document in random_graphs():
        derives = document.to_networkx()
        derives.add_edges_from((e.target, e.source) for e in document.edges if e.label == "multinuclear")
        sizes = [len(networkx.ancestors(derives, unit)) for unit in derives]
        assert sizes[document.thesis] == max(sizes)
        assert passages(document) == sorted(map(sorted, networkx.weakly_connected_components(derives)))


def test_any_graph_has_finite_features_and_its_crossings_counted():
    for document in random_graphs():
        assert all(map(isfinite, (directed_features(document) | undirected_features(document)).values()))
        spans = sorted(sorted((edge.source, edge.target)) for edge in document.edges)
        assert len(crossings(document.edges)) == sum(
            a < c < b < d for (a, b), (c, d) in combinations(spans, 2)
        )


def test_the_papers_features_of_a_small_essay():
    features = directed_features(graph("onnonn", "1C0 2A1 3A0 4A3 4C2"))
    # Paths start at 4, and reach the root by 3. The longer way round, by 2 and 1, is no shortest path.
    assert features["depth: in-degree 0"] == 2 / 6
    assert features["depth: paths"] == 1 / 6
    assert features["depth: longest path"] == log1p(2)
    assert features["support: paths with no causal edge"] == 1
    assert features["support: paths that end at an opinion"] == 1
    assert features["support: paths that start at a narrative"] == 1
    assert features["support: in-degree of opinions"] == 3 / 2
    assert features["support: out-degree of narratives"] == 4 / 4
    assert features["thesis: causal edges at the greatest in-degree"] == log1p(1)
    assert features["unity: out-degree 0"] == 2 / 6
    assert features["order: out-degree 2 or more"] == 1 / 6
    assert features["order: crossing edges"] == log1p(1)


def test_the_baseline_cannot_see_direction():
    forwards, backwards = graph("onno", "0C1 1A2 1C3"), graph("onno", "1C0 2A1 3C1")
    assert undirected_features(forwards) == undirected_features(backwards)
    assert directed_features(forwards) != directed_features(backwards)
