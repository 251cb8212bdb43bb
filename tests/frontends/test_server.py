"""`serve`, as its clients meet it on loopback."""

import json
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import psutil
import pytest
import rdflib
import SPARQLWrapper
from graphs import ENDLESS, ODD_LABEL, PREFIX
from rdflib.plugins.stores.sparqlstore import SPARQLStore, SPARQLUpdateStore

import approxsparql

EX = rdflib.Namespace("http://example.org/")
GUESS = PREFIX + "SELECT ?p { APPROX TOP 1 { :Alice :worksOn ?p } }"
GRAPH = PREFIX + "CONSTRUCT WHERE { :Alice :worksOn ?p }"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
QUERY = {"Content-Type": "application/sparql-query"}
UPDATE = {"Content-Type": "application/sparql-update; charset=UTF-8"}


@pytest.fixture(scope="module")
def server(module_shell, lab):
    return module_shell.serve("--db", lab)


def send(server, parameters=(), body=None, headers=None, method=None, path="/sparql"):
    connection = HTTPConnection(urlsplit(server.url).netloc, timeout=60)
    target = f"{path}?{urlencode(parameters, doseq=True)}"
    connection.request(method or ("GET" if body is None else "POST"), target, body, headers or {})
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def values(response):
    assert response.status == 200, response.text
    rows = json.loads(response.text)["results"]["bindings"]
    return [next(iter(row.values()))["value"].removeprefix(EX) for row in rows]


def workers_of(server):
    processes = psutil.Process(server.pid).children(recursive=True)
    return [process for process in processes if process.ppid() != server.pid]


def busy_workers(server, count):
    for _ in range(200):
        busy = [worker for worker in workers_of(server) if worker.cpu_times().user > 0.3]
        if len(busy) >= count:
            return busy
        time.sleep(0.1)
    pytest.fail("the queries never started")


def ask_without_waiting(server, query):
    connection = HTTPConnection(urlsplit(server.url).netloc, timeout=60)
    connection.request("POST", "/sparql", query, QUERY)
    return connection


def test_get_and_both_kinds_of_post(server):
    for response in (
        send(server, {"query": GUESS}),
        send(server, body=urlencode({"query": GUESS}), headers=FORM),
        send(server, body=GUESS, headers=QUERY),
    ):
        assert values(response) == ["Proj1", "Proj2"]


def test_it_listens_on_loopback_only(server):
    listening = psutil.Process(server.pid).net_connections("tcp")
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("query", "accept", "media_type", "start"),
    [
        (GUESS, "*/*", "application/sparql-results+json", '{"head"'),
        (GUESS, "text/csv;q=0.5, text/tab-separated-values", "text/tab-separated-values", "?p\t"),
        (GUESS, "TEXT/CSV", "text/csv", "p,score"),
        (
            "ASK {}",
            "image/png, application/sparql-results+xml",
            "application/sparql-results+xml",
            "<",
        ),
        (GRAPH, "", "text/turtle", "<http"),
        (GRAPH, "text/turtle;q=0, */*", "application/n-triples", "<http"),
        (GRAPH, "application/ld+json", "application/ld+json", "["),
    ],
)
def test_content_negotiation(server, query, accept, media_type, start):
    response = send(server, {"query": query}, headers={"Accept": accept})
    assert response.headers.get_content_type() == media_type
    assert response.text.startswith(start)


@pytest.mark.parametrize(
    ("status", "message", "request_"),
    [
        (400, "line 1, column 6", {"parameters": {"query": "ASK {"}}),
        (400, "exactly one", {}),
        (400, "exactly one", {"parameters": {"query": ["ASK {}", "ASK {}"]}}),
        (400, "starts an update", {"parameters": {"query": "CLEAR ALL"}}),
        (400, "UTF-8", {"body": b"ASK { ?s ?p '\xe9' }", "headers": QUERY}),
        (400, "UTF-8", {"body": "query=%e9", "headers": FORM}),
        (400, "no graph", {"parameters": {"query": "ASK {}", "default-graph-uri": "> {"}}),
        (400, "Accept", {"parameters": {"query": "ASK {}"}, "headers": {"Accept": "json"}}),
        (403, "read-only", {"body": "CLEAR ALL", "headers": UPDATE}),
        (403, "read-only", {"body": "update=CLEAR+ALL", "headers": FORM}),
        (403, "web page", {"parameters": {"query": "ASK {}"}, "headers": {"Origin": "null"}}),
        (403, "localhost", {"parameters": {"query": "ASK {}"}, "headers": {"Host": "a.example"}}),
        (404, "/sparql", {"path": "/"}),
        (405, "POST", {"parameters": {"update": "CLEAR ALL"}}),
        (405, "", {"method": "PUT"}),
        (406, "text/csv", {"parameters": {"query": GUESS}, "headers": {"Accept": "text/turtle"}}),
        (413, "1,000,000", {"body": "#" * 1_000_001, "headers": QUERY}),
        (414, "1,000,000", {"parameters": {"query": "x" * 1_000_001}}),
        (415, "Content-Type", {"body": "ASK {}", "headers": {"Content-Type": "text/plain"}}),
    ],
)
def test_a_bad_request_gets_its_status_and_its_cause(server, status, message, request_):
    response = send(server, **request_)
    assert (response.status, response.headers.get_content_type()) == (status, "text/plain")
    assert message in response.text


