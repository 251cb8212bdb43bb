"""The scored rows of a group."""

from collections.abc import Sequence
from dataclasses import replace

from approxsparql.inference.binder import Request
from approxsparql.inference.calibration import calibrated
from approxsparql.inference.pattern import Pattern
from approxsparql.inference.search import search
from approxsparql.inference.table import Table
from approxsparql.inference.threads import one_thread
from approxsparql.inference.unverified import ranked_by_encoder
from approxsparql.scoring.probability import LEAST, as_score


@one_thread()
def scored_rows(request: Request, alternatives: Sequence[Pattern]) -> Table:
    """Exact rows are among the result, as if they were guesses."""
    tables = [Table.empty(request.answers)]
    for done, pattern in enumerate(alternatives):
        with request.budget.shared_by(len(alternatives) - done):
            if request.verified:
                tables.append(calibrated(request, pattern, search(request, pattern)))
            else:
                tables.append(ranked_by_encoder(request, pattern))
    rows = Table.stacked(tables)
    if len(alternatives) > 1:
        rows = rows.onto(request.answers)
    lost = 1.0 if request.budget.exceeded else max(rows.lost, LEAST * request.budget.may_fall_short)
    return replace(rows, chances=as_score(rows.chances), lost=lost)
