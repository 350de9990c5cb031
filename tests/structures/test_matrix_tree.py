import itertools

import numpy as np
import pytest

from mlnparse.structures.matrix_tree import forest_marginals, head_marginals


def enumerated(edges, roots, single_root):
    size, links = len(roots), np.logaddexp.reduce(edges, 2)
    links[range(size), range(size)] = roots
    heads = np.array([*itertools.product(range(size), repeat=size)])
    ends = heads
    for _ in range(size):
        ends = np.take_along_axis(heads, ends, 1)
    valid = (np.take_along_axis(heads, ends, 1) == ends).all(1)
    heads = heads[valid & ((heads == range(size)).sum(1) == 1 if single_root else True)]
    scores = links[range(size), heads].sum(1)
    log_z, found = np.logaddexp.reduce(scores), np.zeros((size, size))
    if log_z > -np.inf:
        np.add.at(found, (np.arange(size), heads), np.exp(scores - log_z)[:, None])
    return log_z, found


@pytest.mark.parametrize("single_root", [False, True])
@pytest.mark.parametrize("spread", [1, 10, 50, 1000])
def test_against_every_forest(spread, single_root):
    random = np.random.default_rng(spread)
    for _ in range(150):
        size, masked = random.integers(1, 6), random.choice([0, 0.3, 0.7])
        edges, roots = (random.uniform(-spread, spread, shape) for shape in ((size, size, 2), size))
        edges[random.random(edges.shape) < masked] = roots[random.random(size) < masked] = -np.inf
        log_z, linked, rooted = forest_marginals(edges, roots, single_root)
        expected, heads = enumerated(edges, roots, single_root)
        assert log_z == pytest.approx(expected, abs=1e-9)
        assert linked.sum(2) + np.diag(rooted) == pytest.approx(heads, abs=1e-9)
        assert not linked[edges == -np.inf].any()


@pytest.mark.parametrize("single_root", [False, True])
def test_a_large_batch_equals_its_texts(single_root):
    random = np.random.default_rng(0)
    scores = random.uniform(-1, 1, (200, 4, 4)) * random.choice([1, 20, 50], (200, 1, 1))
    scores[random.random(scores.shape) < 0.3] = -np.inf
    for own, log_z, heads in zip(scores, *head_marginals(scores, single_root), strict=True):
        expected = enumerated(own[:, :, None], own.diagonal(), single_root)
        assert log_z == pytest.approx(expected[0], abs=1e-9) and heads == pytest.approx(expected[1], abs=1e-9)


def test_kinds_share_an_edge_by_their_scores():
    edges = np.log(np.tile([1.0, 3.0], (2, 2, 1)))
    log_z, linked, rooted = forest_marginals(edges, np.zeros(2))
    assert np.exp(log_z) == pytest.approx(9)
    assert [*linked[0, 1], rooted[0]] == pytest.approx([1 / 9, 3 / 9, 5 / 9])


def test_a_ring_that_far_outscores_its_roots():
    edges = np.full((40, 40, 1), -np.inf)
    edges[range(40), np.roll(range(40), 1)] = 50
    log_z, _, rooted = forest_marginals(edges, np.full(40, -50.0))
    assert log_z == pytest.approx(39 * 50 - 50 + np.log(40)) and rooted == pytest.approx(1 / 40)
