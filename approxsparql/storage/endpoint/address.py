"""An endpoint's URL, apart from the credentials in it."""

from base64 import b64encode
from dataclasses import field
from typing import Self
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from approxsparql.errors import EndpointError
from approxsparql.records import record

# Any other parameter may be a key.
_PUBLIC_PARAMETERS = ("default-graph-uri", "named-graph-uri")


@record
class Address:
    public: str  # fit to be shown and saved
    url: str = field(repr=False)  # with all parameters, but without the login
    login: str | None = field(repr=False)  # user:password
    secrets: tuple[str, ...] = field(repr=False)

    @classmethod
    def of(cls, given: str) -> Self:
        try:
            parts = urlsplit(given.strip())._replace(fragment="")
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        # In user:12/34@host a password would pass for a port and a path, which are public.
        if not is_valid or ("@" in parts.path and "@" not in parts.netloc and parts.port):
            raise EndpointError(
                "an endpoint is an http or https URL, such as http://localhost:7878/query, "
                "and a password or an @ in its path is percent-encoded"
            )
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        parts = parts._replace(netloc=parts.netloc.rpartition("@")[2])
        parameters = parse_qsl(parts.query)
        public = [(name, value) for name, value in parameters if name in _PUBLIC_PARAMETERS]
        keys = [value for name, value in parameters if name not in _PUBLIC_PARAMETERS]
        # Also as they were written, and as a bare token that is a name with no value.
        written = (pair.partition("=") for pair in parts.query.split("&"))
        keys += [
            value if sign else name
            for name, sign, value in written
            if name not in _PUBLIC_PARAMETERS
        ]
        login = f"{user}:{password}" if user or password else None
        secrets = {password or user, *keys, b64encode((login or "").encode()).decode()} - {""}
        return cls(
            public=parts._replace(query=urlencode(public, safe=":/")).geturl(),
            url=parts.geturl(),
            login=login,
            secrets=tuple(sorted(secrets, key=len, reverse=True)),  # one may be part of another
        )

    def without_secrets(self, text: str) -> str:
        """A server's message may quote the request."""
        for secret in self.secrets:
            text = text.replace(quote(secret, safe=""), "***").replace(secret, "***")
        return text