def test_the_request_chooses_the_graphs(server):
    query = PREFIX + "SELECT ?s FROM :none { { ?s :b ?o } UNION { GRAPH ?s {} } }"
    assert values(send(server, {"query": query})) == []
    assert values(send(server, {"query": query, "default-graph-uri": EX.g})) == ["a"]
    assert values(send(server, {"query": query, "named-graph-uri": EX.g})) == ["g"]


def test_service_and_load_reach_the_network_only_when_allowed(shell, own_lab, server):
    guarded = shell.serve("--db", own_lab, "--write")
    service = f"SERVICE SILENT <{server.url}> {{ :Alice :worksOn ?p }}"
    load = f"LOAD <{server.url}?{urlencode({'query': GRAPH})}> INTO GRAPH <urn:copy>"
    for text, headers in [
        (f"SELECT * {{ {service} }}", QUERY),
        (f"SELECT * {{}} ORDER BY (EXISTS {{ {service} }})", QUERY),
        (f"INSERT {{ :a :b ?p }} WHERE {{ {service} }}", UPDATE),
        (load, UPDATE),
    ]:
        response = send(guarded, body=PREFIX + text, headers=headers)
        assert (response.status, "--allow-remote" in response.text) == (403, True)
    ours = "SELECT * { SERVICE <urn:approxsparql:approx?top=1> { :Alice :worksOn ?p } }"
    assert values(send(guarded, {"query": PREFIX + ours})) == ["Proj1", "Proj2"]

    allowed = shell.serve("--db", own_lab, "--write", "--allow-remote")
    assert values(send(allowed, {"query": f"{PREFIX} SELECT * {{ {service} }}"})) == ["Proj1"]
    assert send(allowed, body=load, headers=UPDATE).text.startswith("Added 1 triple")


def test_notices_reach_the_client_and_stay_in_their_header(server):
    strangers = " . ".join(f":Alice :worksOn <urn:é{'x' * 500}{n}>" for n in range(40))
    response = send(server, {"query": f"{PREFIX} ASK {{ APPROX {{ {strangers} }} }}"})
    header = response.headers["ApproxSPARQL-Notices"]
    assert header.isascii() and len(header) < 4000
    notices = json.loads(header)
    assert "<urn:éxx" in notices[0] and notices[-1].endswith("more notices")


def test_a_label_arrives_as_it_is_or_not_at_all(server):
    query = PREFIX + "SELECT ?label { :odd ?p ?label }"
    response = send(server, {"query": query})
    assert values(response) == [ODD_LABEL]
    assert response.headers["X-Content-Type-Options"] == "nosniff"
    xml = {"Accept": "application/sparql-results+xml"}
    assert send(server, {"query": query}, headers=xml).status == 406
    numbered = {"query": "CONSTRUCT { <urn:a> <http://example.org/1> 1 } {}"}
    assert send(server, numbered, headers={"Accept": "application/rdf+xml"}).status == 406
    (row,) = rdflib.Graph(SPARQLStore(server.url)).query(r'SELECT ("<a>\r\n" AS ?x) {}')
    assert str(row.x) == "<a>\r\n"


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_sparqlwrapper(server, method):
    def asked(query, format=None):
        client = SPARQLWrapper.SPARQLWrapper(server.url, returnFormat=format or SPARQLWrapper.XML)
        client.setMethod(method)
        client.setQuery(query)
        return client.queryAndConvert()

    rows = asked(GUESS, SPARQLWrapper.JSON)["results"]["bindings"]
    assert [row["p"]["value"] for row in rows] == [str(EX.Proj1), str(EX.Proj2)]
    assert len(asked(GUESS).getElementsByTagName("result")) == 2
    assert asked(GUESS, SPARQLWrapper.CSV).startswith(b"p,score")
    for format in (None, SPARQLWrapper.JSONLD):
        assert (EX.Alice, EX.worksOn, EX.Proj1) in asked(GRAPH, format)
    with pytest.raises(SPARQLWrapper.SPARQLExceptions.QueryBadFormed, match="line 1"):
        asked("ASK {")


