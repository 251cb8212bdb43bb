"""The scored rows of a group."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from approxsparql.inference.binder import Request
from approxsparql.inference.calibration import calibrated
from approxsparql.inference.pattern import Pattern
from approxsparql.inference.search import search
from approxsparql.inference.table import Table
from approxsparql.inference.threads import one_thread
from approxsparql.inference.unverified import ranked_by_encoder
from approxsparql.scoring.probability import as_score


@one_thread()
def scored_rows(
    request: Request, alternatives: Sequence[Pattern], allowed: Sequence[Table], verify: bool
) -> Table:
    """`allowed` restricts the answers. Exact rows are among the result, as if they were guesses."""
    tables = [Table.certain(dict.fromkeys(request.answers, np.empty(0, np.int64)), 0)]
    for pattern in alternatives:
        restrictions = (table.onto(pattern.variables) for table in allowed)
        pattern = replace(pattern, tables=(*pattern.tables, *restrictions))
        if verify:
            tables.append(calibrated(request, pattern, search(request, pattern)))
        else:
            tables.append(ranked_by_encoder(request, pattern))
    rows = Table.stacked(tables)
    if len(alternatives) > 1:
        rows = rows.onto(request.answers)
    lost = 1.0 if request.budget.exceeded else rows.lost
    return replace(rows, chances=as_score(rows.chances), lost=lost)
