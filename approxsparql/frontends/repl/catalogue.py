"""The names in a graph, ready to be searched by what has been typed of them."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from threading import Thread
from typing import Self

import pyoxigraph as ox

from approxsparql.errors import ModelError
from approxsparql.execution.labels import is_naming
from approxsparql.model import archive
from approxsparql.model.model import Model
from approxsparql.records import record
from approxsparql.storage import Snapshot, Storage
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
    def of(cls, snapshot: Snapshot) -> Self:
        """An endpoint is not made to list its names for a prompt: those of its model will do."""
        store, is_remote = snapshot.store, isinstance(snapshot.store, RemoteStore)
        model = _model_of(snapshot)
        if model and (is_remote or _knows_every_name(model, snapshot)):
            vocabulary = model.vocabulary
            predicates = _iris([*vocabulary.predicates, *vocabulary.plain])
            entities = _iris(vocabulary.entities)
        elif is_remote:
            predicates, entities = [], []
        else:
            predicates = _iris(_rows(store, "SELECT DISTINCT ?p { ?s ?p ?o }"))
            entities = _iris(_rows(store, "SELECT DISTINCT ?x { { ?x ?p ?o } UNION { ?s ?p ?x } }"))
            entities += _iris(map(str, store.named_graphs()))
        labels = [] if is_remote else _labels(store, filter(is_naming, predicates))
        known = set(predicates)
        entities = [iri for iri in entities if iri not in known]
        of_predicates = [line for line in labels if line.rpartition("\t")[2] in known]
        return cls(*map(_lines, (predicates, entities, labels, of_predicates)))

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
            self._latest = Catalogue.of(snapshot)


def _model_of(snapshot: Snapshot) -> Model | None:
    with suppress(ModelError):  # the first query that needs the model reports it
        return archive.load(snapshot.model_folder) if snapshot.model_folder else None
    return None


def _knows_every_name(model: Model, snapshot: Snapshot) -> bool:
    """Then its list spares two scans of the graph."""
    is_current = model.report.revision == snapshot.revision
    return is_current and not model.vocabulary.ignored and not any(snapshot.store.named_graphs())


def _labels(store: ox.Store, predicates: Iterable[str]) -> list[str]:
    query = "SELECT ?o ?s {{ ?s <{}> ?o }}"
    return [
        line[:-1].replace("\t<", "\t")
        for predicate in predicates
        for line in _rows(store, query.format(predicate))
        if line.startswith('"') and line.endswith(">")
    ]


def _rows(store: ox.Store, query: str) -> list[str]:
    """As TSV, which Oxigraph writes without holding up the prompt's thread."""
    rows = store.query(query, default_graph=[ox.DefaultGraph(), *store.named_graphs()])
    assert isinstance(rows, ox.QuerySolutions)
    return (rows.serialize(format=ox.QueryResultsFormat.TSV) or b"").decode().split("\n")[1:-1]


def _iris(spellings: Iterable[str]) -> list[str]:
    return [text[1:-1] for text in spellings if text[0] == "<" and text[1] != "<"]


def _lines(texts: list[str]) -> str:
    return "\n".join(["", *dict.fromkeys(sorted(texts)), ""])
