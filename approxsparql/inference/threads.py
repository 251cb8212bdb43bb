"""Keep a search's matrix products on one thread.

They are too small to gain from more, and on a busy machine each one would wait for a free core:
a query of 40 ms then takes 300.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import LibController, ThreadpoolController

# The limit holds for the whole process, so the first search sets it and the last one lifts it.
_lock = Lock()
_searches = 0
_usual_counts: list[int] = []


@contextmanager
def one_thread() -> Iterator[None]:
    global _searches
    with _lock:
        if not _searches:
            _usual_counts[:] = [library.num_threads for library in _libraries()]
            for library in _libraries():
                library.set_num_threads(1)
        _searches += 1
    try:
        yield
    finally:
        with _lock:
            _searches -= 1
            if not _searches:
                for library, count in zip(_libraries(), _usual_counts, strict=True):
                    library.set_num_threads(count)


@cache
def _libraries() -> list[LibController]:
    """They are set directly, since the controller's own `limit` takes ten times as long."""
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
