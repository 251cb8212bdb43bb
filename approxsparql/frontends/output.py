"""A query's result on standard output, in the format that suits where it goes."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING

from approxsparql.execution.results import Result, Solutions, Triples
from approxsparql.execution.update_result import UpdateResult
from approxsparql.frontends.messages import counted, show, tell, tell_notices

if TYPE_CHECKING:
    from approxsparql.frontends.table import Labeller

# Nobody reads more on a screen, and drawing takes a millisecond a row.
_SCREEN_ROWS = 1_000
_NARROWEST_COLUMN = 10
_UNLIMITED_WIDTH = 1_000_000


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"
    XML = "xml"
    TURTLE = "turtle"
    NTRIPLES = "ntriples"


def write_result(result: Result, format: Format | None, labeller: "Labeller") -> None:
    try:
        if format is Format.TABLE or (format is None and sys.stdout.isatty()):
            _draw_table(result, labeller, max_rows=None if format else _SCREEN_ROWS)
        else:
            default = Format.NTRIPLES if isinstance(result, Triples) else Format.TSV
            _write(result.serialize(format or default))
    finally:
        tell_notices(result.notices)


def write_update(result: UpdateResult) -> None:
    """Of a dry run, the result is the patch, and the summary goes beside it."""
    added, removed = counted(result.added, "triple"), counted(result.removed, "triple")
    if result.dry_run:
        _write(result.to_sparql().encode())
        tell(f"Would add {added} and remove {removed}")
    else:
        show(f"Added {added} and removed {removed}")
    tell_notices(result.notices)


def _write(content: bytes) -> None:
    if sys.stdout.isatty():  # CSV and XML leave a literal's control characters as they are
        show(content.decode().replace("\r\n", "\n").removesuffix("\n"))
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


def _draw_table(result: Result, labeller: "Labeller", max_rows: int | None) -> None:
    from rich.console import Console  # slow to import, and a pipe seldom wants a table

    from approxsparql.frontends.table import table_of

    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    if isinstance(result, Solutions):
        # Better lines that wrap than columns squeezed until rich drops their text.
        console.width = max(console.width, _NARROWEST_COLUMN * (len(result.variables) + 1))
    console.print(table_of(result, labeller, max_rows))
