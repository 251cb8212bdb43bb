"""An HTTP request to the operation that it asks for (SPARQL 1.1 Protocol, section 2)."""

from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import parse_qs

from pyoxigraph import DefaultGraph, NamedNode

from approxsparql.errors import ApproxSparqlError
from approxsparql.records import record
from approxsparql.syntax.tree import AnyGraph, From

_FORM = "application/x-www-form-urlencoded"
_DIRECT = {"application/sparql-query": "query", "application/sparql-update": "update"}
_DATASET = {
    "query": ("default-graph-uri", "named-graph-uri"),
    "update": ("using-graph-uri", "using-named-graph-uri"),
}
_RDFLIB_DEFAULT_GRAPH = "urn:x-rdflib:default"  # which its SPARQLStore sends for a Dataset


class Refusal(ApproxSparqlError):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(status, message)  # both, so that it can be pickled
        self.status, self.message = status, message

    def __str__(self) -> str:
        return self.message


@record
class Operation:
    is_update: bool
    text: str
    dataset: tuple[From, ...]

    @classmethod
    def read(cls, query_string: bytes, content_type: str, body: bytes | None) -> "Operation":
        """Only a POST has a body."""
        try:
            parameters = _parameters(query_string, content_type, body)
        except UnicodeDecodeError:
            raise Refusal(HTTPStatus.BAD_REQUEST, "the request is not UTF-8") from None
        match [(kind, text) for kind in _DATASET for text in parameters.get(kind, ())]:
            case [("update", _)] if body is None:
                raise Refusal(HTTPStatus.METHOD_NOT_ALLOWED, "an update must be sent by POST")
            case [(kind, text)]:
                return cls(kind == "update", text, _dataset(parameters, *_DATASET[kind]))
        raise Refusal(HTTPStatus.BAD_REQUEST, "give exactly one parameter 'query' or 'update'")


def _parameters(query_string: bytes, content_type: str, body: bytes | None) -> dict[str, list[str]]:
    media_type = content_type.partition(";")[0].strip().lower()
    if body is None:
        return _decoded(query_string)
    if media_type == _FORM:
        return _decoded(query_string + b"&" + body)
    if media_type not in _DIRECT:
        message = f"the Content-Type of a POST is one of {', '.join([*_DIRECT, _FORM])}"
        raise Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, message)
    parameters = _decoded(query_string)
    parameters.setdefault(_DIRECT[media_type], []).append(body.decode())
    return parameters


def _decoded(form: bytes) -> dict[str, list[str]]:
    return parse_qs(form.decode(), keep_blank_values=True, errors="strict")


def _dataset(parameters: Mapping[str, list[str]], default: str, named: str) -> tuple[From, ...]:
    # A web form sends its empty fields too.
    merged, listed = (dict.fromkeys(filter(None, parameters.get(k, ()))) for k in (default, named))
    if list(merged) == [_RDFLIB_DEFAULT_GRAPH] and not listed:
        return ()
    return *(From(_graph(iri)) for iri in merged), *(From(_graph(iri), True) for iri in listed)


def _graph(iri: str) -> AnyGraph:
    try:
        return DefaultGraph() if iri == _RDFLIB_DEFAULT_GRAPH else NamedNode(iri)
    except ValueError as error:
        raise Refusal(HTTPStatus.BAD_REQUEST, f"{iri!r} names no graph: {error}") from None
