"""A database that is written a triple at a time, and read by pattern."""

import atexit
from threading import RLock
from weakref import WeakSet

import pyoxigraph as ox

from approxsparql.database import Database
from approxsparql.errors import ApproxSparqlError
from approxsparql.frontends.messages import tell_error
from approxsparql.frontends.rdflib_store.buffer import Buffer, Pattern
from approxsparql.frontends.rdflib_store.matches import Matches
from approxsparql.frontends.rdflib_store.prefixes import Namespaces
from approxsparql.storage import GraphName
from approxsparql.syntax.tree import AnyGraph

_COUNT_IN_ONE = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
_COUNT_IN_ALL = "SELECT (COUNT(DISTINCT *) AS ?n) { ?s ?p ?o }"

# Held here, so that dropping the last reference to a graph loses none of its triples.
_unsaved: set["BufferedDatabase"] = set()


class BufferedDatabase:
    """Threads may share one."""

    def __init__(self, database: Database, namespaces: Namespaces) -> None:
        self.path = database.storage.path and database.storage.path.resolve()
        self._database = database
        self._lock = RLock()
        self._buffer = Buffer()
        self._being_read: WeakSet[Matches] = WeakSet()
        self._namespaces = namespaces
        self._counts: tuple[int, dict[AnyGraph | None, int]] = 0, {}

    def add(self, quad: ox.Quad) -> None:
        with self._lock:
            self._buffer.added.append(quad)
            self._keep_until_saved()

    def remove(self, pattern: Pattern) -> None:
        with self._lock, self._database.storage.reading() as snapshot:
            self._buffer.remove(pattern, snapshot.store.quads_for_pattern(*pattern))
            self._keep_until_saved()

    def create(self, graph: GraphName) -> None:
        with self._lock:
            if not self.has_saved(graph):
                self._buffer.created.add(graph)
                self._keep_until_saved()

    def drop(self, graph: GraphName) -> None:
        with self.saved().storage.drafting() as draft:
            draft.drop([graph])

    def saved(self, prefixes_too: bool = False) -> Database:
        """The database, with all that was written. A failure leaves that in the buffer.

        New prefixes go along with triples. Alone they must not turn a read into a write.
        """
        with self._lock:
            for matches in self._being_read:
                matches.rest()
            self._being_read.clear()
            if self._buffer or prefixes_too:
                if edit := self._buffer.edit(self._namespaces.unsaved()):
                    self._database.storage.commit(edit)
                    self._namespaces.mark_saved(edit.prefixes)
                self._buffer = Buffer()
                _unsaved.discard(self)
        return self._database

    def quads(self, pattern: Pattern) -> Matches:
        """The caller may write as it goes, and holds no lock."""
        with self._lock:
            self._being_read.add(matches := Matches(self.saved().storage, pattern))
        return matches

    def named_graphs(self) -> list[GraphName]:
        with self.saved().storage.reading() as snapshot:
            return list(snapshot.store.named_graphs())

    def prefixes(self) -> dict[str, str]:
        with self._database.storage.reading() as snapshot:
            return snapshot.prefixes

    def has_saved(self, graph: GraphName) -> bool:
        with self._database.storage.reading() as snapshot:
            return snapshot.store.contains_named_graph(graph)

    def count(self, graph: AnyGraph | None) -> int:
        """The different triples of a graph, or of all. rdflib asks for each `if graph:`."""
        with self.saved().storage.reading() as snapshot:
            revision, counts = self._counts
            if revision != snapshot.revision:
                revision, counts = self._counts = snapshot.revision, {}
            if graph not in counts:
                counts[graph] = _count(snapshot.store, graph)
            return counts[graph]

    def _keep_until_saved(self) -> None:
        if self.path is not None:
            _unsaved.add(self)


def _count(store: ox.Store, graph: AnyGraph | None) -> int:
    graphs = [ox.DefaultGraph(), *store.named_graphs()] if graph is None else [graph]
    rows = store.query(_COUNT_IN_ALL if graphs[1:] else _COUNT_IN_ONE, default_graph=graphs)
    assert isinstance(rows, ox.QuerySolutions)
    return int(next(rows)[0].value)


@atexit.register
def _save_all() -> None:
    for database in list(_unsaved):
        try:
            database.saved()
        except ApproxSparqlError as error:
            tell_error(f"a graph's last writes are not saved: {error}")
