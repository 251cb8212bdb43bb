"""Triples as their three terms in N-Triples spelling, which spares an object for each term."""

from collections.abc import Iterable, Iterator

import pyoxigraph as ox

from approxsparql.storage.graphs import Graph

Spelled = list[str]


def spelled_graphs(store: ox.Store, graphs: Iterable[Graph]) -> Iterator[Spelled]:
    """Each triple of their merge, once."""
    dumps = (store.dump(format=ox.RdfFormat.N_TRIPLES, from_graph=graph) or b"" for graph in graphs)
    return _split(b"".join(dumps))


def spelled_quads(quads: Iterable[ox.Quad]) -> Iterator[Spelled]:
    return _split(ox.serialize((q.triple for q in quads), format=ox.RdfFormat.N_TRIPLES) or b"")


def is_value(spelling: str) -> bool:
    """A literal or a triple term, as against an entity."""
    return spelling.startswith(('"', "<<"))


def _split(dump: bytes) -> Iterator[Spelled]:
    return (line.split(" ", 2) for line in dict.fromkeys(dump.decode().split(" .\n")[:-1]))
