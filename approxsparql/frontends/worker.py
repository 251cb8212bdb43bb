"""A database in a process of its own. Ending that is the only way to stop Oxigraph at work."""

import multiprocessing
import os
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from math import inf
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Thread
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

import psutil

from approxsparql.database import Database
from approxsparql.errors import ApproxSparqlError
from approxsparql.frontends.messages import escape_what_the_locale_lacks

_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")

_CHECK_SECONDS, _MEMORY_CHECK_SECONDS = 0.05, 0.25

# From a fork server that has done the imports, a new worker is ready in milliseconds.
_context: Any = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
_context.set_forkserver_preload(["approxsparql.frontends.cli"])


class WorkerError(ApproxSparqlError):
    """A worker that crashed."""


class Worker:
    """For one thread at a time. After a call that was stopped, the next starts a new process."""

    def __init__(
        self, path: Path, write: bool, endpoint: str | None = None, megabytes: float = inf
    ) -> None:
        """It ends itself if it comes to need more than `megabytes` of memory."""
        self.is_busy = False
        self._opening = path.absolute(), write, endpoint, megabytes
        self._running: tuple[multiprocessing.Process, Connection] | None = None

    def call(
        self,
        function: Callable[Concatenate[Database, _Arguments], _Answer],
        *arguments: _Arguments.args,
        **options: _Arguments.kwargs,
    ) -> _Answer:
        """`function(database, …)` in the process. Ctrl-C stops it."""
        return self.begin(function, *arguments, **options).answer()

    def begin(
        self,
        function: Callable[Concatenate[Database, _Arguments], _Answer],
        *arguments: _Arguments.args,
        **options: _Arguments.kwargs,
    ) -> "Call[_Answer]":
        """As `call`, without waiting. The next call abandons one whose answer was not taken."""
        if self._running and (self.is_busy or not self._running[0].is_alive()):
            self.stop()
        self.is_busy = True
        with self.stopping_on_failure():
            self._running = _, connection = self._running or self._start()
            connection.send((function, arguments, options))
        return Call(self, connection)

    def stop(self) -> None:
        """Writes are atomic, so this leaves the old state or the new."""
        if self._running:
            (process, connection), self._running = self._running, None
            process.kill()
            process.join()
            connection.close()

    @contextmanager
    def stopping_on_failure(self) -> Iterator[None]:
        try:
            yield
        except BaseException as failure:
            self.stop()
            if isinstance(failure, EOFError | OSError):
                message = "the query's process has ended, perhaps for lack of memory"
                raise WorkerError(message) from None
            raise

    def _start(self) -> tuple[multiprocessing.Process, Connection]:
        os.environ["PYTHONSAFEPATH"] = "1"  # or else it would import a random.py that lies about
        ours, theirs = _context.Pipe()
        with theirs:
            process = _context.Process(target=_work, args=(theirs, *self._opening), daemon=True)
            process.start()
        return process, ours


class Call(Generic[_Answer]):
    def __init__(self, worker: Worker, connection: Connection) -> None:
        self._worker, self._connection = worker, connection

    def answer(self, check: Callable[[], None] = lambda: None) -> _Answer:
        """While it waits it runs `check` now and then, which stops the call by raising."""
        with self._worker.stopping_on_failure():
            while not self._connection.poll(_CHECK_SECONDS):
                check()
            failure, answer = self._connection.recv()
        self._worker.is_busy = False
        if failure:
            raise failure
        return answer


def _work(
    connection: Connection, path: Path, write: bool, endpoint: str | None, megabytes: float
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which decides
    Thread(target=_end_when_astray, args=(megabytes,), daemon=True).start()
    escape_what_the_locale_lacks()
    database = None
    with suppress(EOFError, ConnectionError):
        while True:
            function, arguments, options = connection.recv()
            try:
                database = database or Database(path, write, endpoint)
                connection.send((None, function(database, *arguments, **options)))
            except ApproxSparqlError as error:
                connection.send((error, None))
            except MemoryError:
                connection.send((WorkerError("out of memory"), None))
            except Exception as error:
                traceback.print_exc()
                connection.send((WorkerError(f"a bug in approxsparql: {error!r}"), None))


def _end_when_astray(megabytes: float) -> None:
    """Or else a query could fill the memory, or run on for days after its parent was killed."""
    parent, process = multiprocessing.parent_process(), psutil.Process()
    while parent and parent.is_alive() and process.memory_info().rss < 1e6 * megabytes:
        parent.join(_MEMORY_CHECK_SECONDS)
    os._exit(1)
