import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.training.bodies import Proposer

STEPS = [1, 2, 3, 4, 5]  # predicates; the third is walked against its direction
BODY = [2, 4, 7, 8, 10]


def proposed(rings):
    """In each ring of six entities, predicate 0 cuts short a path of five steps."""
    facts = []
    for first in range(0, 6 * rings, 6):
        path = [(first + n, predicate, first + n + 1) for n, predicate in enumerate(STEPS)]
        path[2] = path[2][::-1]
        facts += [(first, 0, first + 5), *path]
    facts = np.array(facts)
    proposer = Proposer(Adjacency.of(facts, 6 * rings, 6))
    bodies, supports = proposer.propose(facts[facts[:, 1] == 0], np.random.default_rng(0))
    return bodies.tolist(), supports.tolist()


def test_a_large_sparse_graph_gets_bodies_of_five_steps():
    assert proposed(rings=200) == ([BODY], [200])


def test_a_small_graph_does_not():
    assert proposed(rings=30) == ([], [])
