"""Draw from large sets by importance, and by kind."""

import numpy as np

from approxsparql.scoring.arrays import Floats, Ints


def chances_by(importance: Floats, expected: float) -> Floats:
    """In proportion to importance, but at most 1, with about the expected sum."""
    chances = importance * expected / max(importance.sum(), 1e-9)
    for _ in range(3):
        chances = (chances * expected / max(chances.clip(max=1).sum(), 1e-9)).clip(max=1)
    return chances


def places_by_relation(relations: Ints, count: int) -> list[Ints]:
    """For each relation or predicate: where it stands among these."""
    order = relations.astype(np.uint16).argsort(kind="stable")  # a radix sort, at this width
    return np.split(order, np.bincount(relations, minlength=count).cumsum()[:-1])
