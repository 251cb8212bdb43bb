"""The quads that match a pattern. Oxigraph's own iterator must never reach a caller: touched by
another thread, it ends the process."""

from collections.abc import Iterator
from itertools import islice

from pyoxigraph import Quad

from approxsparql.frontends.rdflib_store.buffer import Pattern
from approxsparql.storage import Storage

_READ_AT_FIRST = 256


class Matches:
    """`in` and `value` want only the first, so the rest is read when it is needed, or before the
    graph changes."""

    def __init__(self, storage: Storage, pattern: Pattern) -> None:
        self._storage, self._pattern = storage, pattern
        self._first = self._read(_READ_AT_FIRST)
        self._rest: list[Quad] | None = None if len(self._first) == _READ_AT_FIRST else []

    def __iter__(self) -> Iterator[Quad]:
        yield from self._first
        yield from self.rest()

    def rest(self) -> list[Quad]:
        if self._rest is None:
            seen = set(self._first)
            self._rest = [quad for quad in self._read(None) if quad not in seen]
        return self._rest

    def _read(self, count: int | None) -> list[Quad]:
        with self._storage.reading() as snapshot:
            return list(islice(snapshot.store.quads_for_pattern(*self._pattern), count))
