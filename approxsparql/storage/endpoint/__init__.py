"""Data that stays in a SPARQL server."""
