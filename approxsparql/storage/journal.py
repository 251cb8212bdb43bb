"""The latest small changes, so that a model can follow the graph without reading it again."""

import json
from collections.abc import Iterable
from functools import reduce

from pyoxigraph import Quad, RdfFormat, parse

from approxsparql.records import record
from approxsparql.storage.changes import BULK_QUADS, Change


@record
class Journal:
    """One change for each of the latest revisions, oldest first."""

    changes: tuple[Change, ...] = ()

    def followed_by(self, change: Change | None) -> "Journal":
        """The journal of the next revision. Nothing before a bulk change, None, is kept."""
        if change is None:
            return Journal()
        changes = (*self.changes, change)
        size, oldest = sum(map(len, changes)), 0
        while size > BULK_QUADS:
            size -= len(changes[oldest])
            oldest += 1
        return Journal(changes[oldest:])

    def net_change(self, revisions: int) -> Change | None:
        """The net effect of that many latest revisions, or None if they are not all listed."""
        if not 0 <= revisions <= len(self.changes):
            return None
        return reduce(Change.then, self.changes[len(self.changes) - revisions :], Change())

    def to_json(self) -> str:
        return json.dumps(
            [
                {"added": _to_nquads(change.added), "removed": _to_nquads(change.removed)}
                for change in self.changes
            ]
        )

    @classmethod
    def from_json(cls, text: str) -> "Journal":
        return cls(
            tuple(
                Change(_from_nquads(entry["added"]), _from_nquads(entry["removed"]))
                for entry in json.loads(text)
            )
        )


def _to_nquads(quads: Iterable[Quad]) -> str:
    return "".join(f"{quad} .\n" for quad in quads)


def _from_nquads(text: str) -> frozenset[Quad]:
    return frozenset(parse(text, RdfFormat.N_QUADS, lenient=True))
