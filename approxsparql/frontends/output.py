"""A query's result on standard output, in the format that suits where it goes."""

import os
import shutil
import sys
from dataclasses import replace
from enum import StrEnum

from approxsparql.display.terminal import Terminal
from approxsparql.display.text import printable
from approxsparql.execution.results import Boolean, Result, Triples
from approxsparql.execution.update_result import UpdateResult
from approxsparql.frontends.messages import show, tell, tell_notices

_SCREEN_ROWS = 1_000  # nobody reads more


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"
    XML = "xml"
    TURTLE = "turtle"
    NTRIPLES = "ntriples"
    RDFXML = "rdfxml"
    JSONLD = "jsonld"


def write_result(result: Result, format: Format | None) -> None:
    try:
        write(rendered(result, format))
    finally:
        tell_notices(result.notices)


def write_update(result: UpdateResult) -> None:
    """Of a dry run, the result is the patch, and the summary goes beside it."""
    if result.dry_run:
        write(_harmless(result.to_sparql().encode()))
        tell(result)
    else:
        show(result)
    tell_notices(result.notices)


def rendered(result: Result, format: Format | None, numbered: bool = False) -> bytes:
    """`numbered` is for a table that has likely rows."""
    if format is Format.TABLE or (format is None and sys.stdout.isatty()):
        return _encoded(_table(result, None if format else _SCREEN_ROWS, numbered))
    default = Format.NTRIPLES if isinstance(result, Triples) else Format.TSV
    return _harmless(result.serialize(format or default))


def write(content: bytes) -> None:
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def terminal() -> Terminal:
    """What standard output can show."""
    rule = "─" if sys.stdout.encoding.lower().startswith("utf") else "-"
    if not sys.stdout.isatty():
        return Terminal(rule=rule)
    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return Terminal(shutil.get_terminal_size().columns, colour, rule)


def _table(result: Result, max_rows: int | None, numbered: bool) -> str:
    sheet = result.sheet(max_rows)
    if not isinstance(result, Boolean) and len(sheet.rows) < len(result):
        sheet = replace(sheet, footer=f"{sheet.footer}, and the format 'table' shows all")
    return terminal().table(sheet.numbered() if numbered and any(sheet.likely) else sheet)


def _harmless(content: bytes) -> bytes:
    """CSV and XML leave a literal's control characters as they are, and a terminal would obey."""
    if not sys.stdout.isatty():
        return content
    return _encoded(printable(content.decode().replace("\r\n", "\n").removesuffix("\n")))


def _encoded(line: str) -> bytes:
    return f"{line}\n".encode(sys.stdout.encoding, "backslashreplace")
