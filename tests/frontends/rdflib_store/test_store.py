import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from graphs import ODD_LABEL, PROJECTS
from rdflib import DCTERMS, RDFS, XSD, BNode, Dataset, Graph, Literal, Namespace, URIRef, Variable
from rdflib.compare import isomorphic
from rdflib.plugins.sparql import prepareQuery, prepareUpdate
from rdflib.plugins.sparql.algebra import translateQuery
from rdflib.plugins.sparql.parser import parseQuery
from rdflib.store import TripleAddedEvent

import approxsparql
from approxsparql.errors import DataError, Notice, QueryError, StorageError

EX = Namespace("http://example.org/")
FACT, OTHER = (EX.a, EX.p, EX.b), (EX.c, EX.p, EX.d)


def new(kind=Graph, path=None, **options):
    graph = kind(store="ApproxSPARQL", **options)
    if path:
        graph.open(str(path))
    return graph


def stored(path):
    return approxsparql.open(path).info().triples


@pytest.fixture
def trained(lab):
    return new(path=lab)


def test_parse_train_and_guess_in_memory():
    graph = new().parse(PROJECTS)
    with pytest.warns(Notice, match="rough") as notices:
        graph.store.train(seed=1)
        result = graph.query("SELECT ?p { APPROX TOP 1 { :Alice :worksOn ?p } }")
    assert {notice.filename for notice in notices} == {__file__}
    assert [(row.p, row.score.toPython() == 1) for row in result] == [(EX.Proj1, 1), (EX.Proj2, 0)]
    assert "rough" in result.notices[0]


def test_it_is_found_without_an_import_and_saves_at_exit(tmp_path):
    program = (
        "import gc, rdflib\n"
        "graph = rdflib.Graph(store='ApproxSPARQL')\n"
        "graph.open('kg')\n"
        f"graph.parse({str(PROJECTS)!r})\n"
        "del graph; gc.collect()"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert isomorphic(new(path=tmp_path / "kg"), Graph().parse(PROJECTS))
    assert approxsparql.open(tmp_path / "kg").query("SELECT * {}").prefixes[""] == str(EX)


@pytest.mark.parametrize("finish", [len, list, Graph.commit, Graph.close])
def test_writes_wait_for_a_read_a_commit_or_the_close(own_lab, finish):
    before = stored(own_lab)
    graph = new(path=own_lab).add(FACT).set((EX.Bob, RDFS.label, Literal("Robert"))).add(OTHER)
    assert stored(own_lab) == before
    finish(graph)
    assert stored(own_lab) == before + 2


def test_an_open_graph_sees_other_writers_and_blocks_none(tmp_path):
    one, other = new(path=tmp_path / "kg").add(FACT), new(path=tmp_path / "kg")
    unfinished = iter(one)
    assert next(unfinished) == FACT
    other.add(OTHER).commit()
    assert (len(one), set(one)) == (2, {FACT, OTHER})


def test_a_failed_write_keeps_its_triples(tmp_path):
    graph = new(path=tmp_path / "kg").add(FACT)
    (tmp_path / "kg").write_text("in the way")
    with pytest.raises(StorageError):
        graph.commit()
    (tmp_path / "kg").unlink()
    assert list(graph) == [FACT]


def test_open_close_and_destroy_lose_nothing_by_accident(tmp_path):
    in_memory = new().add(FACT)
    with pytest.raises(StorageError, match="before adding"):
        in_memory.open(tmp_path / "kg")
    in_memory.close()
    assert list(in_memory) == [FACT]

    graph = new(path=tmp_path / "kg").add(FACT)
    graph.close()
    with pytest.raises(StorageError, match="closed"):
        graph.add(OTHER)
    graph.open(tmp_path / "kg")
    assert list(graph) == [FACT]
    with pytest.raises(StorageError, match="not an approxsparql database"):
        graph.destroy(tmp_path)
    graph.destroy(tmp_path / "kg")
    assert not list(tmp_path.iterdir())


def test_prefixes_last_but_rdflibs_own_are_not_saved(tmp_path):
    graph = new(path=tmp_path / "kg").add(FACT)
    graph.bind("dct", DCTERMS)
    graph.bind("schema", "http://schema.org/", replace=True)
    graph.bind("broken", "no iri")
    graph.serialize()
    assert graph.query("ASK { ?s ?p ?o }")
    graph.close()
    saved = {"dct": str(DCTERMS), "schema": "http://schema.org/"}
    assert approxsparql.open(tmp_path / "kg").query("SELECT * {}").prefixes == saved
    assert saved.items() <= {(p, str(iri)) for p, iri in new(path=tmp_path / "kg").namespaces()}


@pytest.mark.parametrize("format", ["turtle", "n3", "xml", "json-ld", "nt", "trig", "nquads"])
def test_a_parse_adds_to_the_default_graph(format):
    source = Dataset() if format in ("trig", "nquads") else Graph()
    graph = new().add(FACT).parse(data=source.add(OTHER).serialize(format=format), format=format)
    assert set(graph) == {FACT, OTHER}
    assert graph.store.database.info().named_graphs == 0


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("trig", "_:g { <urn:s> <urn:p> 1 } <urn:s> <urn:p> 2 ."),
        ("nquads", '<urn:s> <urn:p> "1" _:g .\n<urn:s> <urn:p> "2" .\n'),
        ("json-ld", '[{"@id": "_:g", "@graph": {"urn:p": 1}}, {"@id": "urn:s", "urn:p": 2}]'),
    ],
)
@pytest.mark.parametrize("kind", [Graph, Dataset])
def test_a_graph_with_a_blank_name_stays_apart(kind, format, text, tmp_path):
    new(kind, tmp_path / "kg").parse(data=text, format=format).close()
    dataset = new(Dataset, tmp_path / "kg")
    contents = {type(g.identifier): [str(o) for o in g.objects()] for g in dataset.graphs()}
    assert contents == {BNode: ["1"], URIRef: ["2"]}


