"""What has been found out about a server: how many rows it will send, and how many it has."""

from time import monotonic

import pyoxigraph as ox

from approxsparql.storage.endpoint.address import Address
from approxsparql.storage.endpoint.connection import Connection
from approxsparql.storage.endpoint.remote_store import where
from approxsparql.storage.graphs import Graph

_FEWEST_PROBED = 50
_COUNTING_SHARE = 0.02  # of the time, at most


class Server(Connection):
    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self._most_sent = 0
        self._sizes: dict[Graph, tuple[int, float]] = {}  # each with the time that it expires

    def refuse_if_capped(self, rows: int) -> None:
        """A cap leaves no mark on a result. So a server has to show that it can send a longer one,
        on rows that are made up, and cost it no search."""
        if not rows or rows < self._most_sent:
            return
        # Without a LIMIT, since some servers cap only the queries that lack one.
        digits = str(max(rows, _FEWEST_PROBED))
        sizes = [int(digits[0]) + 1] + [10] * len(digits[1:])
        tables = " ".join(
            f"VALUES ?v{place} {{ {' '.join(map(str, range(size)))} }}"
            for place, size in enumerate(sizes)
        )
        with self.solutions(f"SELECT ?v0 WHERE {{ {tables} }}") as solutions:
            self._most_sent = sent = sum(1 for _ in solutions)
        if sent <= rows:
            raise self.failure(
                f"sends at most {sent:,} rows, so its answer may be incomplete: "
                "raise the server's limit, or narrow the query"
            )

    def size(self, graph: Graph) -> int:
        start = monotonic()
        with self.solutions(f"SELECT (COUNT(*) AS ?n) {where('?s ?p ?o', graph)}") as solutions:
            match [row[0] for row in solutions]:
                case [ox.Literal(value=count)] if count.isdecimal():
                    self._sizes[graph] = int(count), start + (monotonic() - start) / _COUNTING_SHARE
                    return int(count)
        raise self.failure("answered a COUNT with something else than a number")

    def recent_size(self, graph: Graph) -> int:
        """Some servers count by reading every triple."""
        size, expiry = self._sizes.get(graph, (0, 0))
        return size if monotonic() < expiry else self.size(graph)
