"""Keep a search's matrix products on one thread.

They are too small to gain from more, and on a busy machine each one would wait for a free core:
a query of 40 ms then takes 300.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

# The limit holds for the whole process, so the first search sets it and the last one lifts it.
_lock, _limit = Lock(), ExitStack()
_searches = 0
_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    global _searches
    with _lock:
        if not _searches:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _searches += 1
    try:
        yield
    finally:
        with _lock:
            _searches -= 1
            if not _searches:
                _limit.close()
