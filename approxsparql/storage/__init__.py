"""The graph and the model folders: reading RDF files, snapshots, and the one route for writes."""

from approxsparql.storage.changes import Change, GraphName, NetEdit, Tally
from approxsparql.storage.draft import Draft
from approxsparql.storage.rdf_files import RdfFiles
from approxsparql.storage.snapshot import Snapshot
from approxsparql.storage.storage import Storage

__all__ = ["Change", "Draft", "GraphName", "NetEdit", "RdfFiles", "Snapshot", "Storage", "Tally"]