@pytest.mark.parametrize(
    "careless",
    [
        lambda dataset: dataset.remove_graph(Graph()),
        lambda dataset: dataset.get_context(BNode()).update("DELETE WHERE { ?s ?p ?o }"),
        lambda dataset: (len(dataset.default_graph), Graph(dataset.store).remove((None,) * 3)),
    ],
)
def test_no_other_blank_graph_is_taken_for_the_default_one(careless, own_lab):
    before, dataset = stored(own_lab), new(Dataset, own_lab)
    careless(dataset)
    assert len(dataset) == before


@pytest.mark.parametrize(
    "write", [Graph.add, lambda g, t: g.add(t).commit(), lambda g, t: t in g.add(t)]
)
def test_a_long_loop_does_not_see_its_own_writes(write):
    graph = new()
    graph += ((EX.a, EX.p, Literal(number)) for number in range(300))
    for subject, predicate, number in graph:
        write(graph, (subject, predicate, number + 300))
    assert sorted(map(int, graph.objects())) == list(range(600))


def test_queries_know_the_prefixes_of_a_load_and_rdflibs_own():
    graph = new()
    graph.store.database.load(PROJECTS)
    assert graph.query("ASK { :Alice rdf:type x:Person }", initNs={"x": EX})


def test_a_named_graph_is_the_default_of_its_queries_and_updates():
    dataset = new(Dataset).add(FACT)
    graph = dataset.graph(EX.g)
    graph.update(f"INSERT DATA {{ <{EX.c}> <{EX.p}> <{EX.d}> }}; ADD DEFAULT TO <{EX.h}>")
    assert list(graph.query("CONSTRUCT WHERE { ?s ?p ?o }")) == [OTHER]
    graph.update("CLEAR DEFAULT")
    assert {(quad[:3], str(quad[3])) for quad in dataset} == {
        (FACT, "urn:x-rdflib:default"),
        (OTHER, str(EX.h)),
    }


def test_the_union_of_all_graphs():
    dataset = new(Dataset, default_union=True).add(FACT).add((*OTHER, EX.g)).add((*OTHER, EX.h))
    assert len(dataset) == len(list(dataset.triples((None, None, None)))) == 2
    subjects = sorted(row.s for row in dataset.query("SELECT ?s { ?s ?p ?o }"))
    assert subjects == [EX.a, EX.c, EX.c]  # a known difference
    assert len(dataset.query(f"SELECT * FROM <{EX.g}> {{ ?s ?p ?o }}")) == 1
    dataset.update("INSERT { ?o ?p ?s } WHERE { ?s ?p ?o }")
    assert len(dataset.default_graph) == 3


