"""The names in a graph, ready to be searched by what has been typed of them."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Self

import pyoxigraph as ox

from approxsparql.errors import ModelError
from approxsparql.execution.labels import is_naming
from approxsparql.model import archive
from approxsparql.records import record
from approxsparql.storage import Storage
from approxsparql.storage.endpoint.remote_store import RemoteStore

_PATIENCE_SECONDS = 0.2


@record
class Catalogue:
    """Each field is one string of lines, which a regular expression scans in milliseconds."""

    predicates: str
    entities: str
    labels: str  # a literal as in a query, a tab, and the IRI that has it
    predicate_labels: str

    @classmethod
    def of(cls, store: ox.Store) -> Self:
        predicates = _iris(store, "SELECT DISTINCT ?p { ?s ?p ?o }")
        nodes = "SELECT DISTINCT ?x { { ?x ?p ?o } UNION { ?s ?p ?x } }"
        labels = {
            f"{label}\t{subject.value}"
            for predicate in filter(is_naming, predicates)
            for subject, _, label, _ in store.quads_for_pattern(None, ox.NamedNode(predicate), None)
            if isinstance(subject, ox.NamedNode) and isinstance(label, ox.Literal)
        }
        entities = _iris(store, nodes) - predicates | {
            graph.value for graph in store.named_graphs() if isinstance(graph, ox.NamedNode)
        }
        of_predicates = {line for line in labels if line.rpartition("\t")[2] in predicates}
        return cls(*map(_lines, (predicates, entities, labels, of_predicates)))

    @classmethod
    def of_model(cls, folder: Path) -> Self:
        """For an endpoint, which should not have to list all its names for a prompt."""
        vocabulary = archive.load(folder).vocabulary
        predicates, entities = (
            {spelling[1:-1] for spelling in spellings if spelling.startswith("<")}
            for spellings in ([*vocabulary.predicates, *vocabulary.plain], vocabulary.entities)
        )
        return cls(_lines(predicates), _lines(entities - predicates), "", "")

    def starting_with(self, start: str, predicates: bool) -> Iterator[str]:
        lines = self.predicates if predicates else self.entities
        return (match[1] for match in re.finditer(rf"(?i)\n({re.escape(start)}.*)", lines))

    def locally_named(self, start: str, predicates: bool) -> Iterator[str]:
        lines = self.predicates if predicates else self.entities
        for match in re.finditer(rf"(?im)[/#:]{re.escape(start)}[^/#\n]*$", lines):
            yield lines[lines.rfind("\n", 0, match.start()) + 1 : match.end()]

    def labelled(self, start: str, only_predicates: bool = False) -> Iterator[tuple[str, str]]:
        """Literals and their IRIs: first those that begin so, then those with a word that does."""
        start, lines = re.escape(start), self.predicate_labels if only_predicates else self.labels
        for pattern in (rf'(?i)\n"{start}[^\t\n]*\t', rf"(?i)[ (-]{start}[^\t\n]*\t"):
            for match in re.finditer(pattern, lines):
                tab = match.end() - 1
                begin, end = lines.rfind("\n", 0, tab) + 1, lines.index("\n", tab)
                yield lines[begin:tab], lines[tab + 1 : end]


class CurrentCatalogue:
    """Reading a large graph takes seconds, so a thread does it that nobody has to wait for."""

    def __init__(self, storage: Storage, is_wanted: Callable[[], bool]) -> None:
        self._storage, self._is_wanted = storage, is_wanted
        self._latest: Catalogue | None = None
        self._state: object = None
        self._reader = Thread()

    def __call__(self) -> Catalogue:
        """After a write, the earlier one will do until the next is ready."""
        with self._storage.reading() as snapshot:
            state = snapshot.revision, snapshot.origin
            if state != self._state and not self._reader.is_alive():
                self._state, self._reader = state, Thread(target=self._read)
                self._reader.daemon = True
                self._reader.start()
        self._reader.join(_PATIENCE_SECONDS)
        while self._latest is None and self._reader.is_alive() and self._is_wanted():
            self._reader.join(_PATIENCE_SECONDS)
        return self._latest or Catalogue("", "", "", "")

    def _read(self) -> None:
        with self._storage.reading() as snapshot:
            if not isinstance(snapshot.store, RemoteStore):
                self._latest = Catalogue.of(snapshot.store)
            elif snapshot.model_folder:
                with suppress(ModelError):  # the first query that needs the model reports it
                    self._latest = Catalogue.of_model(snapshot.model_folder)


def _iris(store: ox.Store, query: str) -> set[str]:
    rows = store.query(query, default_graph=[ox.DefaultGraph(), *store.named_graphs()])
    assert isinstance(rows, ox.QuerySolutions)
    return {term.value for (term,) in rows if isinstance(term, ox.NamedNode)}


def _lines(texts: set[str]) -> str:
    return "\n".join(["", *sorted(texts), ""])
