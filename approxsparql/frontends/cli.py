"""The `approxsparql` command. Each subcommand parses, calls the database once, and shows."""

import os
import sys
from enum import StrEnum
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import approxsparql
from approxsparql.database import Database
from approxsparql.display.text import counted
from approxsparql.errors import ApproxSparqlError
from approxsparql.frontends.cli_options import (
    DataOption,
    DbOption,
    EndpointOption,
    FormatOption,
    QueryArgument,
    TimeoutOption,
    positive,
)
from approxsparql.frontends.data_cache import open_cached
from approxsparql.frontends.messages import (
    escape_what_the_locale_lacks,
    show,
    tell_error,
    tell_notices,
)
from approxsparql.frontends.output import write_result, write_update
from approxsparql.frontends.progress import showing_progress
from approxsparql.frontends.query_file import QueryFile
from approxsparql.frontends.server.settings import Settings
from approxsparql.frontends.watchdog import EXIT_INTERRUPTED, ending_process_when_stopped
from approxsparql.storage.sources import STANDARD_INPUT
from approxsparql.training.options import MISSING_RATE
from approxsparql.training.ranks import is_leader

EXIT_FAILED = 1
EXIT_BROKEN_PIPE = 141  # as if ended by SIGPIPE


class _TranslatingErrors(TyperGroup):
    """The one place where a failure becomes a message and an exit status."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # the reader has seen enough, as `head` does, and wants no message
            _discard_output()
            raise typer.Exit(EXIT_BROKEN_PIPE) from None
        except KeyboardInterrupt:
            tell_error("interrupted")
            raise typer.Exit(EXIT_INTERRUPTED) from None
        except ApproxSparqlError as error:
            tell_error(error)
        except MemoryError:
            tell_error("out of memory")
        except OSError as error:
            _discard_output()
            tell_error(f"{error.filename}: {error.strerror}" if error.filename else error)
        raise typer.Exit(EXIT_FAILED)


def _discard_output() -> None:
    """Keep Python from failing on the same output again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


app = typer.Typer(
    cls=_TranslatingErrors,
    help="SPARQL that also returns the likely answers, each with a probability.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


def _show_version(asked: bool) -> None:
    if asked:
        show(f"approxsparql {version('approxsparql')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


@app.command()
def load(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="RDF files, URLs, or - for standard input."),
    ],
    db: DbOption = None,
    graph: Annotated[
        str | None,
        typer.Option(
            metavar="default|IRI", help="Put everything into this graph, whatever the files say."
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="EXTENSION", help="Read as if the names ended so, as in nt or jsonld.gz."
        ),
    ] = None,
    lenient: Annotated[
        bool, typer.Option("--lenient", help="Percent-encode what makes an IRI invalid.")
    ] = False,
) -> None:
    """Add RDF files to a database, creating it if need be."""
    folder = _folder(db)
    with approxsparql.open(folder, write=True) as database:
        added = database.load(*files, graph=graph, format=format, lenient=lenient)
    show(f"Added {counted(added, 'triple')} to {folder}")


@app.command()
def train(
    db: DbOption = None,
    endpoint: EndpointOption = None,
    graph: Annotated[
        list[str] | None,
        typer.Option(
            metavar="default|IRI",
            help="A graph to learn from, in place of the default graph. May be repeated.",
        ),
    ] = None,
    continued: Annotated[
        bool,
        typer.Option("--continue", help="Start from the current model, which is much quicker."),
    ] = False,
    device: Annotated[Device, typer.Option(help="Where to train.")] = Device.AUTO,
    seed: Annotated[int, typer.Option(metavar="N", help="One seed gives one model.")] = 0,
    time_budget: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", callback=positive, help="Aim to finish in this time."),
    ] = None,
    validation: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="True facts that the database lacks, to stop and calibrate on."
        ),
    ] = None,
    missing_rate: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help=f"The share of true facts that scores suppose missing. Default: {MISSING_RATE}.",
        ),
    ] = None,
) -> None:
    """Learn a model, for APPROX queries."""
    with _open_existing(db, True, _endpoint(endpoint)) as database, showing_progress() as progress:
        report = database.train(
            graphs=graph or None,
            continued=continued,
            device=device.value,
            seed=seed,
            time_budget=time_budget,
            validation=validation,
            missing_rate=missing_rate,
            progress=progress,
        )
    if is_leader():
        show(report)
        tell_notices(report.notices)


@app.command()
def query(
    file: QueryArgument,
    db: DbOption = None,
    data: DataOption = None,
    endpoint: EndpointOption = None,
    format: FormatOption = None,
    timeout: TimeoutOption = None,
) -> None:
    """Run a SPARQL query, with or without APPROX."""
    source, database = _open_for(file, db, data, endpoint)
    with database:
        with source.named_in_errors(), ending_process_when_stopped(timeout):
            result = database.query(source.text, base_iri=source.base_iri)
        write_result(result, format)


@app.command()
def update(
    file: Annotated[
        str,
        typer.Argument(metavar="FILE", help="The update's file or URL, or - for standard input."),
    ],
    db: DbOption = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what would change, and change nothing.")
    ] = False,
    timeout: TimeoutOption = None,
) -> None:
    """Run a SPARQL update, with or without APPROX."""
    source = QueryFile.read(file)
    database = _open_existing(db, write=not dry_run)
    with database, source.named_in_errors(), ending_process_when_stopped(timeout):
        result = database.update(source.text, base_iri=source.base_iri, dry_run=dry_run)
    write_update(result)


