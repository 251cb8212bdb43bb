"""What a step of a query has cost, for `explain --analyze`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter
from typing import Self


@dataclass
class Effort:
    count: int = 0  # of the rows or candidates that the step gave
    seconds: float = 0.0

    @contextmanager
    def timed(self) -> Iterator[Self]:
        start = perf_counter()
        yield self
        self.seconds += perf_counter() - start
