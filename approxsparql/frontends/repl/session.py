"""Runs statements, and remembers what the next may refer to."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

from approxsparql.database import Database
from approxsparql.display.notation import WELL_KNOWN_PREFIXES
from approxsparql.display.text import counted
from approxsparql.errors import ApproxSparqlError
from approxsparql.execution.results import Solutions
from approxsparql.frontends.messages import show, tell
from approxsparql.frontends.output import Format
from approxsparql.frontends.repl import jobs
from approxsparql.frontends.repl.statements import Statement
from approxsparql.frontends.worker import Call, Worker
from approxsparql.storage.sources import STANDARD_INPUT
from approxsparql.syntax.tree import APPROX_NAMESPACE, Query

# Runs a line of the command line in the worker, and says whether it succeeded.
RunCommand: TypeAlias = Callable[[Database, list[str]], bool]


class CommandError(ApproxSparqlError):
    """A command that was not understood. Without a message, one has been shown already."""


class Usage(NamedTuple):
    arguments: str
    purpose: str


COMMANDS = {
    "why": Usage("N", "say why row N of the last result is likely"),
    "explain": Usage("[QUERY]", "show the steps of a query, or of the last one"),
    "analyze": Usage("[QUERY]", "the same, with each step's rows and time"),
    "similar": Usage("ENTITY", "list the entities that are most like one"),
    "load": Usage("FILE...", "add RDF files; `.load --help` has the options"),
    "train": Usage("", "learn a model, for APPROX; `.train --help` has the options"),
    "info": Usage("", "describe the database and its model"),
    "prefixes": Usage("", "list the prefixes that need no declaration"),
    "format": Usage("[NAME]", "choose the output: table, tsv, csv, json, turtle..."),
    "timing": Usage("[on|off]", "show how long each query takes"),
    "help": Usage("", "show this"),
    "exit": Usage("", "leave, as Ctrl-D does"),
}
FORMATS = ("auto", *Format)
_KEYS = """\
Enter runs a statement that is complete, and else starts another line. After several lines,
end with ; or an empty line. Alt-Enter always starts another line.
Tab completes keywords, prefixes, predicates and entities, these also by label: "Peter Ha
Ctrl-C stops a query. Ctrl-R searches the history."""


class Session:
    def __init__(
        self, path: Path, write: bool, endpoint: str | None, run_command: RunCommand
    ) -> None:
        self.database = Database(path, write, endpoint)  # for prefixes and completion only
        self.has_ended = False
        self._path, self._write, self._run_command = path, write, run_command
        self._worker = Worker(path, write, endpoint)
        self._endpoint = endpoint
        self._format: Format | None = None
        self._timing = False
        self._declared: dict[str, str] = {}
        self._begun: tuple[Statement, Call[jobs.Output]] | None = None
        self._last_query: Query | None = None
        self._last_guesses: Solutions | None = None
        self.prefixes = dict[str, str]()  # changed in place: the prompt shares it
        self._read_prefixes()

    def anticipate(self, statement: Statement) -> None:
        """Start on a query while the editor is still tidying the screen."""
        with suppress(ApproxSparqlError):  # `run` will meet it again
            if not statement.command and isinstance(statement.tree, Query):
                self._begun = statement, self._begin(statement.tree, statement.declared)

    def run(self, statement: Statement) -> None:
        try:
            if statement.command:
                self._command(*statement.command)
            elif statement.tokens:
                self._sparql(statement)
        finally:
            self._read_prefixes()

    def close(self) -> None:
        self._worker.stop()

    def _sparql(self, statement: Statement) -> None:
        tree = statement.tree
        self._declared = statement.declared | self._declared | statement.declared
        if isinstance(tree, Query):
            begun, self._begun = self._begun, None
            is_begun = begun and begun[0] is statement
            output = (begun[1] if begun and is_begun else self._begin(tree, {})).answer()
            self._last_query, self._last_guesses = tree, output.guesses
            output.print(self._timing)
        elif tree.operations:
            self._require_writable()
            self._worker.call(jobs.update, tree).print(self._timing)

    def _begin(self, query: Query, declared: dict[str, str]) -> Call[jobs.Output]:
        prefixes = declared | self._declared | dict(query.prefixes)  # a table shows the first
        return self._worker.begin(jobs.query, replace(query, prefixes=prefixes), self._format)

    def _command(self, name: str, argument: str) -> None:
        match name.lower(), argument.lower():
            case "why", _:
                self._why(argument)
            case ("explain" | "analyze") as command, _:
                query = self._query_in(argument)
                show(self._worker.call(Database.explain, query, analyze=command == "analyze"))
            case ("load" | "train") as command, _:
                self._require_writable()
                self._as_on_the_command_line(command, _words(argument))
            case "similar", _:
                entity, self._last_guesses = self._entity_in(argument), None
                self._worker.call(jobs.similar, entity, self._format).print(self._timing)
            case "info", "":
                show(self._worker.call(Database.info))
            case "prefixes", "":
                prefixes = sorted({"approx": APPROX_NAMESPACE, **self.prefixes}.items())
                show("\n".join(f"PREFIX {prefix}: <{iri}>" for prefix, iri in prefixes))
            case "format", "":
                show(f"The format is {self._format or 'auto'}. There are {', '.join(FORMATS)}")
            case "format", format if format in FORMATS:
                self._format = None if format == "auto" else Format(format)
            case "format", _:
                raise CommandError(f"the formats are {', '.join(FORMATS)}")
            case "timing", ("" | "on" | "off") as switch:
                self._timing = switch == "on" if switch else not self._timing
                tell(f"Timing is {'on' if self._timing else 'off'}")
            case "help", _:
                lines = (f"{f'.{c} {u.arguments}':<18} {u.purpose}" for c, u in COMMANDS.items())
                show("\n".join([*lines, "", _KEYS]))
            case "exit" | "quit", "":
                self.has_ended = True
            case command, _ if command in COMMANDS:
                raise CommandError(f"write .{command} {COMMANDS[command].arguments}".strip())
            case _:
                raise CommandError(f"there is no command .{name}: .help lists them")

    def _why(self, argument: str) -> None:
        query, rows = self._last_query, self._last_guesses
        if query is None or rows is None:
            raise CommandError("the last result has no row that is marked as likely")
        if argument not in map(str, range(1, len(rows) + 1)):
            raise CommandError(f"write .why N: the last result has {counted(len(rows), 'row')}")
        if rows.likely[place := int(argument) - 1]:
            print(self._worker.call(jobs.why, query, rows, place), flush=True)
        else:
            show(f"Row {argument} is exact: it holds in the recorded data")

    def _query_in(self, argument: str) -> Query:
        query = Statement(argument, self.prefixes).tree if argument else self._last_query
        if not isinstance(query, Query):
            raise CommandError("only a query can be explained: give one, or run one first")
        return query

    def _entity_in(self, argument: str) -> str:
        prefix, colon, rest = argument.partition(":")
        if not argument:
            raise CommandError("write .similar ENTITY, with an IRI, a prefixed name or a label")
        is_prefixed = colon and prefix in self.prefixes
        return self.prefixes[prefix] + rest if is_prefixed else argument.strip('"')

    def _as_on_the_command_line(self, command: str, words: list[str]) -> None:
        if STANDARD_INPUT in words:
            raise CommandError("standard input is the REPL's own: name a file")
        if self._endpoint and command == "load":
            raise CommandError("approxsparql only reads an endpoint: load the data into the server")
        if self._endpoint:
            words = ["--endpoint", self._endpoint, *words]
        try:
            if not self._worker.call(self._run_command, [command, "--db", str(self._path), *words]):
                raise CommandError
        finally:
            self._worker.stop()  # gives back the memory, of torch above all

    def _require_writable(self) -> None:
        if not self._write:
            raise CommandError("the cache of --data can't be changed: use `repl --db DIR`")

    def _read_prefixes(self) -> None:
        with self.database.storage.reading() as snapshot:
            known = snapshot.prefixes_after(self._declared)
        self.prefixes.clear()
        self.prefixes |= known | WELL_KNOWN_PREFIXES | known  # the well-known last, and weakest


def _words(argument: str) -> list[str]:
    try:
        return [os.path.expanduser(word) for word in shlex.split(argument)]  # noqa: PTH111
    except ValueError as error:
        raise CommandError(f"can't read these arguments: {str(error).lower()}") from None
