"""Propose bodies for path rules: walk from both ends of sampled facts, and meet in the middle."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import Multimap, places_in_runs, spread
from approxsparql.scoring.arrays import Ints

# Three steps reach nearly all of a small or dense graph, so longer bodies would be coincidences.
LONGEST, LONGEST_IF_WIDE = 3, 5
WIDE_ENTITIES, WIDE_DEGREE = 1_000, 8
WALKS = 24  # of each length, from either end of a fact


class _Walks(NamedTuple):
    owners: Ints  # the fact that each one starts from, in order
    entities: Ints  # [walks, steps + 1]
    relations: Ints  # [walks, steps]


class Proposer:
    def __init__(self, adjacency: Adjacency) -> None:
        self.adjacency = adjacency
        is_wide = adjacency.entity_count > WIDE_ENTITIES and adjacency.degrees.mean() < WIDE_DEGREE
        self.longest = LONGEST_IF_WIDE if is_wide else LONGEST
        pairs = adjacency.sources * adjacency.entity_count + adjacency.targets
        order = pairs.argsort(kind="stable")
        self.by_pair, self.pair_relations = Multimap.of(pairs[order]), adjacency.relations[order]

    def propose(self, facts: Ints, rng: Generator) -> tuple[Ints, Ints]:
        """Bodies [n, longest], padded with -1, and how many of the facts each one explains."""
        owners, bodies = map(np.concatenate, zip(*self._paths(facts, rng), strict=True))
        # A hash will do: two bodies that collide only cost one of them its proposal.
        keys = bodies @ rng.integers(2**62, size=self.longest)
        _, examples, numbers = np.unique(keys, return_index=True, return_inverse=True)
        explained = np.unique(numbers * len(facts) + owners, return_counts=True)[0]
        supports = np.bincount(explained // len(facts))
        # One example is no pattern, unless there are hardly any more to be had.
        repeated = np.flatnonzero(supports >= (2 if len(facts) >= 20 else 1))
        bodies, supports = bodies[examples[repeated]], supports[repeated]
        order = np.lexsort(bodies.T[::-1])
        return bodies[order], supports[order]

    def _paths(self, facts: Ints, rng: Generator) -> Iterator[tuple[Ints, Ints]]:
        """Each path's fact and body."""
        subjects, predicates, objects = facts.T
        outwards, inwards = (self._walks(ends, rng) for ends in (subjects, objects))
        for length in range(1, self.longest + 1):
            # Whichever end is a hub, a path of two steps is found from the other.
            for out in (0, 1) if length == 2 else (length // 2,):
                owners, bodies = self._joined(outwards[out], inwards[length - 1 - out])
                other = (length > 1) | (bodies[:, 0] != 2 * predicates[owners])
                padding = (0, 0), (0, self.longest - length)
                yield owners[other], np.pad(bodies[other], padding, constant_values=-1)

    def _joined(self, first: _Walks, second: _Walks) -> tuple[Ints, Ints]:
        """The paths out along the first walks, over one edge, and back along the second."""
        left, right = Multimap.of(second.owners).find(first.owners)
        pairs = first.entities[left, -1] * self.adjacency.entity_count + second.entities[right, -1]
        bridged, bridges = self.by_pair.find(pairs)
        left, right = left[bridged], right[bridged]
        apart = (first.entities[left, :, None] != second.entities[right, None]).all(axis=(1, 2))
        steps = (
            first.relations[left],
            self.pair_relations[bridges],
            second.relations[right, ::-1] ^ 1,
        )
        return first.owners[left][apart], np.column_stack(steps)[apart]

    def _walks(self, starts: Ints, rng: Generator) -> list[_Walks]:
        """By length."""
        found = [_Walks(np.arange(len(starts)), starts[:, None], starts[:, None][:, :0])]
        while len(found) <= self.longest // 2:
            found.append(self._longer(found[-1], rng))
        return found

    def _longer(self, walks: _Walks, rng: Generator) -> _Walks:
        graph, here = self.adjacency, walks.entities[:, -1]
        degrees = graph.degrees[here]
        counts = degrees.clip(max=WALKS)
        walkers, places = spread(np.zeros_like(counts), counts)
        evenly = (places + rng.random(len(places))) * (degrees / counts)[walkers]
        edges = graph.offsets[here[walkers]] + evenly.astype(np.int64)
        onward = np.flatnonzero((walks.entities[walkers] != graph.targets[edges, None]).all(axis=1))
        owners = walks.owners[walkers[onward]]
        shuffled = onward[np.argsort(owners + rng.random(len(owners)) / 2)]
        kept = shuffled[places_in_runs(owners) < WALKS]
        walkers, edges = walkers[kept], edges[kept]
        return _Walks(
            walks.owners[walkers],
            np.column_stack([walks.entities[walkers], graph.targets[edges]]),
            np.column_stack([walks.relations[walkers], graph.relations[edges]]),
        )
