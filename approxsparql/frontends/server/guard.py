"""Keeps web pages away. A browser reaches loopback on behalf of any site that it shows."""

from http import HTTPStatus
from ipaddress import ip_address

from starlette.requests import Request

from approxsparql.frontends.server.protocol import Refusal


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower().removesuffix(".").rpartition(".")[2] == "localhost"


def refuse_strangers(request: Request, origins: tuple[str, ...], only_local: bool) -> None:
    # A site may point its own name at 127.0.0.1, and would then count as the same origin.
    if only_local and not is_loopback(request.url.hostname or ""):
        raise Refusal(HTTPStatus.FORBIDDEN, "this server answers only to localhost: see --host")
    # Any page may post a form, without asking first.
    origin = request.headers.get("origin")
    if origin is not None and origin not in origins and "*" not in origins:
        message = "a web page may use this server only after `serve --allow-origin` has named it"
        raise Refusal(HTTPStatus.FORBIDDEN, message)
