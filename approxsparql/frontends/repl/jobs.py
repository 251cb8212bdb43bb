"""What the REPL's worker does. It sends back text, which is much quicker to send than terms."""

from collections.abc import Sequence
from time import perf_counter

from approxsparql.database import Database
from approxsparql.execution.results import Result, Solutions
from approxsparql.frontends.messages import tell, tell_notices
from approxsparql.frontends.output import Format, rendered, terminal, write
from approxsparql.frontends.repl.why import reasons_for
from approxsparql.records import record
from approxsparql.syntax.tree import Query, Update


@record
class Output:
    content: bytes
    notices: Sequence[str]
    seconds: float
    guesses: Solutions | None = None  # the rows, if `.why` could be asked of one

    def print(self, timing: bool) -> None:
        if self.content:
            write(self.content.removesuffix(b"\n") + b"\n")
        tell_notices(self.notices)
        if timing:
            tell(f"Time: {1000 * self.seconds:,.1f} ms")


def query(database: Database, query: Query, format: Format | None) -> Output:
    start = perf_counter()
    return _output(database.query(query), format, start)


def similar(database: Database, entity: str, format: Format | None) -> Output:
    start = perf_counter()
    return _output(database.similar(entity), format, start)


def update(database: Database, update: Update) -> Output:
    start = perf_counter()
    result = database.update(update)
    return Output(str(result).encode(), result.notices, perf_counter() - start)


def why(database: Database, query: Query, shown: Solutions, place: int) -> str:
    lines = map(terminal().line, reasons_for(database, query, shown, place))
    return "\n".join(lines) or "No match was found for this row, so there is no reason to show"


def _output(result: Result, format: Format | None, start: float) -> Output:
    seconds = perf_counter() - start
    guesses = result if isinstance(result, Solutions) and any(result.likely) else None
    return Output(rendered(result, format, numbered=True), result.notices, seconds, guesses)
