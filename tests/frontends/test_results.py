"""The result objects, and that their output is Oxigraph's byte for byte."""

import pytest
from pyoxigraph import Literal, NamedNode, RdfFormat, Store, Variable

from approxsparql.errors import QueryError
from approxsparql.execution.results import (
    GRAPH_FORMATS,
    SOLUTION_FORMATS,
    Boolean,
    Solutions,
    Triples,
)

GRAPH = r"""
@prefix : <http://e.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:s :p :é, [], "", "a\t\"b\",\r\n<&>\\ \u001B\u2028😀", "hi"@en-GB, "hi"@ar--rtl, "x"^^:t,
    1, -1.5, 1e-9, true, "NaN"^^xsd:double, "one"^^xsd:integer, "2020-01-01"^^xsd:date,
    <<( _:a :p <<( :s :p "\t" )>> )>> .
"""


@pytest.fixture(scope="module")
def store():
    store = Store()
    store.load(GRAPH, RdfFormat.TURTLE)
    return store


@pytest.mark.parametrize("format", SOLUTION_FORMATS)
@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?o ?unbound ?s { ?s ?p ?o }",
        "SELECT ?unbound { ?s ?p ?o }",
        "SELECT ?é { FILTER(false) }",
        "SELECT * {}",
        "SELECT * { FILTER(false) }",
    ],
)
def test_solutions_are_written_as_oxigraph_writes_them(store, query, format):
    rows = store.query(query)
    solutions = Solutions(tuple(v.value for v in rows.variables), [tuple(row) for row in rows])
    expected = store.query(query).serialize(format=SOLUTION_FORMATS[format])
    assert solutions.serialize(format) == expected


@pytest.mark.parametrize("format", SOLUTION_FORMATS)
@pytest.mark.parametrize("query", ["ASK {}", "ASK { FILTER(false) }"])
def test_booleans_are_written_as_oxigraph_writes_them(store, query, format):
    answer = store.query(query)
    boolean = Boolean(bool(answer))
    assert bool(boolean) is bool(answer)
    assert boolean.serialize(format) == answer.serialize(format=SOLUTION_FORMATS[format])


@pytest.mark.parametrize("format", GRAPH_FORMATS)
def test_triples_are_written_as_oxigraph_writes_them(store, format):
    query = "CONSTRUCT WHERE { ?s ?p ?o }"
    if format in ("jsonld", "rdfxml"):  # for the triple term, and for the control character
        with pytest.raises(QueryError, match=f"can't be written as {format}"):
            Triples(list(store.query(query))).serialize(format)
        query = "CONSTRUCT { ?s ?p ?o } { ?s ?p ?o FILTER(isIRI(?o) || isNumeric(?o)) }"
    expected = store.query(query).serialize(format=GRAPH_FORMATS[format])
    assert Triples(list(store.query(query))).serialize(format) == expected


@pytest.mark.parametrize(
    ("result", "format", "message"),
    [
        (Solutions((), []), "turtle", "SELECT.*turtle: use json, csv, tsv or xml"),
        (Boolean(True), "ntriples", "ASK.*ntriples"),
        (Triples([]), "csv", "CONSTRUCT.*csv: use turtle, ntriples, rdfxml or jsonld"),
    ],
)
def test_a_format_must_fit_the_query_form(result, format, message):
    with pytest.raises(QueryError, match=message):
        result.serialize(format)


def test_a_row_is_read_by_name_variable_or_index():
    node = NamedNode("urn:a")
    solutions = Solutions(("a", "b"), [(node, None), (node, Literal(1))])
    first, second = solutions
    assert first["a"] == first[Variable("a")] == first[0] == node
    assert first["b"] is first["unknown"] is None
    assert tuple(second) == (node, Literal(1))
    assert list(solutions[1:]) == [second]
    assert len(solutions) == len({first, second, solutions[1]}) == 2
