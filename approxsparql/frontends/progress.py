"""Training's progress on standard error: a bar on a terminal, a few plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from approxsparql.frontends.messages import tell

# The stage's name, and the share of the whole work that is done.
Progress = Callable[[str, float], None]

_FIRST_ESTIMATE_AT = 0.02
_SHARE_BETWEEN_LINES = 0.1
_SECONDS_BETWEEN_LINES = 2.0


@contextmanager
def showing_progress() -> Iterator[Progress]:
    if sys.stderr.isatty():
        with _bar() as progress:
            yield progress
    else:
        yield PlainLines()


class TimeLeft:
    """An estimate from the pace since the first report, so that start-up does not distort it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._first: tuple[float, float] | None = None

    def at(self, share: float) -> str:
        now = self._clock()
        start, first_share = self._first = self._first or (now, share)
        if share - first_share < _FIRST_ESTIMATE_AT or share >= 1:
            return ""
        seconds = (now - start) / (share - first_share) * (1 - share)
        if seconds < 90:
            return f"about {max(1, round(seconds))} s left"
        return f"about {round(seconds / 60)} min left"


class PlainLines:
    """At most one line for each tenth of the work, and fewer when it goes quickly."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._time_left = TimeLeft(clock)
        self._next_share = 0.0
        self._next_time = clock()

    def __call__(self, stage: str, share: float) -> None:
        if share < self._next_share or self._clock() < self._next_time:
            return
        self._next_share = share + _SHARE_BETWEEN_LINES
        self._next_time = self._clock() + _SECONDS_BETWEEN_LINES
        time_left = self._time_left.at(share)
        tell(f"{share:4.0%} {stage}" + (f", {time_left}" if time_left else ""))


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich import console, progress  # slow to import, and most commands draw nothing

    time_left = TimeLeft()
    with progress.Progress(
        progress.SpinnerColumn(),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.TextColumn("{task.fields[time_left]}", style="dim"),
        console=console.Console(stderr=True),
        refresh_per_second=4,
        transient=True,
    ) as bar:
        task = bar.add_task("starting", total=1, time_left="")
        yield lambda stage, share: bar.update(
            task, description=stage, completed=share, time_left=time_left.at(share)
        )
