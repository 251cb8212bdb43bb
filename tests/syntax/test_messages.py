import re

import pytest

from approxsparql.errors import Position, QuerySyntaxError
from approxsparql.syntax.parser import parse_query, parse_update


def refusal(text, parse=parse_query, **arguments):
    with pytest.raises(QuerySyntaxError) as raised:
        parse(text, **arguments)
    return raised.value


def test_an_error_shows_the_line_a_caret_and_what_was_expected():
    assert str(refusal("SELECT * {\r\n\t?s ?p }\r\n")).splitlines() == [
        "line 2, column 8: expected a variable, an IRI or a literal, but found '}'",
        "   ?s ?p }",
        "         ^",
    ]


def test_of_a_long_line_only_the_part_around_the_caret_is_shown():
    filler = "?s ?p ?o . " * 100
    _, line, caret = str(refusal(f"ASK {{ {filler} % {filler} }}")).splitlines()
    assert len(line) < 110
    assert line[caret.index("^")] == "%"


# ▸ marks where the caret must point.
@pytest.mark.parametrize(
    ("marked", "reason"),
    [
        ("▸", "SELECT or VERSION, but the query ends here"),
        ("ASK { ?s ?p ?o▸ \n", "but the query ends here"),
        ("ASK { ?s ▸}", "expected a predicate, but found '}'"),
        ("ASK { ?s ?p ?o ▸?a ?b ?c }", "expected ',', '.', ';'"),
        ("ASK { FILTER(1 + ▸) }", "expected an expression,"),
        ("ASK { FILTER(STR(?a▸, ?b)) }", "expected ')', but found ','"),
        ("ASK { FILTER(▸length(?a)) }", "no function of that name"),
        ("ASK { FILTER(?a▸<?b&&?c>1) }", "put a space after '<'"),
        ("SELECT ?s ▸COUNT(?o) {}", "(COUNT(…) AS ?name)"),
        ("ASK { ?s ?p ▸'open }", "never closed"),
        ("PREFIX : <urn:>\n▸insert data {}", "INSERT starts an update"),
        ("PREFIX ▸a:b <urn:> ASK {}", "write 'a:'"),
        ("ASK { ?s ▸ex:p ?o }", "the prefix 'ex:' is not declared"),
        ("ASK { ▸SERVICEm:x {} }", "SERVICEm:"),
        ("ASK { ?s ▸<p> ?o }", "no BASE is declared"),
        ("ASK { ?s ▸<urn:a b> ?o }", "holds no space"),
        ("ASK { ?s ▸<urn:%zz> ?o }", "<urn:%zz> is not a valid IRI"),
        (r"BASE <http://a/> ASK { ?s ▸<a\u003E> ?o }", "is not a valid IRI"),
        ("ASK { ?s ?p '''a\nb▸\\d''' }", r"\d is not an escape"),
        (r"ASK { ?s ?p 'a▸\U00110000' }", "not a Unicode character"),
        ("ASK { ?s ?p '▸\udcff' }", "not valid Unicode"),
        ("ASK { ?s ?p 'a'▸@abcdefghi }", "not a valid language tag"),
        ("ASK { ?s ?p ▸?a×b }", "not a valid variable name"),
        ("ASK { ?s ?p ▸_:a×b }", "not a valid blank node label"),
        ("ASK {} LIMIT ▸" + "9" * 20, "may be at most"),
        ("CONSTRUCT { ▸?s a+ ?o } {}", "can't hold a property path"),
        ("ASK { VALUES (?a ?b) { (1 2) ▸(1) } }", "each variable: 2, not 1"),
        ("ASK { ▸VALUES (?a ?a) {} }", "lists ?a twice"),
        ("ASK { ?s ?p ?o ▸BIND(1 AS ?o) }", "BIND needs a new variable"),
        ("SELECT (1 AS ▸?o) { ?s ?p ?o }", "AS needs a new variable"),
        ("SELECT ▸?o { ?s ?p ?o } GROUP BY ?s", "?o must be in GROUP BY"),
        ("SELECT ▸?score (COUNT(*) AS ?n) APPROX { ?s ?p ?o }", "?score must be in GROUP BY"),
        ("ASK { ▸SELECT * {} GROUP BY ?s }", "SELECT * can't be used"),
        ("ASK { FILTER(▸COUNT(*) > 1) }", "use HAVING"),
        ("SELECT (SUM(▸COUNT(*)) AS ?n) {}", "in another aggregate"),
        ("ASK { _:a ?p ?o APPROX { ▸_:a ?p ?o } }", "_:a is used in two basic graph patterns"),
        ("VERSION ▸'''1.2''' ASK {}", "a version is a short string"),
        ("ASK { ?s ?p 'a'▸@en--up }", "ltr or rtl, not up"),
        ("ASK { ?s a+ ?o ▸{| ?p 1 |} }", "a property path can't be reified or annotated"),
        ("ASK { BIND(▸<< ?s ?p ?o >> AS ?t) }", "here a triple is written <<( … )>>"),
        ("ASK { VALUES ?t { <<( ▸?s a 1 )>> } }", "expected an IRI, but found '?s'"),
        ("ASK { ?s ?p <<( _:a a 1 )>> {} ▸_:a ?p ?o }", "_:a is used in two"),
        ("SELECT (<<( ?s a ?o )>> AS ▸?t) {} GROUP BY ?s", "?o must be in GROUP BY"),
        ("ASK { ?s ?p ?o ▸LATERAL { {} UNION { BIND(1 AS ?o) } } }", "?o is bound before LATERAL"),
        ("ASK { ?s ?p ?o ▸LATERAL { SELECT (1 AS ?o) {} } }", "?o is bound before LATERAL"),
        ("ASK { ?s ?p ?o ▸LATERAL APPROX SCORE ?o {} }", "?o is bound before LATERAL"),
        ("ASK APPROX ▸?s ?p ?o", "expected '{', METHOD, MIN, SCORE, TOP or WHY"),
        ("ASK APPROX TOP ▸-1 {}", "expected a whole number or ALL"),
        ("ASK APPROX TOP 1 PER ▸{}", "expected a variable,"),
        ("ASK APPROX TOP 1 MIN 0 ▸top ALL {}", "has TOP twice"),
        ("ASK APPROX MIN ▸1.01 {}", "from 0 to 1, not 1.01"),
        ("ASK APPROX MIN ▸-0.1 {}", "from 0 to 1, not -0.1"),
        ("ASK APPROX METHOD ▸GQE {}", "expected MPQE"),
        ("ASK ▸APPROX SCORE ?s { ?s ?p ?o }", "SCORE needs a new variable"),
        ("SELECT ?x ▸APPROX TOP 1 PER ?x { ?s ?p ?o }", "PER lists ?x, which nothing binds"),
        ("ASK { SERVICE SILENT ▸approx:guess {} }", "no service <urn:approxsparql:guess>"),
        ("ASK { SERVICE ▸<URN:approxsparql:approx> {} }", "there is no service"),
        ("ASK { SERVICE ▸<urn:approxsparql:approx?limit=1> {} }", "no parameter 'limit'"),
        ("ASK { SERVICE ▸<urn:approxsparql:approx?top=1&top=1> {} }", "top is given twice"),
        ("ASK { SERVICE ▸<urn:approxsparql:approx?top=-1> {} }", "or 'all', not '-1'"),
        ("ASK { SERVICE ▸<urn:approxsparql:approx?top> {} }", "or 'all', not ''"),
        ("ASK { SERVICE ▸<urn:approxsparql:approx?min=nan> {} }", "from 0 to 1, not 'nan'"),
        ("ASK { SERVICE ▸<urn:approxsparql:approx?min=1.5> {} }", "from 0 to 1, not '1.5'"),
        ("ASK { SERVICE ▸<urn:approxsparql:approx?why=a-b> {} }", "a variable name, not 'a-b'"),
        ("ASK { SERVICE ▸<urn:approxsparql:approx?top=1&per=a,> {} }", "variable names"),
        ("ASK { SERVICE ▸<urn:approxsparql:approx?per=s> { ?s a 1 } }", "needs a number for top"),
        ("ASK { SERVICE ▸<urn:approxsparql:approx?method=gqe> {} }", "'mpqe', not 'gqe'"),
        ("ASK { ▸SERVICE <urn:approxsparql:approx?score=s> { ?s a 1 } }", "needs a new variable"),
        ("ASK ▸APPROX SCORE ?v WHY ?v {}", "WHY needs a new variable"),
    ],
)
def test_the_reason_and_its_position(marked, reason):
    assert reason in reason_at_mark(marked, parse_query)


