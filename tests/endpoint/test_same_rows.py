"""A server gives the rows of the embedded store, and is sent nothing but SPARQL 1.1."""

import re
from collections import Counter

import pytest
from graphs import DATASETS, ODD_LABEL, PREFIX, PROJECTS, RECIPES, trained
from pyoxigraph import Literal, NamedNode
from random_patterns import Generator, kind_of
from rdflib import Graph
from rdflib.plugins.sparql import prepareQuery
from servers import oxigraph_with

import approxsparql
from approxsparql.execution import merge

ALICE = "APPROX { :Alice :worksOn ?p }"
STANDARD = [
    "SELECT * { ?s ?p ?o }",
    "SELECT ?o ?s { ?s :worksOn ?o } ORDER BY ?o DESC(?s) LIMIT 5 OFFSET 2",
    "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p",
    "SELECT * { :Alice :worksOn :Proj1 }",
    "SELECT ?x { :Nobody :worksOn ?x }",
    "BASE <http://example.org/> SELECT (IRI('a') AS ?x) {}",
    "ASK { :Alice :worksOn :Proj1 }",
    "ASK { :Alice :worksOn :Proj2 }",
    "CONSTRUCT { ?o :has ?s . ?s :lacks ?nothing } { ?s :worksOn ?o } ORDER BY ?s ?o LIMIT 4",
    "CONSTRUCT { :a :b :c } { ?s :worksOn ?o }",
    "DESCRIBE :Alice",
    f"SELECT ?p {{ {ALICE} }}",
    "SELECT ?p { APPROX TOP 0 { :Alice :worksOn ?p } }",
    "SELECT * { APPROX { :Alice :worksOn :Proj2 } }",
    "SELECT * { APPROX { :Nobody :worksOn ?p } }",
    "SELECT * { APPROX TOP 2 WHY ?why { :Alice :worksOn ?p } }",
    "SELECT * { APPROX METHOD MPQE { :Alice :worksOn ?p } }",
    "SELECT * { APPROX TOP 1 PER ?who { ?who :worksOn ?p } }",
    "SELECT * { ?who a :Person OPTIONAL { APPROX TOP 2 { ?who :interestedIn ?topic } } }",
    "SELECT * { ?who a :Person FILTER EXISTS { APPROX MIN 0.3 { ?who :worksOn :Proj2 } } }",
    "SELECT * { ?who a :Person FILTER NOT EXISTS { APPROX { ?who :worksOn :Proj2 } } }",
    "SELECT * { ?who a :Person MINUS { APPROX MIN 0.3 { ?who :worksOn :Proj2 } } }",
    f"SELECT * {{ {ALICE} ?p :relatedTo ?topic FILTER(?score < 1) }} ORDER BY ?p ?topic",
    f"SELECT (COUNT(*) AS ?n) (MIN(?score) AS ?least) {{ {ALICE} }}",
    f"CONSTRUCT {{ :Alice :likes ?p }} {{ {ALICE} }}",
    "ASK { APPROX { :Alice :worksOn :Proj2 } }",
]


def outcome(database, query, **options):
    """Without ORDER BY, a plain query's rows come in any order."""
    result = database.query(PREFIX + query, **options)
    if isinstance(result, approxsparql.Solutions):
        is_ordered = "ORDER BY" in query or any(result.likely)
        rows = result.rows if is_ordered else Counter(result.rows)
        return result.variables, rows, list(result.likely), result.notices
    return Counter(result) if isinstance(result, approxsparql.Triples) else bool(result)


@pytest.fixture(scope="module")
def remote(folder):
    return approxsparql.open(folder)


@pytest.mark.parametrize("query", STANDARD)
def test_a_query(query, projects, folder, proxy):
    assert outcome(approxsparql.open(folder, endpoint=proxy.url), query) == outcome(projects, query)
    for sent in proxy.queries:
        prepareQuery(sent)  # rdflib's parser knows none of Oxigraph's extensions
        assert not re.search(r"<urn:approxsparql[^>]*>\(", sent)
    assert len(proxy.clients) == 1


