"""The endpoint: check a request, lend it a worker for a limited time, and send the reply."""

import time
from collections.abc import Callable
from http import HTTPStatus

import anyio
from anyio import from_thread, to_thread
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from approxsparql.display.text import printable
from approxsparql.errors import ApproxSparqlError, EndpointError, QueryError
from approxsparql.frontends.server.guard import refuse_strangers
from approxsparql.frontends.server.operations import perform
from approxsparql.frontends.server.pool import Pool
from approxsparql.frontends.server.protocol import Operation, Refusal
from approxsparql.frontends.server.replies import NOTICES_HEADER, Reply
from approxsparql.frontends.server.settings import Settings

PATH = "/sparql"

# A browser must show a result as data, whatever markup is in it.
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'",
    "X-Content-Type-Options": "nosniff",
    "Vary": "Accept",
}
_PATIENCE_SECONDS = 1.0  # a query that ends sooner is cheaper to finish than to stop


class Endpoint:
    def __init__(self, settings: Settings, pool: Pool, only_local: bool) -> None:
        self._settings, self._pool, self._only_local = settings, pool, only_local
        self.is_closing = False

    def app(self) -> Starlette:
        cors = Middleware(
            CORSMiddleware,
            allow_origins=self._settings.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=[NOTICES_HEADER],
        )
        return Starlette(
            routes=[Route(PATH, self._respond, methods=["GET", "POST"])],
            middleware=[cors] if self._settings.origins else [],
            exception_handlers={ApproxSparqlError: _failure, HTTPStatus.NOT_FOUND: _not_found},
        )

    async def _respond(self, request: Request) -> Response:
        settings, check = self._settings, self._check_for(request)
        refuse_strangers(request, settings.origins, self._only_local)
        if len(query_string := request.scope["query_string"]) > settings.max_request_bytes:
            raise self._too_large(HTTPStatus.REQUEST_URI_TOO_LONG)
        body = await self._body(request) if request.method == "POST" else None
        operation = Operation.read(query_string, request.headers.get("content-type", ""), body)
        if operation.is_update and not settings.write:
            message = "this server is read-only: updates need `serve --write`"
            raise Refusal(HTTPStatus.FORBIDDEN, message)
        accept, base_iri = ",".join(request.headers.getlist("accept")), _address(request)
        arguments = operation, accept, base_iri, settings.allow_remote

        def work() -> Reply:
            with self._pool.lending(check) as worker:
                check()  # it may have queued for a thread
                return worker.begin(perform, *arguments).answer(check)

        reply = await to_thread.run_sync(work)
        return Response(reply.body, 200, _HEADERS | reply.headers, reply.media_type)

    async def _body(self, request: Request) -> bytes:
        body = bytearray()
        try:
            with anyio.fail_after(self._settings.timeout):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > self._settings.max_request_bytes:
                        raise self._too_large(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        except (TimeoutError, ClientDisconnect):
            raise Refusal(HTTPStatus.REQUEST_TIMEOUT, "the request did not arrive whole") from None
        return bytes(body)

    def _check_for(self, request: Request) -> Callable[[], None]:
        start, timeout = time.monotonic(), self._settings.timeout

        def check() -> None:
            elapsed = time.monotonic() - start
            if elapsed > timeout:
                reason = f"after its timeout of {timeout:g} s: see `serve --timeout`"
            elif elapsed < _PATIENCE_SECONDS:
                return
            elif self.is_closing:
                reason = "because the server is shutting down"
            elif from_thread.run(request.is_disconnected):
                reason = "because its client has left"
            else:
                return
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, f"the request was stopped {reason}")

        return check

    def _too_large(self, status: HTTPStatus) -> Refusal:
        most = self._settings.max_request_bytes
        return Refusal(status, f"the limit is {most:,} bytes: see `serve --max-request-bytes`")


def _address(request: Request) -> str:
    return str(request.url.replace(query=""))


async def _failure(_: Request, error: Exception) -> Response:
    """The one place where a failure becomes a status."""
    if isinstance(error, Refusal):
        status = error.status
    elif isinstance(error, QueryError):
        status = HTTPStatus.BAD_REQUEST
    elif isinstance(error, EndpointError):
        status = HTTPStatus.BAD_GATEWAY
    else:
        status = HTTPStatus.INTERNAL_SERVER_ERROR
    headers = _HEADERS | ({"Allow": "POST"} if status == HTTPStatus.METHOD_NOT_ALLOWED else {})
    return Response(printable(f"{error}\n"), status, headers, "text/plain")


async def _not_found(request: Request, _: Exception) -> Response:
    return await _failure(request, Refusal(HTTPStatus.NOT_FOUND, f"the endpoint is {PATH}"))