@app.command()
def similar(
    entity: Annotated[
        str, typer.Argument(metavar="ENTITY", help="An IRI, a prefixed name or a label.")
    ],
    db: DbOption = None,
    data: DataOption = None,
    endpoint: EndpointOption = None,
    top: Annotated[int, typer.Option(metavar="N", min=1, help="How many to list.")] = 10,
    format: FormatOption = None,
) -> None:
    """List the entities that are most like one."""
    with _open(db, data, endpoint, trained=True) as database:
        write_result(database.similar(entity, top=top), format)


@app.command()
def explain(
    file: QueryArgument,
    db: DbOption = None,
    data: DataOption = None,
    endpoint: EndpointOption = None,
    analyze: Annotated[
        bool, typer.Option("--analyze", help="Run the query, and show each step's rows and time.")
    ] = False,
    timeout: TimeoutOption = None,
) -> None:
    """Show the steps that a query would take."""
    source, database = _open_for(file, db, data, endpoint)
    with database, source.named_in_errors(), ending_process_when_stopped(timeout):
        plan = database.explain(source.text, base_iri=source.base_iri, analyze=analyze)
    show(plan)


@app.command()
def info(db: DbOption = None, endpoint: EndpointOption = None) -> None:
    """Describe a database and its model."""
    with approxsparql.open(_folder(db), endpoint=_endpoint(endpoint)) as database:
        show(database.info())


@app.command()
def repl(db: DbOption = None, data: DataOption = None, endpoint: EndpointOption = None) -> None:
    """Type queries at a prompt, or pipe them in."""
    from approxsparql.frontends.repl.main import run_repl

    path, endpoint = _place_for_workers(db, data, endpoint)
    if not run_repl(path, not data, endpoint, _run_in_repl):
        raise typer.Exit(EXIT_FAILED)


@app.command()
def serve(
    db: DbOption = None,
    data: DataOption = None,
    endpoint: EndpointOption = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on.")
    ] = Settings.host,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The port; 0 takes a free one.")
    ] = Settings.port,
    write: Annotated[bool, typer.Option("--write", help="Accept updates.")] = False,
    allow_remote: Annotated[
        bool, typer.Option("--allow-remote", help="Let SERVICE and LOAD use the network.")
    ] = False,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="A site whose pages may send requests. May be repeated."),
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", callback=positive, help="The time for a request.")
    ] = Settings.timeout,
    max_request_bytes: Annotated[
        int, typer.Option(metavar="N", min=1, help="The size of a request.")
    ] = Settings.max_request_bytes,
    workers: Annotated[
        int, typer.Option(metavar="N", min=1, max=32, help="The most queries that run at once.")
    ] = Settings.workers,
    max_memory: Annotated[
        int | None,
        typer.Option(metavar="MB", min=200, help="For each worker. Default: an eighth of all."),
    ] = None,
) -> None:
    """Answer SPARQL over HTTP, at /sparql."""
    from approxsparql.frontends.server.main import run_server

    if data and write:
        raise typer.BadParameter("the cache of --data can't be changed: use --db with --write")
    path, endpoint = _place_for_workers(db, data, endpoint)
    with approxsparql.open(path, endpoint=endpoint) as database:
        if write:
            database.storage.require_own_data()
    origins = tuple(origin.rstrip("/") for origin in allow_origin or ())
    limits = timeout, max_request_bytes, workers, max_memory
    run_server(Settings(path, host, port, write, allow_remote, origins, *limits, endpoint))


def _run_in_repl(_: Database, words: list[str]) -> bool:
    try:
        app(words, prog_name="approxsparql")
    except SystemExit as end:
        return not end.code
    return True


def _place_for_workers(
    db: Path | None, data: list[str] | None, endpoint: str | None
) -> tuple[Path, str | None]:
    if not data:
        return _folder(db), _endpoint(endpoint)
    if STANDARD_INPUT in data:
        raise typer.BadParameter("this command needs its --data in a file")
    with _open(db, data, endpoint, trained=True) as database:
        assert database.storage.path
        return database.storage.path, None


def _folder(db: Path | None) -> Path:
    return db or Path(os.environ.get("APPROXSPARQL_DB") or "approxsparql.db")


def _endpoint(url: str | None) -> str | None:
    return url if url is not None else os.environ.get("APPROXSPARQL_ENDPOINT") or None


def _open_existing(db: Path | None, write: bool, endpoint: str | None = None) -> Database:
    # To a writer, a mistyped folder would be an empty one.
    approxsparql.open(_folder(db), endpoint=endpoint).close()
    return approxsparql.open(_folder(db), write=write, endpoint=endpoint)


def _open(db: Path | None, data: list[str] | None, endpoint: str | None, trained: bool) -> Database:
    if not data:
        return approxsparql.open(_folder(db), endpoint=_endpoint(endpoint))
    if db or endpoint:
        raise typer.BadParameter(
            f"give either --data or {'--db' if db else '--endpoint'}, not both"
        )
    return open_cached(data, trained=trained)


def _open_for(
    file: str, db: Path | None, data: list[str] | None, endpoint: str | None
) -> tuple[QueryFile, Database]:
    if data and file == STANDARD_INPUT and STANDARD_INPUT in data:
        raise typer.BadParameter("the query and the data can't both come from standard input")
    source = QueryFile.read(file)
    # Asking an empty database reports a broken query before any time is spent on the data.
    with source.named_in_errors():
        empty = approxsparql.open()
        trained = bool(data) and empty.needs_model(source.text, base_iri=source.base_iri)
    return source, _open(db, data, endpoint, trained)


def main() -> None:
    escape_what_the_locale_lacks()
    app(prog_name="approxsparql")
