"""What a write really changes: Oxigraph does not say."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import field
from itertools import chain, islice
from typing import TypeAlias

from pyoxigraph import BlankNode, DefaultGraph, NamedNode, Quad, Store

from approxsparql.records import record

# A change of more quads than this is a bulk change: it is counted, but not listed.
BULK_QUADS = 10_000
# Oxigraph loads a million quads at a time on each core, in a gigabyte. Smaller batches spare that
# memory, but many of them have it merge its files again and again: so the last takes all the rest.
_BATCHES = (*[250_000] * 6, None)

GraphName: TypeAlias = NamedNode | BlankNode


@record
class Edit:
    """What a write is asked to do. Removals come first, and must empty the graphs to drop."""

    added: Iterable[Quad] = ()
    removed: Iterable[Quad] = ()
    created: Collection[GraphName] = ()
    dropped: Collection[GraphName] = ()
    prefixes: Mapping[str, str] = field(default_factory=dict)


@record
class NetEdit(Edit):
    """An edit that asks only for what really changes. False if that is nothing."""

    added: Collection[Quad] = ()
    removed: Collection[Quad] = ()

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.created or self.dropped)


@record
class Tally:
    """How many quads a write added and removed. False if it changed nothing."""

    added: int = 0
    removed: int = 0

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)


@record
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


def apply(store: Store, edit: Edit) -> tuple[Tally, Change | None]:
    """Make the edit, and say what it did to the quads. The change is None if it is a bulk one.

    This is not atomic: the caller keeps readers away from the store until it has returned.
    """
    outcome = _apply_to_quads(store, edit.added, edit.removed)
    for graph in edit.created:
        store.add_graph(graph)
    for graph in edit.dropped:
        store.remove_graph(graph)
    return outcome


def undoing(store: Store, edit: Edit) -> Edit:
    """The edit that restores the store as it is now, from any part of the other."""
    new_quads = [quad for quad in edit.added if quad not in store]
    graphs = {quad.graph_name for quad in new_quads}.union(edit.created)
    named = [graph for graph in graphs if not isinstance(graph, DefaultGraph)]
    return Edit(
        added=[quad for quad in edit.removed if quad in store],
        removed=new_quads,
        created=[graph for graph in edit.dropped if store.contains_named_graph(graph)],
        dropped=[graph for graph in named if not store.contains_named_graph(graph)],
    )


def as_stored(quads: Iterable[Quad]) -> list[Quad]:
    """Each quad once, as a store gives it back: it keeps "01"^^xsd:int as "1"^^xsd:integer."""
    scratch = Store()
    scratch.extend(quads)
    return list(scratch)[::-1]  # it lists the latest first


def _apply_to_quads(
    store: Store, added: Iterable[Quad], removed: Iterable[Quad]
) -> tuple[Tally, Change | None]:
    doomed = frozenset(quad for quad in as_stored(removed) if quad in store)
    stream = iter(added)
    head = list(islice(stream, BULK_QUADS + 1))
    if len(head) + len(doomed) > BULK_QUADS:
        return _apply_in_bulk(store, chain(head, stream), doomed), None

    wanted = frozenset(as_stored(head))
    change = Change(frozenset(quad for quad in wanted if quad not in store), doomed - wanted)
    for quad in change.removed:
        store.remove(quad)
    # In the caller's order, which an in-memory store keeps, and not in the order of a set.
    store.extend(head)
    return Tally(len(change.added), len(change.removed)), change


def _apply_in_bulk(store: Store, added: Iterator[Quad], doomed: frozenset[Quad]) -> Tally:
    # Counting twice is much cheaper than looking up every quad.
    size_before = len(store)
    for quad in doomed:
        store.remove(quad)
    for most, first in zip(_BATCHES, added, strict=False):
        store.bulk_extend(chain([first], islice(added, most)))
    gone = sum(quad not in store for quad in doomed)
    return Tally(added=len(store) - size_before + gone, removed=gone)
