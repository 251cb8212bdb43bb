"""Replace some entities' rows in a table that keeps each entity's entries side by side."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from approxsparql.model.multimap import spread
from approxsparql.scoring.arrays import Ints


class Splice:
    """The entries of `entities` give way to those of the `rows` of another table.

    Both come in order, and each table is given by its offsets. Entities past the first are added.
    """

    def __init__(self, offsets: Ints, entities: Ints, other_offsets: Ints, rows: Ints) -> None:
        sizes = np.zeros(max(len(offsets) - 1, entities.max(initial=-1) + 1), np.int64)
        sizes[: len(offsets) - 1] = np.diff(offsets)
        self._stays = np.ones(offsets[-1], bool)
        self._stays[spread(offsets.take(entities, mode="clip"), sizes[entities])[1]] = False

        sizes[entities] = other_offsets[rows + 1] - other_offsets[rows]
        self.offsets = np.append(0, sizes.cumsum())
        self._taken = spread(other_offsets[rows], sizes[entities])[1]
        self._places = spread(self.offsets[entities], sizes[entities])[1]
        self._stayed = np.ones(self.offsets[-1], bool)
        self._stayed[self._places] = False

    def column(self, entries: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
        spliced = np.empty(len(self._stayed), entries.dtype)
        spliced[self._stayed] = entries[self._stays]
        spliced[self._places] = others[self._taken]
        return spliced
