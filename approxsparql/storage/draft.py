"""A write of several steps, each of which sees those before it."""

import itertools
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import KW_ONLY

from pyoxigraph import DefaultGraph, Quad, Store

from approxsparql.records import record
from approxsparql.storage.changes import (
    BULK_QUADS,
    Change,
    Edit,
    GraphName,
    NetEdit,
    apply,
    as_stored,
)
from approxsparql.storage.copies import scratch_copy
from approxsparql.storage.snapshot import Snapshot

_DRAFT_REVISIONS = itertools.count(-1, -1)


@record
class _DraftSnapshot(Snapshot):
    _: KW_ONLY
    draft: "Draft"

    def changes_since(self, revision: int) -> Change | None:
        if revision == self.revision:
            return Change()
        earlier, edit = self.draft.base.changes_since(revision), self.draft.net_edit()
        if earlier is None or len(edit.added) + len(edit.removed) > BULK_QUADS:
            return None
        return earlier.then(Change(frozenset(edit.added), frozenset(edit.removed)))


class Draft:
    """The net change to a snapshot, which itself stays as it is. Get one from `Storage.drafting`.

    Only a step that must query the state so far has the store copied.
    """

    def __init__(self, base: Snapshot) -> None:
        self.base = base
        self._cleanup = ExitStack()
        self._copy: Store | None = None
        # Dictionaries serve as sets that keep their order.
        self._added: dict[Quad, None] = {}
        self._removed: dict[Quad, None] = {}
        self._exists: dict[GraphName, bool] = {}  # for the graphs that steps have touched

    def write(self, added: Iterable[Quad] = (), removed: Iterable[Quad] = ()) -> None:
        """Remove quads, then add quads. A graph that gains a quad comes to exist."""
        added, removed = as_stored(added), as_stored(removed)
        stored = self.base.store
        for quad in removed:
            if quad in stored:
                self._removed[quad] = None
            else:
                self._added.pop(quad, None)
        for quad in added:
            if quad in stored:
                self._removed.pop(quad, None)
            else:
                self._added[quad] = None
            if not isinstance(graph := quad.graph_name, DefaultGraph):
                self._exists[graph] = True
        self._keep_copy_current(Edit(added, removed))

    def create(self, graph: GraphName) -> None:
        self._exists[graph] = True
        self._keep_copy_current(Edit(created=[graph]))

    def drop(self, graphs: Iterable[GraphName]) -> None:
        graphs = list(graphs)
        self.write(removed=self.quads_in(graphs))
        self._exists |= dict.fromkeys(graphs, False)
        self._keep_copy_current(Edit(dropped=graphs))

    def has_graph(self, graph: GraphName) -> bool:
        return self._exists.get(graph, self.base.store.contains_named_graph(graph))

    def named_graphs(self) -> list[GraphName]:
        known = dict.fromkeys(self.base.store.named_graphs(), True) | self._exists
        return [graph for graph, exists in known.items() if exists]

    def quads_in(self, graphs: Iterable[GraphName | DefaultGraph]) -> list[Quad]:
        wanted = dict.fromkeys(graphs)
        stored = (self.base.store.quads_for_pattern(None, None, None, graph) for graph in wanted)
        return [
            *(quad for quad in itertools.chain.from_iterable(stored) if quad not in self._removed),
            *(quad for quad in self._added if quad.graph_name in wanted),
        ]

    def net_edit(self) -> NetEdit:
        existed = self.base.store.contains_named_graph
        return NetEdit(
            list(self._added),
            list(self._removed),
            created=[graph for graph, now in self._exists.items() if now and not existed(graph)],
            dropped=[graph for graph, now in self._exists.items() if not now and existed(graph)],
        )

    def snapshot(self) -> Snapshot:
        """The state so far. It holds still until the next step.

        Unless it is the base, its revision is a negative number that no other state ever gets.
        So a cache that is keyed on the revision can't take it for a finished write.
        """
        if self._copy is None:
            if not (edit := self.net_edit()):
                return self.base
            self._copy = self._cleanup.enter_context(scratch_copy(self.base))
            apply(self._copy, edit)
        return _DraftSnapshot(
            self._copy,
            next(_DRAFT_REVISIONS),
            self.base.prefixes,
            self.base.model_folder,
            draft=self,
        )

    def close(self) -> None:
        # Oxigraph has no close(): a store lets go of its files with its last reference.
        self._copy = None
        self._cleanup.close()

    def _keep_copy_current(self, edit: Edit) -> None:
        if self._copy is not None:
            apply(self._copy, edit)
