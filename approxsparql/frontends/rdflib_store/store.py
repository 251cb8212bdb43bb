"""rdflib's `Store` interface. It never raises NotImplementedError, on which rdflib would silently
run a query on its own engine."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pyoxigraph as ox
from rdflib import BNode, Graph, URIRef
from rdflib.store import VALID_STORE, Store

from approxsparql.database import Database
from approxsparql.errors import DataError, StorageError
from approxsparql.frontends.rdflib_store import sparql
from approxsparql.frontends.rdflib_store.buffer import Pattern
from approxsparql.frontends.rdflib_store.buffered import BufferedDatabase
from approxsparql.frontends.rdflib_store.contexts import DEFAULT, Contexts, is_called_by_a_parser
from approxsparql.frontends.rdflib_store.prefixes import Namespaces
from approxsparql.frontends.rdflib_store.terms import to_oxigraph, to_quad, to_rdflib
from approxsparql.model.report import TrainingReport
from approxsparql.storage.folder import Folder
from approxsparql.syntax.datasets import reading_by_default
from approxsparql.syntax.parser import parse_query, parse_update
from approxsparql.syntax.tree import AnyGraph, From

_UNION = "__UNION__"  # what rdflib passes for the graph of a query, under `default_union`
_KINDS = (ox.NamedNode | ox.BlankNode, ox.NamedNode, object)  # of a triple's terms
_EVERYTHING = (None, None, None)


class ApproxSparqlStore(Store):
    """In memory, until `open` is given a database's folder."""

    context_aware = graph_aware = True
    formula_aware = True  # or else rdflib refuses every N3 file, also one without a formula

    def __init__(self, configuration: str | None = None, identifier: Any = None) -> None:
        self._namespaces = Namespaces()
        self._data = BufferedDatabase(Database(), self._namespaces)
        self._closed = False
        self._contexts = Contexts(self, lambda graph: self._open_data.has_saved(graph))
        super().__init__(configuration, identifier)

    @property
    def database(self) -> Database:
        """The library's object, with all that was written so far."""
        return self._open_data.saved()

    def train(self, **options: Any) -> TrainingReport:
        """Learn a model. The options are those of `Database.train`."""
        if isinstance(graphs := options.get("graphs"), BNode) and self._graph(graphs) is DEFAULT:
            del options["graphs"]
        report = self.database.train(**options)
        sparql.warn_of(report.notices, stacklevel=2)
        return report

    def open(self, configuration: Any, create: bool = False) -> int:
        """Whatever `create` says, the first write creates a database that is missing."""
        if self._data.path is None and self._data.count(None):
            raise StorageError("this graph has triples in memory: call open() before adding any")
        self.close()
        self._contexts.has_owner = False
        database = Database(configuration, write=True)
        database.storage.require_own_data()
        with database.storage.reading() as snapshot:
            self._namespaces.adopt(snapshot.prefixes)
        self._data, self._closed = BufferedDatabase(database, self._namespaces), False
        return VALID_STORE

    def commit(self) -> None:
        self._open_data.saved(prefixes_too=True)

    def close(self, commit_pending_transaction: bool = False) -> None:
        """Writes are saved in any case: the store has no transactions."""
        if self._data.path is not None and not self._closed:
            self._data.saved(prefixes_too=True).close()
            self._closed = True

    def destroy(self, configuration: str | PathLike[str]) -> None:
        path = Path(configuration).resolve()
        if self._data.path == path:
            self.close()
        Folder(path).destroy()

    def add(self, triple: Any, context: Graph | None, quoted: bool = False) -> None:
        if quoted:
            raise DataError("N3 formulas, written in { }, are not RDF and can't be stored")
        graph = DEFAULT if context is None else self._contexts.name_of(context)
        self._open_data.add(to_quad(triple, None if graph is DEFAULT else graph))
        if self.dispatcher.get_map():  # type: ignore[no-untyped-call]
            super().add(triple, context, quoted)  # type: ignore[arg-type]

    def remove(self, triple: Any, context: Graph | None = None) -> None:
        if pattern := self._pattern(triple, context):
            self._open_data.remove(pattern)

    def triples(
        self, triple_pattern: Any, context: Graph | None = None
    ) -> Iterator[tuple[Any, Iterator[Graph]]]:
        pattern = self._pattern(triple_pattern, context)
        quads = self._open_data.quads(pattern) if pattern else ()
        found = _merged(quads) if context is None else ((q.triple, [q.graph_name]) for q in quads)
        for triple, graphs in found:
            yield tuple(map(to_rdflib, triple)), map(self._contexts.graph, graphs)

    def __len__(self, context: Graph | None = None) -> int:
        return self._open_data.count(None if context is None else self._contexts.name_of(context))

    def contexts(self, triple: Any = None) -> Generator[Graph, None, None]:
        if triple in (None, _EVERYTHING):
            yield from map(self._contexts.graph, [DEFAULT, *self._open_data.named_graphs()])
        else:
            yield from dict.fromkeys(g for _, graphs in self.triples(triple) for g in graphs)

    def add_graph(self, graph: Graph) -> None:
        if not isinstance(name := self._contexts.name_of(graph), ox.DefaultGraph):
            self._open_data.create(name)

    def remove_graph(self, graph: Graph) -> None:
        if not isinstance(name := self._contexts.name_of(graph), ox.DefaultGraph):
            self._open_data.drop(name)
        elif graph.store is self and not is_called_by_a_parser():
            self.remove(_EVERYTHING, graph)

    def query(
        self,
        query: Any,
        initNs: Mapping[str, Any],
        initBindings: Mapping[str, Any],
        queryGraph: Any,
        **options: Any,
    ) -> sparql.QueryResult:
        tree = sparql.parsed(
            parse_query, query, initNs, self._open_data.prefixes(), options.get("base")
        )
        tree = reading_by_default(tree, self._dataset(queryGraph))
        result = self.database.query(tree, bindings=sparql.values_of(initBindings))
        sparql.warn_of(result.notices, stacklevel=3)
        return sparql.to_result(result, tree)

    def update(
        self,
        update: Any,
        initNs: Mapping[str, Any],
        initBindings: Mapping[str, Any],
        queryGraph: Any,
        **options: Any,
    ) -> None:
        tree = sparql.parsed(
            parse_update, update, initNs, self._open_data.prefixes(), options.get("base")
        )
        if queryGraph == _UNION:
            tree = reading_by_default(tree, self._dataset(queryGraph))
        elif not isinstance(graph := self._graph(queryGraph), ox.DefaultGraph):
            tree = replace(tree, default_graph=graph)
        result = self.database.update(tree, bindings=sparql.values_of(initBindings))
        sparql.warn_of(result.notices, stacklevel=3)

    def bind(self, prefix: str, namespace: URIRef, override: bool = True) -> None:
        self._namespaces.bind(prefix, namespace, override)

    def namespace(self, prefix: str) -> URIRef | None:
        return self._namespaces.namespace(prefix)

    def prefix(self, namespace: URIRef) -> str | None:
        return self._namespaces.prefix(namespace)

    def namespaces(self) -> Iterator[tuple[str, URIRef]]:
        return self._namespaces.namespaces()

    @property
    def _open_data(self) -> BufferedDatabase:
        if self._closed:
            raise StorageError("the graph is closed: call open() again")
        return self._data

    def _pattern(self, triple: Any, context: Graph | None) -> Pattern | None:
        """None if no valid triple could match."""
        try:
            terms = [None if term is None else to_oxigraph(term) for term in triple]
            graph = None if context is None else self._contexts.name_of(context)
        except DataError:
            return None
        fits = all(t is None or isinstance(t, kind) for t, kind in zip(terms, _KINDS, strict=True))
        return (terms[0], terms[1], terms[2], graph) if fits else None

    def _graph(self, identifier: Any) -> AnyGraph:
        return DEFAULT if identifier is None else self._contexts.name_of(identifier)

    def _dataset(self, identifier: Any) -> tuple[From, ...]:
        """Empty for the database's own."""
        if identifier != _UNION and self._graph(identifier) is DEFAULT:
            return ()
        named = self._open_data.named_graphs()
        if identifier == _UNION:  # APPROX would refuse a graph that it does not know, even if empty
            merged = [DEFAULT, *(graph for graph in named if self._has_triples(graph))]
        else:
            merged = [self._graph(identifier)]
        return *map(From, merged), *(From(graph, named=True) for graph in named)

    def _has_triples(self, graph: AnyGraph) -> bool:
        return any(self._open_data.quads((*_EVERYTHING, graph)))


def _merged(quads: Iterable[ox.Quad]) -> Iterable[tuple[ox.Triple, list[AnyGraph]]]:
    graphs_of: defaultdict[ox.Triple, list[AnyGraph]] = defaultdict(list)
    for quad in quads:
        graphs_of[quad.triple].append(quad.graph_name)
    return graphs_of.items()
