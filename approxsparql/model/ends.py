"""One end of some facts, as it would be without any link to the other end."""

from functools import cached_property

import numpy as np

from approxsparql.model.adjacency import Adjacency
from approxsparql.model.multimap import places_in_runs, spread
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints, Mask

MOST_EDGES = 256


@record
class Ends:
    """Each of `entities` is said to have the relation to the entity at its place in `others`."""

    graph: Adjacency
    entities: Ints
    relation: int
    others: Ints

    def __len__(self) -> int:
        return len(self.entities)

    def __getitem__(self, places: Ints) -> "Ends":
        return Ends(self.graph, self.entities[places], self.relation, self.others[places])

    @cached_property
    def opposite(self) -> "Ends":
        return Ends(self.graph, self.others, self.relation ^ 1, self.entities)

    @cached_property
    def recorded(self) -> Mask:
        linked, links = self._links
        return self.totals(linked, self.graph.relations[links] == self.relation) > 0

    @cached_property
    def degrees(self) -> Ints:
        return self.graph.degrees[self.entities] - np.bincount(self._links[0], minlength=len(self))

    @cached_property
    def answers(self) -> Ints:
        """How many further entities each has the relation to."""
        return self.graph.count(self.entities, self.relation) - self.recorded

    @cached_property
    def elsewhere(self) -> tuple[Ints, Ints]:
        """How many entities besides the two have the relation, and with how many answers in all."""
        holders, answers = self.graph.relation_sizes[self.relation]
        own = self.graph.count(np.stack([self.entities, self.others]), self.relation)
        own[1, self.entities == self.others] = 0
        return holders - (own > 0).sum(axis=0), answers - own.sum(axis=0)

    @cached_property
    def edges(self) -> tuple[Ints, Ints]:
        """For every edge of an end, or an even sample of a hub's: which end, and the position."""
        counts, width = self.degrees.clip(max=MOST_EDGES), len(self.graph.targets)
        owners, places = spread(np.zeros_like(counts), counts)
        edges = self.graph.offsets[self.entities][owners]
        edges += places * self.degrees[owners] // counts[owners]
        # Step over the links, so that the sample is the same with and without them.
        linked, links = self._links
        gaps = linked * width + links - places_in_runs(linked)
        skipped = gaps.searchsorted(owners * width + edges, "right") - linked.searchsorted(owners)
        return owners, edges + skipped

    def relations(self) -> tuple[Ints, Ints, Ints]:
        """For every relation that an end has: which end, the relation, and how many times."""
        width, (linked, links) = self.graph.relation_count, self._links
        owners, relations, counts = self.graph.relations_of(self.entities)
        masked = linked * width + self.graph.relations[links]
        counts[(owners * width + relations).searchsorted(masked)] -= 1
        return owners[counts > 0], relations[counts > 0], counts[counts > 0]

    def totals(self, owners: Ints, amounts: Floats | Mask) -> Floats:
        """By end: the sum of the amounts that it owns."""
        return np.bincount(owners, amounts, len(self)).astype(np.float64)

    @cached_property
    def _links(self) -> tuple[Ints, Ints]:
        return self.graph.between(self.entities, self.others)
