import os

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run side by side, one to a core

import pytest
from graphs import PROJECTS, RECIPES, company, split, trained, write_facts


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=3, help="how often to kill each command")
    parser.addoption("--fuzz", type=int, default=8_000, help="how many mutated texts to parse")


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
    folder = tmp_path_factory.mktemp("firm")
    return trained(write_facts(recorded, folder / "firm.nt"), path=folder / "kg")
