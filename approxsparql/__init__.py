"""SPARQL that also returns the likely answers, each with a probability."""

from approxsparql.database import Database, open
from approxsparql.errors import ApproxSparqlError
from approxsparql.execution.results import Boolean, Row, Solutions, Triples

__all__ = ["ApproxSparqlError", "Boolean", "Database", "Row", "Solutions", "Triples", "open"]