@pytest.mark.parametrize(
    ("marked", "reason"),
    [
        ("PREFIX : <urn:>\n▸select * {}", "SELECT starts a query, but an update is needed"),
        ("▸UPSERT", "an operation such as INSERT or DELETE"),
        ("INSERT DATA {▸", "but the update ends here"),
        ("INSERT DATA {} ▸DELETE DATA {}", "operations are separated by ';'"),
        ("INSERT { ?s a 1 }▸", "expected USING or WHERE"),
        ("INSERT DATA { ▸<urn:s> a ?o }", "DATA can't hold the variable ?o"),
        ("DELETE DATA { GRAPH ?g { ▸<urn:s> a 1 } }", "DATA can't hold the variable ?g"),
        ("INSERT DATA { ▸1 a 1 }", "a subject must be an IRI or a blank node"),
        ("INSERT DATA { ▸[] a <<( 1 a 1 )>> }", "a subject must be an IRI or a blank node"),
        ("INSERT DATA { ▸[] a/a 1 }", "can't hold a property path"),
        ("INSERT DATA { _:a a 1 }; INSERT DATA { ▸_:a a 2 }", "_:a is used in two INSERT DATA"),
        ("DELETE WHERE { ▸?s a [] }", "a blank node in DELETE"),
        ("DELETE { ▸?s a <<( _:b a 1 )>> } WHERE {}", "a blank node in DELETE"),
        ("DELETE WHERE ▸APPROX { ?s a ?o }", "write DELETE { … } WHERE APPROX { … }"),
        ("INSERT {} WHERE { ?s a ?o ▸BIND(1 AS ?o) }", "BIND needs a new variable"),
    ],
)
def test_the_reason_and_its_position_in_an_update(marked, reason):
    assert reason in reason_at_mark(marked, parse_update)


