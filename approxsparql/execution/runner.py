"""Run a plan: Oxigraph gets the query with its groups made plain, and the rows come best first."""

from dataclasses import replace
from math import prod
from typing import Any

import pyoxigraph as ox

from approxsparql.execution import notices
from approxsparql.execution.functions import ModelFunctions
from approxsparql.execution.groups import GroupRunner
from approxsparql.execution.inline import Binding
from approxsparql.execution.oxigraph import Oxigraph, number_in
from approxsparql.execution.profile import Profile
from approxsparql.execution.results import Result, Solutions
from approxsparql.model.model import Model
from approxsparql.planning.filters import is_random
from approxsparql.planning.plan import Plan
from approxsparql.planning.sites import Site
from approxsparql.syntax import tree
from approxsparql.syntax.rewriting import outline, with_children
from approxsparql.syntax.scope import in_scope, is_grouped
from approxsparql.syntax.tree import Group, Projection, Select

ScoredRows = list[tuple[float, Binding]]


def run(plan: Plan, store: ox.Store, model: Model | None, profile: Profile) -> Result:
    functions = ModelFunctions(model) if model and plan.calls_functions else None
    oxigraph = Oxigraph(store, plan.query, plan.unused_name, functions)
    groups = GroupRunner(plan, oxigraph, model, profile)
    query = plan.query
    if plan.groups and is_random(query.where):
        query = replace(query, where=_with_samples_drawn(query.where, oxigraph))
    if plan.groups and isinstance(query.form, Select) and not is_grouped(query):
        result: Result = _solutions(replace(plan, query=query), query.form, groups)
    else:
        result = oxigraph.run(groups.plain(query))
    found = [
        *notices.foreseeable(plan, store, model),
        *groups.notices,
        *(notices.about_functions(plan, functions) if functions else []),
    ]
    return replace(result, notices=tuple(dict.fromkeys(found)))


def _with_samples_drawn(node: tree.Element, oxigraph: Oxigraph) -> Any:
    """`{ SELECT ?s { P } ORDER BY RAND() LIMIT 9 }`  →  `VALUES ?s { … }`, so that a search and
    the final query are about the same nine."""
    if isinstance(node, Group | tree.Union | tree.Optional):
        return with_children(node, lambda child: _with_samples_drawn(child, oxigraph))
    is_plain = not any(isinstance(inner, tree.Approx) for inner in outline(node))
    if isinstance(node, tree.SubSelect) and is_plain and is_random(node):
        return oxigraph.inline.values(
            in_scope(node), oxigraph.select(in_scope(node), [node], False)
        )
    return node


def _solutions(plan: Plan, form: Select, groups: GroupRunner) -> Solutions:
    """Rule 7. Every group's score comes along in hidden columns, to order and to mark the rows.

    So DISTINCT must be applied again without them, and LIMIT and OFFSET have to wait for that.
    """
    query, shown = plan.query, in_scope(plan.query)
    asked = len(shown) - plan.adds_score
    columns = list(dict.fromkeys([*shown, *plan.scores]))

    places = [columns.index(score) for score in plan.scores]
    found = _rows(plan, form, columns, groups)
    rows = [(prod([number_in(row[p]) for p in places if row[p] is not None]), row) for row in found]
    if not query.order_by and places:
        rows.sort(key=lambda scored: (-scored[0], *(str(term or "") for term in scored[1][:asked])))
    if form.modifier:
        rows = _best_of_each(rows, asked)
    rows = rows[query.offset :][: query.limit]
    return Solutions(
        variables=tuple(variable.value for variable in shown),
        rows=[row[: len(shown)] for _, row in rows],
        likely=[score < 1 for score, _ in rows] if places else (),
        score_columns=tuple(variable.value for variable in shown if variable in plan.scores),
    )


def _rows(
    plan: Plan, form: Select, columns: list[ox.Variable], groups: GroupRunner
) -> list[Binding]:
    query, (group, *_), written = plan.query, plan.groups, form.projections or ()
    own = [*group.answers, group.score, *filter(None, [group.why])]
    alone = len(query.where.elements) == 1 and query.where.elements[0] is group.written
    if alone and group.answers and not query.order_by and set(columns) == set(own):
        places = [own.index(column) for column in columns]
        rows = groups.sole_group_rows(
            Site((query, query.where, group.written)), bool(form.modifier)
        )
        return rows if columns == own else [tuple(row[place] for place in places) for row in rows]
    form = replace(form, projections=(*written, *map(Projection, columns[len(written) :])))
    return groups.oxigraph.rows(groups.plain(replace(query, form=form, limit=None, offset=None)))


def _best_of_each(rows: ScoredRows, width: int) -> ScoredRows:
    """Of rows that agree in their first columns, the first with the best score stays in place."""
    best: dict[Binding, int] = {}
    for place, (score, row) in enumerate(rows):
        if score > rows[best.setdefault(row[:width], place)][0]:
            best[row[:width]] = place
    return [rows[place] for place in sorted(best.values())]
