"""The text of a query or an update to a checked syntax tree."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from lark import UnexpectedCharacters, UnexpectedToken

from approxsparql.syntax.builder.rules import query_names
from approxsparql.syntax.checks import check_query
from approxsparql.syntax.diagnostics import Mistake, position_at, unexpected
from approxsparql.syntax.limits import (
    LONGEST_UNCHAINED,
    MAX_BYTES,
    TOO_LARGE,
    TokenCount,
    check_chains,
)
from approxsparql.syntax.loader import Unit, shared_parser
from approxsparql.syntax.names import Names
from approxsparql.syntax.tree import Query, Update
from approxsparql.syntax.update_checks import check_update

_Tree = TypeVar("_Tree", Query, Update)


def parse_query(
    text: str, base_iri: str | None = None, prefixes: Mapping[str, str] | None = None
) -> Query:
    """Parse a SPARQL query, which may use APPROX, or raise a QuerySyntaxError.

    `base_iri` and `prefixes` count as declared before the text.
    """
    return _checked_tree("query", check_query, text, base_iri, prefixes or {})


def parse_update(
    text: str, base_iri: str | None = None, prefixes: Mapping[str, str] | None = None
) -> Update:
    """Parse a SPARQL update, whose WHERE clauses may use APPROX, as `parse_query` does a query."""
    return _checked_tree("update", check_update, text, base_iri, prefixes or {})


def _checked_tree(
    unit: Unit,
    check: Callable[[_Tree], None],
    text: str,
    base_iri: str | None,
    prefixes: Mapping[str, str],
) -> _Tree:
    text = text.removeprefix("\N{BYTE ORDER MARK}")
    try:
        _check_bytes(text)
        tree: _Tree = _parse(unit, text, _initial_names(unit, text, base_iri, prefixes))
        if len(text) > LONGEST_UNCHAINED:
            check_chains(tree)
        check(tree)
    except Mistake as mistake:
        raise mistake.shown_in(text) from None
    return tree


def _check_bytes(text: str) -> None:
    """Bytes that aren't UTF-8 reach Python from a command line as lone surrogates."""
    try:
        if len(text) > MAX_BYTES or len(text.encode()) > MAX_BYTES:
            raise Mistake(TOO_LARGE, None)
    except UnicodeEncodeError as error:
        raise Mistake("this is not valid Unicode", position_at(text, error.start)) from None


def _initial_names(
    unit: Unit, text: str, base_iri: str | None, prefixes: Mapping[str, str]
) -> Names:
    try:
        return Names(text, base_iri, prefixes)
    except ValueError as error:
        raise Mistake(f"in the base IRI or prefixes given with the {unit}, {error}", None) from None


def _parse(unit: Unit, text: str, names: Names) -> Any:
    grammar = shared_parser(unit)
    parser = grammar.parse_interactive(text)
    outer_names = query_names.set(names)
    try:
        count = TokenCount()
        for token in parser.iter_parse():
            count.add(token)
        return parser.feed_eof()  # type: ignore[no-untyped-call]
    except (UnexpectedCharacters, UnexpectedToken) as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        offset = None if at_end else error.pos_in_stream
        acceptable = parser.accepts()  # type: ignore[no-untyped-call]
        raise unexpected(unit, text, offset, acceptable, grammar) from None
    finally:
        query_names.reset(outer_names)