def reason_at_mark(marked, parse):
    before, _, after = marked.partition("▸")
    lines = before.split("\n")
    error = refusal(before + after, parse)
    assert error.position == Position(len(lines), len(lines[-1]) + 1)
    return str(error).splitlines()[0]


def test_a_bad_base_iri_is_blamed_on_the_argument():
    assert "given with the query" in str(refusal("ASK {}", base_iri="no iri"))


WORDS_OF_A_QUERY = """
    VERSION '1.2' BASE <urn:> PREFIX : <urn:> SELECT DISTINCT ?s ( GROUP_CONCAT ( DISTINCT ?o
    ; SEPARATOR = ',' ) AS ?all ) FROM NAMED :g WHERE { ?s ^ :p / ! ( a | ^ :q ) * [ ?p ( 1
    'a' ^^ :t ) ] , _:b ; . APPROX TOP 1 PER ?s MIN 0.5 SCORE ?v METHOD MPQE { } UNION { }
    VALUES ( ?a ) { ( UNDEF ) } SERVICE SILENT :s { } FILTER ( - ?a * 2 NOT IN ( :f ( 1 ) ) ||
    NOT EXISTS { } ) << ?s a <<( [ ] ?p 1 )>> ~ _:r >> ?p ?o ~ {| ?p ?o |} LATERAL { VALUES ?t
    { <<( :s a 1 )>> } BIND ( <<( ?s a ?o )>> AS ?u ) } } GROUP BY ?s HAVING BOUND ( ?s )
    ORDER BY DESC ( ?s ) LIMIT 1 OFFSET 1
"""
WORDS_OF_AN_UPDATE = """
    PREFIX : <urn:> INSERT DATA { :s :p 1 . GRAPH :g { :s :p 1 } } ; DELETE WHERE { } ; WITH :g
    DELETE { } INSERT { } USING NAMED :g WHERE APPROX { } ; LOAD SILENT :d INTO GRAPH :g ; CLEAR ALL
    ; DROP GRAPH :g ; CREATE GRAPH :g ; MOVE DEFAULT TO :g
"""


@pytest.mark.parametrize(
    ("parse", "words"),
    [(parse_query, WORDS_OF_A_QUERY), (parse_update, WORDS_OF_AN_UPDATE)],
    ids=["query", "update"],
)
def test_whatever_is_expected_is_put_in_few_plain_words(parse, words):
    tokens = words.split()
    for count in range(len(tokens) + 1):
        message = str(refusal(" ".join([*tokens[:count], "%"]), parse)).splitlines()[0]
        expected = re.search("expected (.*), but found '%'", message)[1]
        assert len(expected) < 120
        assert not re.search(r"[_\\$]|LPAR|BRACE|ANON|[A-Z]ARY", expected), message
