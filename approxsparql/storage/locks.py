"""File locks. The system drops them with their process, so none is ever left stale."""

import logging
import os
import time
from collections.abc import Iterator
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
def exclusive_lock(path: Path, timeout: float, waiting: str | None = None) -> Iterator[None]:
    """Hold the lock file, creating it and its folder. Its holder may delete both.

    `waiting` is logged after a second, which by default puts it on standard error.
    """
    start = time.monotonic()
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            # A lock on a file that its last holder has just deleted would exclude nobody.
            if try_lock(file) and os.fstat(file.fileno()).st_nlink:
                yield
                return
        if (waited := time.monotonic() - start) >= timeout:
            raise StorageError(
                f"{path.parent} is still being written after {timeout:g} s: "
                "try again when the other command has finished"
            )
        if waiting and waited > 1:
            logging.getLogger("approxsparql").warning("%s", waiting)
            waiting = None
        time.sleep(_POLL_SECONDS)
