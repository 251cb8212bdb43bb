"""The one door to a database, in memory, on disk or in a server."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from pyoxigraph import Quad

from approxsparql.errors import StorageError
from approxsparql.storage.changes import Edit, Tally
from approxsparql.storage.draft import Draft
from approxsparql.storage.endpoint.link import Link
from approxsparql.storage.in_memory import InMemory
from approxsparql.storage.locks import LOCK_TIMEOUT_SECONDS
from approxsparql.storage.manifest import Origin
from approxsparql.storage.on_disk import OnDisk
from approxsparql.storage.snapshot import Snapshot


class Storage:
    """A graph, its prefixes and its current model. Threads may share one.

    Without a path it lives in memory, and is always writable. With `write`, a folder that
    does not exist yet reads as an empty database, and the first successful write creates it.
    With an `endpoint` the graph is that server's, and is only read.
    """

    def __init__(
        self,
        path: Path | None,
        write: bool = False,
        *,
        endpoint: str | None = None,
        lock_timeout: float = LOCK_TIMEOUT_SECONDS,
    ) -> None:
        self.path = path
        self.writable = write or path is None
        self._link = Link(path, endpoint)
        self._backend: InMemory | OnDisk | None = (
            InMemory(lock_timeout)
            if path is None
            else OnDisk(path.absolute(), lock_timeout, may_create=write or endpoint is not None)
        )

    def reading(self) -> AbstractContextManager[Snapshot]:
        """The last finished write, which no later one disturbs until the block ends."""
        return self._open_backend().reading(self._link.view_of)

    def write(
        self,
        added: Iterable[Quad],
        removed: Iterable[Quad] = (),
        prefixes: Mapping[str, str] | None = None,
    ) -> Tally:
        """Remove quads, then add quads: all of it, or nothing if an iterable raises.

        `prefixes` is read after `added` is used up, so a parser may fill it as it goes.
        """
        return self.commit(Edit(added, removed, prefixes={} if prefixes is None else prefixes))

    def commit(self, edit: Edit) -> Tally:
        backend = self._writable_backend()
        with backend.writing() as base:
            self._link.refuse_writing(base)
            return backend.commit(edit)

    @contextmanager
    def drafting(self, dry_run: bool = False) -> Iterator[Draft]:
        """A write that depends on what it reads, committed if the block ends without an error.

        Other writers wait for the whole block. A dry run is only a reader, and commits nothing.
        """
        backend = self._open_backend() if dry_run else self._writable_backend()
        with self.reading() if dry_run else backend.writing() as base:
            self._link.refuse_writing(base)
            with closing(Draft(base)) as draft:
                yield draft
            if not dry_run and (edit := draft.net_edit()):
                backend.commit(edit)

    def publish_model(self, save: Callable[[Path], None], origin: Origin | None = None) -> None:
        """Have `save` fill a fresh folder, and make that the current model in one step."""
        backend = self._writable_backend()
        if not isinstance(backend, OnDisk):
            raise StorageError("a database in memory has no folder to keep a model in")
        with backend.writing() as base:
            self._link.server_for(base)  # refuses a folder that has been given data meanwhile
            backend.publish_model(save, origin)

    def remember(self, origin: Origin) -> None:
        """For a database in memory, whose model is not published."""
        backend = self._writable_backend()
        assert isinstance(backend, InMemory)
        with backend.writing():
            backend.remember(origin)

    def require_writable(self) -> None:
        if not self.writable:
            raise StorageError(f"{self.path} is open for reading only: open it with write=True")

    def require_own_data(self) -> None:
        with self.reading() as snapshot:
            self._link.refuse_writing(snapshot)

    def close(self) -> None:
        # Oxigraph has no close(): a store lets go of its files with its last reference.
        self._backend = None

    def _open_backend(self) -> InMemory | OnDisk:
        if (backend := self._backend) is None:
            raise StorageError("the database is closed")
        return backend

    def _writable_backend(self) -> InMemory | OnDisk:
        self.require_writable()
        return self._open_backend()
