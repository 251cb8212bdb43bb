"""Templates and solutions to quads (SPARQL 1.1 Update §3.1.3)."""

import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

import pyoxigraph as ox

from approxsparql.execution.results import Term
from approxsparql.syntax import tree

Solution = Mapping[ox.Variable, Term | None]
_NewNodes = defaultdict[ox.BlankNode, ox.BlankNode]


def new_blank_nodes() -> Iterator[ox.BlankNode]:
    """Nodes that no store has. Their names sort in the order that they are made."""
    # Oxigraph stores a name of 32 hexadecimal digits as a number.
    stem = f"f{os.urandom(12).hex()[:23]}"
    return (ox.BlankNode(f"{stem}{serial:08x}") for serial in itertools.count())


def instantiate(
    template: tree.Template,
    solutions: Iterable[Solution],
    blank_nodes: Iterator[ox.BlankNode],
    default_graph: tree.AnyGraph,
) -> Iterator[ox.Quad]:
    """The quads for each solution, in which each of the template's blank nodes is a new one.

    A triple with an unbound variable, or with a term where RDF allows none such, is left out.
    """
    for solution in solutions:
        new_nodes = _NewNodes(blank_nodes.__next__)
        for quads in template:
            name = quads.graph
            graph = default_graph if name is None else _term(name, solution, new_nodes)
            if not isinstance(graph, ox.DefaultGraph | ox.NamedNode | ox.BlankNode):
                continue
            for pattern in quads.triples:
                if (triple := _triple(pattern, solution, new_nodes)) is not None:
                    yield ox.Quad(triple.subject, triple.predicate, triple.object, graph)


def _triple(
    pattern: tree.Triple | tree.TripleTerm, solution: Solution, new_nodes: _NewNodes
) -> ox.Triple | None:
    subject = _term(pattern.subject, solution, new_nodes)
    verb = pattern.predicate
    predicate = solution.get(verb) if isinstance(verb, ox.Variable) else verb
    object_ = _term(pattern.object, solution, new_nodes)
    if (
        isinstance(subject, ox.NamedNode | ox.BlankNode)
        and isinstance(predicate, ox.NamedNode)
        and object_ is not None
    ):
        return ox.Triple(subject, predicate, object_)
    return None


def _term(term: tree.Term, solution: Solution, new_nodes: _NewNodes) -> Term | None:
    match term:
        case ox.Variable():
            return solution.get(term)
        case ox.BlankNode():
            return new_nodes[term]
        case tree.TripleTerm():
            return _triple(term, solution, new_nodes)
    return term
