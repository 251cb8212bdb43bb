"""A query as it is read from a file, a URL or standard input."""

from collections.abc import Iterator
from contextlib import contextmanager

from approxsparql.errors import ApproxSparqlError, DataError, QueryError
from approxsparql.records import record
from approxsparql.storage.sources import Source
from approxsparql.syntax.limits import MAX_BYTES, TOO_LARGE


@record
class QueryFile:
    name: str
    text: str
    base_iri: str

    @classmethod
    def read(cls, name: str) -> "QueryFile":
        source = Source(name)
        with source.opened() as opened:
            if len(content := opened.stream.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise DataError(f"{source.name}: {TOO_LARGE}")
        try:
            text = content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            message = f"{source.name}, line {line}: not UTF-8: save the query as UTF-8"
            raise DataError(message) from error
        return cls(source.name, text.replace("\r\n", "\n"), opened.base_iri)

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except QueryError as error:
            raise ApproxSparqlError(
                f"{self.name}{',' if error.position else ':'} {error}"
            ) from error
