"""The workers of a server: one for each core, and more while slow queries keep others waiting."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from threading import Lock

from approxsparql.frontends.worker import Worker

_SLOW_SECONDS = 0.25
_CHECK_SECONDS = 0.05


class Pool:
    """Requests get a worker in the order that they ask. Each worker holds a model, so a crowd of
    quick requests takes turns, and starts none."""

    def __init__(self, new_worker: Callable[[], Worker], most: int) -> None:
        self._new_worker, self._most = new_worker, most
        self._usual = min(most, os.cpu_count() or 1)
        self._lock = Lock()
        self._idle: list[Worker] = []  # the warmest last
        self._busy_since: dict[Worker, float] = {}
        self._waiting: deque[SimpleQueue[Worker]] = deque()

    @contextmanager
    def lending(self, check: Callable[[], None]) -> Iterator[Worker]:
        """While it waits it runs `check` now and then, which ends the wait by raising."""
        worker = self._take(check)
        try:
            yield worker
        finally:
            self._give_back(worker)

    def close(self) -> None:
        with self._lock:
            for worker in self._idle:
                worker.stop()

    def _take(self, check: Callable[[], None]) -> Worker:
        turn: SimpleQueue[Worker] = SimpleQueue()
        with self._lock:
            self._waiting.append(turn)
        try:
            while True:
                self._deal()
                try:
                    return turn.get(timeout=_CHECK_SECONDS)
                except Empty:
                    check()
        except BaseException:
            with self._lock:
                if turn.empty():
                    self._waiting.remove(turn)
            if not turn.empty():
                self._give_back(turn.get())
            raise

    def _give_back(self, worker: Worker) -> None:
        with self._lock:
            del self._busy_since[worker]
            self._idle.append(worker)
        self._deal()

    def _deal(self) -> None:
        with self._lock:
            while self._waiting and self._has_room():
                worker = self._idle.pop() if self._idle else self._new_worker()
                self._busy_since[worker] = time.monotonic()
                self._waiting.popleft().put(worker)

    def _has_room(self) -> bool:
        """A worker with a slow query is not counted, so another can take its place."""
        recent = time.monotonic() - _SLOW_SECONDS
        quick = sum(since > recent for since in self._busy_since.values())
        return quick < self._usual and len(self._busy_since) < self._most
