"""`--lenient`: percent-encode what an IRI must not hold, so that a query can name it."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, Quad, Triple

_LANGUAGE_STRING = NamedNode("http://www.w3.org/1999/02/22-rdf-syntax-ns#langString")
_AUTHORITY = re.compile(r"[^:/?#]+:(?://\[[0-9A-Fa-f:.]+\])?")  # the one place for brackets
_NOT_ALLOWED = re.compile(r"%(?![0-9A-Fa-f]{2})|[^\w%!$&'()*+,./:;=?@~#-]")


def is_absolute(quad: Quad) -> bool:
    return all(":" in term.value for term in quad if isinstance(term, NamedNode))


def repaired(quad: Quad) -> Quad:
    """A ValueError says what is beyond repair."""
    terms = tuple(quad)
    mended = tuple(map(_term, terms))
    return quad if mended == terms else Quad(*mended)


def _term(term: Any) -> Any:
    if isinstance(term, NamedNode):
        return valid_iri(term.value)
    if isinstance(term, Triple):
        return Triple(*map(_term, term))
    if not isinstance(term, Literal):
        return term
    if term.datatype == _LANGUAGE_STRING and not term.language:  # from xml:lang=""
        return Literal(term.value)
    if term.language:
        try:
            return Literal(term.value, language=term.language, direction=term.direction)
        except ValueError as error:
            raise ValueError(f"@{term.language} is no language tag: {error}") from None
    return Literal(term.value, datatype=valid_iri(term.datatype.value))


@lru_cache(maxsize=4096)
def valid_iri(iri: str) -> NamedNode:
    try:
        return NamedNode(iri)
    except ValueError:
        start = match.end() if (match := _AUTHORITY.match(iri)) else 0
    rest, mark, fragment = _NOT_ALLOWED.sub(_encoded, iri[start:]).partition("#")
    try:
        return NamedNode(iri[:start] + rest + mark + fragment.replace("#", "%23"))
    except ValueError as error:
        raise ValueError(f"<{iri}> can't be made a valid IRI: {error}") from None


def _encoded(match: re.Match[str]) -> str:
    return quote(match[0], safe="")
