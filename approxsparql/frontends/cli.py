"""The `approxsparql` command. Each subcommand parses, calls the database once, and shows."""

import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import approxsparql
from approxsparql.database import Database
from approxsparql.display.text import counted
from approxsparql.errors import ApproxSparqlError
from approxsparql.frontends.cli_options import (
    PATH,
    data_option,
    db_option,
    endpoint_option,
    file_argument,
    format_option,
    positive,
    timeout_option,
)
from approxsparql.frontends.messages import (
    escape_what_the_locale_lacks,
    show,
    tell_error,
    tell_notices,
)
from approxsparql.frontends.output import Format, write_result, write_update
from approxsparql.frontends.progress import showing_progress
from approxsparql.frontends.query_file import QueryFile
from approxsparql.frontends.server.settings import Settings
from approxsparql.frontends.watchdog import EXIT_INTERRUPTED, ending_process_when_stopped
from approxsparql.storage.sources import STANDARD_INPUT
from approxsparql.training.options import MISSING_RATE
from approxsparql.training.ranks import is_leader

EXIT_FAILED = 1
EXIT_BROKEN_PIPE = 141  # as if ended by SIGPIPE

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # Python's 700 would slow the grammar and long tables


class _TranslatingErrors(click.Group):
    """The one place where a failure becomes a message and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # the reader has seen enough, as `head` does, and wants no message
            _discard_output()
            sys.exit(EXIT_BROKEN_PIPE)
        except KeyboardInterrupt:
            tell_error("interrupted")
            sys.exit(EXIT_INTERRUPTED)
        except ApproxSparqlError as error:
            tell_error(error)
        except MemoryError:
            tell_error("out of memory")
        except OSError as error:
            _discard_output()
            tell_error(f"{error.filename}: {error.strerror}" if error.filename else error)
        sys.exit(EXIT_FAILED)


def _discard_output() -> None:
    """Keep Python from failing on the same output again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    cls=_TranslatingErrors,
    invoke_without_command=True,
    no_args_is_help=True,
    context_settings={"show_default": True},
)
@click.version_option(
    package_name="approxsparql", message="%(package)s %(version)s", help="Show the version."
)
@click.option("--install-completion", is_flag=True, help="Set up completion in this shell.")
@click.option("--show-completion", is_flag=True, help="Print the script that completes commands.")
def app(install_completion: bool, show_completion: bool) -> None:
    """SPARQL that also returns the likely answers, each with a probability."""
    if install_completion or show_completion:
        from approxsparql.frontends import shell_completion

        if install_completion:
            start_up_file = shell_completion.install_completion(app)
            show(f"From the next shell on, {start_up_file} sets up completion")
        else:
            show(shell_completion.completion_script(app))


@app.command()
@click.argument(
    "files", metavar="FILE...", type=click.Path(readable=False), nargs=-1, required=True
)
@db_option
@click.option(
    "--graph", metavar="default|IRI", help="Put everything into this graph, whatever the files say."
)
@click.option(
    "--format", metavar="EXTENSION", help="Read as if the names ended so, as in nt or jsonld.gz."
)
@click.option("--lenient", is_flag=True, help="Percent-encode what makes an IRI invalid.")
def load(files: Sequence[str], db: Path | None, **options: Any) -> None:
    """Add RDF files to a database, creating it if need be.

    A FILE may also be a URL, or - for standard input.
    """
    folder = _folder(db)
    with approxsparql.open(folder, write=True) as database:
        added = database.load(*files, **options)
    show(f"Added {counted(added, 'triple')} to {folder}")


@app.command()
@db_option
@endpoint_option
@click.option(
    "--graph",
    "graphs",
    multiple=True,
    metavar="default|IRI",
    help="A graph to learn from, in place of the default graph. May be repeated.",
)
@click.option(
    "--continue",
    "continued",
    is_flag=True,
    help="Start from the current model, which is much quicker.",
)
@click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", help="Where to train."
)
@click.option("--seed", metavar="N", default=0, help="One seed gives one model.")
@click.option(
    "--time-budget",
    type=float,
    metavar="SECONDS",
    callback=positive,
    help="Aim to finish in this time.",
)
@click.option(
    "--validation",
    type=PATH,
    metavar="FILE",
    help="True facts that the database lacks, to stop and calibrate on.",
)
@click.option(
    "--missing-rate",
    type=float,
    metavar="SHARE",
    help=f"The share of true facts that scores suppose missing. Default: {MISSING_RATE}.",
)
def train(db: Path | None, endpoint: str | None, graphs: Sequence[str], **options: Any) -> None:
    """Learn a model, for APPROX queries."""
    with _open_existing(db, True, _endpoint(endpoint)) as database, showing_progress() as progress:
        report = database.train(graphs=graphs or None, progress=progress, **options)
    if is_leader():
        show(report)
        tell_notices(report.notices)


@app.command()
@file_argument
@db_option
@data_option
@endpoint_option
@format_option
@timeout_option
def query(file: str, format: Format | None, timeout: float | None, **place: Any) -> None:
    """Run a SPARQL query, with or without APPROX.

    FILE may also be a URL, or - for standard input.
    """
    source, database = _open_for(file, **place)
    with database:
        with source.named_in_errors(), ending_process_when_stopped(timeout):
            result = database.query(source.text, base_iri=source.base_iri)
        write_result(result, format)


