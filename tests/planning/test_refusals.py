import pytest

from approxsparql.errors import UnsupportedQueryError
from approxsparql.planning.planner import plan_query
from approxsparql.syntax.parser import parse_query


@pytest.mark.parametrize(
    ("before", "culprit", "cause"),
    [
        ("{ ", "APPROX TOP 1 PER ?a { ?a :p ?b } }", "PER"),
        ("{ ", "APPROX WHY ?w { ?a :p ?b } }", "WHY"),
        ("{ APPROX { ", "?a ?p ?b } }", "variable predicate"),
        ("{ APPROX { ?a :p ?b ", "OPTIONAL { ?b :q ?c } } }", "OPTIONAL"),
        ("{ APPROX { ?a :p ?b ", "BIND(1 AS ?c) } }", "BIND"),
        ("{ APPROX { ", "GRAPH :g { ?a :p ?b } } }", "GRAPH"),
        ("{ APPROX { ?a :p ?b ", "APPROX { ?b :q ?c } } }", "outermost"),
        ("{ ?a :p ?b OPTIONAL { ", "APPROX { ?b :q ?c } } }", "outermost"),
        ("{ ?a :p ?b FILTER EXISTS { ", "APPROX { ?b :q ?c } } }", "outermost"),
        ("{ { ?a :p ?b } UNION { ", "APPROX { ?a :q ?b } } }", "outermost"),
        ("FROM :g { ", "APPROX { ?a :p ?b } }", "default graph"),
        ("{ ", "SERVICE <urn:approxsparql:approx?top=5> { ?a :p ?b } }", "SERVICE"),
        ("{ ?a :p ?b FILTER(", "approx:similarity(?a, ?b) > 0) }", "approx:similarity"),
    ],
)
def test_a_refusal_names_its_cause_and_place(before, culprit, cause):
    with pytest.raises(UnsupportedQueryError, match=cause) as refusal:
        plan_query(parse_query(f"PREFIX : <urn:x:> SELECT *\n{before}{culprit}"))
    assert str(refusal.value).startswith(f"line 2, column {len(before) + 1}:")


def test_ordinary_names_stay_ordinary():
    query = "PREFIX approx: <urn:mine:> SELECT ?score { ?score approx:p ?o FILTER(approx:f(?o)) }"
    assert plan_query(parse_query(query)) is None
