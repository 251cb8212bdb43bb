"""File locks. The system drops them with their process, so none is ever left stale."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import portalocker

from approxsparql.errors import StorageError

LOCK_TIMEOUT_SECONDS = 60.0
_POLL_SECONDS = 0.02


def try_lock(file: BinaryIO, *, shared: bool = False) -> bool:
    """Lock an open file until it is closed, or return False at once."""
    mode = portalocker.LockFlags.SHARED if shared else portalocker.LockFlags.EXCLUSIVE
    try:
        portalocker.lock(file, mode | portalocker.LockFlags.NON_BLOCKING)
    except portalocker.AlreadyLocked:
        return False
    except portalocker.LockException as error:
        raise StorageError(f"can't lock {file.name}: {error}") from error
    return True


@contextmanager
def exclusive_lock(
    path: Path, timeout: float, on_wait: Callable[[], None] | None = None
) -> Iterator[None]:
    """Hold the lock file, creating it and its folder. Its holder may delete both."""
    deadline = time.monotonic() + timeout
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            # A lock on a file that its last holder has just deleted would exclude nobody.
            if try_lock(file) and os.fstat(file.fileno()).st_nlink:
                yield
                return
        if time.monotonic() >= deadline:
            raise StorageError(
                f"{path.parent} is still being written after {timeout:g} s: "
                "try again when the other command has finished"
            )
        if on_wait:
            on_wait()
            on_wait = None
        time.sleep(_POLL_SECONDS)
