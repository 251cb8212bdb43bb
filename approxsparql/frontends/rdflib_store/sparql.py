"""SPARQL between rdflib and the database: the text and its settings in, the result out."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from rdflib import Graph, Variable
from rdflib.query import Result as RdflibResult
from rdflib.term import Node

from approxsparql.display.text import printable
from approxsparql.errors import Notice, QueryError
from approxsparql.execution.results import Boolean, Result, Solutions, Term
from approxsparql.frontends.rdflib_store.prefixes import usable
from approxsparql.frontends.rdflib_store.terms import to_oxigraph, to_rdflib
from approxsparql.syntax import tree

_Tree = TypeVar("_Tree", tree.Query, tree.Update)


class QueryResult(RdflibResult):
    """rdflib's result, with the notices."""

    notices: tuple[str, ...] = ()


def parsed(
    parse: Callable[[str, str | None, Mapping[str, str]], _Tree],
    text: Any,
    namespaces: Mapping[str, Any],
    saved: Mapping[str, str],
    base: str | None,
) -> _Tree:
    """Of a text, or of what `prepareQuery` or `prepareUpdate` made of one."""
    if not isinstance(text, str):
        if not hasattr(text, "_original_args"):
            raise QueryError("give SPARQL as text, or from prepareQuery or prepareUpdate")
        text, prepared_with, prepared_base = text._original_args
        namespaces, base = {**namespaces, **prepared_with}, prepared_base or base
    return parse(str(text), base and str(base), usable(namespaces, saved))


def values_of(bindings: Mapping[str, Node | None]) -> dict[str, Term]:
    return {str(name): to_oxigraph(term) for name, term in bindings.items() if term is not None}


def to_result(result: Result, query: tree.Query) -> QueryResult:
    if isinstance(result, Boolean):
        answer = QueryResult("ASK")
        answer.askAnswer = result.value
    elif isinstance(result, Solutions):
        answer = QueryResult("SELECT")
        answer.vars = variables = list(map(Variable, result.variables))
        answer.bindings = [
            {v: to_rdflib(term) for v, term in zip(variables, row, strict=True) if term is not None}
            for row in result.rows
        ]
    else:
        answer = QueryResult("DESCRIBE" if isinstance(query.form, tree.Describe) else "CONSTRUCT")
        answer.graph = Graph()
        for subject, predicate, target in result:
            answer.graph.add((to_rdflib(subject), to_rdflib(predicate), to_rdflib(target)))
    answer.notices = result.notices
    return answer


def warn_of(notices: Iterable[str], stacklevel: int) -> None:
    for notice in notices:
        warnings.warn(printable(notice), Notice, stacklevel=stacklevel + 1)
