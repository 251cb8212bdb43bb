"""Rewrites that keep a query's meaning, and leave planning fewer cases."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from pyoxigraph import BlankNode, Literal, Variable

from approxsparql.planning.scores import SCORE, has_joint_score, product_of, row_scores
from approxsparql.planning.site_rules import with_lifted_parts, with_open_keys_flagged
from approxsparql.planning.sites import sites
from approxsparql.syntax import tree
from approxsparql.syntax.iris import XSD_DATE_TIME
from approxsparql.syntax.rewriting import with_children
from approxsparql.syntax.scope import in_scope, is_grouped, mentioned
from approxsparql.syntax.tree import Expression, Group, OrderKey, Projection, Query, Select


def normal_form(query: Query, fresh: Iterator[Variable]) -> tuple[Query, list[str]]:
    """With notices, where a rewrite costs something."""
    query, notices = _Rewriter(fresh).query(query, outermost=True), list[str]()
    found = list(sites(query))
    for rule in (
        partial(with_lifted_parts, notices=notices),
        partial(with_open_keys_flagged, fresh=fresh),
    ):
        for turn in range(len(found)):
            if rewritten := rule(found[turn]):
                query, found = rewritten, list(sites(rewritten))
    return query, notices


class _Rewriter:
    """Parts of a query are run more than once, and beside copies of themselves. So blank nodes,
    whose labels can't repeat, become variables, and NOW() becomes one constant."""

    def __init__(self, fresh: Iterator[Variable]) -> None:
        self._started = datetime.now(UTC)
        self._unnamed: defaultdict[BlankNode, Variable] = defaultdict(fresh.__next__)

    def query(self, query: Query, outermost: bool = False) -> Query:
        query = _with_values_inside(with_children(query, self._node))
        return _best_first(self._spelled_out(query, outermost), outermost)

    def _node(self, node: Any) -> Any:
        match node:
            case BlankNode():
                return self._unnamed[node]
            case Query():
                return self.query(node)
            case tree.Service() | tree.Construct() | tree.From():
                return node
            case Expression(parts) if "NOW" in parts:
                place, now = parts.index("NOW"), self._started.isoformat().replace("+00:00", "Z")
                constant = Literal(now, datatype=XSD_DATE_TIME)
                return self._node(Expression((*parts[:place], constant, *parts[place + 3 :])))
        return with_children(node, self._node)

    def _spelled_out(self, query: Query, outermost: bool) -> Query:
        """`SELECT *`  →  `SELECT ?a ?b`, in Oxigraph's order, so that no helper variable shows."""
        match query.form:
            case Select(None) as form:
                scored = has_joint_score(query)  # an outermost query gets its ?score later
                columns = [v for v in self._named(query) if not (scored and v == SCORE)]
                if not outermost:
                    columns += [SCORE] if scored else []
                    columns = columns or [self._unnamed[BlankNode()]]
                return replace(
                    query, form=replace(form, projections=tuple(map(Projection, columns)))
                )
            case tree.Describe(None):
                targets = self._named(query) or [self._unnamed[BlankNode()]]
                return replace(query, form=tree.Describe(tuple(targets)))
        return query

    def _named(self, query: Query) -> list[Variable]:
        named = set(in_scope(query.where)).difference(self._unnamed.values())
        return sorted(named, key=lambda variable: variable.value)


def _with_values_inside(query: Query) -> Query:
    """`WHERE { P } VALUES …`  →  `WHERE { { P } VALUES … }`"""
    if query.values is None or is_grouped(query):
        return query
    return replace(query, where=Group((query.where, query.values)), values=None)


def _best_first(query: Query, outermost: bool) -> Query:
    """Rule 7, where Oxigraph has the last word. An outermost SELECT is sorted afterwards."""
    if isinstance(query.form, Select):
        matters = not outermost and (query.limit is not None or query.offset is not None)
    else:
        matters = not isinstance(query.form, tree.Ask)
    if not matters or query.order_by or is_grouped(query) or not (scores := row_scores(query)):
        return query
    product = Expression(("COALESCE", "(", *product_of(scores).parts, ",", Literal(1), ")"))
    ties = (OrderKey(Expression((variable,))) for variable in mentioned(query.form))
    return replace(query, order_by=(OrderKey(product, descending=True), *ties))
