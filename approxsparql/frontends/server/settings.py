"""What a server allows. The defaults are the safe ones."""

from dataclasses import field
from pathlib import Path

from approxsparql.records import record


@record
class Settings:
    path: Path
    host: str = "127.0.0.1"
    port: int = 7878
    write: bool = False
    allow_remote: bool = False
    origins: tuple[str, ...] = ()  # of the web pages that may use it
    timeout: float = 30.0
    max_request_bytes: int = 1_000_000
    workers: int = 16
    max_memory: int | None = None  # of a worker, in megabytes; by default a share of all
    endpoint: str | None = field(default=None, repr=False)  # the server that has the data
