"""Run a plan: Oxigraph gets the query with its groups made plain, and the rows come best first."""

from dataclasses import replace
from math import prod

import pyoxigraph as ox

from approxsparql.execution.groups import GroupRunner, product_of
from approxsparql.execution.notices import unknown_terms
from approxsparql.execution.oxigraph import Binding, Oxigraph
from approxsparql.execution.results import Result, Solutions
from approxsparql.model.model import Model
from approxsparql.planning.plan import Plan
from approxsparql.planning.planner import SCORE
from approxsparql.syntax.scope import in_scope, is_grouped
from approxsparql.syntax.tree import Ask, OrderKey, Projection, Query, Select


def run(plan: Plan, store: ox.Store, model: Model | None) -> Result:
    oxigraph = Oxigraph(store, plan.query, plan.unused_name)
    groups = GroupRunner(plan, oxigraph, model)
    query = replace(plan.query, where=groups.plain_where())
    if isinstance(query.form, Select) and not is_grouped(query):
        result: Result = _scored_rows(plan, query, oxigraph)
    elif query.order_by or is_grouped(query) or isinstance(query.form, Ask):
        result = oxigraph.run(query)
    else:
        best_first = OrderKey(product_of(plan.groups), descending=True)
        result = oxigraph.run(replace(query, order_by=(best_first,)))
    notices = [*(unknown_terms(plan, store, model.vocabulary) if model else ()), *groups.notices]
    return replace(result, notices=tuple(dict.fromkeys(notices)))


def _scored_rows(plan: Plan, query: Query, oxigraph: Oxigraph) -> Solutions:
    """Rule 7. Every group's score comes along in hidden columns, to order and to mark the rows.

    So DISTINCT must be applied again without them, and LIMIT and OFFSET have to wait for that.
    """
    assert isinstance(query.form, Select) and query.form.projections is not None
    asked = in_scope(query)
    unnamed = any(group.written.options.score is None for group in plan.groups)
    shown = list(dict.fromkeys([*asked, *[SCORE] * unnamed]))
    columns = list(dict.fromkeys([*shown, *(group.score for group in plan.groups)]))
    projections = (*query.form.projections, *map(Projection, columns[len(asked) :]))
    form = replace(query.form, projections=projections)
    result = oxigraph.run(replace(query, form=form, limit=None, offset=None))
    assert isinstance(result, Solutions)

    places = [columns.index(group.score) for group in plan.groups]
    rows = [(prod([float(row[place].value) for place in places]), row) for row in result.rows]
    if not query.order_by:
        rows.sort(key=lambda scored: (-scored[0], *map(str, scored[1][: len(asked)])))
    if form.modifier:
        best: dict[Binding, tuple[float, Binding]] = {}
        for score, row in rows:
            if score > best.get(key := row[: len(asked)], (-1,))[0]:
                best[key] = score, row
        rows = [scored for scored in rows if best[scored[1][: len(asked)]][1] is scored[1]]
    rows = rows[query.offset :][: query.limit]
    scores = {SCORE if unnamed else None, *(group.score for group in plan.groups)}
    return Solutions(
        variables=tuple(variable.value for variable in shown),
        rows=[row[: len(shown)] for _, row in rows],
        likely=[score < 1 for score, _ in rows],
        score_columns=tuple(variable.value for variable in shown if variable in scores),
    )
