"""The entities nearest to a query vector."""

import errno
import os
from pathlib import Path
from typing import Self

import hnswlib
import numpy as np

from approxsparql.model.cells import Cells
from approxsparql.model.multimap import spread
from approxsparql.records import record
from approxsparql.scoring.arrays import Floats, Ints

LINKS_PER_CELL = 24
BUILD_BREADTH = 128
SEARCH_BREADTH = 100  # cells; a look-up for more entities than this takes as many cells
ENOUGH_SCANNED, SCANNED_PER_RESULT = 6_000, 10  # entities; whichever allows more
_ADDED_AT_ONCE = 2_000  # Ctrl-C has to wait for so many


@record
class Ranker:
    """An HNSW index (Malkov and Yashunin, 2018) finds the nearest cells, which are then scanned.

    hnswlib reads a whole index into memory. One of cells stays small, however large the graph.
    """

    index: hnswlib.Index  # of the cells' centres
    cells: Cells
    vectors: Floats  # the last ones may be new, and in no cell: those are always scanned

    def __post_init__(self) -> None:
        self.index.set_ef(SEARCH_BREADTH)

    @classmethod
    def of(cls, vectors: Floats, degrees: Ints, seed: int) -> Self:
        cells, centres = Cells.around_centres(vectors, degrees, seed)
        index = hnswlib.Index("ip", centres.shape[1])
        index.init_index(len(centres), LINKS_PER_CELL, BUILD_BREADTH, seed)
        for first in range(0, len(centres), _ADDED_AT_ONCE):
            batch = centres[first : first + _ADDED_AT_ONCE]
            index.add_items(batch, num_threads=1)  # threads would make the index differ by run
        return cls(index, cells, vectors)

    @classmethod
    def load(cls, path: Path, cells: Cells, vectors: Floats) -> Self:
        index = hnswlib.Index("ip", vectors.shape[1])
        index.load_index(str(path))
        return cls(index, cells, vectors)

    def save(self, path: Path) -> None:
        """Only the index."""
        self.index.save_index(str(path))
        if path.stat().st_size != self.index.index_file_size():  # hnswlib ignores a failed write
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def nearest(self, vector: Floats, count: int) -> Ints:
        """Best first."""
        offsets, members = self.cells.offsets, self.cells.members
        cells = self._nearest_cells(vector, min(max(count, SEARCH_BREADTH), len(offsets) - 1))
        starts = offsets[cells]
        sizes = offsets[cells + 1] - starts
        enough = 1 + sizes.cumsum().searchsorted(max(ENOUGH_SCANNED, SCANNED_PER_RESULT * count))
        entities = members[spread(starts[:enough], sizes[:enough])[1]]
        if len(self.vectors) > len(members):
            entities = np.append(entities, np.arange(len(members), len(self.vectors)))
        distances = self.vectors.take(entities, axis=0) @ -vector
        return entities[distances.argsort()[:count]]

    def _nearest_cells(self, vector: Floats, count: int) -> Ints:
        while count:
            try:
                return np.asarray(
                    self.index.knn_query(vector, count, num_threads=1)[0][0], np.int64
                )
            except RuntimeError:  # fewer than that are reachable, as among many equal vectors
                count //= 2
        return np.empty(0, np.int64)
