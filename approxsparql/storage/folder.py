"""A database's folder: a manifest, and the parts that it names.

A part is a subfolder with a store or a model. It never changes once a manifest names it: a
writer fills a new part and then replaces the manifest, so a crash leaves the old state or the new.
Readers pin the parts that they use, and writers delete those that are neither named nor pinned.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from approxsparql.errors import StorageError
from approxsparql.storage.locks import LOCK_TIMEOUT_SECONDS, exclusive_lock, try_lock
from approxsparql.storage.manifest import Manifest

_MANIFEST = "approxsparql.json"
_NEXT_MANIFEST = "approxsparql.json.next"
_WRITER_LOCK = "approxsparql.lock"
_PIN = "readers.lock"
_PART_NAME = re.compile(r"(store|model)-[0-9a-f]{16}")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._manifest_path = path / _MANIFEST
        self._prefix = f"{path}{os.sep}"  # joining paths would take as long as a small query
        self._parsed = (b"", Manifest())  # every query asks for the manifest; few find a new one

    def manifest(self) -> Manifest | None:
        """The current manifest, or None where a database could be created."""
        try:
            content = _read(self._prefix + _MANIFEST)
        except (FileNotFoundError, NotADirectoryError):
            if not self._is_vacant():
                return self.manifest()
            return None
        known_content, manifest = self._parsed
        if content != known_content or not content:
            manifest = Manifest.from_json(content, self._manifest_path)
            self._parsed = (content, manifest)
        return manifest

    def _is_vacant(self) -> bool:
        """False if a database has just appeared here; an error if something else is in the way."""
        try:
            names = {entry.name for entry in self.path.iterdir()}
        except FileNotFoundError:
            return True
        except NotADirectoryError:
            raise StorageError(f"{self.path} is a file, and a database is a folder") from None
        if self._manifest_path.exists():
            return False
        if names - {_WRITER_LOCK, _NEXT_MANIFEST}:
            raise StorageError(
                f"{self.path} is not an approxsparql database: it holds other files, "
                f"and no {_MANIFEST}"
            )
        return True

    def pin(self, part: str, pins: list[int]) -> bool:
        """Keep a part from deletion until `unpin`. False if it is already on its way out."""
        try:
            pins.append(os.open(f"{self._prefix}{part}/{_PIN}", os.O_RDONLY))
        except FileNotFoundError:
            return False
        return try_lock(pins[-1], shared=True)

    @contextmanager
    def writing(self, lock_timeout: float) -> Iterator[Manifest]:
        """Be the only writer, creating the database if need be. A failure undoes the creation."""
        self.manifest()  # refuses a foreign folder before the lock file is put into it
        new_folders = [path for path in (self.path, *self.path.parents) if not path.exists()]
        waiting = f"Waiting up to {lock_timeout:g} s for another write to {self.path} to finish"
        with exclusive_lock(self.path / _WRITER_LOCK, lock_timeout, waiting):
            existing = self.manifest()
            try:
                if existing is None:
                    # From here on, whatever a killed writer leaves lies in a valid database.
                    self.commit(Manifest())
                yield existing or Manifest()
            except BaseException:
                self._delete_unused_parts()
                if existing is None and self.manifest() in (None, Manifest()):
                    self._delete_database(new_folders)
                raise
            self._delete_unused_parts()

    def new_part(self, kind: Literal["store", "model"]) -> Path:
        part = self.path / f"{kind}-{os.urandom(8).hex()}"
        part.mkdir()
        (part / _PIN).touch()
        return part

    def commit(self, manifest: Manifest, new_part: Path | None = None) -> None:
        """Make the manifest current, once it and the part that it newly names are on disk."""
        next_manifest = self.path / _NEXT_MANIFEST
        next_manifest.write_bytes(manifest.to_json())
        _sync(next_manifest, *([*_new_within(new_part), new_part, self.path] if new_part else []))
        next_manifest.replace(self._manifest_path)
        _sync(self.path)

    def destroy(self) -> None:
        """Delete the database, but no other file, and no part that is still being read."""
        if self.manifest() is not None:
            with exclusive_lock(self.path / _WRITER_LOCK, LOCK_TIMEOUT_SECONDS):
                self.commit(Manifest())
                self._delete_unused_parts()
                if not any(_PART_NAME.fullmatch(part.name) for part in self.path.iterdir()):
                    self._delete_database([self.path])

    def _delete_unused_parts(self) -> None:
        current = (self.manifest() or Manifest()).parts
        for part in self.path.iterdir():
            if _PART_NAME.fullmatch(part.name) and part.name not in current:
                # What can't be deleted now is only in the way of disk space; the next writer tries.
                with suppress(OSError), (part / _PIN).open("ab") as pin:
                    if try_lock(pin.fileno()):
                        pin.close()  # a reader that pins it now will find the manifest changed
                        shutil.rmtree(part)

    def _delete_database(self, new_folders: list[Path]) -> None:
        with suppress(OSError):  # somebody else has begun to use the folder
            for name in (_NEXT_MANIFEST, _MANIFEST, _WRITER_LOCK):
                (self.path / name).unlink(missing_ok=True)
            for folder in new_folders:
                folder.rmdir()


def unpin(pins: list[int]) -> None:
    while pins:
        os.close(pins.pop())


def _read(path: str) -> bytes:
    """In half the system calls of a file object."""
    descriptor, content = os.open(path, os.O_RDONLY), b""
    try:
        while chunk := os.read(descriptor, 1 << 16):
            content += chunk
    finally:
        os.close(descriptor)
    return content


def _new_within(part: Path) -> Iterator[Path]:
    """A file with a second link is an earlier part's, and so has been synced."""
    return (path for path in part.rglob("*") if path.is_dir() or path.stat().st_nlink == 1)


def _sync(*paths: Path) -> None:
    if os.name == "nt":  # Windows syncs neither folders nor files that are open for reading
        return
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
