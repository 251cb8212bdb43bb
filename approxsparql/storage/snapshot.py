"""What a reader sees."""

from collections.abc import Callable, Mapping
from dataclasses import field
from pathlib import Path

from pyoxigraph import Store

from approxsparql.records import record
from approxsparql.storage.changes import Change
from approxsparql.storage.journal import Journal
from approxsparql.storage.manifest import Origin


@record
class Snapshot:
    """The database after one finished write. It holds still inside `Storage.reading()` only."""

    store: Store  # or a RemoteStore, which stands in for one
    revision: int = 0  # negative for the unfinished state of a draft
    prefixes: dict[str, str] = field(default_factory=dict)
    # No two models ever share a folder name, so the path can key a cache of the loaded model.
    model_folder: Path | None = None
    # A function, because most readers never need the journal read from disk.
    journal: Callable[[], Journal] = Journal
    store_folder: Path | None = None  # where Oxigraph's files lie
    origin: Origin | None = None

    def prefixes_after(self, declared: Mapping[str, str]) -> dict[str, str]:
        """A query's own prefixes come first, and win."""
        return {**declared, **self.prefixes, **declared}

    def changes_since(self, revision: int) -> Change | None:
        """The net change since an earlier revision, or None if it is too large to be listed."""
        if revision == self.revision:
            return Change()
        return self.journal().net_change(self.revision - revision)


View = Callable[[Snapshot], Snapshot]  # what a reader gets to see of one
