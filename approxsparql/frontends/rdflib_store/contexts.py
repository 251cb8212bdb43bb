"""Which of the database's graphs an rdflib graph stands for."""

import re
import traceback
from collections.abc import Callable
from typing import Any

import pyoxigraph as ox
from rdflib import BNode, ConjunctiveGraph, Graph
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.store import Store
from rdflib.term import Node

from approxsparql.frontends.rdflib_store.terms import to_oxigraph, to_rdflib
from approxsparql.storage import GraphName
from approxsparql.syntax.tree import AnyGraph

DEFAULT = ox.DefaultGraph()

_DRAWN_AT_RANDOM = re.compile(r"N[0-9a-f]{32}")


class Contexts:
    """rdflib gives a `Graph()` a random blank node for a name. That must be the default graph, or
    it would be unseen by training and gone after reopening. But a dataset's graphs may have blank
    names too, and those must stay apart from it."""

    def __init__(self, store: Store, is_stored: Callable[[GraphName], bool]) -> None:
        self._store, self._is_stored = store, is_stored
        self._names: dict[Node, AnyGraph] = {DATASET_DEFAULT_GRAPH_ID: DEFAULT}
        self._graphs: dict[AnyGraph, Graph] = {DEFAULT: Graph(store, DATASET_DEFAULT_GRAPH_ID)}

    def name_of(self, context: Graph) -> AnyGraph:
        identifier = context.identifier
        if (name := self._names.get(identifier)) is None:
            name = self.named(identifier)
            if name is DEFAULT and _is_one_of_a_dataset(context):
                name = to_oxigraph(identifier)
            self._names[identifier] = name
        return name

    def named(self, identifier: Node) -> AnyGraph:
        if (known := self._names.get(identifier)) is not None:
            return known
        name = to_oxigraph(identifier)
        is_drawn = isinstance(identifier, BNode) and _DRAWN_AT_RANDOM.fullmatch(identifier)
        return DEFAULT if is_drawn and not self._is_stored(name) else name

    def graph(self, name: Any) -> Graph:
        if name not in self._graphs:
            identifier: Any = to_rdflib(name)
            self._graphs[name], self._names[identifier] = Graph(self._store, identifier), name
        return self._graphs[name]


def is_called_by_a_parser() -> bool:
    """rdflib's parsers of N-Quads and HexTuples begin by removing the default graph, which they
    suppose to be unused. Nothing but the caller tells that from a wish to lose it."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(module.startswith("rdflib.plugins.parsers.") for module in modules)


def _is_one_of_a_dataset(context: Graph) -> bool:
    """A dataset lends its namespace manager to the graphs that it hands out."""
    owner = context.namespace_manager.graph
    return isinstance(owner, ConjunctiveGraph) and owner.default_context != context