@pytest.mark.parametrize("seed", range(25))
def test_a_random_pattern_in_each_place(seed, projects, remote):
    generator = Generator("projects", seed)
    case = generator.case()
    key = case.elements[0].split()[0]
    outer, group = f"{key} {generator.step(kind_of(key))[0]} [] .", case.group("TOP 3")
    for where in (group, f"{case.neighbour} {group}", f"{outer} OPTIONAL {{ {group} }}"):
        query = case.select(where)
        assert outcome(remote, query) == outcome(projects, query), query


@pytest.mark.parametrize("keyword", ["LATERAL", "FILTER EXISTS", "FILTER NOT EXISTS"])
def test_a_table_that_the_embedded_store_looks_up(keyword, projects, remote, monkeypatch):
    monkeypatch.setattr(merge, "MOST_COMPARISONS", 0)
    group = "APPROX TOP 2 MIN 0.3 { ?who :worksOn ?p . ?p :relatedTo :ML }"
    query = f"SELECT * {{ ?who a :Person {keyword} {{ {group} }} }}"
    assert outcome(remote, query) == outcome(projects, query)


def test_the_examples(projects, recipes, remote):
    with oxigraph_with(RECIPES.read_bytes()) as server:
        (cookbook := approxsparql.open(endpoint=server.url)).train()
        pairs = {"projects": (remote, projects), "recipes": (cookbook, recipes)}
        for file in DATASETS.glob("*/*.rq"):
            far, near = pairs[file.parent.name]
            assert outcome(far, file.read_text()) == outcome(near, file.read_text()), file


def test_named_graphs(tmp_path):
    prologue, _, triples = PROJECTS.read_text().partition("\n\n")
    (file := tmp_path / "g.trig").write_text(f"{prologue}\n:lab {{ {triples} }} :a :b :c .")
    near = trained(file, graphs="http://example.org/lab")
    with oxigraph_with(file.read_bytes()) as server:
        far = approxsparql.open(endpoint=server.url)
        with pytest.raises(approxsparql.ApproxSparqlError, match=r"The graphs are: .*/lab"):
            far.train(graphs="http://example.org/typo")
        far.train(graphs="http://example.org/lab")
        for query in (
            f"SELECT ?p FROM :lab {{ {ALICE} }}",
            f"SELECT ?p FROM NAMED :lab {{ GRAPH :lab {{ {ALICE} ?p :relatedTo :ML }} }}",
            "SELECT * { GRAPH ?g { ?s :worksOn ?o } }",
        ):
            assert outcome(far, query) == outcome(near, query)
        with pytest.raises(approxsparql.ApproxSparqlError, match="the model was trained on"):
            far.query(f"{PREFIX} SELECT ?p {{ {ALICE} }}")


def test_a_large_result(projects, remote):
    query = "SELECT * { ?a ?b ?c . ?d ?e ?f . ?g a :Topic }"
    assert len(projects.query(PREFIX + query)) > 10_000
    assert outcome(remote, query) == outcome(projects, query)


def test_labels_similarity_and_plans(projects, remote):
    terms = [NamedNode(f"http://example.org/{name}") for name in ("Proj1", "ML", "Nobody")]
    assert remote.labels(terms) == projects.labels(terms) != {}
    assert remote.similar("link PREDICTION").rows == projects.similar("Proj2").rows
    query = f"{PREFIX} SELECT ?p {{ {ALICE} }}"
    assert remote.explain(query) == projects.explain(query)
    assert str(remote.query(query)) == str(projects.query(query))


@pytest.mark.parametrize("text", [ODD_LABEL, '\\U00000022" } #', "\\\\u0041\\", "a&query=b+c%20"])
def test_text_stays_text(text, folder, proxy):
    database = approxsparql.open(folder, endpoint=proxy.url)
    result = database.query("SELECT ?x {}", bindings={"x": Literal(text)})
    assert result.rows == [(Literal(text),)]
    # As SPARQL 1.1 says, rdflib decodes the escapes of code points before it parses.
    assert [str(x) for (x,) in Graph().query(proxy.queries[0])] == [text]


def test_the_path_of_a_query_stays_private(folder, proxy):
    approxsparql.open(folder, endpoint=proxy.url).query("ASK {}", base_iri="file:///home/me/q.rq")
    assert "home" not in "".join(proxy.queries)
