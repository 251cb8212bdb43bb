"""Rule 5: the best TOP rows for each key, among those that survive the rest of the scope."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from approxsparql.execution.likely import Ranking
from approxsparql.inference.table import Table
from approxsparql.planning.plan import GroupPlan
from approxsparql.scoring.arrays import Ints, Mask

Trial = Callable[[Table], list[int]]  # the places of the rows that survive

FEWEST_TRIED = 32  # at a time


@dataclass(frozen=True)
class Cut:
    rows: Table
    left_out: bool  # whether more rows than TOP are known to survive
    fell_short: bool  # whether a limit of the search may have cost a row

    @classmethod
    def of(cls, group: GroupPlan, ranking: Ranking, trial: Trial | None) -> Self:
        rows, keys = ranking.rows, [key.value for key in group.keys]
        (_, owners), places = rows.groups(keys), rows.places(keys)
        sizes = np.bincount(owners)
        top, wanted = (len(rows) + 1 if n is None else n for n in (group.top, group.wanted))
        alive = places < ranking.depth
        if trial:
            # Where all of a key's rows may stay, the final query can do the rejecting.
            is_dear = bool(group.why or group.late_filters)
            doubtful = alive & (is_dear | (sizes[owners] > top))
            alive &= ~doubtful
            alive |= _first_survivors(rows, doubtful, owners, places, wanted, trial)
        survivors = rows[alive]
        kept = survivors[survivors.places(keys) < top]
        is_short = np.bincount(owners[alive], minlength=len(sizes)) < top
        good_enough = kept.chances[-1] if len(kept) and not is_short.any() else group.minimum
        starved = (is_short & (sizes > ranking.depth)).any()
        return cls(kept, len(kept) < len(survivors), bool(starved or rows.lost > good_enough))


def _first_survivors(
    rows: Table, untried: Mask, owners: Ints, places: Ints, wanted: int, trial: Trial
) -> Mask:
    """Try ever more of each owner's rows, best first, until enough of them have survived."""
    survived, owner_count = np.zeros_like(untried), owners.max(initial=0) + 1
    depth = max(2 * wanted, FEWEST_TRIED // owner_count)
    while True:
        needy = np.bincount(owners[survived], minlength=owner_count) < wanted
        due = np.flatnonzero(untried & needy[owners] & (places < depth))
        if not len(due):
            return survived
        untried[due], survived[due[trial(rows[due])]] = False, True
        depth *= 5
