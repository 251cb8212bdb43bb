"""The entities nearest to a query vector."""

import errno
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import hnswlib
import numpy as np

from approxsparql.scoring.arrays import Floats, Ints

LINKS_PER_ENTITY = 24
BUILD_BREADTH = 128
SEARCH_BREADTH = 400  # a look-up for more entities than this widens by itself
_ADDED_AT_ONCE = 2_000  # Ctrl-C has to wait for so many


@dataclass(frozen=True)
class Ranker:
    """An HNSW index (Malkov and Yashunin, 2018) of unit vectors."""

    index: hnswlib.Index
    unindexed: Floats | None = None  # of the entities after the index's, which are scanned

    def __post_init__(self) -> None:
        self.index.set_ef(SEARCH_BREADTH)

    @classmethod
    def of(cls, vectors: Floats, seed: int) -> Self:
        index = hnswlib.Index("ip", vectors.shape[1])
        index.init_index(len(vectors), LINKS_PER_ENTITY, BUILD_BREADTH, seed)
        for first in range(0, len(vectors), _ADDED_AT_ONCE):
            batch = vectors[first : first + _ADDED_AT_ONCE]
            index.add_items(batch, num_threads=1)  # threads would make the index differ by run
        return cls(index)

    @classmethod
    def load(cls, path: Path, width: int) -> Self:
        index = hnswlib.Index("ip", width)
        index.load_index(str(path))
        return cls(index)

    def save(self, path: Path) -> None:
        self.index.save_index(str(path))
        if path.stat().st_size != self.index.index_file_size():  # hnswlib ignores a failed write
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def nearest(self, vector: Floats, count: int) -> Ints:
        entities, distances = self._looked_up(vector, min(count, self.index.element_count))
        if self.unindexed is None:
            return entities
        entities = np.append(entities, self.index.element_count + np.arange(len(self.unindexed)))
        distances = np.append(distances, 1 - self.unindexed @ vector)
        return entities[distances.argsort(kind="stable")[:count]]

    def _looked_up(self, vector: Floats, count: int) -> tuple[Ints, Floats]:
        while count:
            try:
                entities, distances = self.index.knn_query(vector, count, num_threads=1)
                return np.asarray(entities[0], np.int64), distances[0]
            except RuntimeError:  # fewer than that are reachable, as among many equal vectors
                count //= 2
        return np.empty(0, np.int64), np.empty(0)
