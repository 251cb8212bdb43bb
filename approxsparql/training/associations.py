"""Regress the popular questions on one another."""

import numpy as np
from scipy import sparse

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.associations import Associations
from approxsparql.model.multimap import Multimap
from approxsparql.training.answers import answer_matrix
from approxsparql.training.regression import mutual_effects

MOST_QUESTIONS = 2_000  # the regression inverts a matrix of this size
FEWEST_ANSWERS = 4
RIDGE = 50.0


def collect_associations(adjacency: Adjacency) -> Associations:
    questions, sizes, answers = answer_matrix(adjacency)
    count = min(MOST_QUESTIONS, int(np.count_nonzero(sizes >= FEWEST_ANSWERS)))
    popular = np.sort(np.argsort(-sizes, kind="stable")[:count])
    everyone = sparse.csr_array(np.ones((1, adjacency.entity_count)))
    answered = sparse.vstack([answers[popular], everyone]).T.tocsr()
    return Associations(
        Multimap.of(questions[popular]),
        answered.indptr.astype(np.int64),
        answered.indices.astype(np.int64),
        mutual_effects(answered, RIDGE)[:count],
    )
