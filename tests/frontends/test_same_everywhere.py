"""Each way in gives the library's rows and scores, to the last digit and in the same order."""

import json
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest
import rdflib
from graphs import DATASETS, PREFIX

import approxsparql

QUERIES = [
    *(path.read_text() for path in sorted(DATASETS.glob("projects/*.rq"))),
    PREFIX + "SELECT * { APPROX TOP 2 PER ?who WHY ?why { ?who :worksOn ?p } }",
    PREFIX + "SELECT (SUM(?score) AS ?n) { APPROX TOP ALL { ?p :relatedTo ?t } }",
    PREFIX + "SELECT ?label { :odd ?p ?label }",
]


def rows_in(result):
    """From SPARQL's JSON. A double has several spellings, but one value."""

    def value(term):
        is_double = term.get("datatype", "").endswith("#double")
        return float(term["value"]) if is_double else term

    rows = json.loads(result)["results"]["bindings"]
    return [{name: value(term) for name, term in row.items()} for row in rows]


@pytest.fixture(scope="module")
def expected(lab):
    database = approxsparql.open(lab)
    results = [rows_in(database.query(query).serialize("json")) for query in QUERIES]
    assert all(results)
    return results


def test_the_command_line(shell, lab, expected):
    runs = (shell.run("query", "-", "--db", lab, "--format", "json", stdin=q) for q in QUERIES)
    assert [rows_in(run.stdout) for run in runs] == expected


@pytest.mark.filterwarnings("ignore::approxsparql.errors.Notice")
def test_rdflib(lab, expected):
    graph = rdflib.Graph(store="ApproxSPARQL")
    graph.open(lab)
    assert [rows_in(graph.query(query).serialize(format="json")) for query in QUERIES] == expected


def test_the_repl(shell, lab, expected):
    output = shell.run("repl", "--db", lab, stdin="\n".join([".format json", *QUERIES])).stdout
    assert list(map(rows_in, output.splitlines())) == expected


def test_http(shell, lab, expected):
    connection = HTTPConnection(urlsplit(shell.serve("--db", lab).url).netloc)
    for query, rows in zip(QUERIES, expected, strict=True):
        connection.request("GET", f"/sparql?{urlencode({'query': query})}")
        assert rows_in(connection.getresponse().read()) == rows