@pytest.mark.parametrize("kind", [rdflib.Graph, rdflib.Dataset])
@pytest.mark.parametrize("method", ["GET", "POST", "POST_FORM"])
def test_rdflibs_sparql_store(server, kind, method):
    graph = kind(SPARQLStore(server.url, method=method))
    assert [row.p for row in graph.query(GUESS)] == [EX.Proj1, EX.Proj2]
    assert list(graph.objects(EX.Alice, EX.worksOn)) == [EX.Proj1]
    assert list(rdflib.Graph(graph.store, EX.g)) == [(EX.a, EX.b, EX.c)]


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_curl(server):
    for words in (
        ["-G", "--data-urlencode", f"query={GUESS}"],
        ["--data-urlencode", f"query={GUESS}"],
        ["-H", "Content-Type: application/sparql-query", "--data-binary", GUESS],
    ):
        command = ["curl", "-sSf", "--noproxy", "*", "-H", "Accept: text/csv", *words, server.url]
        assert subprocess.check_output(command, text=True).splitlines()[2].startswith(EX.Proj2)


def test_updates_and_web_pages_when_they_are_allowed(shell, own_lab):
    page = "https://tool.example"
    server = shell.serve("--db", own_lab, "--write", "--allow-origin", page + "/")
    graph = rdflib.Graph(SPARQLUpdateStore(server.url, server.url), EX.g)
    graph.add((EX.a, EX.b, EX.d))
    assert len(graph) == 2

    copy = PREFIX + "INSERT { ?s :copied ?o } WHERE { ?s :b ?o }"
    assert send(server, {"using-graph-uri": EX.g}, copy, UPDATE).text.startswith("Added 2")
    twice = PREFIX + "WITH :g DELETE { ?s ?p ?o } WHERE { ?s ?p ?o }"
    assert send(server, {"using-graph-uri": EX.g}, twice, UPDATE).status == 400
    assert send(server, body="update=CLEAR+ALL", headers=FORM | {"Origin": "null"}).status == 403

    approxsparql.open(own_lab, write=True).update(PREFIX + "DELETE DATA { :a :copied :c }")
    query = {"query": PREFIX + "SELECT ?o { :a :copied ?o }"}
    response = send(server, query, headers={"Origin": page})
    assert values(response) == ["d"]
    assert response.headers["Access-Control-Allow-Origin"] == page


def test_a_query_is_stopped_after_its_time(shell, lab):
    server = shell.serve("--db", lab, "--timeout", "1.5", "--workers", "1")
    response = send(server, {"query": ENDLESS})
    assert (response.status, "timeout of 1.5 s" in response.text) == (503, True)
    assert workers_of(server) == []
    assert send(server, {"query": "ASK {}"}).status == 200


def test_slow_queries_hold_up_nobody_and_end_with_their_clients(shell, lab):
    server = shell.serve("--db", lab, "--timeout", "600", "--workers", "4")
    slow = [ask_without_waiting(server, ENDLESS) for _ in range(3)]
    busy = busy_workers(server, 3)
    assert values(send(server, {"query": GUESS})) == ["Proj1", "Proj2"]
    for connection in slow:
        connection.close()
    assert psutil.wait_procs(busy, timeout=30)[1] == []


def test_a_worker_that_dies_costs_one_request(shell, lab):
    server = shell.serve("--db", lab)
    slow = ask_without_waiting(server, ENDLESS)
    busy_workers(server, 1)[0].kill()
    assert slow.getresponse().status == 500
    assert send(server, {"query": "ASK {}"}).status == 200


def test_a_result_too_large_for_a_worker_is_an_error(shell, lab):
    server = shell.serve("--db", lab, "--max-memory", "200", "--timeout", "600")
    response = send(server, {"query": ENDLESS.replace("(COUNT(*) AS ?n)", "*")})
    assert (response.status, "memory" in response.text) == (500, True)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_server(shell, lab, how):
    server = shell.serve("--db", lab)
    slow = ask_without_waiting(server, ENDLESS)
    busy_workers(server, 1)
    server.send_signal(how)
    assert "Traceback" not in server.communicate(timeout=30)[1]  # ends when all have closed it
    if how != signal.SIGKILL:
        assert slow.getresponse().status == 503


def test_sixteen_clients_each_get_their_own_rows(server):
    def is_right(number):
        query = GUESS.replace("SELECT", f"SELECT ({number} AS ?n)")
        return values(send(server, {"query": query})) == [str(number)] * 2

    with ThreadPoolExecutor(16) as clients:
        assert all(clients.map(is_right, range(200)))


def test_it_says_why_it_can_not_start(shell, lab):
    assert "no database" in shell.error("serve")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"port {port}" in shell.error("serve", "--db", lab, "--port", port)
