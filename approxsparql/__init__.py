"""SPARQL that also returns the likely answers, each with a probability."""

from approxsparql.database import Database, open
from approxsparql.errors import ApproxSparqlError
from approxsparql.execution.results import Boolean, Solutions, Triples
from approxsparql.execution.rows import Row
from approxsparql.execution.update_result import UpdateResult

__all__ = [
    "ApproxSparqlError",
    "Boolean",
    "Database",
    "Row",
    "Solutions",
    "Triples",
    "UpdateResult",
    "open",
]
