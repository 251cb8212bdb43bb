import numpy as np
import pytest

from approxsparql.model.multimap import DenseMultimap, Multimap, distinct, runs


@pytest.mark.parametrize("kind", [Multimap, DenseMultimap])
@pytest.mark.parametrize(
    ("count", "largest"), [(0, 9), (1, 1), (300, 64), (300, 5_000), (9, 2**40)]
)
def test_a_key_finds_its_entries_and_no_others(kind, count, largest):
    rng = np.random.default_rng(count)
    keys = np.sort(rng.integers(largest, size=count))
    asked = np.concatenate([keys, rng.integers(2 * largest + 200, size=500), [0, 63, 64, 2**60]])
    owners, entries = kind.of(keys).find(asked)
    assert np.array_equal([owners, entries], np.nonzero(asked[:, None] == keys))


@pytest.mark.parametrize("size", [0, 1, 100])
def test_runs_and_distinct_are_numpys_unique(size):
    numbers = np.random.default_rng(size).integers(-1, 20, size=size)
    assert np.array_equal(runs(np.sort(numbers)), np.unique(numbers, return_counts=True))
    assert np.array_equal(distinct(numbers[::2], numbers[1::2]), np.unique(numbers))
