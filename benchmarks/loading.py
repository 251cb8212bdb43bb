"""Read a graph as triples, and train on an edited copy of it."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import pyoxigraph as ox

import approxsparql
from approxsparql import Database
from approxsparql.storage import RdfFiles

TYPE = ox.NamedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#type")


def triples_of(path: Path) -> list[ox.Triple]:
    return sorted({quad.triple for quad in RdfFiles([path])}, key=str)


def trained(facts: Iterable[ox.Triple], seed: int = 0) -> Database:
    database = approxsparql.open()
    with tempfile.TemporaryDirectory() as folder:
        ox.serialize(facts, path := Path(folder) / "graph.nt")
        database.load(path)
    database.train(seed=seed)
    return database
