"""A query as it is read from a file or from standard input."""

import sys
from dataclasses import dataclass
from pathlib import Path

from approxsparql.errors import DataError
from approxsparql.storage.rdf_files import STANDARD_INPUT, base_iri_of


@dataclass(frozen=True)
class QueryFile:
    text: str
    base_iri: str

    @classmethod
    def read(cls, name: str) -> "QueryFile":
        piped = name == STANDARD_INPUT
        source = "standard input" if piped else name
        try:
            content = sys.stdin.buffer.read() if piped else Path(name).read_bytes()
            text = content.decode("utf-8-sig")
        except OSError as error:
            raise DataError(f"can't read {source}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise DataError(f"{source}, line {line}: not UTF-8: save the query as UTF-8") from error
        return cls(text.replace("\r\n", "\n"), base_iri_of(name))
