"""Look up many integer keys at once, each with any number of entries."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from approxsparql.records import record
from approxsparql.scoring.arrays import Ints, Mask

_PAST_EVERY_KEY = np.iinfo(np.int64).max
_MOST_BITS_PER_KEY = 256
_FEW_KEYS = 16  # for so few, a binary search takes less time than a bitmap's many calls


@record
class Multimap:
    """An index over entries sorted by key. The entries' values lie in arrays of the caller's."""

    keys: Ints  # distinct, ascending and closed by a sentinel, so that no search falls off the end
    starts: Ints  # the entries of keys[i] are starts[i]:starts[i + 1]

    @classmethod
    def of(cls, sorted_keys: Ints) -> Self:
        bounds = _bounds_of_runs(sorted_keys)
        keys = np.concatenate([sorted_keys[bounds[:-1]], [_PAST_EVERY_KEY]], dtype=np.int64)
        return cls(keys, np.concatenate([bounds, bounds[-1:]]))

    def spans(self, keys: Ints) -> tuple[Ints, Ints]:
        """Where each key's entries start, and how many there are."""
        return self.spans_of(*self.slots(keys))

    def spans_of(self, slots: Ints, ends: Ints) -> tuple[Ints, Ints]:
        starts = self.starts[slots]
        return starts, self.starts[ends] - starts

    def slots(self, keys: Ints) -> tuple[Ints, Ints]:
        """How many of the map's keys lie below each one, and how many up to and with it."""
        slots = self.keys.searchsorted(keys)
        return slots, slots + (self.keys[slots] == keys)

    def find(self, keys: Ints) -> tuple[Ints, Ints]:
        """For every entry under these keys: which of them it belongs to, and its position."""
        return spread(*self.spans(keys))


class DenseMultimap(Multimap):
    """For one that is asked often. Where keys lie close, it counts the bits of a bitmap
    (Jacobson, 1989), which reads two places in memory where a binary search reads twenty."""

    def slots(self, keys: Ints) -> tuple[Ints, Ints]:
        if keys.size <= _FEW_KEYS or self._bitmap is None:
            return super().slots(keys)
        (words, counts_before), places = self._bitmap, keys >> 6
        up_to_key = words.take(places, mode="clip") << (~keys & 63).astype(np.uint64)
        ends = counts_before.take(places, mode="clip") + np.bitwise_count(up_to_key)
        return ends - (up_to_key.view(np.int64) < 0), ends

    @cached_property
    def _bitmap(self) -> tuple[NDArray[np.uint64], Ints] | None:
        keys = self.keys[:-1]
        if not len(keys) or keys[-1] > _MOST_BITS_PER_KEY * len(keys):
            return None
        words = np.zeros(keys[-1] // 64 + 2, np.uint64)  # the last one is for all that lies beyond
        np.add.at(words, keys >> 6, (1 << (keys & 63)).view(np.uint64))
        counts = np.bitwise_count(words).astype(np.int64)
        return words, counts.cumsum() - counts


def spread(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Enumerate ranges: starts [7, 3] and counts [2, 1] give owners [0, 0, 1] and [7, 8, 3]."""
    owners = np.arange(len(counts)).repeat(counts)
    return owners, (starts - counts.cumsum() + counts)[owners] + np.arange(len(owners))


def ranges(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """The same, but with the place where each one begins in place of the owners: [0, 2]."""
    firsts = counts.cumsum() - counts
    positions = (starts - firsts).repeat(counts)
    positions += np.arange(len(positions))
    return firsts, positions


def runs(sorted_keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys, and how often each comes: [4, 4, 9] gives [4, 9] and [2, 1]."""
    bounds = _bounds_of_runs(sorted_keys)
    return sorted_keys[bounds[:-1]], bounds[1:] - bounds[:-1]


def _bounds_of_runs(sorted_keys: Ints) -> Ints:
    is_bound = np.empty(len(sorted_keys) + 1, bool)
    is_bound[0] = is_bound[-1] = True
    np.not_equal(sorted_keys[1:], sorted_keys[:-1], out=is_bound[1:-1])
    return is_bound.nonzero()[0]


def distinct(*parts: Ints) -> Ints:
    """The numbers in any of the parts, in order. `np.unique` takes several times as long."""
    numbers = np.concatenate(parts)
    numbers.sort()
    return numbers[_bounds_of_runs(numbers)[:-1]]


def grouped(keys: Ints) -> tuple[Ints, Ints]:
    """A place for each distinct key, in their order, and for each key the number of its group."""
    order = keys.argsort()
    bounds, groups = _bounds_of_runs(keys[order]), np.empty(len(keys), np.int64)
    groups[order] = np.arange(len(bounds) - 1).repeat(bounds[1:] - bounds[:-1])
    return order[bounds[:-1]], groups


def among(numbers: Ints, ordered: Ints) -> Mask:
    """Whether each number is one of the ordered ones. `np.isin` would sort both."""
    return np.append(ordered, -1)[ordered.searchsorted(numbers)] == numbers


def mask_of(numbers: Ints, size: int) -> Mask:
    mask = np.zeros(size, bool)
    mask[numbers] = True
    return mask


def places_in_runs(sorted_keys: Ints) -> Ints:
    """Count from 0 within each run of equal keys: [4, 4, 9] gives [0, 1, 0]."""
    return np.arange(len(sorted_keys)) - sorted_keys.searchsorted(sorted_keys)


def totals_in_runs(sorted_keys: Ints, amounts: Ints) -> Ints:
    """Running totals within each run of equal keys: [4, 4, 9] and [1, 2, 5] give [1, 3, 5]."""
    totals = amounts.cumsum()
    return totals - (totals - amounts)[sorted_keys.searchsorted(sorted_keys)]
