from urllib.parse import urlencode

import pytest
import urllib3
from graphs import DATASETS, PREFIX, PROJECTS
from servers import oxigraph_with, proxy_for

from approxsparql import Database
from approxsparql.frontends.repl.catalogue import CurrentCatalogue

QUERY = DATASETS / "projects" / "ml-projects.rq"


@pytest.fixture(scope="module")
def server():
    with oxigraph_with(PROJECTS.read_bytes()) as server:
        yield server


@pytest.fixture(scope="module")
def trained(server, module_shell):
    module_shell.run("train", "--endpoint", server.url)
    return module_shell


def test_the_commands_find_the_endpoint_again(trained, server, projects):
    text = QUERY.read_text()
    expected = projects.query(text).serialize().decode()
    assert trained.run("query", QUERY).stdout == expected
    assert trained.run("repl", stdin=f"{text};").stdout == expected
    assert server.url in trained.run("info").stdout
    assert "Bob" in trained.run("similar", "Carol").stdout
    assert "only reads" in trained.error("update", "-", stdin="CLEAR ALL")
    assert "only reads" in trained.error("serve", "--write", "--port", "0")


def test_a_plain_query_needs_only_the_endpoint(shell, server):
    assert (
        shell.run("query", "-", "--endpoint", server.url, stdin="ASK { ?s ?p ?o }").stdout == "true"
    )
    assert "approxsparql train" in shell.error("query", QUERY, "--endpoint", server.url)
    both = "--endpoint", server.url, "--data", "graph.ttl"
    assert "not both" in shell.error("query", QUERY, *both, status=2)
    assert not (shell.folder / "approxsparql.db").exists()


def test_the_repl_trains_from_an_endpoint_in_the_environment(shell, server):
    shell.environment["APPROXSPARQL_ENDPOINT"] = server.url
    script = f".train\n{PREFIX} SELECT ?p {{ APPROX TOP 1 {{ :Alice :worksOn ?p }} }};"
    assert "Proj2>" in shell.run("repl", stdin=script).stdout


def test_completion_offers_the_names_of_the_model(trained):
    storage = Database(trained.folder / "approxsparql.db").storage
    catalogue = CurrentCatalogue(storage, is_wanted=lambda: True)()
    assert list(catalogue.locally_named("works", True)) == ["http://example.org/worksOn"]


def test_serving_passes_on_rows_and_failures(trained, server):
    with proxy_for(server) as proxy:
        query = urlencode({"query": f"{PREFIX} SELECT ?p {{ APPROX {{ :Alice :worksOn ?p }} }}"})
        url = f"{trained.serve('--endpoint', proxy.url).url}?{query}"
        assert b"Proj2" in urllib3.request("GET", url).data
        proxy.behaviour = lambda exchange: exchange.send(b"", 500)
        assert urllib3.request("GET", url).status == 502
