"""Terms and scores in the short form that people read."""

import re
from collections.abc import Mapping

from pyoxigraph import BlankNode, Literal, NamedNode, Triple

from approxsparql.display.text import printable_line
from approxsparql.model.vocabulary import Node

_XSD = "http://www.w3.org/2001/XMLSchema#"
WELL_KNOWN_PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "owl": "http://www.w3.org/2002/07/owl#",
    "xsd": _XSD,
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "prov": "http://www.w3.org/ns/prov#",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dcterms": "http://purl.org/dc/terms/",
    "schema": "http://schema.org/",
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
    "dbr": "http://dbpedia.org/resource/",
    "dbo": "http://dbpedia.org/ontology/",
}
_UNQUOTED_DATATYPES = {_XSD + name for name in ("integer", "decimal", "double", "boolean")}
# A local name that needs no escapes, so that what is shown can be pasted into a query.
_LOCAL_NAME = re.compile(r"(?![.-])(?:[\w.:-]++|%[0-9A-Fa-f]{2})*+(?<!\.)")


class Notation:
    """Turtle's notation. Of the prefixes that fit, the first wins; the well-known come last."""

    def __init__(self, prefixes: Mapping[str, str]) -> None:
        self._prefixes = dict(prefixes)
        for prefix, namespace in WELL_KNOWN_PREFIXES.items():
            self._prefixes.setdefault(prefix, namespace)
        self._namespaces = tuple(self._prefixes.values())

    def term(self, term: Node) -> str:
        match term:
            case NamedNode():
                text = self._iri(term.value)
            case BlankNode():
                text = str(term)
            case Literal():
                text = self._literal(term)
            case Triple():
                text = f"<<( {' '.join(map(self.term, term))} )>>"
        return printable_line(text)

    def _iri(self, iri: str) -> str:
        for prefix, namespace in self._prefixes.items() if iri.startswith(self._namespaces) else ():
            if iri.startswith(namespace) and _LOCAL_NAME.fullmatch(iri, len(namespace)):
                return f"{prefix}:{iri[len(namespace) :]}"
        return f"<{iri}>"

    def _literal(self, literal: Literal) -> str:
        datatype = literal.datatype.value
        if datatype in _UNQUOTED_DATATYPES:
            return literal.value
        if literal.language or datatype == _XSD + "string":
            return str(literal)
        return f"{Literal(literal.value)}^^{self._iri(datatype)}"


def score_text(score: float) -> str:
    """Three decimals, but never rounded to a certainty."""
    if not 0 < score < 1:
        return f"{score:g}"
    text = f"{score:.3f}"
    return {"0.000": "<0.001", "1.000": ">0.999"}.get(text, text)
