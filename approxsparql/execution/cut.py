"""Rule 5: the best TOP rows for each key, among those that survive the rest of the scope."""

from collections.abc import Callable
from typing import Self

import numpy as np

from approxsparql.execution.likely import OWNER, Ranking
from approxsparql.inference.table import Table
from approxsparql.planning.plan import GroupPlan
from approxsparql.records import record
from approxsparql.scoring.arrays import Ints, Mask

Trial = Callable[[Table], list[int]]  # the places of the rows that survive

FEWEST_TRIED = 32  # at a time


@record
class Cut:
    rows: Table
    left_out: bool  # whether more rows than TOP are known to survive
    fell_short: bool  # whether a limit of the search may have cost a row

    @classmethod
    def of(cls, group: GroupPlan, ranking: Ranking, trial: Trial | None) -> Self:
        rows, top = ranking.rows, np.inf if group.top is None else group.top
        places = rows.places([OWNER])
        within_depth = places < ranking.depth
        survivors, places = rows[within_depth], places[within_depth]
        if trial:
            survivors = survivors[_survive(group, survivors, places, trial)]
            places = survivors.places([OWNER])
        kept = survivors[places < top]

        owners = rows.columns[OWNER]
        wants_more = np.bincount(kept.columns[OWNER], minlength=owners.max(initial=0) + 1) < top
        good_enough = group.minimum if wants_more.any() else kept.chances[-1]
        fell_short = wants_more[owners[~within_depth]].any() or rows.lost > good_enough
        return cls(kept, len(kept) < len(survivors), bool(fell_short))


def _survive(group: GroupPlan, rows: Table, places: Ints, trial: Trial) -> Mask:
    """Try ever more of each owner's rows, best first, until enough of them have survived."""
    owners = rows.columns[OWNER]
    sizes = np.bincount(owners)
    wanted = len(rows) if group.wanted is None else group.wanted
    # Where all of an owner's rows may stay, the final query can do the rejecting. It has no late
    # filters though, and reasons are dear.
    settled = sizes[owners] <= (len(rows) if group.top is None else group.top)
    survived = settled & (group.why is None and not group.late_filters)
    tried, depth = survived.copy(), max(2 * wanted, FEWEST_TRIED // max(1, len(sizes)))
    while True:
        needy = np.bincount(owners[survived], minlength=len(sizes)) < wanted
        due = np.flatnonzero(~tried & needy[owners] & (places < depth))
        if not len(due):
            return survived
        passed = trial(rows[due])
        tried[due], survived[due[passed]] = True, True
        depth *= 5
