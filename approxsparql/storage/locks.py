"""File locks. The system drops them with their process, so none is ever left stale."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from approxsparql.errors import StorageError

LOCK_TIMEOUT_SECONDS = 60.0
_POLL_SECONDS = 0.02

if sys.platform == "win32":
    import portalocker

    def _lock(descriptor: int, shared: bool) -> None:
        mode = portalocker.LockFlags.SHARED if shared else portalocker.LockFlags.EXCLUSIVE
        try:
            with open(descriptor, "rb", closefd=False) as file:
                portalocker.lock(file, mode | portalocker.LockFlags.NON_BLOCKING)
        except portalocker.AlreadyLocked as error:
            raise BlockingIOError from error
        except portalocker.LockException as error:
            raise OSError(str(error)) from error

else:
    import fcntl  # portalocker calls the same, but takes 20 ms to import

    def _lock(descriptor: int, shared: bool) -> None:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)


def try_lock(descriptor: int, *, shared: bool = False) -> bool:
    """Lock an open file until it is closed, or return False at once."""
    try:
        _lock(descriptor, shared)
    except BlockingIOError:
        return False
    except OSError as error:
        raise StorageError(f"can't lock a file of the database: {error}") from error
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
            if try_lock(file.fileno()) and os.fstat(file.fileno()).st_nlink:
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
