"""The parser and the printer on the W3C suites."""

import pytest
from pyoxigraph import Store
from w3c import (
    EVALUATED_QUERIES,
    INVALID_QUERIES,
    INVALID_UPDATES,
    REFUSED_BY_OXIGRAPH,
    VALID_QUERIES,
    VALID_UPDATES,
    each,
    load_data,
    outcome,
)

from approxsparql.errors import QuerySyntaxError
from approxsparql.syntax.parser import parse_query, parse_update
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.scope import walk
from approxsparql.syntax.tree import Service


def test_the_manifests_are_read():
    assert len(VALID_QUERIES) > 900
    assert len(INVALID_QUERIES) > 160
    assert len(EVALUATED_QUERIES) > 560
    assert len(VALID_UPDATES) > 150
    assert len(INVALID_UPDATES) > 20


@each(VALID_QUERIES)
def test_a_valid_query_is_accepted_and_prints_back_to_its_tree(case):
    query = parse_query(case.text, case.iri)
    assert parse_query(to_sparql(query)) == query
    assert parse_query(to_sparql(query, query.prefixes)) == query


@each(INVALID_QUERIES)
def test_an_invalid_query_is_refused_with_a_position(case):
    with pytest.raises(QuerySyntaxError) as refusal:
        parse_query(case.text, case.iri)
    assert refusal.value.position is not None


@each(VALID_UPDATES)
def test_a_valid_update_is_accepted_and_prints_back_to_its_tree(case):
    update = parse_update(case.text, case.iri)
    assert parse_update(to_sparql(update)) == update
    assert parse_update(to_sparql(update, update.prefixes)) == update


@each(INVALID_UPDATES)
def test_an_invalid_update_is_refused_with_a_position(case):
    with pytest.raises(QuerySyntaxError) as refusal:
        parse_update(case.text, case.iri)
    assert refusal.value.position is not None


@each(EVALUATED_QUERIES, excused=REFUSED_BY_OXIGRAPH)
def test_the_printed_query_gives_what_the_original_gives(case):
    query = parse_query(case.text, case.iri)
    assert not any(isinstance(node, Service) for node in walk(query))

    store = load_data(case, Store())
    original = outcome(store, store.query(case.text, base_iri=case.iri), case.has_stable_order)
    assert outcome(store, store.query(to_sparql(query)), case.has_stable_order) == original
