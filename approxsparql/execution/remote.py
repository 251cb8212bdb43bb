"""Run syntax trees on a SPARQL server. What is added to the user's own text is SPARQL 1.1."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress, count

import pyoxigraph as ox

from approxsparql.errors import ModelError, UnsupportedQueryError
from approxsparql.execution.inline import Binding, InlineTables
from approxsparql.execution.results import Boolean, Result, Solutions, Triples
from approxsparql.execution.templates import instantiate, new_blank_nodes
from approxsparql.storage.endpoint.remote_store import RemoteStore, is_dumped
from approxsparql.storage.graphs import Graph
from approxsparql.storage.manifest import Origin
from approxsparql.syntax import tree
from approxsparql.syntax.bindings import BLANK_NODE
from approxsparql.syntax.printer import to_sparql
from approxsparql.syntax.rewriting import outline
from approxsparql.syntax.scope import grouping_variables, in_scope, is_grouped, mentioned
from approxsparql.syntax.tree import Element, Expression, Group, Projection, Query, Select, Values

NO_BLANK_GUESSES = (
    "a server's blank nodes have no lasting names, so likely rows about them are left out"
)
_FILLER = "_table"
_ONE = Expression((ox.Literal(1),))


def run_remotely(store: RemoteStore, query: Query, unused_name: str) -> Result:
    """ASK and CONSTRUCT go as a SELECT: servers agree on its format, and a cap shows in it."""
    _refuse_what_would_go_wrong(store, query, unused_name)
    match query.form:
        case tree.Ask():
            first = replace(query, limit=0 if query.limit == 0 else 1)
            return Boolean(bool(_rows(store, first, (), unused_name)))
        case tree.Construct(template):
            variables = mentioned(query.form)
            rows = _rows(store, query, variables, unused_name)
            solutions = (dict(zip(variables, row, strict=False)) for row in rows)
            quads = (tree.Quads(None, template),)
            built = instantiate(quads, solutions, new_blank_nodes(), ox.DefaultGraph())
            return Triples(list(dict.fromkeys(quad.triple for quad in built)))
        case tree.Describe():
            return Triples(store.describe(_text(query)))
    names = tuple(variable.value for variable in in_scope(query))
    if query.form.projections is None:
        names = tuple(sorted(names))  # as Oxigraph has them
    return Solutions(names, store.select(_text(query), names, query.limit))


def _refuse_what_would_go_wrong(store: RemoteStore, query: Query, unused_name: str) -> None:
    for node in outline(query):
        if isinstance(node, tree.Function) and node.iri == BLANK_NODE:
            raise UnsupportedQueryError("a blank node can't be sent to an endpoint")
        is_overlooked = store.server.is_virtuoso and isinstance(node, tree.Exists | tree.Minus)
        if is_overlooked and f"?{unused_name}{_FILLER}" in to_sparql(node):
            raise UnsupportedQueryError(
                "Virtuoso overlooks likely rows within EXISTS and MINUS: "
                "write OPTIONAL { APPROX SCORE ?s { … } } and filter on BOUND(?s)"
            )


def _rows(
    store: RemoteStore, query: Query, variables: Sequence[ox.Variable], unused_name: str
) -> list[Binding]:
    """The solutions of a query that has no columns of its own."""
    bound = grouping_variables(query) if is_grouped(query) else in_scope(query)
    columns = [Projection(variable) for variable in variables if variable in bound]
    constant = Projection(ox.Variable(f"{unused_name}_one"), _ONE)
    select = replace(query, form=Select(tuple(columns or [constant])))
    return store.select(_text(select), [variable.value for variable in variables], query.limit)


def _text(query: Query) -> str:
    """The base is often the path of a file, which the server needs to know only for IRI()."""
    text = to_sparql(replace(query, base=None))
    return to_sparql(query) if re.search(r"\b[IU]RI\(", text) else text


class PortableTables(InlineTables):
    """Tables that need no function of ours, and so can't hold every term."""

    def __init__(self, unused_name: str, store: RemoteStore) -> None:
        super().__init__(unused_name)
        self._store, self._serial = store, count()

    def values(self, variables: Sequence[ox.Variable], rows: Iterable[Binding]) -> Element:
        table = Values(tuple(variables), tuple(filter(self._is_sent, rows)))  # type: ignore[arg-type]
        # Virtuoso silently drops the branch of a UNION that has nothing but VALUES.
        filler = ox.Variable(f"{self._unused_name}{_FILLER}{next(self._serial)}")
        return Group((table, tree.Bind(_ONE, filler)))

    def lookup(
        self, variables: Sequence[ox.Variable], rows: list[Binding], given: set[ox.Variable]
    ) -> Group:
        """VALUES may not name a variable that has a value already, so a filter compares them."""
        twins = {v: ox.Variable(f"{self._unused_name}_given{v.value}") for v in given}
        filters = (
            tree.Filter(Expression(("SAMETERM", "(", variable, ",", twins[variable], ")")))
            for variable in variables
            if variable in given
        )
        return Group((self.values([twins.get(v, v) for v in variables], rows), *filters))

    def _is_sent(self, row: Binding) -> bool:
        """A model's blank node marks a likely row, which may go. Another could be in an exact."""
        held = [term for term in row if isinstance(term, ox.BlankNode | ox.Triple)]
        if not all(isinstance(term, ox.BlankNode) and is_dumped(term) for term in held):
            raise UnsupportedQueryError(
                "this query would send a blank node or a triple term back to the endpoint, "
                "which SPARQL can't: keep them out of its answers, as with FILTER(isIRI(?x))"
            )
        self._store.has_met_blank_nodes |= bool(held)
        return not held


def without_blank_guesses(result: Result, store: RemoteStore) -> Result:
    """Such a row could not be told from an exact one about the same node."""
    if isinstance(result, Solutions) and any(result.likely):
        kept = [
            not (is_likely and any(isinstance(t, ox.BlankNode) and is_dumped(t) for t in row))
            for row, is_likely in zip(result.rows, result.likely, strict=True)
        ]
        store.has_met_blank_nodes |= not all(kept)
        rows, likely = compress(result.rows, kept), compress(result.likely, kept)
        result = replace(result, rows=list(rows), likely=list(likely))
    return replace(result, notices=result.notices + (NO_BLANK_GUESSES,) * store.has_met_blank_nodes)


def drift_notices(store: RemoteStore, origin: Origin, graphs: Iterable[Graph]) -> tuple[str, ...]:
    """A server keeps no journal, so only the size of the graphs can show that they have changed."""
    size, address = sum(map(store.server.recent_size, graphs)), store.server.address.public
    if size == origin.triples:
        return ()
    if address != origin.endpoint:
        raise ModelError(
            f"the model was trained on {origin.triples:,} triples at {origin.endpoint}, "
            f"and {address} has {size:,}: run `approxsparql train` on this endpoint"
        )
    return (
        f"the endpoint has {size:,} triples, and had {origin.triples:,} at training. Exact rows "
        "are up to date, but guesses rest on the old graph: run `approxsparql train --continue`",
    )
