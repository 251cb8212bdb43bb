"""Each W3C query gives what Oxigraph gives: through the library, and within `APPROX TOP 0`."""

from collections import Counter
from dataclasses import replace

from pyoxigraph import Quad, Store
from updating import filled
from w3c import EVALUATED_QUERIES, REFUSED_BY_OXIGRAPH, canonical, comparable_rows, each, load_data

import approxsparql
from approxsparql.syntax.parser import parse_query
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.scope import is_grouped
from approxsparql.syntax.tree import Approx, ApproxOptions, Ask, Group, Select


def answers(case, rewrite):
    """The query, and the answers of Oxigraph and of the library from one and the same store."""
    database, query = approxsparql.open(), parse_query(case.text, case.iri)
    filled(database.storage, load_data(case, Store()))
    with database.storage.reading() as snapshot:
        store = snapshot.store
    original = store.query(case.text, base_iri=case.iri)
    return query, store, original, database.query(rewrite(query), base_iri=case.iri)


def assert_same(query, store, original, ours, ordered, extra=()):
    if isinstance(query.form, Ask):
        assert bool(ours) == bool(original)
    elif not isinstance(query.form, Select):
        assert canonical(Quad(*t) for t in ours) == canonical(Quad(*t) for t in original)
    else:
        columns = [variable.value for variable in original.variables]
        assert list(ours.variables) == [*columns, *extra]
        theirs = comparable_rows(store, original)
        mine = comparable_rows(store, (row[: len(columns)] for row in ours.rows))
        assert mine == theirs if ordered else Counter(mine) == Counter(theirs)


@each(EVALUATED_QUERIES, REFUSED_BY_OXIGRAPH)
def test_as_written(case):
    assert_same(*answers(case, lambda _: case.text), ordered=case.has_stable_order)


@each(EVALUATED_QUERIES, REFUSED_BY_OXIGRAPH)
def test_within_approx_top_0(case):
    def wrapped(query):
        return to_sparql(replace(query, where=Group((Approx(query.where, ApproxOptions(top=0)),))))

    query, store, original, ours = answers(case, wrapped)
    is_scored = isinstance(query.form, Select) and not is_grouped(query)
    assert_same(query, store, original, ours, bool(query.order_by), ["score"] * is_scored)
    assert not is_scored or all(row["score"].value == "1" for row in ours)
