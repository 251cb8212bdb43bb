import numpy as np
import pytest

from approxsparql.model.adjacency import Adjacency
from approxsparql.training.associations import FEWEST_ANSWERS, RIDGE, collect_associations


@pytest.mark.parametrize("seed", range(3))
def test_a_score_is_a_ridge_regression_on_the_other_popular_questions(seed):
    graph = Adjacency.of(np.random.default_rng(seed).integers([40, 2, 8], size=(200, 3)), 40, 2)
    sources, relations = graph.questions()
    answers = np.zeros((len(sources), 40))
    answers[graph.follow(sources, relations)] = 1
    popular = answers.sum(axis=1) >= FEWEST_ANSWERS

    expected = np.zeros_like(answers)
    for question in np.flatnonzero(popular):
        others = np.vstack([answers[popular & (np.arange(len(sources)) != question)], np.ones(40)])
        gram = others @ others.T + RIDGE * np.eye(len(others))
        expected[question] = np.linalg.solve(gram, others @ answers[question]) @ others

    scores = collect_associations(graph).scores(graph.question(sources, relations), np.arange(40))
    assert 0 < popular.sum() < len(popular)
    assert scores == pytest.approx(expected, abs=1e-5)
