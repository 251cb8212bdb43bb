"""Why a row is likely, when its query did not ask: ask again with WHY, and find the row."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any

from pyoxigraph import Variable

from approxsparql.database import Database
from approxsparql.display.sheet import Cell, Wording
from approxsparql.errors import QueryError
from approxsparql.execution.results import Solutions
from approxsparql.syntax.rewriting import outline, with_children
from approxsparql.syntax.scope import in_scope, is_grouped, walk
from approxsparql.syntax.tree import Approx, Projection, Query, Select


def reasons_for(database: Database, query: Query, shown: Solutions, place: int) -> Cell:
    asking = _asking_why(replace(query, limit=None, offset=None), _unused_variables(query))
    again = database.query(asking)
    assert isinstance(again, Solutions)
    whys, wanted = _whys(asking), shown[place].to_dict()
    equals = [
        row
        for row, likely in zip(again, again.likely, strict=True)
        if likely and all(row[name] == term for name, term in wanted.items())
    ]
    if not equals:
        raise QueryError("this row did not come again: the graph has changed, or its values vary")
    # Rows that look the same may each have reasons of their own.
    row = equals[min(shown.rows[:place].count(shown.rows[place]), len(equals) - 1)]
    reasons = [term for why in whys if (term := row[why]) is not None]
    wording = Wording(set(reasons), again)
    return [line for term in reasons for line in wording.in_full(term)]


def _asking_why(node: Any, unused: Iterator[Variable]) -> Any:
    """`SELECT ?x { APPROX { P } }`  →  `SELECT ?x ?why { APPROX WHY ?why { P } }`"""
    node = with_children(node, lambda child: _asking_why(child, unused))
    match node:
        case Approx(_, options) if options.why is None:
            return replace(node, options=replace(options, why=next(unused)))
        case Query(Select(tuple(columns)) as form) if not is_grouped(node):
            hidden = set(in_scope(node.where)).difference(in_scope(node))
            added = (Projection(why) for why in _whys(node) if why in hidden)
            return replace(node, form=replace(form, projections=(*columns, *added)))
    return node


def _whys(query: Query) -> list[Variable]:
    groups = (node for node in outline(query) if isinstance(node, Approx))
    return list(dict.fromkeys(filter(None, (group.options.why for group in groups))))


def _unused_variables(query: Query) -> Iterator[Variable]:
    used = {node for node in walk(query) if isinstance(node, Variable)}
    return (variable for n in count() if (variable := Variable(f"why{n}")) not in used)
