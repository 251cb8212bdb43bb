"""A server that fails gives an error: never part of a result, nor a model of part of a graph."""

import gzip
import traceback
from base64 import b64encode

import pytest
from graphs import PREFIX, rows
from servers import free_port

import approxsparql
from approxsparql.errors import EndpointError, UnsupportedQueryError

ALL = "SELECT * { ?s ?p ?o }"
WHO = "SELECT * { APPROX { ?who :worksOn ?p } }"


def capping(exchange):
    exchange.send_rows(lambda rows: rows[:10])


def failing(exchange):
    exchange.send(b"out of\n disk", 500, {"Content-Type": "text/plain"})


def breaking_off(exchange):
    exchange.send(exchange.body[:-200], headers={"Content-Length": len(exchange.body)})
    exchange.close_connection = True


def ending_after_a_row(exchange):
    """Without a length, HTTP can't tell this from a whole answer."""
    exchange.send(exchange.body.rpartition(b",{")[0], headers={"Content-Length": None})
    exchange.close_connection = True


def ending_before_the_brackets(exchange):
    exchange.send(exchange.body[:-3])


def hanging_up(exchange):
    exchange.close_connection = True


def stalling(exchange):
    exchange.server.ended.wait()


def stalling_midway(exchange):
    exchange.send(exchange.body[:-200], headers={"Content-Length": len(exchange.body)})
    stalling(exchange)


def running_out_of_time(exchange):
    exchange.send(headers={"X-SQL-State": "S1TAT"})


def sending_a_page(exchange):
    exchange.send(b"<html>", headers={"Content-Type": "text/html"})


def redirecting(exchange):
    exchange.send(b"", 308, {"Location": "/elsewhere"})


