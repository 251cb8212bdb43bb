"""Regress the popular questions on one another."""

import numpy as np
from scipy import sparse

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.associations import Associations, answers_by_entity
from approxsparql.model.multimap import Multimap
from approxsparql.training.regression import mutual_effects

MOST_QUESTIONS = 2_000  # the regression inverts a matrix of this size
FEWEST_ANSWERS = 4
RIDGE = 50.0


def collect_associations(adjacency: Adjacency) -> Associations:
    questions, sizes = adjacency.by_question.keys[:-1], np.diff(adjacency.by_question.starts[:-1])
    count = min(MOST_QUESTIONS, int(np.count_nonzero(sizes >= FEWEST_ANSWERS)))
    popular = Multimap.of(questions[np.sort(np.argsort(-sizes, kind="stable")[:count])])
    offsets, answered = answers_by_entity(adjacency, popular)
    matrix = sparse.csr_array((np.ones(len(answered)), answered, offsets))
    return Associations(popular, offsets, answered, mutual_effects(matrix, RIDGE)[:count])
