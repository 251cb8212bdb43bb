"""The scored rows of a group, best first."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from approxsparql.inference.pattern import Pattern
from approxsparql.inference.search import Search
from approxsparql.inference.table import Table
from approxsparql.inference.unverified import ranked_by_encoder
from approxsparql.model.model import Model
from approxsparql.scoring.probability import as_score


class Found(NamedTuple):
    rows: Table  # they include the exact rows, as if those were guesses
    notices: list[str]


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
    search = Search.for_top(model, frozenset(answers), top, filtered)
    tables, notices = [], []
    for pattern in alternatives:
        restrictions = (table.onto(pattern.variables) for table in allowed)
        pattern = replace(pattern, tables=(*pattern.tables, *restrictions))
        if verify:
            tables.append(search.run(pattern))
        else:
            table, ignored = ranked_by_encoder(search, pattern)
            tables.append(table)
            notices += ignored
    rows = tables[0] if len(tables) == 1 else Table.stacked(tables).onto(answers)
    rows = Table(rows.columns, as_score(rows.chances), max(rows.lost, search.cut_short))
    ties = [rows.columns[name] for name in reversed(answers) if name in rows.columns]
    return Found(rows[np.lexsort([*ties, -rows.chances])], notices)
