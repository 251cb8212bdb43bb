"""A server in the place of Oxigraph's store, for the length of one operation.

A server's blank node labels hold within one response only. So each response gets labels of its own.
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import count
from typing import IO, TYPE_CHECKING, Any

import pyoxigraph as ox

from approxsparql.storage.graphs import Graph
from approxsparql.storage.manifest import Origin

if TYPE_CHECKING:
    from approxsparql.storage.endpoint.server import Server

Term = ox.NamedNode | ox.BlankNode | ox.Literal | ox.Triple

_DUMPED = "graph"  # how the labels in a dump begin
_ESCAPED_BACKSLASH = re.compile(r"\\\\([uU]?)")
_responses = count()


class RemoteStore:
    """It has those methods of a store that training and notices call, and `select`."""

    def __init__(self, server: "Server") -> None:
        self.server = server
        self.has_met_blank_nodes = False
        self._dumped: dict[Graph, int] = {}

    @property
    def origin(self) -> Origin:
        """Of a model of the graphs that were dumped."""
        return Origin(self.server.address.public, sum(self._dumped.values()))

    def select(
        self, query: str, names: Sequence[str], limit: int | None = None
    ) -> list[tuple[Term | None, ...]]:
        """All its rows. `limit` is the query's own, so a result that long is whole."""
        stem = f"r{next(_responses)}_"
        with self.server.solutions(_with_safe_escapes(query)) as solutions:
            rows = [tuple([self._own(row[name], stem) for name in names]) for row in solutions]
        if len(rows) != limit:
            self.server.refuse_if_capped(len(rows))
        return rows

    def describe(self, query: str) -> list[ox.Triple]:
        triples = self.server.triples(_with_safe_escapes(query))
        self.server.refuse_if_capped(len(triples))
        return triples

    def dump(
        self, output: IO[bytes] | None = None, format: Any = None, *, from_graph: Graph
    ) -> bytes | None:
        """Triples are written as they arrive. An error follows if they were not all."""
        expected, received = self.server.size(from_graph), count()
        stem = f"{_DUMPED}{zlib.crc32(str(from_graph).encode()):x}_"
        with self.server.solutions(f"SELECT ?s ?p ?o {where('?s ?p ?o', from_graph)}") as rows:
            triples = (self._triple(row, stem) for row, _ in zip(rows, received, strict=False))
            content = ox.serialize(triples, output, format)
        if (size := next(received)) != expected:
            raise self.server.failure(
                f"sent {size:,} of its {expected:,} triples: "
                "raise its limit on results, or if the graph was being changed, try again"
            )
        self._dumped[from_graph] = size
        return content

    def quads_for_pattern(
        self, subject: Term | None, predicate: Term | None, target: Term | None, graph: Graph
    ) -> Iterator[ox.Quad]:
        """Most callers only want to know whether there is one, so the first is fetched alone."""
        given = dict(zip("spo", (subject, predicate, target), strict=True))
        pattern = " ".join(f"?{name}" if t is None else str(t) for name, t in given.items())
        query, seen = f"SELECT * {where(pattern, graph)}", list[object]()
        for limit in (1, None):
            rows = self.select(query + " LIMIT 1" * bool(limit), tuple(given), limit)
            for row in (row for row in rows if row not in seen):
                terms: Any = [a or b for a, b in zip(given.values(), row, strict=True)]
                yield ox.Quad(terms[0], terms[1], terms[2], graph)
            if not (seen := list(rows)):
                return

    def named_graphs(self) -> Iterator[ox.NamedNode]:
        rows = self.select("SELECT DISTINCT ?g WHERE { GRAPH ?g { ?s ?p ?o } }", ("g",))
        return (graph for (graph,) in rows if isinstance(graph, ox.NamedNode))

    def _triple(self, row: ox.QuerySolution, stem: str) -> ox.Triple:
        try:
            return ox.Triple(self._own(row["s"], stem), row["p"], self._own(row["o"], stem))
        except TypeError:
            raise self.server.failure(f"sent a row that is no triple: {row}") from None

    def _own(self, term: Any, stem: str) -> Any:
        if type(term) is not ox.BlankNode:
            return term
        self.has_met_blank_nodes = True
        return ox.BlankNode(stem + term.value)


def is_dumped(node: ox.BlankNode) -> bool:
    """Whether it is one of a model's, as against one that a query has returned."""
    return node.value.startswith(_DUMPED)


def where(pattern: str, graph: Graph) -> str:
    inner = pattern if isinstance(graph, ox.DefaultGraph) else f"GRAPH {graph} {{ {pattern} }}"
    return f"WHERE {{ {inner} }}"


def _with_safe_escapes(query: str) -> str:
    r"""SPARQL 1.1 decodes \u before it parses, also after a backslash that is itself escaped."""
    return _ESCAPED_BACKSLASH.sub(lambda m: rf"\\\U{ord(m[1]):08X}" if m[1] else m[0], query)
