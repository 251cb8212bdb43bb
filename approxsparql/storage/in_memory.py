"""A database without a folder: one store, changed in place while nobody reads it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from threading import Condition

from pyoxigraph import Quad, Store

from approxsparql.errors import StorageError
from approxsparql.storage.changes import Change, Tally, apply
from approxsparql.storage.snapshot import Snapshot


class InMemory:
    def __init__(self, lock_timeout: float) -> None:
        self._lock_timeout = lock_timeout
        self._snapshot = Snapshot(Store())
        self._turn = Condition()  # held for the whole of a write
        self._readers = 0

    @contextmanager
    def reading(self) -> Iterator[Snapshot]:
        with self._turn:
            self._readers += 1
        try:
            yield self._snapshot
        finally:
            with self._turn:
                self._readers -= 1
                self._turn.notify_all()

    def write(
        self, added: Iterable[Quad], removed: Iterable[Quad], prefixes: Mapping[str, str]
    ) -> Tally:
        # Whatever the input has to raise, it raises here, before the store is touched.
        added, removed = list(added), list(removed)
        with self._turn:
            if not self._turn.wait_for(lambda: self._readers == 0, self._lock_timeout):
                raise StorageError(
                    f"the database is still being read after {self._lock_timeout:g} s: "
                    "try again when the query has finished"
                )
            try:
                tally, change = apply(self._snapshot.store, added, removed)
            except BaseException:
                # Interrupted half-way. The store may have changed, so the revision must.
                self._advance(None)
                raise
            if tally:
                self._advance(change)
            self._snapshot = replace(
                self._snapshot, prefixes={**self._snapshot.prefixes, **prefixes}
            )
        return tally

    def _advance(self, change: Change | None) -> None:
        journal = self._snapshot.journal().followed_by(change)
        self._snapshot = replace(
            self._snapshot, revision=self._snapshot.revision + 1, journal=lambda: journal
        )
