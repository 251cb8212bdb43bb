"""`--lenient`: percent-encode what an IRI must not hold, so that a query can name it."""

import re
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, Quad, Triple

_AUTHORITY = re.compile(r"[^:/?#]+:(?://\[[0-9A-Fa-f:.]+\])?")  # the one place for brackets
_NOT_ALLOWED = re.compile(r"%(?![0-9A-Fa-f]{2})|[^\w%!$&'()*+,./:;=?@~#-]")


def repaired(quad: Quad) -> Quad:
    """A ValueError says what is beyond repair."""
    terms = tuple(quad)
    mended = tuple(map(_term, terms))
    return quad if mended == terms else Quad(*mended)


def _term(term: Any) -> Any:
    if isinstance(term, NamedNode):
        return _iri(term.value)
    if isinstance(term, Triple):
        return Triple(*map(_term, term))
    if not isinstance(term, Literal):
        return term
    if term.language:
        try:
            return Literal(term.value, language=term.language, direction=term.direction)
        except ValueError as error:
            raise ValueError(f"@{term.language} is no language tag: {error}") from None
    return Literal(term.value, datatype=_iri(term.datatype.value))


@lru_cache(maxsize=4096)
def _iri(iri: str) -> NamedNode:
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
