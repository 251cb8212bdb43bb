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


def test_around_a_hub_the_weakest_rule_gives_way_whoever_is_asked_along(monkeypatch):
    monkeypatch.setattr("approxsparql.model.rules.FEWEST_PATHS", 60)
    monkeypatch.setattr("approxsparql.model.rules.MOST_PATHS", 60)
    hub, quiet, weak, strong = 0, 1, 1, 2
    spokes = {(hub, weak): 40, (hub, strong): 50, (quiet, weak): 5, (quiet, strong): 5}
    facts = [(*question, 2 + n) for question, count in spokes.items() for n in range(count)]
    graph = Adjacency.of(np.array(facts), 52, 3)
    rules, nodes = PathRules.of([(0, (2 * weak,)), (0, (2 * strong,))], 6)
    rules.confidences[nodes] = np.array([0.1, 0.9])[:, None, None]

    def fired(*sources):
        (owners, nodes, _), _ = rules.fire(graph, np.array(sources), 0)
        return Counter(zip(np.array(sources)[owners], rules.steps[nodes] // 2, strict=True))

    del spokes[hub, weak]
    assert fired(hub, quiet) == fired(hub) + fired(quiet) == spokes
