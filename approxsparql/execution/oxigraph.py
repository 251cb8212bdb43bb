"""Run syntax trees on Oxigraph, or on the server that stands in for it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyoxigraph as ox

from approxsparql.errors import QueryError
from approxsparql.execution.callbacks import guarded
from approxsparql.execution.functions import ModelFunctions
from approxsparql.execution.inline import Binding, InlineTables
from approxsparql.execution.remote import PortableTables, run_remotely
from approxsparql.execution.results import Boolean, Result, Solutions, Term, Triples
from approxsparql.execution.rows import UnreadRows
from approxsparql.storage.endpoint.remote_store import RemoteStore
from approxsparql.syntax import tree
from approxsparql.syntax.bindings import BLANK_NODE
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.tree import Element, From, Group, Projection, Query, Select


@dataclass
class Oxigraph:
    """A store, for the length of one query."""

    store: ox.Store | RemoteStore
    context: Query  # the user's query, whose base IRI and dataset hold for all its parts
    unused_name: str = "_"
    functions: ModelFunctions | None = None

    def __post_init__(self) -> None:
        self.inline = (
            PortableTables(self.unused_name, self.store)
            if isinstance(self.store, RemoteStore)
            else InlineTables(self.unused_name)
        )

    def run(self, query: Query) -> Result:
        if isinstance(query.form, Select) and query.form.projections == ():
            # SPARQL has no way to ask for no columns.
            form = replace(query.form, projections=(Projection(ox.Variable(self.unused_name)),))
            return Solutions((), [()] * len(self.rows(replace(query, form=form))))
        if isinstance(self.store, RemoteStore):
            return run_remotely(self.store, query, self.unused_name)
        # The dataset goes beside the text, which could not name every graph.
        text = to_sparql(replace(query, dataset=()) if query.dataset else query)
        if self.functions:
            attempt = partial(self._evaluate, self.store, text, query.dataset)
            return self.functions.batched(attempt, query)
        return self._evaluate(self.store, text, query.dataset)

    def select(
        self, variables: Sequence[ox.Variable], elements: Iterable[Element], distinct: bool = True
    ) -> list[Binding]:
        """The bindings of some variables, or of none, in a group's solutions."""
        columns = Select(tuple(map(Projection, variables)), "DISTINCT" if distinct else None)
        form = columns if variables else tree.Ask()
        where = Group(tuple(elements))
        return self.rows(Query(form, where, self.context.dataset, base=self.context.base))

    def rows(self, query: Query) -> list[Binding]:
        """An ASK has one empty row, or none."""
        result = self.run(query)
        return list(result.rows) if isinstance(result, Solutions) else [()] * bool(result)

    def passing(
        self,
        variables: Sequence[ox.Variable],
        rows: list[Binding],
        group_around: Callable[[Element], Group],
    ) -> list[int]:
        """The places of the rows that are part of a solution of a group built around them."""
        number = ox.Variable(f"{self.unused_name}_row")
        numbered = ((ox.Literal(place), *row) for place, row in enumerate(rows))
        group = group_around(self.inline.values([number, *variables], numbered))
        return sorted(int(number_in(place)) for (place,) in self.select([number], [group]))

    def _evaluate(self, store: ox.Store, text: str, dataset: tuple[From, ...]) -> Result:
        functions = self.inline.functions() | (self.functions.by_iri() if self.functions else {})
        if BLANK_NODE.value in text:
            functions[BLANK_NODE] = lambda label: ox.BlankNode(label.value)
        if not functions:
            return _result(store, text, **_graphs(dataset))
        with guarded(functions) as callbacks:
            return _result(store, text, custom_functions=callbacks, **_graphs(dataset))


def number_in(term: Term | None) -> float:
    """The value of a score or a row number that went into a query."""
    assert isinstance(term, ox.Literal)
    return float(term.value)


def _graphs(dataset: tuple[From, ...]) -> dict[str, Any]:
    if not dataset:
        return {}
    return {
        "default_graph": [clause.graph for clause in dataset if not clause.named],
        "named_graphs": [clause.graph for clause in dataset if clause.named],
    }


def _result(store: ox.Store, text: str, **options: Any) -> Result:
    try:
        result = store.query(text, **options)
        if isinstance(result, ox.QuerySolutions):
            names = tuple([variable.value for variable in result.variables])
            return Solutions(names, UnreadRows(list(result)))
        if isinstance(result, ox.QueryTriples):
            return Triples(list(result))
        return Boolean(bool(result))
    except SyntaxError as error:
        raise QueryError(f"Oxigraph can't run this query: {error.msg}") from error
    except (OSError, RuntimeError, ValueError) as error:
        raise QueryError(f"the query failed: {error}") from error
