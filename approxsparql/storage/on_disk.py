"""A database in a folder. A write goes to a copy of the store, so it never holds up a reader.

Oxigraph's files are immutable, which makes the copy a handful of hard links. It also sidesteps
Oxigraph's rule that a store must not be read by one process while another writes it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from pyoxigraph import Store

from approxsparql.errors import StorageError
from approxsparql.storage.changes import Change, Edit, Tally, apply
from approxsparql.storage.folder import Folder, unpin
from approxsparql.storage.journal import Journal
from approxsparql.storage.manifest import Manifest, Origin
from approxsparql.storage.snapshot import Snapshot, View

# Inside a store's part:
_OXIGRAPH = "oxigraph"
_JOURNAL = "journal.json"

_FAILURES = OSError, RuntimeError  # Oxigraph reports corruption as the latter


class OnDisk:
    def __init__(self, path: Path, lock_timeout: float, *, may_create: bool) -> None:
        self._folder = Folder(path)
        self._lock_timeout = lock_timeout
        self._may_create = may_create
        self._opened: tuple[Manifest, Snapshot] | None = None
        with self._failing_to("open"):
            self._last_seen = self._manifest()

    @contextmanager
    def reading(self, view: View) -> Iterator[Snapshot]:
        pins: list[int] = []
        try:
            yield view(self._pinned_snapshot(pins))
        finally:
            unpin(pins)

    @contextmanager
    def writing(self) -> Iterator[Snapshot]:
        # Only writers delete parts, so this one needs no pins.
        with self._failing_to("write"), self._folder.writing(self._lock_timeout) as manifest:
            yield self._snapshot(manifest)

    def commit(self, edit: Edit) -> Tally:
        """Only within `writing`."""
        manifest = self._manifest()
        before = self._snapshot(manifest)
        part = self._folder.new_part("store")
        if manifest.store:
            before.store.backup(part / _OXIGRAPH)
        tally, change = _apply_and_close(part / _OXIGRAPH, edit)

        after = replace(manifest, prefixes={**manifest.prefixes, **edit.prefixes})
        if tally or edit.created or edit.dropped:
            journal = before.journal().followed_by(change) if tally else before.journal()
            (part / _JOURNAL).write_text(journal.to_json(), "utf-8")
            after = replace(after, revision=manifest.revision + bool(tally), store=part.name)
            self._folder.commit(after, part)
        elif after != manifest:
            self._folder.commit(after)
        return tally

    def publish_model(self, save: Callable[[Path], None], origin: Origin | None) -> None:
        """Only within `writing`."""
        part = self._folder.new_part("model")
        save(part)
        self._folder.commit(replace(self._manifest(), model=part.name, origin=origin), part)

    def _manifest(self) -> Manifest:
        manifest = self._folder.manifest()
        if manifest is None and not self._may_create:
            raise StorageError(
                f"there is no database at {self._folder.path}: create one with `approxsparql load`"
            )
        return manifest or Manifest()

    def _pinned_snapshot(self, pins: list[int]) -> Snapshot:
        try:
            return self._snapshot(self._pin_current(pins))
        except _FAILURES as error:
            raise self._failure("read", error) from error

    def _pin_current(self, pins: list[int]) -> Manifest:
        """Pin first, check second: parts that are still current once pinned can't be deleted."""
        manifest = self._last_seen
        while True:
            # A lost model is for its loader to report: exact queries do without it.
            if manifest.model:
                self._folder.pin(manifest.model, pins)
            has_store = not manifest.store or self._folder.pin(manifest.store, pins)
            current = self._last_seen = self._manifest()
            if current is manifest or current == manifest:
                break
            unpin(pins)
            manifest = current
        if not has_store:
            raise StorageError(
                f"{self._folder.path} is damaged: {manifest.store} is missing or incomplete. "
                "Load the data into a new database"
            )
        return manifest

    def _snapshot(self, manifest: Manifest) -> Snapshot:
        opened = self._opened
        if opened is None or (opened[0] is not manifest and opened[0] != manifest):
            opened = self._opened = (manifest, self._open(manifest))
        return opened[1]

    def _open(self, manifest: Manifest) -> Snapshot:
        root = self._folder.path
        model_folder = root / manifest.model if manifest.model else None
        if manifest.store is None:
            prefixes, origin = dict(manifest.prefixes), manifest.origin
            return Snapshot(Store(), manifest.revision, prefixes, model_folder, origin=origin)
        part = root / manifest.store
        return Snapshot(
            Store.read_only(str(part / _OXIGRAPH)),
            manifest.revision,
            dict(manifest.prefixes),
            model_folder,
            journal=cache(lambda: _read_journal(part / _JOURNAL)),
            store_folder=part / _OXIGRAPH,
        )

    @contextmanager
    def _failing_to(self, action: str) -> Iterator[None]:
        try:
            yield
        except _FAILURES as error:
            raise self._failure(action, error) from error

    def _failure(self, action: str, error: Exception) -> StorageError:
        reason = getattr(error, "strerror", None) or error
        return StorageError(f"can't {action} the database at {self._folder.path}: {reason}")


def _apply_and_close(path: Path, edit: Edit) -> tuple[Tally, Change | None]:
    store = Store(path)
    tally, change = apply(store, edit)
    # The next copy leaves the write-ahead log behind, so nothing may live only there.
    store.flush()
    if tally and change is None:
        store.optimize()
    return tally, change


def _read_journal(path: Path) -> Journal:
    try:
        return Journal.from_json(path.read_text("utf-8"))
    except (OSError, ValueError, SyntaxError, LookupError, TypeError):
        return Journal()  # it only saves work: without it, every change counts as a bulk change
