import pytest


@pytest.fixture
def database(graph, request):
    return request.getfixturevalue(graph)
