"""Read, run and print: from a terminal until the user leaves, or from a pipe until an error."""

import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from approxsparql.errors import ApproxSparqlError, DataError
from approxsparql.frontends.messages import tell, tell_error
from approxsparql.frontends.repl.script import texts_in
from approxsparql.frontends.repl.session import RunCommand, Session
from approxsparql.frontends.repl.statements import Statement


def run_repl(path: Path, write: bool, endpoint: str | None, run_command: RunCommand) -> bool:
    """False if a script has failed."""
    with closing(Session(path, write, endpoint, run_command)) as session:
        if not path.exists() and not endpoint:
            tell(f"There is no database at {path} yet: `.load FILE` creates it")
        if not sys.stdin.isatty():
            return _run_script(session)
        _converse(session)
        return True


def _converse(session: Session) -> None:
    from approxsparql.frontends.repl.prompt import Prompt  # slow to import

    prompt = Prompt(session)
    tell("Type a query, or .help. Tab completes, Ctrl-C stops a query, and Ctrl-D leaves")
    while not session.has_ended:
        try:
            statement = prompt.read()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        try:
            for part in _parts(statement):
                session.run(part)
        except KeyboardInterrupt:
            tell("\nStopped")
        except ApproxSparqlError as error:
            if str(error):
                tell_error(error)


def _parts(statement: Statement) -> Iterator[Statement]:
    """Pasted text may hold several statements."""
    if statement.is_valid:
        yield statement
    else:
        for _, text in texts_in(statement.text.splitlines(keepends=True), statement.prefixes):
            yield Statement(text, statement.prefixes)


def _run_script(session: Session) -> bool:
    for line, text in texts_in(_lines(), session.prefixes):
        try:
            session.run(Statement(text, session.prefixes))
        except ApproxSparqlError as error:
            tell_error(f"in the statement that starts on line {line}: {str(error) or 'it failed'}")
            return False
        if session.has_ended:
            break
    return True


def _lines() -> Iterator[str]:
    for number, line in enumerate(sys.stdin.buffer, start=1):
        try:
            yield line.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError as error:
            raise DataError(f"standard input, line {number}: not UTF-8") from error
