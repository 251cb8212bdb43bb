"""Look up many integer keys at once, each with any number of entries."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from approxsparql.scoring.arrays import Ints

_PAST_EVERY_KEY = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Multimap:
    """An index over entries sorted by key. The entries' values lie in arrays of the caller's."""

    keys: Ints  # distinct, ascending and closed by a sentinel, so that no search falls off the end
    starts: Ints  # the entries of keys[i] are starts[i]:starts[i + 1]

    @classmethod
    def of(cls, sorted_keys: Ints) -> Self:
        firsts = np.flatnonzero(np.diff(sorted_keys, prepend=-1))
        keys = np.append(sorted_keys[firsts].astype(np.int64), _PAST_EVERY_KEY)
        return cls(keys, np.append(firsts, [len(sorted_keys)] * 2))

    def spans(self, keys: Ints) -> tuple[Ints, Ints]:
        """Where each key's entries start, and how many there are."""
        slots = self.keys.searchsorted(keys)
        starts = self.starts[slots]
        return starts, (self.starts[slots + 1] - starts) * (self.keys[slots] == keys)

    def find(self, keys: Ints) -> tuple[Ints, Ints]:
        """For every entry under these keys: which of them it belongs to, and its position."""
        return spread(*self.spans(keys))


def spread(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Enumerate ranges: starts [7, 3] and counts [2, 1] give owners [0, 0, 1] and [7, 8, 3]."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, (starts - counts.cumsum() + counts)[owners] + np.arange(len(owners))


def places_in_runs(sorted_keys: Ints) -> Ints:
    """Count from 0 within each run of equal keys: [4, 4, 9] gives [0, 1, 0]."""
    return np.arange(len(sorted_keys)) - sorted_keys.searchsorted(sorted_keys)


def totals_in_runs(sorted_keys: Ints, amounts: Ints) -> Ints:
    """Running totals within each run of equal keys: [4, 4, 9] and [1, 2, 5] give [1, 3, 5]."""
    totals = amounts.cumsum()
    return totals - (totals - amounts)[sorted_keys.searchsorted(sorted_keys)]
