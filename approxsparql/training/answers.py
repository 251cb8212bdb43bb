"""The graph as a matrix of questions and their answers."""

import numpy as np
from scipy import sparse

from approxsparql.model.adjacency import Adjacency
from approxsparql.scoring.arrays import Ints


def answer_matrix(adjacency: Adjacency) -> tuple[Ints, Ints, sparse.csr_array]:
    """Every question that has answers, their number, and [questions, entities] with 1 for each."""
    questions, starts = adjacency.by_question.keys[:-1], adjacency.by_question.starts[:-1]
    ones, shape = (
        np.ones(len(adjacency.targets), np.float32),
        (len(questions), adjacency.entity_count),
    )
    return questions, np.diff(starts), sparse.csr_array((ones, adjacency.targets, starts), shape)
