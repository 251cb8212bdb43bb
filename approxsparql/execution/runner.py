"""Run a plan: Oxigraph gets the query with its groups made plain, and the rows come best first."""

from dataclasses import replace
from math import prod

import pyoxigraph as ox

from approxsparql.execution.groups import GroupRunner, product_of
from approxsparql.execution.notices import ignored_negations, unknown_terms
from approxsparql.execution.oxigraph import Binding, Oxigraph, number_in
from approxsparql.execution.results import Result, Solutions
from approxsparql.model.model import Model
from approxsparql.planning.plan import Plan
from approxsparql.planning.planner import SCORE
from approxsparql.syntax.scope import in_scope, is_grouped
from approxsparql.syntax.tree import Ask, OrderKey, Projection, Select

ScoredRows = list[tuple[float, Binding]]


def run(plan: Plan, store: ox.Store, model: Model | None) -> Result:
    groups = GroupRunner(plan, Oxigraph(store, plan.query, plan.unused_name), model)
    query = plan.query
    if isinstance(query.form, Select) and not is_grouped(query):
        result: Result = _solutions(plan, query.form, groups)
    else:
        if not (query.order_by or is_grouped(query) or isinstance(query.form, Ask)):
            query = replace(query, order_by=(OrderKey(product_of(plan.groups), descending=True),))
        result = groups.oxigraph.run(replace(query, where=groups.plain_where()))
    unknown = unknown_terms(plan, store, model.vocabulary) if model else []
    notices = [*unknown, *ignored_negations(plan), *groups.notices]
    return replace(result, notices=tuple(dict.fromkeys(notices)))


def _solutions(plan: Plan, form: Select, groups: GroupRunner) -> Solutions:
    """Rule 7. Every group's score comes along in hidden columns, to order and to mark the rows.

    So DISTINCT must be applied again without them, and LIMIT and OFFSET have to wait for that.
    """
    query, asked = plan.query, in_scope(plan.query)
    scores = [group.score for group in plan.groups]
    joint = [SCORE] * any(group.written.options.score is None for group in plan.groups)
    shown = list(dict.fromkeys([*asked, *joint]))
    columns = list(dict.fromkeys([*shown, *scores]))

    places = [columns.index(score) for score in scores]
    found = _rows(plan, form, columns, groups)
    rows = [(prod([number_in(row[place]) for place in places]), row) for row in found]
    if not query.order_by:
        rows.sort(
            key=lambda scored: (-scored[0], *(str(term or "") for term in scored[1][: len(asked)]))
        )
    if form.modifier:
        rows = _best_of_each(rows, len(asked))
    rows = rows[query.offset :][: query.limit]
    return Solutions(
        variables=tuple(variable.value for variable in shown),
        rows=[row[: len(shown)] for _, row in rows],
        likely=[score < 1 for score, _ in rows],
        score_columns=tuple(variable.value for variable in shown if variable in scores + joint),
    )


def _rows(
    plan: Plan, form: Select, columns: list[ox.Variable], groups: GroupRunner
) -> list[Binding]:
    query, (group, *_), written = plan.query, plan.groups, form.projections or ()
    own = [*group.answers, group.score]
    alone = len(query.where.elements) == 1 and not (query.order_by or query.values or query.dataset)
    if alone and group.answers and set(columns) == set(own):
        places = [own.index(column) for column in columns]
        rows = groups.sole_group_rows(distinct=bool(form.modifier))
        return rows if columns == own else [tuple(row[place] for place in places) for row in rows]
    form = replace(form, projections=(*written, *map(Projection, columns[len(written) :])))
    plain = replace(query, form=form, where=groups.plain_where(), limit=None, offset=None)
    return groups.oxigraph.rows(plain)


def _best_of_each(rows: ScoredRows, width: int) -> ScoredRows:
    """Of rows that agree in their first columns, the first with the best score stays in place."""
    best: dict[Binding, int] = {}
    for place, (score, row) in enumerate(rows):
        if score > rows[best.setdefault(row[:width], place)][0]:
            best[row[:width]] = place
    return [rows[place] for place in sorted(best.values())]
