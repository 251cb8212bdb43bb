"""A database without a folder: one store, changed in place if nobody reads it, or else copied."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Condition, Lock

from pyoxigraph import Store

from approxsparql.errors import StorageError
from approxsparql.storage.changes import Edit, Tally, apply, undoing
from approxsparql.storage.copies import copy_in_memory
from approxsparql.storage.manifest import Origin
from approxsparql.storage.snapshot import Snapshot, View

# Most queries end within this time, and waiting for them is cheaper than a copy.
_PATIENCE_SECONDS = 0.1


class InMemory:
    def __init__(self, lock_timeout: float) -> None:
        self._lock_timeout = lock_timeout
        self._snapshot = Snapshot(Store())
        self._writer = Lock()
        self._turn = Condition()  # held while the store is changed in place
        self._being_read: list[Store] = []

    @contextmanager
    def reading(self, view: View) -> Iterator[Snapshot]:
        with self._turn:
            snapshot = self._snapshot
            self._being_read.append(snapshot.store)
        try:
            yield view(snapshot)
        finally:
            with self._turn:
                self._being_read.remove(snapshot.store)
                self._turn.notify_all()

    @contextmanager
    def writing(self) -> Iterator[Snapshot]:
        if not self._writer.acquire(timeout=self._lock_timeout):
            raise StorageError(
                f"the database is still being written after {self._lock_timeout:g} s: "
                "try again when the other write has finished"
            )
        try:
            yield self._snapshot
        finally:
            self._writer.release()

    def commit(self, edit: Edit) -> Tally:
        """Only within `writing`."""
        # Whatever the input has to raise, it raises here, before the store is touched.
        edit = replace(edit, added=list(edit.added), removed=list(edit.removed))
        store = self._snapshot.store
        with self._turn:
            if self._turn.wait_for(lambda: store not in self._being_read, _PATIENCE_SECONDS):
                return self._commit_in_place(edit)
        return self._commit_to(copy_in_memory(store), edit)

    def remember(self, origin: Origin) -> None:
        """Only within `writing`."""
        self._snapshot = replace(self._snapshot, origin=origin)

    def _commit_in_place(self, edit: Edit) -> Tally:
        before = self._snapshot
        undo = undoing(before.store, edit)
        try:
            return self._commit_to(before.store, edit)
        except BaseException:
            while True:
                with suppress(KeyboardInterrupt):  # a second Ctrl-C must not leave half a write
                    apply(before.store, undo)
                    self._snapshot = before
                    break
            raise

    def _commit_to(self, store: Store, edit: Edit) -> Tally:
        before = self._snapshot
        tally, change = apply(store, edit)
        after = replace(before, store=store, prefixes={**before.prefixes, **edit.prefixes})
        if tally:
            journal = before.journal().followed_by(change)
            after = replace(after, revision=before.revision + 1, journal=lambda: journal)
        self._snapshot = after
        return tally
