"""Which of the database's graphs an rdflib graph stands for.

rdflib tells a store too little for that, so twice this looks at who is calling.
"""

import traceback
from collections.abc import Callable
from typing import Any

import pyoxigraph as ox
from rdflib import BNode, ConjunctiveGraph, Dataset, Graph
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.store import Store
from rdflib.term import Node

from approxsparql.frontends.rdflib_store.terms import to_oxigraph, to_rdflib
from approxsparql.storage import GraphName
from approxsparql.syntax.tree import AnyGraph

DEFAULT = ox.DefaultGraph()


class Contexts:
    """rdflib gives a `Graph()` a random blank node for a name. That must be the default graph, or
    it would be unseen by training and gone after reopening. But any other graph with a blank name
    must stay apart from it. So only the graph that first uses the store gets that place."""

    def __init__(self, store: Store, is_stored: Callable[[GraphName], bool]) -> None:
        self._store, self._is_stored = store, is_stored
        self._names: dict[Node, AnyGraph] = {}
        self._graphs: dict[AnyGraph, Graph] = {DEFAULT: Graph(store, DATASET_DEFAULT_GRAPH_ID)}
        self.has_owner = False

    def name_of(self, graph: Graph | Node) -> AnyGraph:
        identifier = graph.identifier if isinstance(graph, Graph) else graph
        if not self.has_owner:
            self._find_owner(graph)
        if (name := self._names.get(identifier)) is None:
            is_default = identifier == DATASET_DEFAULT_GRAPH_ID
            name = self._names[identifier] = DEFAULT if is_default else to_oxigraph(identifier)
        return name

    def graph(self, name: Any) -> Graph:
        if name not in self._graphs:
            identifier: Any = to_rdflib(name)
            self._graphs[name] = Graph(self._store, identifier)
        return self._graphs[name]

    def _find_owner(self, given: Graph | Node) -> None:
        """The graph whose method the program called, and not one that a parser made on the way."""
        callers = [frame.f_locals.get("self") for frame, _ in traceback.walk_stack(None)]
        users = [g for g in [given, *callers] if isinstance(g, Graph) and g.store is self._store]
        if users:
            self.has_owner = True
            owner = _default_name_for(users[-1])
            if isinstance(owner, BNode) and not self._is_stored(to_oxigraph(owner)):
                self._names[owner] = DEFAULT


def is_called_by_a_parser() -> bool:
    """rdflib's parsers of N-Quads and HexTuples begin by removing the default graph, which they
    suppose to be unused. Nothing but the caller tells that from a wish to lose it."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    return any(module.startswith("rdflib.plugins.parsers.") for module in modules)


def _default_name_for(graph: Graph) -> Node:
    """A dataset lends its namespace manager to the graphs that it hands out."""
    whole = graph if isinstance(graph, ConjunctiveGraph) else graph.namespace_manager.graph
    if not isinstance(whole, ConjunctiveGraph) or whole.store is not graph.store:
        return graph.identifier
    if isinstance(whole, Dataset):
        return DATASET_DEFAULT_GRAPH_ID
    return whole.default_context.identifier
