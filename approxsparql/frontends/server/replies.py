"""A result as the body and headers that a client accepts."""

import json
from collections.abc import Sequence
from functools import lru_cache
from http import HTTPStatus

from mimeparse import best_match

from approxsparql.display.text import shortened
from approxsparql.errors import QueryError
from approxsparql.execution.results import Result, sound_xml
from approxsparql.frontends.server.protocol import Refusal
from approxsparql.records import record

NOTICES_HEADER = "ApproxSPARQL-Notices"

# Where a client has no preference, the first wins.
_SOLUTION_TYPES = {
    "application/sparql-results+json": "json",
    "application/sparql-results+xml": "xml",
    "text/tab-separated-values": "tsv",
    "text/csv": "csv",
    "application/json": "json",
    "application/xml": "xml",
    "text/xml": "xml",
}
_GRAPH_TYPES = {
    "text/turtle": "turtle",
    "application/n-triples": "ntriples",
    "application/rdf+xml": "rdfxml",
    "application/ld+json": "jsonld",
    "text/n3": "turtle",
    "text/plain": "ntriples",
    "application/json": "jsonld",
    "application/xml": "rdfxml",
}
_NOT_XML = "XML can't hold the control characters in this result: ask for JSON"
_LONGEST_NOTICE = 400
_LONGEST_HEADER = 3000  # some proxies allow 4 KB for all headers


@record
class Reply:
    body: bytes
    media_type: str
    notices: Sequence[str] = ()

    @classmethod
    def of(cls, result: Result, media_type: str, format: str) -> "Reply":
        try:
            body = result.serialize(format)
            if format == "xml":
                body = sound_xml(body, _NOT_XML)
        except QueryError as error:
            raise Refusal(HTTPStatus.NOT_ACCEPTABLE, str(error)) from error
        return cls(body, media_type, result.notices)

    @property
    def headers(self) -> dict[str, str]:
        """The notices are a JSON array in ASCII, so no text in them can end the header."""
        if not self.notices:
            return {}
        shown, rest = [shortened(notice, _LONGEST_NOTICE) for notice in self.notices], list[str]()
        while len(header := json.dumps(shown + rest)) > _LONGEST_HEADER:
            shown = shown[: len(shown) * 3 // 4]
            rest = [f"and {len(self.notices) - len(shown):,} more notices"]
        return {NOTICES_HEADER: header}


@lru_cache(maxsize=64)
def negotiated(accept: str, is_graph: bool) -> tuple[str, str]:
    """The media type, and the name of its format."""
    formats = _GRAPH_TYPES if is_graph else _SOLUTION_TYPES
    try:
        media_type = best_match(reversed(formats), accept.lower().strip() or "*/*")
    except ValueError:
        raise Refusal(HTTPStatus.BAD_REQUEST, "the Accept header is malformed") from None
    if not media_type:
        message = f"the result of this query can be had as {', '.join(formats)}"
        raise Refusal(HTTPStatus.NOT_ACCEPTABLE, message)
    return media_type, formats[media_type]
