"""The one file of a database that is ever replaced. It names the parts that are current."""

import json
from dataclasses import asdict, field
from pathlib import Path

from approxsparql.errors import StorageError
from approxsparql.records import record

FORMAT_VERSION = 2


@record
class Origin:
    """The server that a model was trained from."""

    endpoint: str  # without credentials
    triples: int  # in the graphs that were read


@record
class Manifest:
    revision: int = 0
    store: str | None = None  # the name of a part; None until a first quad is written
    model: str | None = None
    prefixes: dict[str, str] = field(default_factory=dict)
    origin: Origin | None = None

    @property
    def parts(self) -> list[str]:
        return [part for part in (self.store, self.model) if part]

    def to_json(self) -> bytes:
        """Format 2 adds the origin. A version that overlooked it would see an empty database."""
        fields = {"format": 2 if self.origin else 1, **asdict(self)}
        if not self.origin:
            del fields["origin"]
        return json.dumps(fields, indent=2).encode() + b"\n"

    @classmethod
    def from_json(cls, content: bytes, source: Path) -> "Manifest":
        try:
            fields = json.loads(content)
        except ValueError:
            fields = None
        match fields:
            case {"format": int(version)} if version > FORMAT_VERSION:
                raise StorageError(
                    f"{source.parent} has format version {version}, and this approxsparql reads "
                    f"up to version {FORMAT_VERSION}: upgrade approxsparql"
                )
            case {
                "format": int(),
                "revision": int(revision),
                "store": str() | None as store,
                "model": str() | None as model,
                "prefixes": dict(prefixes),
            }:
                match fields.get("origin"):
                    case None:
                        return cls(revision, store, model, prefixes)
                    case {"endpoint": str(endpoint), "triples": int(triples)}:
                        return cls(revision, store, model, prefixes, Origin(endpoint, triples))
        raise StorageError(f"{source} is damaged: load the data into a new database")
