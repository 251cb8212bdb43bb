"""Stop a query by ending the process: nothing else reaches it while it is inside Oxigraph."""

import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

from approxsparql.frontends.messages import tell_error

EXIT_TIMED_OUT = 124  # as timeout(1) does
EXIT_INTERRUPTED = 128 + signal.SIGINT

_FINISHED = b"\0"  # no signal's number
_LONGEST_WAIT_SECONDS = 1e6  # what a socket can wait for on every platform


@contextmanager
def ending_process_when_stopped(timeout: float | None) -> Iterator[None]:
    """End the process on Ctrl-C, or when the block has run for `timeout` seconds.

    Python runs a signal's handler only when the main thread is back from Oxigraph. But it writes
    to the wake-up socket at once, and Oxigraph lets other threads run, so one of them listens.
    """
    sender, receiver = socket.socketpair()
    with sender, receiver:
        sender.setblocking(False)
        watcher = Thread(target=_watch, args=(receiver, timeout), daemon=True)
        old_wakeup = signal.set_wakeup_fd(sender.fileno())
        # No KeyboardInterrupt: Oxigraph would swallow it in a callback, and go on with a wrong row.
        old_handler = signal.signal(signal.SIGINT, lambda number, frame: None)
        watcher.start()
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, old_handler)
            signal.set_wakeup_fd(old_wakeup)
            sender.send(_FINISHED)
            watcher.join()


def _watch(receiver: socket.socket, timeout: float | None) -> None:
    receiver.settimeout(timeout and min(timeout, _LONGEST_WAIT_SECONDS))
    try:
        while (event := receiver.recv(1)) != _FINISHED:
            if event[0] == signal.SIGINT:
                _end_process("interrupted", EXIT_INTERRUPTED)
    except TimeoutError:
        _end_process(f"the query was stopped after its timeout of {timeout:g} s", EXIT_TIMED_OUT)


def _end_process(message: str, status: int) -> None:
    try:
        tell_error(message)
    finally:
        os._exit(status)
