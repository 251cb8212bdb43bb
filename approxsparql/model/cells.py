"""Group unit vectors around centres, by spherical k-means."""

import math
from typing import Self

import numpy as np

from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.scoring.encoder import unit

SINGLES = 1_024
FEWEST_CELLS, MOST_CELLS = 1_024, 8_192  # besides those
SAMPLED_PER_CELL = 12
ROUNDS = 3
_VECTORS_AT_ONCE = 512


@record
class Cells:
    offsets: Ints  # the entities of cell c are members[offsets[c]:offsets[c + 1]]; none is empty
    members: Ints

    @classmethod
    def single(cls, count: int) -> Self:
        return cls(np.arange(count + 1), np.arange(count))

    @classmethod
    def around_centres(cls, vectors: Floats, degrees: Ints, seed: int) -> tuple[Self, Floats]:
        """The best-linked entities are the likeliest answers, so each has a cell of its own."""
        count = min(MOST_CELLS, max(FEWEST_CELLS, 8 * math.isqrt(len(vectors))))
        if len(vectors) <= SINGLES + count:
            return cls.single(len(vectors)), vectors
        singles, others = np.split(np.argsort(-degrees, kind="stable"), [SINGLES])
        sample = np.random.default_rng(seed).permutation(others)[: SAMPLED_PER_CELL * count]
        centres = vectors[sample[:count]]
        for _ in range(ROUNDS):
            cells, _ = cls._nearest(vectors, sample, centres)
            centres = unit(np.add.reduceat(vectors[cells.members], cells.offsets[:-1]))
        cells, centres = cls._nearest(vectors, np.sort(others), centres)
        offsets = np.append(np.arange(SINGLES), SINGLES + cells.offsets)
        return cls(offsets, np.append(singles, cells.members)), np.vstack(
            [vectors[singles], centres]
        )

    @classmethod
    def _nearest(cls, vectors: Floats, entities: Ints, centres: Floats) -> tuple[Self, Floats]:
        """With the centres that are the nearest to some vector."""
        batches = np.array_split(entities, 1 + len(entities) // _VECTORS_AT_ONCE)
        cell_of = np.concatenate([(vectors[batch] @ centres.T).argmax(axis=1) for batch in batches])
        sizes = np.bincount(cell_of, minlength=len(centres))
        cells = cls(
            np.append(0, sizes[sizes > 0].cumsum()), entities[cell_of.argsort(kind="stable")]
        )
        return cells, centres[sizes > 0]
