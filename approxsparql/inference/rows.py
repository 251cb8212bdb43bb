"""The scored rows of a group, best first."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from approxsparql.inference.binder import Request
from approxsparql.inference.budget import Budget
from approxsparql.inference.pattern import Pattern
from approxsparql.inference.search import search
from approxsparql.inference.table import Table
from approxsparql.inference.threads import one_thread
from approxsparql.inference.unverified import limits_of_encoder, ranked_by_encoder
from approxsparql.model.model import Model
from approxsparql.scoring.probability import as_score


class Found(NamedTuple):
    rows: Table  # they include the exact rows, as if those were guesses
    notices: list[str]


@one_thread()
def likely_rows(
    model: Model,
    alternatives: Sequence[Pattern],
    allowed: Sequence[Table],
    answers: Sequence[str],
    top: int | None,
    filtered: bool,
    verify: bool,
) -> Found:
    """`allowed` restricts the answers. `filtered` says that something else will reject rows."""
    request = Request(model, frozenset(answers), Budget.for_top(top, filtered))
    tables, notices = [], []
    for pattern in alternatives:
        restrictions = (table.onto(pattern.variables) for table in allowed)
        pattern = replace(pattern, tables=(*pattern.tables, *restrictions))
        tables.append(search(request, pattern) if verify else ranked_by_encoder(request, pattern))
        notices += [] if verify else limits_of_encoder(request, pattern)
    rows = Table.stacked([Table.certain(dict.fromkeys(answers, np.empty(0, np.int64)), 0), *tables])
    rows = rows.onto(answers) if len(tables) > 1 else rows
    rows = Table(rows.columns, as_score(rows.chances), max(rows.lost, request.budget.exceeded))
    ties = [rows.columns[name] for name in reversed(answers)]
    return Found(rows[np.lexsort([*ties, -rows.chances])], notices)
