"""What a write really changes: Oxigraph does not say."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice

from pyoxigraph import Quad, Store

# A change of more quads than this is a bulk change: it is counted, but not listed.
BULK_QUADS = 10_000


@dataclass(frozen=True)
class Tally:
    """How many quads a write added and removed. False if it changed nothing."""

    added: int = 0
    removed: int = 0

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)


@dataclass(frozen=True)
class Change:
    """The quads that one state of a store has and another lacks. False if there are none."""

    added: frozenset[Quad] = frozenset()
    removed: frozenset[Quad] = frozenset()

    def __len__(self) -> int:
        return len(self.added) + len(self.removed)

    def then(self, later: "Change") -> "Change":
        """The net effect of this change followed by a later one."""
        return Change(
            added=(self.added - later.removed) | (later.added - self.removed),
            removed=(self.removed - later.added) | (later.removed - self.added),
        )


def apply(
    store: Store, added: Iterable[Quad], removed: Iterable[Quad]
) -> tuple[Tally, Change | None]:
    """Remove, then add, as a SPARQL update does. The change is None if it is a bulk one.

    This is not atomic: the caller keeps readers away from the store until it has returned.
    """
    doomed = frozenset(quad for quad in _as_stored(removed) if quad in store)
    stream = iter(added)
    head = list(islice(stream, BULK_QUADS + 1))
    if len(head) + len(doomed) > BULK_QUADS:
        return _apply_in_bulk(store, chain(head, stream), doomed), None

    wanted = _as_stored(head)
    change = Change(frozenset(quad for quad in wanted if quad not in store), doomed - wanted)
    for quad in change.removed:
        store.remove(quad)
    # In the caller's order, which an in-memory store keeps, and not in the order of a set.
    store.extend(head)
    return Tally(len(change.added), len(change.removed)), change


def _apply_in_bulk(store: Store, added: Iterable[Quad], doomed: frozenset[Quad]) -> Tally:
    # Counting twice is much cheaper than looking up every quad.
    size_before = len(store)
    for quad in doomed:
        store.remove(quad)
    store.bulk_extend(added)
    gone = sum(quad not in store for quad in doomed)
    return Tally(added=len(store) - size_before + gone, removed=gone)


def _as_stored(quads: Iterable[Quad]) -> frozenset[Quad]:
    """The quads as a store gives them back: it keeps "01"^^xsd:int as "1"^^xsd:integer."""
    scratch = Store()
    scratch.extend(quads)
    return frozenset(scratch)
