"""Query text to a checked syntax tree."""

from collections.abc import Mapping

from lark import UnexpectedCharacters, UnexpectedToken

from approxsparql.syntax.builder.rules import query_names
from approxsparql.syntax.checks import check_query
from approxsparql.syntax.diagnostics import Mistake, position_at, position_of, unexpected
from approxsparql.syntax.limits import MAX_NESTING
from approxsparql.syntax.loader import shared_parser
from approxsparql.syntax.names import Names
from approxsparql.syntax.tree import Query

_NESTING = {
    **dict.fromkeys(("(", "[", "{", "<<", "<<(", "{|"), 1),
    **dict.fromkeys((")", "]", "}", ">>", ")>>", "|}"), -1),
}


def parse_query(
    text: str, base_iri: str | None = None, prefixes: Mapping[str, str] | None = None
) -> Query:
    """Parse a SPARQL query, which may use APPROX, or raise a QuerySyntaxError.

    `base_iri` and `prefixes` count as declared before the text.
    """
    text = text.removeprefix("\N{BYTE ORDER MARK}")
    try:
        _check_encoding(text)
        query = _parse(text, _initial_names(text, base_iri, prefixes or {}))
        check_query(query)
    except Mistake as mistake:
        raise mistake.shown_in(text) from None
    return query


def _check_encoding(text: str) -> None:
    """Bytes that aren't UTF-8 reach Python from a command line as lone surrogates."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise Mistake("this is not valid Unicode", position_at(text, error.start)) from None


def _initial_names(text: str, base_iri: str | None, prefixes: Mapping[str, str]) -> Names:
    try:
        return Names(text, base_iri, prefixes)
    except ValueError as error:
        raise Mistake(f"in the base IRI or prefixes given with the query, {error}", None) from None


def _parse(text: str, names: Names) -> Query:
    grammar = shared_parser()
    parser = grammar.parse_interactive(text)
    outer_names = query_names.set(names)
    try:
        depth = 0
        for token in parser.iter_parse():
            depth += _NESTING.get(token.value, 0)
            if depth > MAX_NESTING:
                reason = f"brackets may be nested at most {MAX_NESTING} deep"
                raise Mistake(reason, position_of(token))
        query: Query = parser.feed_eof()  # type: ignore[no-untyped-call]
    except (UnexpectedCharacters, UnexpectedToken) as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        offset = None if at_end else error.pos_in_stream
        acceptable = parser.accepts()  # type: ignore[no-untyped-call]
        raise unexpected(text, offset, acceptable, grammar) from None
    finally:
        query_names.reset(outer_names)
    return query
