"""`--data`: a database for some files, built on first use and found again by their content."""

import hashlib
import math
import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import platformdirs

import approxsparql
from approxsparql.database import Database
from approxsparql.display.text import counted
from approxsparql.frontends.messages import tell, tell_notices
from approxsparql.frontends.progress import showing_progress
from approxsparql.storage import RdfFiles
from approxsparql.storage.folder import Folder
from approxsparql.storage.locks import exclusive_lock
from approxsparql.storage.manifest import Manifest
from approxsparql.storage.sources import STANDARD_INPUT


def open_cached(files: Sequence[str], *, trained: bool) -> Database:
    """A database that holds the files, and a model of them if `trained`."""
    if STANDARD_INPUT in files:  # it can be read only once, so not both hashed and loaded
        database = approxsparql.open()
        _prepare(database, files, Manifest(), trained)
        return database

    path = _cache_entry(files)
    if not _is_ready(_state_of(path), trained):
        # Loading and training are each atomic. The lock only saves two runs from doing both twice.
        with exclusive_lock(
            path.with_suffix(".lock"),
            timeout=math.inf,
            waiting="Waiting for another run that is preparing the same data",
        ):
            if not _is_ready(state := _state_of(path), trained):
                tell(f"Preparing the data once, in {path}")
                with approxsparql.open(path, write=True) as database:
                    _prepare(database, files, state, trained)
    return approxsparql.open(path)


def _state_of(path: Path) -> Manifest:
    return Folder(path).manifest() or Manifest()


def _is_ready(state: Manifest, trained: bool) -> bool:
    return bool(state.store and (state.model or not trained))


def _prepare(database: Database, files: Sequence[str], state: Manifest, trained: bool) -> None:
    if not state.store:
        tell(f"Loaded {counted(database.load(*files), 'triple')}")
    if trained:
        with showing_progress() as progress:
            report = database.train(progress=progress)
        tell(report)
        tell_notices(report.notices)


def _cache_entry(files: Sequence[str]) -> Path:
    root = os.environ.get("APPROXSPARQL_CACHE") or platformdirs.user_cache_dir("approxsparql")
    quads = RdfFiles(files)
    addresses = (source.base_iri for source in quads.sources if source.is_remote)
    content = [version("approxsparql"), *quads.fingerprints(), *addresses]
    anywhere = Path(root, "data", _digest(content))
    here = Path(root, "data", _digest([*content, *(source.base_iri for source in quads.sources)]))
    for entry in (here, anywhere):
        if entry.exists():
            return entry
    # Relative IRIs make the same content another graph in another place.
    return here if any("<file:" in str(quad) for quad in quads) else anywhere


def _digest(words: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(words).encode()).hexdigest()[:32]
