from concurrent.futures import ThreadPoolExecutor

import pytest
from pyoxigraph import BaseDirection, Literal, NamedNode, Store, Variable

from approxsparql.errors import Position, QuerySyntaxError
from approxsparql.syntax.limits import MAX_BYTES, MAX_CHAIN, MAX_NESTING, MAX_TOKENS
from approxsparql.syntax.parser import parse_query, parse_update
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.scope import certain, mentioned
from approxsparql.syntax.tree import Exists, Expression, Group, Repeat, TripleTerm

P = NamedNode("urn:p")


def elements(pattern, prologue="PREFIX : <urn:>"):
    return parse_query(f"{prologue} ASK {{{pattern}}}").where.elements


@pytest.mark.parametrize(
    ("written", "term"),
    [
        (":1.1.1.", NamedNode("urn:1.1.1")),
        (r":a\.\/b%20\.", NamedNode("urn:a./b%20.")),
        (":名前", NamedNode("urn:名前")),
        (r"<urn:\u0061>", NamedNode("urn:a")),
        (r"'\t\u00e9\\u0041'", Literal("\té\\u0041")),
        ("''''a''b\n'''", Literal("'a''b\n")),
        ('""', Literal("")),
        ("'a'@EN-gb", Literal("a", language="en-gb")),
        ("'a'@ar--rtl", Literal("a", language="ar", direction=BaseDirection.RTL)),
        ("<<(?s :p 1)>>", TripleTerm(Variable("s"), P, Literal(1))),
        ("-1.", Literal(-1)),
        ("TRUE", Literal(True)),
        ("( # empty\n )", NamedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#nil")),
    ],
)
def test_terms(written, term):
    assert [triple.object for triple in elements(f"?s ?p {written}")] == [term]


@pytest.mark.parametrize(
    ("written", "predicate", "object_"),
    [
        (":p?o", P, "?o"),
        (":p??o", Repeat(P, "?"), "?o"),
        (":p+1", P, '"+1"^^<http://www.w3.org/2001/XMLSchema#integer>'),
        (":p+ 1", Repeat(P, "+"), '"1"^^<http://www.w3.org/2001/XMLSchema#integer>'),
    ],
)
def test_the_longest_token_decides_between_a_path_and_an_object(written, predicate, object_):
    (triple,) = elements(f"?s {written}")
    assert (triple.predicate, str(triple.object)) == (predicate, object_)


@pytest.mark.parametrize(
    ("written", "expanded"),
    [
        ("<< ?s :p ?o ~ ?r >> :q 1", "?r rdf:reifies <<( ?s :p ?o )>> . ?r :q 1"),
        ("?s :p ?o ~ ?r {| :q 1 |}", "?r :q 1 . ?r rdf:reifies <<( ?s :p ?o )>> . ?s :p ?o"),
        ("?o ^:p ?s ~ ?r", "?r rdf:reifies <<( ?s :p ?o )>> . ?o ^:p ?s"),
    ],
)
def test_reifiers_are_expanded_to_triples(written, expanded):
    prologue = "PREFIX : <urn:> PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>"
    assert elements(written, prologue) == elements(expanded, prologue)


def test_only_an_annotation_right_after_a_reifier_is_about_it():
    first, second, *_ = elements("?s :p ?o ~ ?r {| :q 1 |} {| :q 2 |}")
    assert first.subject == Variable("r") != second.subject


@pytest.mark.parametrize("written", ["NOT EXISTS {}", "(NOT EXISTS {})", "((not exists {}))"])
def test_a_filter_on_exists_has_no_other_part(written):
    (filter_,) = elements(f"FILTER {written}")
    assert filter_.expression == Expression((Exists(Group(()), negated=True),))


def test_expressions_are_flat():
    (filter_,) = elements("FILTER((strlen(?x)-1) > (2))")
    call = ("STRLEN", "(", Variable("x"), ")")
    assert filter_.expression.parts == ("(", *call, "-", Literal(1), ")", ">", "(", Literal(2), ")")


def test_each_triple_has_the_position_of_its_own_text():
    triples = parse_query("ASK {\n  ?s ?p ?a ;\n     ?q ?b, ?c }").where.elements
    assert [t.position for t in triples] == [Position(2, 3), Position(3, 6), Position(3, 13)]


def test_a_fresh_blank_node_never_takes_a_written_label():
    (alone,) = elements("[] ?p ?o")
    (triple,) = elements(f"[] ?p {alone.subject}")
    assert triple.subject != triple.object


def test_the_text_overrides_the_given_base_and_prefixes():
    query = parse_query(
        "BASE <b/> PREFIX y: <../y#> ASK { <s> x:p y:o }",
        base_iri="tag://host/a/",
        prefixes={"x": "urn:x:", "y": "urn:y:"},
    )
    assert to_sparql(query.where) == "{ <tag://host/a/b/s> <urn:x:p> <tag://host/a/y#o> }"
    assert query.base == "tag://host/a/b/"
    assert query.prefixes == {"x": "urn:x:", "y": "tag://host/a/y#"}


def test_a_byte_order_mark_is_ignored():
    assert parse_query("\N{BYTE ORDER MARK}ASK {}") == parse_query("ASK {}")


def test_threads_keep_their_prefixes_apart():
    def predicates(number):
        triples = elements("?s :p ?o ." * 300, f"PREFIX : <urn:{number}:>")
        return {triple.predicate.value for triple in triples}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(predicates, range(8))) == [{f"urn:{n}:p"} for n in range(8)]


