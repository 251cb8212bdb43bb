"""Python functions that Oxigraph calls."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from pyoxigraph import NamedNode

Callback = Callable[..., Any]


@contextmanager
def guarded(functions: Mapping[NamedNode, Callback]) -> Iterator[dict[NamedNode, Callback]]:
    """Oxigraph takes any exception, Ctrl-C too, for an unbound value, and goes on to a wrong
    result. So the first one is kept, and raised when the block ends."""
    failures: list[BaseException] = []

    def call(function: Callback, *arguments: Any) -> Any:
        try:
            return None if failures else function(*arguments)
        except BaseException as failure:
            failures.append(failure)
            return None

    yield {iri: partial(call, function) for iri, function in functions.items()}
    if failures:
        raise failures[0]
