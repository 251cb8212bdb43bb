"""What a worker does with a request: parse, call the database once, and serialise."""

from dataclasses import replace
from http import HTTPStatus

from approxsparql.database import Database
from approxsparql.frontends.server.protocol import Operation, Refusal
from approxsparql.frontends.server.replies import Reply, negotiated
from approxsparql.syntax import tree
from approxsparql.syntax.datasets import chooses_graphs, reading_by_default
from approxsparql.syntax.parser import parse_query, parse_update
from approxsparql.syntax.rewriting import outline


def perform(
    database: Database, operation: Operation, accept: str, base_iri: str, allow_remote: bool
) -> Reply:
    parsed = (parse_update if operation.is_update else parse_query)(operation.text, base_iri)
    if not allow_remote:
        _refuse_network(parsed)
    if isinstance(parsed, tree.Update):
        return _update(database, parsed, operation.dataset)
    chosen = negotiated(accept, isinstance(parsed.form, tree.Construct | tree.Describe))
    query = replace(parsed, dataset=operation.dataset) if operation.dataset else parsed
    return Reply.of(database.query(query), *chosen)


def _update(database: Database, update: tree.Update, dataset: tuple[tree.From, ...]) -> Reply:
    if dataset and any(map(chooses_graphs, update.operations)):
        message = "an update with USING or WITH takes no using-graph-uri or using-named-graph-uri"
        raise Refusal(HTTPStatus.BAD_REQUEST, message)
    result = database.update(reading_by_default(update, dataset))
    return Reply(f"{result}\n".encode(), "text/plain", result.notices)


def _refuse_network(parsed: tree.Query | tree.Update) -> None:
    """Oxigraph gets nothing but what is printed from this tree. APPROX is no Service in it."""
    for node in outline(parsed):
        if isinstance(node, tree.Service | tree.Load):
            keyword = type(node).__name__.upper()
            message = f"{keyword} would use the network, which needs `serve --allow-remote`"
            raise Refusal(HTTPStatus.FORBIDDEN, f"{node.position}: {message}")
