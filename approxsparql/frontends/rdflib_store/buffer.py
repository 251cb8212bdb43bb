"""Writes that wait. rdflib adds a triple at a time, and a write to a database has a fixed cost."""

from collections.abc import Iterable
from typing import Any, TypeAlias

from pyoxigraph import DefaultGraph, Quad, Store

from approxsparql.storage import GraphName
from approxsparql.storage.changes import Edit

Pattern: TypeAlias = tuple[Any, Any, Any, Any]  # a quad's terms, of which None matches any


class Buffer:
    def __init__(self) -> None:
        self.added: list[Quad] = []
        self.created: set[GraphName] = set()
        self._removed: set[Quad] = set()
        self._indexed: Store | None = None  # what had been added when a removal had to search it

    def __bool__(self) -> bool:
        return bool(self.added or self.created or self._indexed is not None)

    def remove(self, pattern: Pattern, stored: Iterable[Quad]) -> None:
        """`stored` is what the pattern matches in the database."""
        if self._indexed is None:
            self._indexed = Store()
        self._indexed.extend(self.added)
        self.added = []
        for quad in list(self._indexed.quads_for_pattern(*pattern)):
            self._indexed.remove(quad)
            if not isinstance(graph := quad.graph_name, DefaultGraph):
                self.created.add(graph)  # a graph outlasts its triples
        self._removed.update(stored)

    def edit(self, prefixes: dict[str, str]) -> Edit | None:
        """None if there is nothing to write."""
        earlier = list(self._indexed or ())[::-1]  # a store lists the latest first
        added = earlier + self.added
        if not (added or self._removed or self.created or prefixes):
            return None
        return Edit(added, self._removed, self.created, prefixes=prefixes)
