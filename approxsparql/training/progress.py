"""Add the stages of training up to one share of the whole."""

import time
from collections.abc import Callable, Generator, Iterable
from typing import TypeVar

Outcome = TypeVar("Outcome")
# Yields the share of itself that each step did, and returns what it made.
Work = Generator[float, None, Outcome]


class Progress:
    def __init__(
        self, report: Callable[[str, float], None] | None, time_budget: float | None, total: float
    ) -> None:
        """`total` is the sum of the shares of the stages to come."""
        self._total = total
        self._report = report or (lambda stage, done: None)
        self._time_budget = time_budget
        self._started = time.monotonic()
        self._done = 0.0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def run(self, stage: str, share: float, work: Work[Outcome]) -> Outcome:
        start, end = self._done, self._done + share
        self._report(stage, start / self._total)
        while True:
            try:
                self._done = min(end, self._done + share * next(work))
            except StopIteration as finished:
                self._done = end
                outcome: Outcome = finished.value
                return outcome
            self._report(stage, min(self._done / self._total, 1))

    def run_on_time(self, stage: str, share: float, steps: Iterable[float]) -> None:
        """For work that is usable after any step: it ends early rather than overrun a budget."""
        allowed = (self._time_budget or float("inf")) * (self._done + share) / self._total

        def until_late() -> Work[None]:
            done = 0.0
            for step in steps:
                yield step
                done += step
                if done > 0.1 and self.seconds > allowed:
                    return

        self.run(stage, share, until_late())
