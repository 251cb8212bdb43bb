"""The rdflib store plugin "ApproxSPARQL"."""

from approxsparql.frontends.rdflib_store.store import ApproxSparqlStore

__all__ = ["ApproxSparqlStore"]
