import pytest
from graphs import PROJECTS, RECIPES, company, split, trained, write_facts


@pytest.fixture(scope="session")
def projects():
    return trained(PROJECTS)


@pytest.fixture(scope="session")
def recipes():
    return trained(RECIPES)


@pytest.fixture(scope="session")
def firm(tmp_path_factory):
    """A graph that is large enough to calibrate on, and to have candidates left out."""
    recorded, _ = split(company())
    return trained(write_facts(recorded, tmp_path_factory.mktemp("firm") / "firm.nt"))
