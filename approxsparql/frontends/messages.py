"""Lines for people, on standard output and standard error."""

import io
import sys
from collections.abc import Iterable

from approxsparql.display.text import printable


def escape_what_the_locale_lacks() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def show(text: object) -> None:
    """Print what a command was asked for."""
    print(printable(str(text)), flush=True)


def tell(text: object) -> None:
    """Print something beside the result."""
    print(printable(str(text)), file=sys.stderr, flush=True)


def tell_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        tell(f"notice: {notice}")


def tell_error(message: object) -> None:
    tell(f"error: {message}")