@pytest.mark.parametrize(
    "nested",
    [
        lambda n: "ASK" + "{" * n + "?x ?x ?x" + "}" * n,
        lambda n: "SELECT ?x {" * n + "?x ?x ?x" + "}" * n,
        lambda n: "ASK {" + "?x ?x ?x FILTER EXISTS {" * (n - 1) + "}" * n,
        lambda n: "ASK { FILTER(" + "STR(" * (n - 2) + "?x" + ")" * (n - 1) + "}",
        lambda n: "ASK { ?x " + "^(" * (n - 1) + "a" + ")*" * (n - 1) + " ?x }",
        lambda n: "ASK { ?x a " + "<<( ?x a " * (n - 1) + "?x" + ")>>" * (n - 1) + "}",
    ],
    ids=["groups", "sub-selects", "exists", "calls", "paths", "triple terms"],
)
def test_nesting_works_up_to_the_limit_and_is_refused_beyond(nested):
    query = parse_query(nested(MAX_NESTING))
    assert mentioned(query) == (Variable("x"),)
    assert set(certain(query)) <= {Variable("x")}
    assert parse_query(to_sparql(query)) == query
    assert Store().query(to_sparql(query)) is not None
    with pytest.raises(QuerySyntaxError, match=f"nested at most {MAX_NESTING} deep"):
        parse_query(nested(MAX_NESTING + 1))


@pytest.mark.parametrize(
    ("query", "link"),
    [
        ("ASK { %s }", "FILTER(?x)"),
        ("ASK { %s {} }", "{} UNION"),
        ("ASK { FILTER(%s ?x) }", "?x ||"),
        ("ASK { FILTER(%s ?x) }", "!"),
        ("ASK { ?s %s a ?o }", "a/"),
    ],
)
def test_a_chain_that_could_crash_oxigraph_is_refused(query, link):
    with pytest.raises(QuerySyntaxError, match=f"at most {MAX_CHAIN} "):
        parse_query(query % (link * (MAX_CHAIN + 1)))


@pytest.mark.parametrize(
    "query",
    [
        "DESCRIBE " + "<urn:a> " * (MAX_CHAIN + 1),
        "SELECT (1 AS ?x) {} HAVING " + "(1) " * (MAX_CHAIN + 1),
        "SELECT (1 AS ?x) {} GROUP BY " + "(1) " * (MAX_CHAIN + 1),
        "ASK " + ("{" + "FILTER(1) " * 1500) * 2 + "}}",
        "ASK {" + "?s ?p ?o . " * MAX_TOKENS,
        "ASK { FILTER(1 IN (" + "1 + " * MAX_TOKENS,
        "#" * (MAX_BYTES + 1),
    ],
    ids=["targets", "conditions", "keys", "nested chains", "words", "words in IN", "bytes"],
)
def test_other_limits(query):
    with pytest.raises(QuerySyntaxError, match="at most"):
        parse_query(query)


def test_data_and_further_operations_do_not_count_as_words():
    cells = "1, " * (MAX_TOKENS // 2) + "1"
    parse_query(f"CONSTRUCT {{ ?s ?p {cells} }} {{ FILTER(1 IN ({cells})) }}")
    parse_update(f"INSERT DATA {{ <urn:s> <urn:p> {cells} }};" + "CLEAR ALL;" * (MAX_TOKENS // 2))


def test_tables_and_lists_may_be_longer_than_chains():
    numbers = [str(number) for number in range(-MAX_CHAIN - 1, MAX_CHAIN)]
    table, _ = elements(f"VALUES ?x {{ {' '.join(numbers)} }} FILTER(?x IN ({','.join(numbers)}))")
    assert len(table.rows) == len(numbers)
