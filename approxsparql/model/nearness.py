"""How closely two entities are connected, by whichever predicates."""

from typing import NamedTuple

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.scoring.arrays import Floats, Ints

STEPS = 6
# A path is followed if a random walk from either end takes it at least once in so many tries.
# That bounds each step's work by the same number, also around hubs.
RAREST = 3_000


class Trail(NamedTuple):
    """Source number `owners[i]` leads to the entity `targets[i]` with this weight."""

    owners: Ints
    targets: Ints
    weights: Floats


def trails(adjacency: Adjacency, sources: Ints) -> list[Trail]:
    """The paths of each length. One counts the less, the more edges the entities along it have."""
    degrees, found = adjacency.degrees, list[Trail]()
    owners, crowding = np.arange(len(sources)), np.ones(len(sources), np.int64)
    here = before = sources
    while len(owners) and len(found) < STEPS:
        walkers, edges = adjacency.edges_of(here)
        there = adjacency.targets[edges]
        onward = (there != before[walkers]) & (there != here[walkers])
        owners, crowding = owners[walkers], crowding[walkers]
        beyond = crowding * degrees[there]
        (ends,) = (onward & (beyond <= RAREST) if found else onward).nonzero()
        found.append(Trail(owners[ends], there[ends], 10 / crowding[ends].astype(np.float32)))
        (going_on,) = (onward & (beyond * degrees[sources][owners] <= RAREST)).nonzero()
        owners, crowding = owners[going_on], beyond[going_on]
        before, here = here[walkers[going_on]], there[going_on]
    return found
