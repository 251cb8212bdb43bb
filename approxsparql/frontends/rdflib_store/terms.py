"""Terms between rdflib and Oxigraph."""

from functools import lru_cache
from typing import Any

import pyoxigraph as ox
from rdflib import BNode, Literal, URIRef
from rdflib.term import Identifier, Node

from approxsparql.errors import DataError
from approxsparql.execution.results import Term
from approxsparql.storage.changes import as_stored
from approxsparql.syntax.iris import RDF_TYPE, XSD_STRING


def to_oxigraph(term: Node) -> Any:
    # By the exact type first: rdflib's classes are abstract ones, for which isinstance is slow.
    kind = type(term)
    try:
        if kind is URIRef:
            return ox.NamedNode(term)  # type: ignore[arg-type]
        if isinstance(term, Literal):
            if term.datatype is None:
                return ox.Literal(term, language=term.language)
            return ox.Literal(term, datatype=ox.NamedNode(term.datatype))
        if isinstance(term, BNode):
            return ox.BlankNode(term)
        if isinstance(term, URIRef):
            return ox.NamedNode(term)
    except ValueError as error:
        raise DataError(f"{term!r} is not valid RDF: {error}") from None
    raise DataError(f"{term!r} is not an IRI, a blank node or a literal")


def to_quad(triple: tuple[Node, Node, Node], graph: Any) -> ox.Quad:
    subject, predicate, target = triple
    try:
        return ox.Quad(to_oxigraph(subject), to_oxigraph(predicate), to_oxigraph(target), graph)
    except TypeError:
        raise DataError(
            f"{triple!r} is not valid RDF: a predicate is an IRI, and a subject is no literal"
        ) from None


@lru_cache(maxsize=1 << 14)  # rdflib takes microseconds to make a term, and terms repeat
def to_rdflib(term: Term) -> Identifier:
    if isinstance(term, ox.NamedNode):
        return URIRef(term.value)
    if isinstance(term, ox.BlankNode):
        return BNode(term.value)
    if isinstance(term, ox.Triple) or term.direction:
        raise DataError(f"rdflib has no terms of RDF 1.2, such as {term}: use approxsparql.open")
    if term.language or term.datatype == XSD_STRING:
        return Literal(term.value, term.language)
    return _typed(term)


def _typed(term: ox.Literal) -> Literal:
    """In rdflib's spelling, so that it equals `Literal(1.0)`, unless that names another term."""
    usual = Literal(term.value, datatype=term.datatype.value)
    if str(usual) == term.value or _is_same_when_stored(term, to_oxigraph(usual)):
        return usual
    return Literal(term.value, datatype=term.datatype.value, normalize=False)


def _is_same_when_stored(*terms: ox.Literal) -> bool:
    return len(as_stored(ox.Quad(RDF_TYPE, RDF_TYPE, term) for term in terms)) == 1
