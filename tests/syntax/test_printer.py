import pytest
from pyoxigraph import Literal, NamedNode, RdfFormat, Store, Variable

from approxsparql.syntax.parser import parse_query
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.tree import Group, Query, Select, SubSelect, Triple, Values

PREFIXES = {"": "http://example.org/", "xsd": "http://www.w3.org/2001/XMLSchema#"}
X, Y = Variable("x"), Variable("y")

DATA = """
@prefix : <http://example.org/> .
:a :p :b, :c, :d ; :q :b, :c ; :list (:b :c), (:c :d), (:d :b) .
:b :p :a, :c, :d ; :q :a, :d .
:c :p :a, :b ; :q :b, :c, :d .
:a :p :b ~ :r {| :q :c, :d |} .
"""


@pytest.fixture(scope="module")
def store():
    store = Store()
    store.load(DATA, RdfFormat.TURTLE)
    return store


@pytest.mark.parametrize(
    "pattern",
    [
        "?s a :C . ?s :p 1.50 . ?s :p 1e0 . ?s :p true",
        '?s :p "-1"^^xsd:integer . ?s :p "1"^^xsd:double . ?s :p "a"@en . ?s :p "\\n"',
        "?s :a|:b/^:c* ?o . ?s (:a|:b)/(:c/:d)+ ?o . ?s (^:a)?|^(^:b)|!(:c|^:d) ?o",
        "?s :p <http://example.org/a/b.>",
        "FILTER(!BOUND(?x) || ?x - -1 * (2 + 3) NOT IN (:f(1, -2), STR(?y)))",
        "FILTER NOT EXISTS { } FILTER(!EXISTS { })",
        "OPTIONAL { SELECT DISTINCT ?x WHERE { } ORDER BY DESC(?x) ?y (?x + 1) LIMIT 0 OFFSET 0 }",
        'SELECT (GROUP_CONCAT(DISTINCT ?x; SEPARATOR="") AS ?y) WHERE { } HAVING (COUNT(*) > 1)',
        "VALUES (?x ?y) { (UNDEF :a) } VALUES () { () } VALUES (?x) { }",
        '?s :p <<( _:a a <<( ?s ?p "a"@ar--rtl )>> )>> . VALUES (?x) { (<<( :a :p 1 )>>) }',
        "LATERAL { FILTER(!!ISTRIPLE(<<( ?s :p 1 )>>)) }",
        "APPROX TOP 0 PER ?x MIN 0.0 SCORE ?s WHY ?w METHOD MPQE { ?x a :C }",
    ],
)
def test_a_pattern_in_the_printer_s_own_style_prints_as_written(pattern):
    written = f"{{ {pattern} }}"
    assert to_sparql(parse_query(f"ASK {written}", prefixes=PREFIXES).where, PREFIXES) == written


@pytest.mark.parametrize(
    "text",
    [
        "SELECT * { ?a :p [ :q ?b ; :p [ :q ?c ] ], ?d ; :q ?e }",
        "SELECT * { [ :p ?a, ?b ] :q [ :p ?c ] }",
        "SELECT * { ?s :list ([ :p ?a ] [ :q ?b ]) ; :p/:q ?c }",
        "SELECT * { _:x :p ?a FILTER(?a != :a) _:x :q ?b }",
        "SELECT * { ?a :p ?b OPTIONAL { { ?b :q ?c FILTER(?a = :a) } } }",
        "SELECT (10-2-3 AS ?a) (2 -1*3 AS ?b) (- -1 AS ?c) (1--1 AS ?d) (8/2/2 AS ?e) {}",
        "SELECT (-9223372036854775808 AS ?a) ('-9223372036854775808'^^xsd:integer AS ?b) {}",
        "BASE <http://example.org/x/> SELECT (IRI('../y') AS ?a) (<../z> AS ?b) {}",
        r"SELECT ('\\u0041 \u0000 \" \r' AS ?a) {}",
        "SELECT * { ?o ^:p ?s ~ ?r {| :q ?a, ?b |} }",
        "SELECT * { <<?s?p?o~?r>> :q ?a }",
        "SELECT (?a<<urn:b> AS ?x) (?a<<<(:a :p -1)>> AS ?y) (<<(:a :p -1)>> AS ?z) {}",
        "SELECT * { ?a :q ?b LATERAL { SELECT ?b ?c { ?b :p ?c } ORDER BY ?c LIMIT 1 } }",
        "SELECT * { ?a :q ?b LATERAL { SELECT ?c { BIND(1 AS ?b) BIND(?b AS ?c) } } }",
        "SELECT (ADJUST('2020-01-01Z'^^xsd:date, 'PT1H'^^xsd:dayTimeDuration) AS ?a) {}",
        "SELECT (COUNT(DISTINCT ?o) AS ?o) { ?s ?p ?o }",
    ],
)
def test_the_printed_query_gives_the_same_rows_in_the_same_order(store, text):
    original = list(store.query(text, prefixes=PREFIXES))
    assert original
    assert list(store.query(to_sparql(parse_query(text, prefixes=PREFIXES)))) == original


def test_construct_where_may_hold_blank_nodes(store):
    query = parse_query("CONSTRUCT WHERE { [] :q ?o }", prefixes=PREFIXES)
    assert len(list(store.query(to_sparql(query)))) == 9


def test_a_shortened_query_declares_the_prefixes_that_it_uses():
    query = parse_query("ASK { ?s :p ?o }", prefixes=PREFIXES)
    assert to_sparql(query) == "ASK WHERE { ?s <http://example.org/p> ?o }"
    assert to_sparql(query, PREFIXES) == "PREFIX : <http://example.org/> ASK WHERE { ?s :p ?o }"


def test_a_whole_query_can_be_put_beside_other_elements(store):
    inner = parse_query("BASE <http://example.org/> SELECT ?x { ?x <list> [] } LIMIT 1")
    table = Values((Y,), ((NamedNode("http://example.org/b"),), (Literal(0.5),)))
    link = Triple(X, NamedNode("http://example.org/q"), Y)
    query = Query(Select(None), Group((link, SubSelect(inner), table)))
    rows = [(row[X].value, row[Y].value) for row in store.query(to_sparql(query))]
    assert rows == [("http://example.org/a", "http://example.org/b")]
