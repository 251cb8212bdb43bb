import pytest
from graphs import PROJECTS
from servers import oxigraph_with, proxy_for

import approxsparql


@pytest.fixture(scope="session")
def server():
    """No test may change it."""
    with oxigraph_with(PROJECTS.read_bytes()) as server:
        yield server


@pytest.fixture(scope="session")
def folder(server, tmp_path_factory):
    """It has a model of the server's graph, and no test may change it."""
    path = tmp_path_factory.mktemp("remote") / "kg"
    approxsparql.open(path, write=True, endpoint=server.url).train()
    return path


@pytest.fixture
def proxy(server):
    with proxy_for(server) as proxy:
        yield proxy
