from dataclasses import replace

import numpy as np
import pytest

from approxsparql.model.cells import SINGLES
from approxsparql.model.ranker import Ranker
from approxsparql.scoring.encoder import unit

RNG = np.random.default_rng(0)
TOPICS = RNG.standard_normal((200, 16), np.float32)
VECTORS = unit(TOPICS.repeat(100, axis=0) + RNG.standard_normal((20_000, 16), np.float32) / 2)
DEGREES = RNG.permutation(len(VECTORS))


@pytest.fixture(scope="module")
def ranker():
    return Ranker.of(VECTORS, DEGREES, seed=0)


def test_each_entity_is_in_one_cell_and_the_best_linked_are_alone(ranker):
    offsets, members = ranker.cells.offsets, ranker.cells.members
    assert sorted(members) == list(range(len(VECTORS)))
    assert len(offsets) - 1 == ranker.index.element_count < len(VECTORS) / 5
    alone = members[offsets[:-1][np.diff(offsets) == 1]]
    assert set(np.argsort(-DEGREES)[:SINGLES]) <= set(alone)


def test_it_finds_nearly_what_a_scan_finds_best_first(ranker):
    for vector in unit(TOPICS[:20]):
        found, scanned = ranker.nearest(vector, 100), np.argsort(-VECTORS @ vector)[:100]
        assert len(found) == 100 and np.isin(scanned, found).mean() > 0.9
        assert (np.diff(VECTORS[found] @ vector) < 1e-6).all()


def test_a_new_entity_is_found_without_a_cell(ranker):
    new = unit(TOPICS[0])
    assert replace(ranker, vectors=np.vstack([VECTORS, new])).nearest(new, 1) == [len(VECTORS)]


def test_equal_vectors_are_all_found():
    vectors = VECTORS[np.zeros(3_000, int)]
    assert len(Ranker.of(vectors, np.ones(3_000), seed=0).nearest(vectors[0], 2_000)) == 2_000