@app.command()
@file_argument
@db_option
@click.option("--dry-run", is_flag=True, help="Print what would change, and change nothing.")
@timeout_option
def update(file: str, db: Path | None, dry_run: bool, timeout: float | None) -> None:
    """Run a SPARQL update, with or without APPROX.

    FILE may also be a URL, or - for standard input.
    """
    source = QueryFile.read(file)
    database = _open_existing(db, write=not dry_run)
    with database, source.named_in_errors(), ending_process_when_stopped(timeout):
        result = database.update(source.text, base_iri=source.base_iri, dry_run=dry_run)
    write_update(result)


@app.command()
@click.argument("entity")
@db_option
@data_option
@endpoint_option
@click.option("--top", type=click.IntRange(1), metavar="N", default=10, help="How many to list.")
@format_option
def similar(entity: str, top: int, format: Format | None, **place: Any) -> None:
    """List the entities that are most like one.

    ENTITY is an IRI, a prefixed name or a label.
    """
    with _open(**place, trained=True) as database:
        write_result(database.similar(entity, top=top), format)


@app.command()
@file_argument
@db_option
@data_option
@endpoint_option
@click.option("--analyze", is_flag=True, help="Run the query, and show each step's rows and time.")
@timeout_option
def explain(file: str, analyze: bool, timeout: float | None, **place: Any) -> None:
    """Show the steps that a query would take.

    FILE may also be a URL, or - for standard input.
    """
    source, database = _open_for(file, **place)
    with database, source.named_in_errors(), ending_process_when_stopped(timeout):
        plan = database.explain(source.text, base_iri=source.base_iri, analyze=analyze)
    show(plan)


@app.command()
@db_option
@endpoint_option
def info(db: Path | None, endpoint: str | None) -> None:
    """Describe a database and its model."""
    with approxsparql.open(_folder(db), endpoint=_endpoint(endpoint)) as database:
        show(database.info())


@app.command()
@db_option
@data_option
@endpoint_option
def repl(db: Path | None, data: Sequence[str], endpoint: str | None) -> None:
    """Type queries at a prompt, or pipe them in."""
    from approxsparql.frontends.repl.main import run_repl

    path, endpoint = _place_for_workers(db, data, endpoint)
    if not run_repl(path, not data, endpoint, _run_in_repl):
        sys.exit(EXIT_FAILED)


@app.command()
@db_option
@data_option
@endpoint_option
@click.option("--host", metavar="ADDRESS", default=Settings.host, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=Settings.port,
    help="The port; 0 takes a free one.",
)
@click.option("--write", is_flag=True, help="Accept updates.")
@click.option("--allow-remote", is_flag=True, help="Let SERVICE and LOAD use the network.")
@click.option(
    "--allow-origin",
    multiple=True,
    metavar="URL",
    help="A site whose pages may send requests. May be repeated.",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    default=Settings.timeout,
    callback=positive,
    help="The time for a request.",
)
@click.option(
    "--max-request-bytes",
    type=click.IntRange(1),
    metavar="N",
    default=Settings.max_request_bytes,
    help="The size of a request.",
)
@click.option(
    "--workers",
    type=click.IntRange(1, 32),
    metavar="N",
    default=Settings.workers,
    help="The most queries that run at once.",
)
@click.option(
    "--max-memory",
    type=click.IntRange(200),
    metavar="MB",
    help="For each worker. Default: an eighth of all.",
)
def serve(
    db: Path | None,
    data: Sequence[str],
    endpoint: str | None,
    allow_origin: Sequence[str],
    **options: Any,
) -> None:
    """Answer SPARQL over HTTP, at /sparql."""
    from approxsparql.frontends.server.main import run_server

    if data and options["write"]:
        raise click.BadParameter("the cache of --data can't be changed: use --db with --write")
    path, endpoint = _place_for_workers(db, data, endpoint)
    with approxsparql.open(path, endpoint=endpoint) as database:
        if options["write"]:
            database.storage.require_own_data()
    origins = tuple(origin.rstrip("/") for origin in allow_origin)
    run_server(Settings(path, origins=origins, endpoint=endpoint, **options))


def _run_in_repl(_: Database, words: list[str]) -> bool:
    try:
        app(words, prog_name="approxsparql")
    except SystemExit as end:
        return not end.code
    return True


def _place_for_workers(
    db: Path | None, data: Sequence[str], endpoint: str | None
) -> tuple[Path, str | None]:
    if not data:
        return _folder(db), _endpoint(endpoint)
    if STANDARD_INPUT in data:
        raise click.BadParameter("this command needs its --data in a file")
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


def _open(db: Path | None, data: Sequence[str], endpoint: str | None, trained: bool) -> Database:
    if not data:
        return approxsparql.open(_folder(db), endpoint=_endpoint(endpoint))
    if db or endpoint:
        raise click.BadParameter(
            f"give either --data or {'--db' if db else '--endpoint'}, not both"
        )
    from approxsparql.frontends.data_cache import open_cached  # slow to import

    return open_cached(data, trained=trained)


def _open_for(
    file: str, db: Path | None, data: Sequence[str], endpoint: str | None
) -> tuple[QueryFile, Database]:
    if data and file == STANDARD_INPUT and STANDARD_INPUT in data:
        raise click.BadParameter("the query and the data can't both come from standard input")
    source = QueryFile.read(file)
    # Asking an empty database reports a broken query before any time is spent on the data.
    with source.named_in_errors():
        trained = bool(data) and approxsparql.open().needs_model(
            source.text, base_iri=source.base_iri
        )
    return source, _open(db, data, endpoint, trained)


def main() -> None:
    escape_what_the_locale_lacks()
    gc.freeze()  # what has been imported will never be garbage
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        app(prog_name="approxsparql")
    finally:
        gc.freeze()  # or else the interpreter searches all objects for garbage as it exits
