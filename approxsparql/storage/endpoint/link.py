"""Which server a database reads from: the one that it was opened with, or the one it remembers."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from pyoxigraph import Store

from approxsparql.errors import StorageError
from approxsparql.storage.endpoint.remote_store import RemoteStore
from approxsparql.storage.snapshot import Snapshot

if TYPE_CHECKING:
    from approxsparql.storage.endpoint.server import Server


class Link:
    def __init__(self, path: Path | None, url: str | None) -> None:
        self._path = path
        self._given = None if url is None else _connect(url)
        self._remembered: Server | None = None

    def server_for(self, snapshot: Snapshot) -> "Server | None":
        """None if the database has its data itself."""
        if self._given and snapshot.store_folder:
            raise StorageError(
                f"{self._path} holds data of its own: name another folder for the endpoint's model"
            )
        if self._given or not snapshot.origin:
            return self._given
        server = self._remembered
        if server is None or server.address.public != snapshot.origin.endpoint:
            server = self._remembered = _connect(snapshot.origin.endpoint)
        return server

    def view_of(self, snapshot: Snapshot) -> Snapshot:
        if server := self.server_for(snapshot):
            return replace(snapshot, store=cast(Store, RemoteStore(server)))
        return snapshot

    def refuse_writing(self, snapshot: Snapshot) -> None:
        if server := self.server_for(snapshot):
            raise StorageError(
                f"the data is at {server.address.public}, which approxsparql only reads: "
                "change it there, and then train again"
            )


def _connect(url: str) -> "Server":
    from approxsparql.storage.endpoint.address import Address
    from approxsparql.storage.endpoint.server import Server  # its HTTP client is slow to import

    return Server(Address.of(url))
