"""The proxy numbers each response's blank nodes from 0 as Fuseki does, in Virtuoso's spelling."""

import json
from io import BytesIO

import pytest
from graphs import PREFIX, PROJECTS, model_of, trained
from pyoxigraph import BlankNode
from servers import oxigraph_with, proxy_for

import approxsparql
from approxsparql.errors import UnsupportedQueryError
from approxsparql.execution.remote import NO_BLANK_GUESSES
from approxsparql.storage.endpoint.virtuoso import WithValidLabels

GRAPH = PROJECTS.read_text().replace(":Carol", "_:carol").replace(":Proj6", "_:six")


def renumbered(rows):
    labels = {}
    for term in (term for row in rows for term in row.values() if term["type"] == "bnode"):
        term["value"] = labels.setdefault(term["value"], f"nodeID://b{len(labels)}")
    return rows


@pytest.fixture(scope="module")
def remote():
    with oxigraph_with(GRAPH.encode()) as server, proxy_for(server) as proxy:
        proxy.behaviour = lambda exchange: exchange.send_rows(renumbered)
        (database := approxsparql.open(endpoint=proxy.url)).train()
        yield database


def test_training_keeps_each_blank_node_whole(remote, tmp_path):
    (tmp_path / "g.ttl").write_text(GRAPH)
    far, near = (model_of(database) for database in (remote, trained(tmp_path / "g.ttl")))
    assert (far.report.entities, far.report.links) == (near.report.entities, near.report.links)
    degrees = (sorted(model.facts.evidence.adjacency.degrees) for model in (far, near))
    assert next(degrees) == next(degrees)


@pytest.mark.parametrize(
    "where",
    [
        "APPROX TOP {} {{ ?who :worksOn :Proj2 }}",
        "APPROX TOP {} {{ ?who :worksOn ?p }}",
        "?who a :Person APPROX TOP {} {{ ?who :worksOn ?p }} ?p :relatedTo :ML",
        "?who a :Person OPTIONAL {{ APPROX TOP {} {{ ?who :worksOn ?p }} }}",
    ],
)
def test_exact_rows_keep_their_blank_nodes_and_guesses_say_that_they_lack_them(where, remote):
    exact, result = (remote.query(f"{PREFIX} SELECT * {{ {where.format(n)} }}") for n in (0, 9))
    assert result.likely.count(False) == len(exact)
    blank = [any(isinstance(term, BlankNode) for term in row) for row in result]
    assert any(blank) and any(result.likely)
    assert (True, True) not in zip(blank, result.likely, strict=True)
    assert NO_BLANK_GUESSES in result.notices


@pytest.mark.parametrize("size", [1, 7, 50, 8192])
def test_labels_are_mended_wherever_a_piece_ends_and_literals_are_not(size):
    label = {"type": "bnode", "value": "nodeID://b1"}
    literal = {"type": "literal", "value": json.dumps(label)}
    stream = WithValidLabels(BytesIO(json.dumps([label, literal] * 3).encode()))
    mended = json.loads(b"".join(iter(lambda: stream.read(size), b"")))
    assert mended == [{"type": "bnode", "value": "nodeID___b1"}, literal] * 3


def test_a_blank_node_is_never_sent_back(remote):
    ((carol,),) = remote.query(PREFIX + "SELECT ?s { ?s ?p 'Carol' }")
    with pytest.raises(UnsupportedQueryError, match="blank node"):
        remote.query("SELECT * { ?s ?p ?o }", bindings={"s": carol})
    sample = "{ SELECT ?s { ?s a :Person } ORDER BY RAND() LIMIT 99 }"
    with pytest.raises(UnsupportedQueryError, match="blank node"):
        remote.query(f"{PREFIX} SELECT * {{ {sample} APPROX {{ ?s :worksOn ?p }} }}")
