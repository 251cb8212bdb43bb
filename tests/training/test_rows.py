import numpy as np
import pytest

from approxsparql.inference.calibration import COSINE, ENCODED, HOPS, JOINS, ROW_FEATURES
from approxsparql.scoring.probability import FAINT, bent
from approxsparql.training.rows import fit_powers


def fitted(planted, count):
    rng, features = np.random.default_rng(0), np.ones((count, ROW_FEATURES))
    features[:, [HOPS, JOINS]] = rng.integers(3, size=(count, 2))
    features[:, COSINE] = rng.normal(0.5, 0.15, count)
    chances = rng.uniform(0.1, 0.7, count) ** 3
    labels = rng.random(count) < bent(chances, np.exp(features @ planted))
    return fit_powers(features, chances, labels, FAINT)


@pytest.fixture
def planted():
    weights = np.zeros(ROW_FEATURES)
    weights[[HOPS, JOINS, ENCODED, COSINE]] = -0.3, 0.1, 0.5, -1
    return weights


def test_many_rows_give_the_weights_that_made_them(planted):
    assert fitted(planted, 50_000) == pytest.approx(planted, abs=0.15)


def test_a_few_rows_change_next_to_nothing(planted):
    assert fitted(planted, 20) == pytest.approx(np.zeros(ROW_FEATURES), abs=0.1)
