"""Copies of a store, which may be changed while others read the original."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pyoxigraph import Store

from approxsparql.errors import StorageError
from approxsparql.storage.snapshot import Snapshot


def copy_in_memory(store: Store) -> Store:
    copy = Store()
    # Such a store lists its latest quads first, and the order of a query's rows follows from that.
    copy.extend(reversed(list(store)))
    for graph in store.named_graphs():
        copy.add_graph(graph)
    return copy


@contextmanager
def scratch_copy(snapshot: Snapshot) -> Iterator[Store]:
    """A copy to throw away, made without writing to the database's folder."""
    if snapshot.store_folder is None:
        yield copy_in_memory(snapshot.store)
        return
    try:
        with _temporary_folder() as folder:
            for file in filter(Path.is_file, snapshot.store_folder.iterdir()):
                _mirror(file, folder / file.name)
            yield Store(folder)
    except OSError as error:
        raise StorageError(f"can't make a temporary copy of the store: {error}") from error


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="approxsparql-", ignore_cleanup_errors=True) as root:
        folder = Path(root, "store")
        folder.mkdir()
        try:
            yield folder
        finally:
            # A traceback may keep the store open, and it would add files while they are deleted.
            with suppress(OSError):
                folder.rename(folder.with_name("discarded"))


def _mirror(original: Path, copy: Path) -> None:
    """Oxigraph never changes a data file, so a link will do. Its own `backup` makes hard links,
    which fail on another user's files and can't leave their file system."""
    if original.suffix == ".sst":
        try:
            copy.symlink_to(original)
        except OSError:
            shutil.copyfile(original, copy)
    elif not original.name.startswith("LOG"):
        shutil.copyfile(original, copy)
