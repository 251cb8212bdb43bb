"""Values that are given beside a query."""

import pytest
from graphs import ODD_LABEL, PREFIX, PROJECTS, trained
from pyoxigraph import BlankNode, Literal, NamedNode, Triple, Variable

from approxsparql.errors import QueryError

ALICE = NamedNode("http://example.org/Alice")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?p { APPROX { ?who :worksOn ?p } }",
        "SELECT ?t { APPROX { ?who :worksOn/:relatedTo ?t } }",
        "SELECT ?x { APPROX { ?who :colleagueOf ?x FILTER(?x != ?who) } }",
        "SELECT ?p { ?p a :Project FILTER EXISTS { APPROX MIN 0.3 { ?who :worksOn ?p } } }",
        "SELECT ?p { { SELECT ?p { ?who :worksOn ?p } } }",
        "SELECT ?p { ?x :worksOn ?p } GROUP BY ?p HAVING (MIN(?x) = ?who)",
        "SELECT (approx:similarity(?who, :Bob) AS ?alike) {}",
        "CONSTRUCT { ?who :might ?p } WHERE { APPROX { ?who :worksOn ?p } }",
        "DESCRIBE ?who",
    ],
)
def test_a_value_acts_as_if_it_were_written_there(projects, query):
    expected = list(projects.query(PREFIX + query.replace("?who", ":Alice")))
    assert expected
    assert list(projects.query(PREFIX + query, bindings={"who": ALICE})) == expected


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("SELECT * { ?who :worksOn ?p }", 1),
        ("SELECT * { APPROX TOP 1 PER ?who { ?who :worksOn ?p } }", 2),
        ("SELECT ?who (COUNT(*) AS ?n) { ?who ?p ?o } GROUP BY ?who", 1),
        ("SELECT ?who { FILTER(BOUND(?who)) }", 1),
        ("SELECT ?who { VALUES ?who { :Alice :Bob } }", 1),
        ("SELECT ?who { ?who a :Person } VALUES ?who { :Bob }", 0),
        ("SELECT ?who { ?who a :Person MINUS { ?who :worksOn ?p } }", 0),
        ("SELECT ?who { ?who a :Person MINUS { ?other :worksOn ?p } }", 1),
    ],
)
def test_the_variable_keeps_its_value_wherever_it_is_used(projects, query, count):
    rows = projects.query(PREFIX + query, bindings={Variable("who"): ALICE})
    assert [row["who"] for row in rows] == [ALICE] * count


@pytest.mark.parametrize(
    "value", [Literal(ODD_LABEL), Literal(-1), BlankNode("b"), Triple(BlankNode(), ALICE, ALICE)]
)
def test_any_term_may_stand_in_any_place(projects, value):
    query = "SELECT ?v (COALESCE(?v) AS ?w) { OPTIONAL { GRAPH ?v { ?v ?v ?v } } }"
    assert projects.query(query, bindings={"?v": value}).rows == [(value, value)]


def test_a_blank_node_gets_the_guesses_that_its_iri_would(tmp_path):
    (tmp_path / "graph.ttl").write_text(PROJECTS.read_text().replace(":Alice", "_:Alice"))
    database = trained(tmp_path / "graph.ttl")
    ((alice,),) = database.query("SELECT ?who { ?who ?p 'Alice' }")
    query = PREFIX + "SELECT ?p {{ {} APPROX TOP 2 {{ ?who :worksOn ?p }} }}"
    rows = database.query(query.format(""), bindings={"who": alice}).rows
    assert len(rows) == 3
    assert rows == database.query(query.format("?who ?label 'Alice'")).rows

    removal = database.update("DELETE WHERE { ?who ?p ?o }", bindings={"who": alice}, dry_run=True)
    assert {quad.subject for quad in removal.removed_quads} == {alice}


def test_a_value_adds_no_column(projects):
    query = "SELECT * { ?s ?p 'Bob' FILTER NOT EXISTS { ?s ?q ?v } }"
    assert projects.query(query, bindings={"v": BlankNode()}).variables == ("p", "s")


@pytest.mark.parametrize(
    ("query", "bindings", "message"),
    [
        ("ASK { BIND(1 AS ?x) }", {"x": ALICE}, "computes it"),
        ("ASK { APPROX SCORE ?x { ?s ?p ?o } }", {"x": ALICE}, "computes it"),
        ("ASK {}", {"x": "Alice"}, "RDF term"),
        ("ASK {}", {"x y": ALICE}, "variable's name"),
    ],
)
def test_refusals(projects, query, bindings, message):
    with pytest.raises(QueryError, match=message):
        projects.query(query, bindings=bindings)
