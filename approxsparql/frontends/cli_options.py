"""The options and arguments that several commands share."""

from pathlib import Path

import click

from approxsparql.frontends.output import Format

PATH = click.Path(path_type=Path, readable=False)


def positive(_: click.Context, __: click.Parameter, seconds: float | None) -> float | None:
    if seconds is not None and not seconds > 0:
        raise click.BadParameter("it must be more than 0")
    return seconds


db_option = click.option(
    "--db",
    type=PATH,
    metavar="DIR",
    help="The database's folder. Default: $APPROXSPARQL_DB, else ./approxsparql.db.",
)
data_option = click.option(
    "--data",
    multiple=True,
    type=click.Path(readable=False),
    metavar="FILE",
    help="An RDF file to use in place of a database: loaded and trained on at first use, "
    "then cached. May be repeated.",
)
endpoint_option = click.option(
    "--endpoint",
    metavar="URL",
    help="A SPARQL server that has the data; the database then keeps only the model. "
    "Default: $APPROXSPARQL_ENDPOINT, else the one that the model was trained from.",
)
format_option = click.option(
    "--format",
    type=click.Choice(Format, case_sensitive=False),
    help="Default: a table on a terminal, and tsv or ntriples in a pipe.",
)
timeout_option = click.option(
    "--timeout", type=float, metavar="SECONDS", callback=positive, help="Stop after this time."
)
file_argument = click.argument("file", type=click.Path(readable=False))
