"""Graphs as users name them."""

from typing import TypeAlias

from pyoxigraph import BlankNode, DefaultGraph, NamedNode, Quad

Graph: TypeAlias = NamedNode | DefaultGraph


def graph_named(name: str | NamedNode) -> Graph:
    """A ValueError says what a name may be."""
    if isinstance(name, NamedNode):
        return name
    try:
        return DefaultGraph() if name.lower() == "default" else NamedNode(name)
    except ValueError as error:
        raise ValueError(f"'default' or an absolute IRI, not {name!r}: {error}") from error


def moved(quad: Quad, graph: Graph | BlankNode) -> Quad:
    return Quad(quad.subject, quad.predicate, quad.object, graph)
