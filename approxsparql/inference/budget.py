"""How much work one search may do."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

from approxsparql.inference.retrieval import MOST_CANDIDATES

FEW_VALUES = 16  # a variable with no more is as good a start as an anchor
STABLE_TOP = 300  # up to this TOP, the candidates are the same whatever TOP is
INNER_CANDIDATES = 200  # for an existential variable
# Where rules propose half of the candidates, a glance at the nearest entities is enough.
GLANCES_IN_BREADTH = 6
MOST_REACHED = 5_000  # entities that recorded facts may add to the candidates
FEWEST_SOURCES, MOST_SOURCES = 4, 24
SOURCES_BY_EDGES = 800_000  # the larger the graph, the dearer a walk from one source
PAIR_BUDGET = 4_000_000  # facts that may be scored: about two seconds' worth


@dataclass
class Budget:
    breadth: int  # candidates for an answer variable
    sources: int  # values of an existential variable that further facts are guessed for
    pairs: int
    exceeded: bool = False
    may_fall_short: bool = False  # whether more candidates could have made up for too few rows

    @classmethod
    def of(cls, edge_count: int, top: int | None, filtered: bool) -> Self:
        """Where a filter may reject most rows, the nearest entities are not enough."""
        least = MOST_CANDIDATES if top is None or filtered else 2 * STABLE_TOP
        sources = min(MOST_SOURCES, max(FEWEST_SOURCES, SOURCES_BY_EDGES // max(1, edge_count)))
        return cls(max(least, 2 * (top or 0)), sources, PAIR_BUDGET)

    def candidates(self, is_answer: bool) -> int:
        return self.breadth if is_answer else INNER_CANDIDATES

    def widened(self, count: int, sources: int, fitting: int) -> int:
        """One query vector can't speak for many subjects: take as many as there is room for."""
        count = max(count, self.pairs // 2 // sources)
        self.exceeded |= count < fitting
        return count

    def spend(self, sources: int, targets: int) -> int:
        """For how many of the sources facts may be guessed. Half is always kept for later edges."""
        granted = min(sources, max(self.sources, FEW_VALUES, self.pairs // 2 // max(1, targets)))
        self.pairs -= granted * targets
        self.exceeded |= granted < sources
        return granted

    @contextmanager
    def shared_by(self, claimants: int) -> Iterator[None]:
        """Within the block, only one claimant's share is there to spend."""
        withheld = self.pairs - self.pairs // claimants
        self.pairs -= withheld
        yield
        self.pairs += withheld
