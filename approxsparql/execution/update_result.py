"""What an update changed or, after a dry run, would change."""

from collections.abc import Iterable, Iterator
from dataclasses import field
from itertools import groupby
from typing import Any, Self

import pyoxigraph as ox

from approxsparql.display.text import counted
from approxsparql.errors import QueryError
from approxsparql.records import record
from approxsparql.storage import GraphName, NetEdit
from approxsparql.syntax import tree
from approxsparql.syntax.printer import Printer


@record
class UpdateResult:
    """The net change: a quad that was there already, or was put back, counts for nothing.

    Only a dry run lists the quads, sorted by graph, subject, predicate and object.
    """

    added: int
    removed: int
    created_graphs: tuple[GraphName, ...] = ()
    dropped_graphs: tuple[GraphName, ...] = ()
    notices: tuple[str, ...] = ()
    prefixes: dict[str, str] = field(default_factory=dict, repr=False)
    dry_run: bool = False
    added_quads: tuple[ox.Quad, ...] = field(default=(), repr=False)
    removed_quads: tuple[ox.Quad, ...] = field(default=(), repr=False)

    @classmethod
    def of(
        cls, edit: NetEdit, notices: tuple[str, ...], prefixes: dict[str, str], dry_run: bool
    ) -> Self:
        return cls(
            len(edit.added),
            len(edit.removed),
            tuple(sorted(edit.created, key=str)),
            tuple(sorted(edit.dropped, key=str)),
            notices,
            prefixes,
            dry_run,
            _sorted(edit.added) if dry_run else (),
            _sorted(edit.removed) if dry_run else (),
        )

    def __str__(self) -> str:
        added, removed = counted(self.added, "triple"), counted(self.removed, "triple")
        if self.dry_run:
            return f"Would add {added} and remove {removed}"
        return f"Added {added} and removed {removed}"

    def to_sparql(self) -> str:
        """A dry run's change as an update, with a triple to a line. It is empty if there is none.

        Running it makes that change, unless it holds blank nodes that the database already has:
        SPARQL can't name those.
        """
        if not self.dry_run:
            raise QueryError("only a dry run lists its change: run the update with dry_run=True")
        printer = Printer(self.prefixes)
        filled = {quad.graph_name for quad in self.added_quads}
        operations = [
            *_data("DELETE", self.removed_quads, printer),
            *(f"DROP GRAPH {printer.text(graph)}" for graph in self.dropped_graphs),
            *(f"CREATE GRAPH {printer.text(g)}" for g in self.created_graphs if g not in filled),
            *_data("INSERT", self.added_quads, printer),
        ]
        if not operations:
            return ""
        return "\n".join([*printer.prologue(), " ;\n".join(operations), ""])


def _sorted(quads: Iterable[ox.Quad]) -> tuple[ox.Quad, ...]:
    def key(quad: ox.Quad) -> tuple[str, str]:
        graph = quad.graph_name
        return "" if isinstance(graph, ox.DefaultGraph) else str(graph), str(quad)

    return tuple(sorted(quads, key=key))


def _data(verb: str, quads: tuple[ox.Quad, ...], printer: Printer) -> Iterator[str]:
    lines: list[str] = []
    for graph, run in groupby(quads, lambda quad: quad.graph_name):
        triples = (f"{printer.text(tree.Triple(*map(_as_written, q.triple)))} ." for q in run)
        if isinstance(graph, ox.DefaultGraph):
            lines += triples
        else:
            lines += _block(f"GRAPH {printer.text(graph)}", triples)
    if lines:
        yield "\n".join(_block(f"{verb} DATA", lines))


def _block(head: str, lines: Iterable[str]) -> list[str]:
    return [f"{head} {{", *(f"  {line}" for line in lines), "}"]


def _as_written(term: Any) -> Any:
    return tree.TripleTerm(*map(_as_written, term)) if isinstance(term, ox.Triple) else term
