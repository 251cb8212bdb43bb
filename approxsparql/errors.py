"""Every failure that a user can cause. Each front end translates the root class once."""

from approxsparql.records import record


@record
class Position:
    """A place in a query's text, counted from 1."""

    line: int
    column: int

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}"


class ApproxSparqlError(Exception):
    """The root class. Its message names the cause and is fit to show as it is."""


class QueryError(ApproxSparqlError):
    """A query that can't be run."""

    def __init__(self, message: str, position: Position | None = None) -> None:
        super().__init__(f"{position}: {message}" if position else message)
        self.position = position


class QuerySyntaxError(QueryError):
    """Text that is neither SPARQL nor APPROX."""


class UnfinishedQueryError(QuerySyntaxError):
    """Text that is right as far as it goes, but ends too soon."""


class UnsupportedQueryError(QueryError):
    """A valid query that this version refuses."""


class DataError(ApproxSparqlError):
    """An input file that can't be read."""


class StorageError(ApproxSparqlError):
    """A database that can't be opened, locked or written."""


class EndpointError(StorageError):
    """A SPARQL server that can't be reached, or whose answer can't be relied on."""


class ModelError(ApproxSparqlError):
    """A model that is missing or damaged."""


class TrainingError(ApproxSparqlError):
    """A graph, or options, that no model can be trained from."""


class Notice(UserWarning):
    """A result's notice, where an interface has no other place for it."""
