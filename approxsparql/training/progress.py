"""Add the stages of training up to one share of the whole, and hold them to a time budget."""

import math
import time
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

from approxsparql.training.ranks import is_leader
from approxsparql.training.team import ALONE, Team

Outcome = TypeVar("Outcome")
# Yields the share of itself that each step did, and returns what it made. Each yield is answered
# with whether it runs late, which is never so without a time budget.
Work = Generator[float, bool, Outcome]

GRACE_SECONDS = 1.0  # for a stage to get going
LEAST_LEFT = 0.25  # of a budget, however long the graph took to read


class Progress:
    def __init__(
        self,
        report: Callable[[str, float], None] | None,
        time_budget: float | None,
        total: float = 1.0,
        team: Team = ALONE,
        spent: float = 0.0,
    ) -> None:
        """`spent` is the seconds that have gone into reading the graph."""
        self._team, self._time_budget = team, time_budget
        self._report = report if report and is_leader() else lambda stage, done: None
        self._started = time.monotonic() - spent
        self._done = 0.0
        self.plan(total)

    def plan(self, total: float) -> None:
        """Spread the time that is left over stages whose shares add up to `total`."""
        self._total, self._planned_at = total, self.seconds

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def notices(self) -> list[str]:
        if self._time_budget is None or self.seconds < 1.25 * self._time_budget + 15:
            return []
        return [
            f"training took {self.seconds:.0f} s, in spite of a time budget of "
            f"{self._time_budget:g} s: reading and counting a graph can't be cut short"
        ]

    def run(self, stage: str, share: float, work: Work[Outcome]) -> Outcome:
        start, end, begun = self._done, self._done + share, self.seconds
        self._report(stage, min(start / self._total, 1))
        try:
            step = next(work)
            while True:
                self._done = min(end, self._done + share * step)
                self._report(stage, min(self._done / self._total, 1))
                # A stage may use what earlier ones have saved, and does not pay for their delays.
                due = max(self._due(self._done), begun + self._allowed(self._done - start))
                step = work.send(self.seconds > due + GRACE_SECONDS)
        except StopIteration as finished:
            self._done = end
            outcome: Outcome = finished.value
            return outcome

    def passed(self, stage: str, share: float) -> None:
        """For work that has no steps."""
        self._done += share
        self._report(stage, min(self._done / self._total, 1))

    def run_on_time(self, stage: str, share: float, steps: Iterable[float]) -> None:
        """For work that is usable after any step, and that the whole team takes in step."""
        due = max(self._due(self._done + share), self.seconds + self._allowed(share) / 2)

        def until_late() -> Work[None]:
            for step in steps:
                yield step
                if self._time_budget and self._team.anyone(self.seconds > due + GRACE_SECONDS):
                    return

        self.run(stage, share, until_late())

    def _due(self, done: float) -> float:
        return self._planned_at + self._allowed(done)

    def _allowed(self, share: float) -> float:
        if self._time_budget is None:
            return math.inf
        left = max(self._time_budget - self._planned_at, LEAST_LEFT * self._time_budget)
        return left * share / self._total
