import pytest
from pyoxigraph import NamedNode, Variable

from approxsparql.errors import Position
from approxsparql.syntax.parser import parse_query
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.scope import walk
from approxsparql.syntax.tree import Approx, ApproxOptions, Function, Group, Triple

S, P, OBJECT, V, W = map(Variable, "spovw")
PATTERN = Group((Triple(S, P, OBJECT),))


@pytest.mark.parametrize(
    ("written", "options"),
    [
        ("", ApproxOptions()),
        ("TOP 0", ApproxOptions(top=0)),
        ("top all", ApproxOptions(top="ALL")),
        ("TOP 3 PER ?s $p", ApproxOptions(top=3, per=(S, P))),
        ("MIN 0", ApproxOptions(minimum=0.0)),
        ("MIN 1", ApproxOptions(minimum=1.0)),
        ("MIN .25", ApproxOptions(minimum=0.25)),
        ("MIN 1e-7", ApproxOptions(minimum=1e-7)),
        (
            "Method mpqe WHY ?w TOP 2 PER ?s SCORE ?v MIN 0.5",
            ApproxOptions(top=2, per=(S,), minimum=0.5, score=V, why=W, method="MPQE"),
        ),
    ],
)
def test_options(written, options):
    query = parse_query(f"SELECT * WHERE APPROX {written} {{ ?s ?p ?o }}")
    assert query.where == Group((Approx(PATTERN, options),))
    assert parse_query(to_sparql(query)) == query


@pytest.mark.parametrize(
    "query",
    [
        "SELECT ?s %s",
        "ASK %s",
        "DESCRIBE ?s %s",
        "CONSTRUCT { ?s ?p ?o } WHERE %s",
        "ASK { OPTIONAL %s }",
        "ASK { MINUS %s }",
        "ASK { GRAPH ?g %s }",
        "ASK { FILTER NOT EXISTS %s }",
        "ASK { %s UNION {} }",
        "ASK { {} UNION %s }",
        "ASK { SELECT ?s WHERE %s }",
    ],
)
def test_approx_stands_wherever_a_group_may(query):
    bare = parse_query(query % "APPROX TOP 1 { ?s ?p ?o }")
    assert bare == parse_query(query % "{ APPROX TOP 1 { ?s ?p ?o } }")
    assert Approx(PATTERN, ApproxOptions(top=1)) in walk(bare)


@pytest.mark.parametrize("separator", [" ", " . ", " ; "])
def test_approx_among_triples_is_an_element_of_their_group(separator):
    query = parse_query(f"ASK {{ ?s ?p ?o{separator}approx {{ ?s ?p ?o }} ?s ?p ?o }}")
    assert query.where.elements == (*PATTERN.elements, Approx(PATTERN), *PATTERN.elements)


@pytest.mark.parametrize(
    ("service", "options"),
    [
        ("<urn:approxsparql:approx>", ""),
        ("SILENT approx:approx", ""),
        (r"approx:approx\?top\=all", "TOP ALL"),
        ("<urn:approxsparql:approx?top=5&score=v>", "TOP 5 SCORE ?v"),
        ("<urn:approxsparql:approx?per=s,p&top=2&per=o,s>", "TOP 2 PER ?s ?p ?o"),
        ("<urn:approxsparql:approx?MIN=1e-3&why=%3Fw&method=mpqe>", "MIN .001 WHY ?w METHOD MPQE"),
    ],
)
def test_the_service_spelling_gives_the_same_tree(service, options):
    query = parse_query(f"ASK {{ SERVICE {service} {{ ?s ?p ?o }} }}")
    assert query == parse_query(f"ASK {{ APPROX {options} {{ ?s ?p ?o }} }}")


@pytest.mark.parametrize(
    "query",
    [
        "ASK { ?x a ?s %s }",
        "ASK { ?x a ?s OPTIONAL %s }",
        "ASK { GRAPH ?x %s }",
        "ASK { %s } VALUES ?x { 1 }",
    ],
)
def test_per_may_list_a_variable_from_outside_the_group(query):
    approx = Approx(PATTERN, ApproxOptions(top=1, per=(Variable("x"),)))
    assert approx in walk(parse_query(query % "APPROX TOP 1 PER ?x { ?s ?p ?o }"))


def test_construct_where_approx_takes_its_template_from_the_pattern():
    assert parse_query("CONSTRUCT WHERE APPROX MIN 0.1 { ?s ?p ?o }") == parse_query(
        "CONSTRUCT { ?s ?p ?o } WHERE APPROX MIN 0.1 { ?s ?p ?o }"
    )


def test_keywords_stay_ordinary_names():
    query = parse_query("PREFIX top: <urn:t:> ASK { ?score approx:x top:min ; approx:y ?approx }")
    assert query.where.elements == (
        Triple(Variable("score"), NamedNode("urn:approxsparql:x"), NamedNode("urn:t:min")),
        Triple(Variable("score"), NamedNode("urn:approxsparql:y"), Variable("approx")),
    )


@pytest.mark.parametrize(
    ("prologue", "iri"),
    [("", "urn:approxsparql:similarity"), ("PREFIX approx: <urn:mine:>", "urn:mine:similarity")],
)
def test_the_approx_prefix_is_predeclared_unless_declared(prologue, iri):
    query = parse_query(f"{prologue}\nASK {{ FILTER(approx:similarity(?a, ?b) > 0) }}")
    (function,) = (node for node in walk(query) if isinstance(node, Function))
    assert (function.iri.value, function.position) == (iri, Position(2, 14))


def test_the_implicit_score_may_be_filtered_and_aggregated():
    query = parse_query("SELECT (SUM(?score) AS ?v) { APPROX { ?s ?p ?o } FILTER(?score < 1) }")
    assert query.form.projections[0].variable == V
