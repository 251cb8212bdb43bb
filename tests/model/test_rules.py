import itertools
from collections import Counter

import numpy as np
import pytest

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.rules import PathRules


@pytest.mark.parametrize("seed", range(5))
def test_path_rules_fire_along_every_path_from_either_end(seed):
    rng = np.random.default_rng(seed)
    facts = rng.integers([12, 3, 12], size=(60, 3))
    graph = Adjacency.of(facts, 12, 3)
    edges = {(s, 2 * p, o) for s, p, o in facts} | {(o, 2 * p + 1, s) for s, p, o in facts}
    bodies = [(2,), (2, 5), (2, 5, 0), (4, 4), (1, 0, 3), (2, 1, 4, 0)]
    rules, nodes = PathRules.of([(0, body) for body in bodies], 6)

    expected = Counter(
        (path[0], number, path[-1])
        for number, body in enumerate(bodies)
        for path in itertools.product(range(12), repeat=len(body) + 1)
        if all(step in edges for step in zip(path, body, path[1:], strict=False))
        and len(set(path)) == len(path)
    )
    for side in (0, 1):
        (starts, fired, ends), counts = rules.fire(graph, np.arange(12), side)
        numbers = [list(nodes[:, side]).index(node) for node in fired]
        subjects, objects = (ends, starts) if side else (starts, ends)
        assert (
            dict(zip(zip(subjects, numbers, objects, strict=True), counts, strict=True)) == expected
        )
