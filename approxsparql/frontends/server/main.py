"""Listen, serve until a signal comes, and stop the workers."""

import socket
from contextlib import closing
from functools import partial
from types import FrameType

import psutil
import uvicorn

from approxsparql.database import Database
from approxsparql.errors import ApproxSparqlError
from approxsparql.frontends.messages import tell
from approxsparql.frontends.server.app import PATH, Endpoint
from approxsparql.frontends.server.guard import is_loopback
from approxsparql.frontends.server.pool import Pool
from approxsparql.frontends.server.settings import Settings
from approxsparql.frontends.worker import Worker

_OTHER_HEADER_BYTES = 64 << 10
_GRACE_SECONDS = 3
_MEMORY_SHARE = 0.125


class _Server(uvicorn.Server):
    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self._endpoint = endpoint
        config = uvicorn.Config(
            endpoint.app(),
            http="h11",  # the parser that can limit a request's headers
            h11_max_incomplete_event_size=settings.max_request_bytes + _OTHER_HEADER_BYTES,
            ws="none",
            lifespan="off",
            log_level="error",
            access_log=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        super().__init__(config)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._endpoint.is_closing = True
        super().handle_exit(sig, frame)


def run_server(settings: Settings) -> None:
    megabytes = settings.max_memory or _MEMORY_SHARE * psutil.virtual_memory().total / 1e6
    new_worker = partial(Worker, settings.path, settings.write, settings.endpoint, megabytes)
    pool = Pool(new_worker, settings.workers)
    with _listener(settings.host, settings.port) as listener, closing(pool):
        with pool.lending(lambda: None) as worker:
            worker.call(Database.info)  # loads the model, so that the first request need not
        host, port = listener.getsockname()[:2]
        endpoint = Endpoint(settings, pool, only_local=is_loopback(host))
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}{PATH}"
        access = "read and write" if settings.write else "read-only"
        tell(f"Serving {settings.path} at {address}, {access}. Ctrl-C stops it")
        if not is_loopback(host):
            tell("notice: anyone who can reach this address may use it: there is no login")
        _Server(endpoint, settings).run([listener])


def _listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise ApproxSparqlError(f"can't listen on {host}, port {port}: {reason}") from error
    # Or else a reply's body waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
