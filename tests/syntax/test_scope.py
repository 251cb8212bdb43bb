import pytest
from pyoxigraph import NamedNode

from approxsparql.syntax.parser import parse_query
from approxsparql.syntax.scope import certain, in_scope, is_grouped, mentioned, walk
from approxsparql.syntax.tree import Approx


def letters(variables):
    return "".join(variable.value for variable in variables)


@pytest.mark.parametrize(
    ("pattern", "occurring", "possible", "sure"),
    [
        ("?b ?a ?b, [ a ?c ]", "cba", "cba", "cba"),
        ("?a a ?b OPTIONAL { ?a a ?c }", "abc", "abc", "ab"),
        ("?a a ?b MINUS { ?a a ?c }", "abc", "ab", "ab"),
        ("{ ?a a ?b } UNION { ?c a ?a }", "abc", "abc", "a"),
        ("FILTER(?a && EXISTS { ?b a ?c })", "abc", "", ""),
        ("BIND(?a AS ?b) BIND(1 AS ?c)", "abc", "bc", "c"),
        ("VALUES (?a ?b) { (1 UNDEF) (2 3) }", "ab", "ab", "a"),
        ("GRAPH ?g { ?a a ?b }", "gab", "gab", "gab"),
        ("SERVICE <urn:s> { ?a a ?b } SERVICE SILENT <urn:s> { ?a a ?c }", "abc", "abc", "ab"),
        ("?a a <<( ?b ?c <<( [] a ?d )>> )>>", "abcd", "abcd", "abcd"),
        ("?a a ?b ~ ?c", "cab", "cab", "cab"),
        ("BIND(<<( ?a a ?b )>> AS ?c)", "abc", "c", ""),
        ("?a a ?b LATERAL { ?b a ?c OPTIONAL { ?c a ?d } }", "abcd", "abcd", "abc"),
        ("APPROX { ?a a ?b }", "ab", "ab", "ab"),
        ("APPROX TOP 1 PER ?b SCORE ?s WHY ?w { ?a a ?b }", "bswa", "absw", "abs"),
        ("SELECT ?b ?z (?a AS ?c) { ?a a ?b }", "bzc", "bzc", "b"),
        ("SELECT * { ?a a ?b FILTER(?c) } VALUES ?d { 1 }", "abd", "abd", "abd"),
        ("SELECT ?a (MAX(?b) AS ?b) { ?a a ?b } GROUP BY ?a", "ab", "ab", "a"),
        ("SELECT ?a { ?a a ?b } GROUP BY (1 / ?b AS ?a)", "a", "a", ""),
    ],
)
def test_the_variables_of_a_pattern(pattern, occurring, possible, sure):
    group = parse_query(f"ASK {{ {pattern} }}").where
    assert letters(mentioned(group)) == occurring
    assert letters(in_scope(group)) == possible
    assert letters(certain(group)) == sure


def test_a_query_mentions_the_variables_of_every_clause():
    query = parse_query(
        "SELECT (SUM(?a) AS ?b) { ?c a [] } GROUP BY (?d AS ?e) HAVING(?f) ORDER BY ?g VALUES ?h {}"
    )
    assert letters(mentioned(query)) == "abcdefgh"


def test_walk_reaches_into_aggregates_exists_sub_selects_and_paths():
    query = parse_query(
        "ASK { SELECT (SUM(IF(EXISTS { APPROX { ?s ^(a|<urn:p>+) ?o } }, 1, 0)) AS ?n) {} }"
    )
    nodes = list(walk(query))
    assert nodes[0] is query
    assert sum(isinstance(node, Approx) for node in nodes) == 1
    assert NamedNode("urn:p") in nodes


@pytest.mark.parametrize(
    ("text", "grouped"),
    [
        ("SELECT ?s {} GROUP BY ?s", True),
        ("SELECT (1 + COUNT(*) AS ?n) {}", True),
        ("ASK {} HAVING (COUNT(*) > 1)", True),
        ("SELECT (1 AS ?n) {} ORDER BY MAX(?s)", True),
        ("SELECT ?n { SELECT (COUNT(*) AS ?n) {} }", False),
        ("SELECT (EXISTS { SELECT (COUNT(*) AS ?n) {} } AS ?e) {}", False),
    ],
)
def test_is_grouped(text, grouped):
    assert is_grouped(parse_query(text)) is grouped
