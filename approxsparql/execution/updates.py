"""Run an update: each operation changes a draft, which is committed whole or not at all.

Oxigraph's own `update` would not say what it changed, and can't evaluate APPROX.
"""

from collections.abc import Callable, Collection, Iterable
from typing import TypeAlias, assert_never

import pyoxigraph as ox

from approxsparql.errors import QueryError, UnsupportedQueryError
from approxsparql.execution.results import Solutions
from approxsparql.execution.templates import instantiate, new_blank_nodes
from approxsparql.execution.update_result import UpdateResult
from approxsparql.storage import Draft, Snapshot, Storage
from approxsparql.storage.graphs import moved
from approxsparql.syntax import tree
from approxsparql.syntax.scope import mentioned, walk
from approxsparql.syntax.tree import (
    Clear,
    Create,
    DeleteData,
    Drop,
    From,
    InsertData,
    Load,
    Modify,
    Projection,
    Query,
    Select,
    Transfer,
    Update,
)

Solve: TypeAlias = Callable[[Query, Collection[ox.Variable], Snapshot], Solutions]


def run_update(
    update: Update, storage: Storage, solve: Solve, dry_run: bool = False
) -> UpdateResult:
    """`solve` answers the SELECT of each WHERE clause, given the variables that will be inserted
    and the state that the clause must see."""
    with storage.drafting(dry_run) as draft:
        run = _Run(update, draft, solve)
        for operation in update.operations:
            run.perform(operation)
        prefixes = draft.base.prefixes_after(update.prefixes)
        notices = tuple(dict.fromkeys(run.notices))
        return UpdateResult.of(draft.net_edit(), notices, prefixes, dry_run)


class _Run:
    def __init__(self, update: Update, draft: Draft, solve: Solve) -> None:
        self.notices: list[str] = []
        self._prefixes = update.prefixes
        self._draft = draft
        self._solve = solve
        self._stand_in = update.default_graph
        self._default: tree.AnyGraph = update.default_graph or ox.DefaultGraph()
        self._blank_nodes = new_blank_nodes()

    def perform(self, operation: tree.Operation) -> None:
        match operation:
            case InsertData(data):
                self._draft.write(added=instantiate(data, [{}], self._blank_nodes, self._default))
            case DeleteData(data):
                self._draft.write(removed=instantiate(data, [{}], self._blank_nodes, self._default))
            case Modify():
                self._modify(operation)
            case Load():
                self._load(operation)
            case Create(graph):
                if self._draft.has_graph(graph):
                    _fail(operation, f"the graph {graph} already exists")
                self._draft.create(graph)
            case Clear(graphs) | Drop(graphs):
                if self._is_missing(graphs):
                    _fail(operation, f"the graph {graphs} does not exist")
                self._empty(graphs, drop=isinstance(operation, Drop))
            case Transfer():
                self._transfer(operation)
            case _:
                assert_never(operation)

    def _modify(self, modify: Modify) -> None:
        templates = (*modify.delete, *modify.insert)
        variables = dict.fromkeys(name for quads in templates for name in mentioned(quads))
        query = Query(
            Select(tuple(map(Projection, variables))),
            modify.where,
            self._dataset(modify),
            prefixes=self._prefixes,
            base=modify.base,
        )
        inserted = {name for quads in modify.insert for name in mentioned(quads)}
        result = self._solve(query, inserted, self._draft.snapshot())
        self.notices += result.notices

        columns = tuple(map(ox.Variable, result.variables))

        def quads_from(template: tree.Template) -> Iterable[ox.Quad]:
            solutions = (dict(zip(columns, row, strict=True)) for row in result.rows)
            graph = modify.with_graph or self._default
            return instantiate(template, solutions, self._blank_nodes, graph)

        self._draft.write(added=quads_from(modify.insert), removed=quads_from(modify.delete))

    def _dataset(self, modify: Modify) -> tuple[From, ...]:
        graph = modify.with_graph or self._stand_in
        if modify.using or graph is None:
            return modify.using
        # WITH leaves the named graphs in reach, but FROM would hide those that aren't listed.
        needs_named = any(isinstance(node, tree.Graph) for node in walk(modify.where))
        named = self._draft.named_graphs() if needs_named else ()
        return From(graph), *(From(name, named=True) for name in named)

    def _load(self, load: Load) -> None:
        try:
            quads = _download(load)
        except QueryError as error:
            if not load.silent:
                raise
            self.notices.append(f"{error}; SILENT let the update go on")
        else:
            self._draft.write(added=self._moved(quads, load.target))

    def _transfer(self, transfer: Transfer) -> None:
        verb, source, target = transfer.verb, transfer.source, transfer.target
        if self._graph(source) == self._graph(target):
            return
        if self._is_missing(source):
            if verb == "MOVE":
                _fail(transfer, f"the graph {source} does not exist")
            elif not transfer.silent:
                self.notices.append(f"the graph {source} does not exist: {verb} took it as empty")
        if verb != "ADD":
            self._empty(target, drop=True)
        self._draft.write(added=self._moved(self._draft.quads_in([self._graph(source)]), target))
        if verb == "MOVE":
            self._empty(source, drop=True)

    def _empty(self, graphs: tree.Graphs, drop: bool) -> None:
        """The default graph always exists, so dropping it only clears it."""
        if graphs == "DEFAULT":
            self._draft.write(removed=self._draft.quads_in([self._default]))
            return
        if graphs == "ALL":
            self._draft.write(removed=self._draft.quads_in([ox.DefaultGraph()]))
        named = [graphs] if isinstance(graphs, ox.NamedNode) else self._draft.named_graphs()
        if drop:
            self._draft.drop(named)
        else:
            self._draft.write(removed=self._draft.quads_in(named))

    def _is_missing(self, graphs: tree.Graphs) -> bool:
        return isinstance(graphs, ox.NamedNode) and not self._draft.has_graph(graphs)

    def _moved(self, quads: Iterable[ox.Quad], target: tree.GraphOrDefault) -> Iterable[ox.Quad]:
        graph = self._graph(target)
        return (moved(quad, graph) for quad in quads)

    def _graph(self, name: tree.GraphOrDefault) -> tree.AnyGraph:
        return name if isinstance(name, ox.NamedNode) else self._default


def _fail(operation: Create | Clear | Drop | Transfer, reason: str) -> None:
    """Unless the operation is SILENT."""
    if not operation.silent:
        raise QueryError(f"{reason}; with SILENT the update would go on", operation.position)


def _download(load: Load) -> list[ox.Quad]:
    """Oxigraph fetches and parses the document, into a store of its own."""
    if not load.source.value.lower().startswith(("http://", "https://")):
        reason = f"LOAD reads only http and https addresses, not {load.source}"
        raise UnsupportedQueryError(f"{reason}: for a file, use `approxsparql load`", load.position)
    document = ox.Store()
    try:
        document.update(f"LOAD {load.source}")
    except (OSError, RuntimeError, SyntaxError, ValueError, MemoryError) as error:
        raise QueryError(f"can't load {load.source}: {error}", load.position) from error
    return list(document)