@pytest.mark.filterwarnings("ignore::approxsparql.errors.Notice")
def test_a_prepared_query_guesses_through_the_service_spelling(trained):
    text = "SELECT ?p { SERVICE <urn:approxsparql:approx?top=2> { ?who ex:worksOn ?p } }"
    rows = trained.query(prepareQuery(text, {"ex": EX}), initBindings={Variable("who"): EX.Alice})
    assert list(rows) == list(trained.query("SELECT ?p { APPROX TOP 2 { :Alice :worksOn ?p } }"))


def test_a_bound_text_stays_text():
    graph = new().add(FACT)
    graph.update(
        prepareUpdate("INSERT { ?s ?p ?label } WHERE { ?s ?p ?o }"),
        initBindings={"label": Literal(ODD_LABEL)},
    )
    assert set(graph.objects()) == {EX.b, Literal(ODD_LABEL)}
    found = graph.query("SELECT ?s { ?s ?p ?label }", initBindings={"label": Literal(ODD_LABEL)})
    assert list(found) == [(EX.a,)]


@pytest.mark.parametrize("format", ["xml", "json", "csv", "txt"])
def test_a_result_with_an_unbound_variable_is_written_as_memorys_is(format):
    results = (g.add(FACT).query("SELECT ?s ?none { ?s ?p ?o }") for g in (new(), Graph()))
    assert len({result.serialize(format=format) for result in results}) == 1


def test_nothing_falls_back_to_rdflibs_engine():
    graph = new().add(FACT)
    with pytest.raises(QueryError, match="prepareQuery"):
        graph.query(translateQuery(parseQuery("ASK {}")))
    with pytest.raises(QueryError, match="urn:mine"):
        graph.query("SELECT (<urn:mine>(1) AS ?x) {}")
    assert list(graph.query("SELECT (<x> AS ?x) {}", base=EX)) == [(EX.x,)]


@pytest.mark.parametrize(
    "triple",
    [
        (URIRef("relative"), EX.p, EX.b),
        (Literal("text"), EX.p, EX.b),
        (EX.a, BNode(), EX.b),
        (EX.a, EX.p, Variable("x")),
        (EX.a, EX.p, Literal("\ud800")),
    ],
)
def test_what_is_not_rdf_is_refused_at_once_and_matches_nothing(triple):
    graph = new().add(FACT)
    with pytest.raises(DataError):
        graph.add(triple)
    assert triple not in graph
    assert list(graph.remove(triple)) == [FACT]


def test_formulas_and_terms_of_rdf_12_are_refused():
    with pytest.raises(DataError, match="formula"):
        new().parse(data="{ <urn:a> <urn:b> 1 } => { <urn:a> <urn:c> 1 } .", format="n3")
    with pytest.raises(DataError, match=re.escape("RDF 1.2")):
        new().query("SELECT (<<( <urn:a> <urn:b> 1 )>> AS ?x) {}")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (Literal("x", datatype=XSD.string), "x"),
        (Literal("01", datatype=XSD.int), "1"),
        (Literal(Decimal("1.50")), "1.5"),
        (Literal("2020-01-02Z", datatype=XSD.date, normalize=False), "2020-01-02Z"),
        (Literal("AB", datatype=XSD.hexBinary, normalize=False), "AB"),
    ],
)
def test_a_literal_is_found_as_it_was_written_and_removed_as_it_is_read(written, read):
    graph = new().add((EX.a, EX.p, written))
    assert (EX.a, EX.p, written) in graph
    (triple,) = graph
    assert str(triple[2]) == read
    assert not graph.remove(triple)


def test_subscribers_hear_of_new_triples():
    graph, heard = new(), []
    graph.store.dispatcher.subscribe(TripleAddedEvent, lambda event: heard.append(event.triple))
    graph.add(FACT)
    assert heard == [FACT]


def test_threads_may_share_a_graph():
    graph = new()

    def add_and_find(number):
        triple = EX.a, EX.p, Literal(number)
        return triple in graph.add(triple)

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(add_and_find, range(400)))
    assert len(graph) == 400
