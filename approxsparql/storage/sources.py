"""Where bytes come from: a file, a URL or standard input, compressed or not."""

import bz2
import gzip
import hashlib
import lzma
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeAlias
from urllib.parse import quote, urlsplit

from approxsparql.errors import DataError
from approxsparql.records import record
from approxsparql.storage.repairs import valid_iri

STANDARD_INPUT = "-"
Decompressor: TypeAlias = Callable[[IO[bytes]], Any]
DECOMPRESSORS: dict[str, Decompressor] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_SILENCE_SECONDS = 60  # of a web server


@record
class Opened:
    stream: IO[bytes]
    base_iri: str
    # Of a download, after redirects:
    media_type: str = ""
    extension: str = ""
    decompressor: Decompressor | None = None


class Source:
    """`suffix`, such as "ttl.gz", stands in for the end of its name."""

    def __init__(self, name: str | os.PathLike[str], suffix: str | None = None) -> None:
        self._given = os.fspath(name)
        self.is_piped = name == STANDARD_INPUT
        self.is_remote = isinstance(name, str) and name.lower().startswith(("http://", "https://"))
        self.name = "standard input" if self.is_piped else self._given
        with self.reporting_errors():
            path = urlsplit(self._given).path if self.is_remote else self._given
            is_local = not self.is_piped and not self.is_remote
            if is_local and Path(path).stat() and Path(path).is_dir():
                raise DataError(f"{self.name} is a folder: name the files in it")
        self._decompressor, self.extension = _split(PurePosixPath(path).name)
        if suffix is not None:
            decompressor, self.extension = _split(f"name.{suffix.lstrip('.')}")
            self._decompressor = decompressor or self._decompressor

    @property
    def base_iri(self) -> str:
        """What its relative IRIs are relative to, unless a server redirects."""
        if self.is_piped:
            return Path.cwd().as_uri().removesuffix("/") + "/"
        return _as_uri(self._given) if self.is_remote else Path(self._given).resolve().as_uri()

    @contextmanager
    def opened(self, accept: str = "*/*") -> Iterator[Opened]:
        with self.reporting_errors(), self._raw(accept) as raw:
            decompressor = self._decompressor or raw.decompressor
            yield replace(raw, stream=decompressor(raw.stream)) if decompressor else raw

    def digest(self, accept: str) -> str:
        """Of its bytes as they come, since decompressing would take far longer."""
        with self.reporting_errors(), self._raw(accept) as raw:
            return hashlib.file_digest(raw.stream, "sha256").hexdigest()  # type: ignore[call-overload]

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        try:
            yield
        # Oxigraph raises MemoryError for a single term of more than 16 MB.
        except (OSError, EOFError, MemoryError, ValueError, lzma.LZMAError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or str(error)
            raise DataError(f"can't read {self.name}: {reason}") from error

    @contextmanager
    def _raw(self, accept: str) -> Iterator[Opened]:
        if self.is_remote:
            yield from _download(self.base_iri, accept)
        else:
            with self._file() as file:
                yield Opened(file, self.base_iri)

    def _file(self) -> AbstractContextManager[IO[bytes]]:
        return nullcontext(sys.stdin.buffer) if self.is_piped else Path(self._given).open("rb")


def _split(name: str) -> tuple[Decompressor | None, str]:
    """The decompressor, and the extension before its own."""
    path = PurePosixPath(name.lower())
    decompressor = DECOMPRESSORS.get(path.suffix)
    return decompressor, PurePosixPath(path.stem).suffix if decompressor else path.suffix


def _as_uri(url: str) -> str:
    return quote(url, safe="%/:?#[]@!$&'()*+,;=")


def _download(url: str, accept: str) -> Iterator[Opened]:
    from http.client import HTTPException  # slow to import
    from urllib.error import HTTPError, URLError
    from urllib.request import Request, urlopen

    request = Request(url, headers={"Accept": accept, "User-Agent": "approxsparql"})
    try:
        with urlopen(request, timeout=_SILENCE_SECONDS) as response:
            decompressor, extension = _split(urlsplit(response.url).path)
            if response.headers["Content-Encoding"] == "gzip":
                decompressor = DECOMPRESSORS[".gz"]
            media_type = response.headers.get_content_type()
            yield Opened(
                response, valid_iri(response.url).value, media_type, extension, decompressor
            )
            if getattr(response, "length", None):  # reading in pieces does not notice
                raise OSError("the download ended early")
    except HTTPError as error:
        raise OSError(f"the server answered {error.code} {error.reason}") from error
    except URLError as error:
        raise OSError(getattr(error.reason, "strerror", None) or error.reason) from error
    except HTTPException as error:
        raise OSError(f"the download failed: {error!r}") from error
