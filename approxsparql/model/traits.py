"""What kind of thing an entity is, and how well it suits an end of a predicate.

An entity's *traits* are the relations that it is a source of, its classes, and the predicates that
it has plain values for, numbered in that order.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from approxsparql.model.multimap import spread
from approxsparql.scoring.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Traits:
    offsets: Ints  # the traits of entity e are offsets[e]:offsets[e + 1]; none is without
    traits: Ints
    amounts: Floats  # log(1 + how many times the entity has the trait)
    defining: Mask  # its classes; failing those its relations; failing those its values
    shares: Floats  # [relation, trait]: the share of the trait's holders that have the relation
    effects: Floats  # [relation, trait]: a ridge regression of a relation's amount on the others
    literal_count: int

    def fitting(self, relation: int) -> Mask:
        """By entity: whether it is of a kind that has been seen as a source of the relation."""
        if relation not in self._fitting:
            seen = (self.shares[relation] > 0)[self.traits] & self.defining
            fits = np.logical_or.reduceat(seen | (self.traits == relation), self.offsets[:-1])
            if relation % 2 == 0:
                fits[: self.literal_count] = False
            self._fitting[relation] = fits
        return self._fitting[relation]

    def entries_of(self, entities: Ints) -> tuple[Ints, Ints]:
        """For every trait of these entities: which of them has it, and its position."""
        starts = self.offsets[entities]
        return spread(starts, self.offsets[entities + 1] - starts)

    def affinity(self, entities: Ints, relation: int) -> list[Floats]:
        """How strongly the entities' other traits suggest that they have the relation."""
        starts = self.offsets[entities]
        counts = self.offsets[entities + 1] - starts
        firsts, (_, entries) = counts.cumsum() - counts, spread(starts, counts)
        traits = self.traits[entries]
        others = traits != relation
        shares = self.shares[relation][traits] * others
        surprise = np.log(shares + 1e-3) * others
        return [
            np.maximum.reduceat(shares, firsts),
            np.minimum.reduceat(surprise, firsts),
            np.add.reduceat(surprise, firsts) / counts.astype(np.float32),
            np.add.reduceat(self.effects[relation][traits] * self.amounts[entries], firsts),
            np.log(counts, dtype=np.float32),
        ]

    @cached_property
    def _fitting(self) -> dict[int, Mask]:
        return {}
