import pytest

from approxsparql.errors import QueryError
from approxsparql.planning.planner import plan_query
from approxsparql.syntax.parser import parse_query

OPTIONALS = " ".join(f"OPTIONAL {{ ?a :p{n} ?v{n} }} ?v{n} :q ?w ." for n in range(5))


@pytest.mark.parametrize(
    ("before", "culprit", "cause"),
    [
        ("{ APPROX { ", "GRAPH ?g { ?a :p ?b } } }", "name the graph"),
        ("{ GRAPH ?g { ", "APPROX { ?a :p ?b } } }", r"in place of \?g"),
        ("{ APPROX { ?a :p ?b ", "APPROX { ?b :q ?c } } }", "side by side"),
        ("{ APPROX { ?a :p ?b ", "SERVICE :remote { ?b :q ?c } } }", "out of the braces"),
        ("{ APPROX { ?a :p ?b ", "LATERAL { ?b :q ?c } } }", "out of the braces"),
        ("{ APPROX { { ", "SELECT ?a { ?a :p ?b } } } }", "sub-SELECT"),
        (f"{{ APPROX {{ ?a :p ?b {OPTIONALS} ", "OPTIONAL { ?a :r ?x } ?x :q ?w } }", "32"),
        ("{ SERVICE :remote { ", "APPROX { ?a :p ?b } } }", "remote SERVICE"),
        ("{ SERVICE :remote { FILTER(", "approx:similarity(?a, ?b)) } }", "remote SERVICE"),
        ("{ ?a :p ?b FILTER(", "approx:likeness(?a, ?b) > 0) }", r"approx:similarity\(\?a"),
        ("{ ?a :p ?b FILTER(", "approx:plausibility(?a, IF(1, ?b, ?b))) }", "takes 3"),
        ("{ ", "APPROX TOP 1 PER ?k { ?a :p ?b } BIND(STR(?a) AS ?k) }", r"PER \?k needs"),
        ("{ { ?a :p ?s } UNION { ", "APPROX SCORE ?s { ?a :q ?b } } }", r"binds \?s itself"),
        ("{ APPROX { ?a :p ?b ", "BIND(RAND() AS ?r) FILTER(?r < ?b) } }", "random"),
        ("{ ?a :p ?s ", "APPROX SCORE ?s { ?a :q ?b } }", r"binds \?s itself"),
        ("{ ?a :p ?w OPTIONAL { ", "APPROX WHY ?w { ?a :q ?b } } }", r"with WHY \?v"),
        ("{ ?a :p ?score FILTER EXISTS { ", "APPROX { ?a :q ?b } } }", r"SCORE \?v"),
        ("{ { ?a :p ?score } UNION { ", "APPROX { ?a :q ?b } } }", r"SCORE \?v"),
        ("{ ", "APPROX SCORE ?s { ?a :p ?b } APPROX SCORE ?s { ?b :q ?c } }", "itself"),
    ],
)
def test_a_refusal_names_its_cause_and_place(before, culprit, cause):
    with pytest.raises(QueryError, match=cause) as refusal:
        plan_query(parse_query(f"PREFIX : <urn:x:> SELECT *\n{before}{culprit}"))
    assert str(refusal.value).startswith(f"line 2, column {len(before) + 1}:")


def test_ordinary_names_stay_ordinary():
    query = "PREFIX approx: <urn:mine:> SELECT ?score { ?score approx:p ?o FILTER(approx:f(?o)) }"
    assert plan_query(parse_query(query)) is None