FAULTS = {
    capping: r"sends at most 10 rows|sent 10 of its \d+ triples",
    failing: "answered 500 Internal Server Error: out of disk",
    breaking_off: "broke off",
    ending_after_a_row: "incomplete or invalid",
    ending_before_the_brackets: "incomplete or invalid",
    hanging_up: "broke off",
    stalling: "was silent for 0.5 s",
    stalling_midway: "was silent for 0.5 s",
    running_out_of_time: "partial result",
    sending_a_page: "sent text/html",
    redirecting: r"answered 308 .* leads to http://127.0.0.1:\d+/elsewhere",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_on_long_results(fault, folder, proxy, tmp_path, monkeypatch):
    if fault in (stalling, stalling_midway):
        monkeypatch.setenv("APPROXSPARQL_ENDPOINT_TIMEOUT", "0.5")
    proxy.behaviour = lambda exchange: (
        fault(exchange) if len(exchange.body) > 1000 else exchange.send()
    )
    with pytest.raises(EndpointError, match=FAULTS[fault]):
        approxsparql.open(tmp_path / "kg", write=True, endpoint=proxy.url).train()
    assert not (tmp_path / "kg").exists()

    database = approxsparql.open(folder, endpoint=proxy.url)
    for query in (ALL, WHO):
        with pytest.raises(EndpointError, match=FAULTS[fault]):
            database.query(PREFIX + query)
    proxy.behaviour = lambda exchange: exchange.send()
    assert len(database.query(ALL)) == database.info().triples


def test_a_cap_refuses_only_what_reaches_it(projects, folder, proxy):
    proxy.behaviour, database = capping, approxsparql.open(folder, endpoint=proxy.url)
    query = "SELECT ?p { APPROX { :Alice :worksOn ?p } }"
    assert rows(database, query) == rows(projects, query)
    assert len(database.query(f"{ALL} LIMIT 10")) == 10
    for query in (
        f"{ALL} LIMIT 11",
        "CONSTRUCT { ?s a :Thing } { ?s ?p ?o }",
        "DESCRIBE :Alice :Bob :Carol",
        "SELECT (COUNT(*) AS ?n) { APPROX { ?who :worksOn ?p } }",
    ):
        with pytest.raises(EndpointError, match="sends at most 10 rows"):
            database.query(PREFIX + query)


@pytest.mark.parametrize("cap", [1, 59, 60, 99, 100, 1000])
def test_a_cap_of_any_size_is_found(cap, proxy):
    proxy.behaviour = lambda exchange: exchange.send_rows(lambda rows: rows[:cap])
    database, pairs = approxsparql.open(endpoint=proxy.url), "SELECT ?a { ?a ?b ?c . ?d ?e ?f }"
    assert len(database.query(f"SELECT ?a {{ {pairs} LIMIT {cap - 1} }}")) == cap - 1
    with pytest.raises(EndpointError, match=f"sends at most {cap:,} rows"):
        database.query(pairs)


def test_a_failed_training_keeps_the_old_model(proxy, tmp_path):
    database = approxsparql.open(tmp_path / "kg", write=True, endpoint=proxy.url)
    report = database.train()
    proxy.behaviour = capping
    with pytest.raises(EndpointError, match="raise its limit"):
        database.train(seed=1)
    assert database.info().model == report


def test_a_compressed_answer(projects, proxy):
    proxy.behaviour = lambda exchange: exchange.send(
        gzip.compress(exchange.body), headers={"Content-Encoding": "gzip"}
    )
    assert set(approxsparql.open(endpoint=proxy.url).query(ALL)) == set(projects.query(ALL))


def test_what_virtuoso_gets_wrong_is_refused(projects, folder, proxy):
    proxy.behaviour = lambda exchange: exchange.send(headers={"Server": "Virtuoso/07.20.3229"})
    database, group = approxsparql.open(folder, endpoint=proxy.url), "{ ?who :worksOn :Proj2 }"
    with pytest.raises(UnsupportedQueryError, match="Virtuoso overlooks likely rows"):
        rows(database, f"SELECT * {{ ?who a :Person MINUS {{ APPROX {group} }} }}")
    plain = f"SELECT * {{ ?who a :Person MINUS {group} }} ORDER BY ?who"
    assert rows(database, plain) == rows(projects, plain)


def test_nobody_listens():
    with pytest.raises(EndpointError, match="can't be reached: Connection refused"):
        approxsparql.open(endpoint=f"http://127.0.0.1:{free_port()}/sparql").query(ALL)


@pytest.mark.parametrize(
    "url",
    ["", "127.0.0.1:7878", "ftp://127.0.0.1/", "http://", "http://me:hush/x@127.0.0.1/query"],
)
def test_what_is_no_endpoint(url):
    with pytest.raises(EndpointError, match="an http or https URL") as raised:
        approxsparql.open(endpoint=url)
    assert "hush" not in str(raised.value)


def test_a_bad_timeout(server, monkeypatch):
    monkeypatch.setenv("APPROXSPARQL_ENDPOINT_TIMEOUT", "soon")
    with pytest.raises(EndpointError, match="a number of seconds, not 'soon'"):
        approxsparql.open(endpoint=server.url)


def test_credentials_are_sent_but_neither_kept_nor_shown(proxy, tmp_path):
    def guarded(exchange):
        login = "Basic " + b64encode("me:hush/é\r\nX: y".encode()).decode()
        if exchange.headers["Authorization"] == login and exchange.path.endswith("?key=hushed"):
            exchange.send()
        else:
            exchange.send(b"", 401)

    proxy.behaviour = guarded
    url = proxy.url.replace("//", "//me:hush%2F%C3%A9%0D%0AX:%20y@") + "?key=hushed"
    database = approxsparql.open(tmp_path / "kg", write=True, endpoint=url)
    database.train()
    assert "hush" not in f"{database.info()} {database.info()!r}"
    assert not any(b"hush" in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())
    with pytest.raises(EndpointError, match="401 Unauthorized: give the endpoint with its login"):
        approxsparql.open(tmp_path / "kg").query(ALL)

    for behaviour in (lambda exchange: exchange.send(exchange.path.encode(), 400), hanging_up):
        proxy.behaviour = behaviour
        with pytest.raises(EndpointError) as raised:
            database.query(ALL)
        assert "hush" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("parameter", ["key=hush+a/b==", "key=hush%2fb", "hush9"])
def test_a_quoted_request_shows_no_secret_in_any_spelling(proxy, parameter):
    def quoting(exchange):
        exchange.send(f"{exchange.path} {exchange.headers['Authorization']}".encode(), 400)

    proxy.behaviour, url = quoting, proxy.url.replace("//", "//me:word@")
    with pytest.raises(EndpointError, match=r"/sparql\?(key=)?\*\*\* Basic \*\*\*$"):
        approxsparql.open(endpoint=f"{url}?{parameter}").query(ALL)


@pytest.mark.parametrize(("call", "is_sent"), [("isIRI(?s)", False), ("IRI('x') != ?s", True)])
def test_the_query_files_path_is_sent_only_where_it_is_needed(proxy, call, is_sent):
    query = f"ASK {{ ?s ?p ?o FILTER({call}) }}"
    assert approxsparql.open(endpoint=proxy.url).query(query, base_iri="file:///private/q.rq")
    assert ("private" in "".join(proxy.queries)) == is_sent
