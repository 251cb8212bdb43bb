"""The SPARQL protocol. An answer is read to its end, or else it is an error."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from typing import IO, cast
from urllib.parse import urlencode, urljoin

import pyoxigraph as ox
import urllib3
from urllib3.exceptions import HTTPError, NewConnectionError, ReadTimeoutError

from approxsparql.errors import EndpointError
from approxsparql.storage.endpoint.address import Address
from approxsparql.storage.endpoint.virtuoso import WithValidLabels

PATIENCE_VARIABLE = "APPROXSPARQL_ENDPOINT_TIMEOUT"
_PATIENCE_SECONDS = "60"
_KEPT_CONNECTIONS = 16
_LONGEST_COMPLAINT = 400  # bytes

# The formats that show where they end: a table that was cut at a line would look whole.
_RESULT_FORMATS = {
    "application/sparql-results+json": ox.QueryResultsFormat.JSON,
    "application/sparql-results+xml": ox.QueryResultsFormat.XML,
    "application/json": ox.QueryResultsFormat.JSON,
}
_GRAPH_FORMATS = {
    "application/n-triples": ox.RdfFormat.N_TRIPLES,
    "text/turtle": ox.RdfFormat.TURTLE,
    "application/rdf+xml": ox.RdfFormat.RDF_XML,
}


class Connection:
    """Threads may share one."""

    def __init__(self, address: Address) -> None:
        self.address = address
        self.is_virtuoso = False  # known from the first answer on
        self._patience = _patience()
        # One for each process: after a fork, two would read each other's answers.
        self._pools = defaultdict[int, urllib3.PoolManager](
            partial(urllib3.PoolManager, maxsize=_KEPT_CONNECTIONS, timeout=self._patience)
        )
        self._headers = urllib3.make_headers(
            accept_encoding="gzip",
            user_agent="approxsparql",
            basic_auth=address.login,
            basic_auth_encoding="utf-8",
        ) | {"content-type": "application/x-www-form-urlencoded"}

    @contextmanager
    def solutions(self, query: str) -> Iterator[ox.QuerySolutions]:
        """The rows as they arrive."""
        with self._answer(query, list(_RESULT_FORMATS)) as (body, media_type):
            result = ox.parse_query_results(
                cast(IO[bytes], WithValidLabels(body)), _RESULT_FORMATS[media_type]
            )
            if not isinstance(result, ox.QuerySolutions):
                raise self.failure("answered a SELECT with a boolean")
            yield result

    def triples(self, query: str) -> list[ox.Triple]:
        with self._answer(query, list(_GRAPH_FORMATS)) as (body, media_type):
            quads = ox.parse(body, _GRAPH_FORMATS[media_type], base_iri=self.address.public)
            return [quad.triple for quad in quads]

    def failure(self, what: str) -> EndpointError:
        return EndpointError(f"the endpoint {self.address.public} {what}")

    @contextmanager
    def _answer(self, query: str, accepted: list[str]) -> Iterator[tuple[IO[bytes], str]]:
        ranked = (f"{name};q={1 - rank / 10:g}" for rank, name in enumerate(accepted))
        with self._translating_errors():
            response = self._pools[os.getpid()].request(
                "POST",
                self.address.url,
                body=urlencode({"query": query}),
                headers=self._headers | {"accept": ", ".join(ranked)},
                preload_content=False,
                retries=False,
                redirect=False,  # it would take the query, and a key, wherever the server says
            )
            self.is_virtuoso = "virtuoso" in response.headers.get("server", "").lower()
            try:
                yield cast(IO[bytes], response), self._media_type(response, accepted)
                response.read()  # notices a missing end, and hands the connection back
            finally:
                response.close()

    def _media_type(self, response: urllib3.BaseHTTPResponse, accepted: list[str]) -> str:
        media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        if response.status != HTTPStatus.OK:
            reason = self.address.without_secrets(response.reason or "")
            status = f"{response.status} {reason}".strip()
            raise self.failure(f"answered {status}{self._complaint(response, media_type)}")
        if "x-sql-state" in response.headers:  # Virtuoso sends what it has when its time is up
            raise self.failure("gave up early, and sent a partial result: raise its time limit")
        if media_type not in accepted:
            raise self.failure(
                f"sent {media_type or 'no content type'} in place of {accepted[0]}: "
                "give the URL that takes queries, which often ends in /sparql or /query"
            )
        return media_type

    def _complaint(self, response: urllib3.BaseHTTPResponse, media_type: str) -> str:
        if response.status == HTTPStatus.UNAUTHORIZED:
            return ": give the endpoint with its login, as in https://user:password@host/sparql"
        if location := response.get_redirect_location():
            target = Address.of(urljoin(self.address.public, location))
            return f": it leads to {target.public}, so give that URL if you trust it"
        if media_type == "text/html":
            return ""
        text = response.read(16 * _LONGEST_COMPLAINT).decode(errors="replace")
        words = self.address.without_secrets(text).split()
        return f": {' '.join(words)[:_LONGEST_COMPLAINT]}" if words else ""

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        """None is chained, because its message may hold the whole URL."""
        try:
            yield
        except ReadTimeoutError:
            advice = f"set ${PATIENCE_VARIABLE} to wait for more seconds"
            raise self.failure(f"was silent for {self._patience:g} s: {advice}") from None
        except NewConnectionError as error:
            reason = getattr(error.__cause__, "strerror", None) or "no connection"
            raise self.failure(f"can't be reached: {reason}") from None
        except HTTPError as error:
            reason = self.address.without_secrets(str(error.args[-1]))
            raise self.failure(f"broke off or could not be reached: {reason}") from None
        except (SyntaxError, MemoryError) as error:  # Oxigraph's parsers raise both
            reason = self.address.without_secrets(str(error))
            raise self.failure(f"sent an incomplete or invalid result: {reason}") from None


def _patience() -> float:
    text = os.environ.get(PATIENCE_VARIABLE) or _PATIENCE_SECONDS
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= 1e6:
        raise EndpointError(f"${PATIENCE_VARIABLE} is a number of seconds, not {text!r}")
    return float(text)
