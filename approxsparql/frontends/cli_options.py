"""The options and arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from approxsparql.frontends.output import Format


def positive(seconds: float | None) -> float | None:
    if seconds is not None and not seconds > 0:
        raise typer.BadParameter("it must be more than 0")
    return seconds


DbOption = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        help="The database's folder. Default: $APPROXSPARQL_DB, else ./approxsparql.db.",
    ),
]
DataOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="FILE",
        help="An RDF file to use in place of a database: loaded and trained on at first use, "
        "then cached. May be repeated.",
    ),
]
EndpointOption = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="A SPARQL server that has the data; the database then keeps only the model. "
        "Default: $APPROXSPARQL_ENDPOINT, else the one that the model was trained from.",
    ),
]
FormatOption = Annotated[
    Format | None,
    typer.Option(help="Default: a table on a terminal, and tsv or ntriples in a pipe."),
]
TimeoutOption = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", callback=positive, help="Stop after this time."),
]
QueryArgument = Annotated[
    str, typer.Argument(metavar="FILE", help="The query's file or URL, or - for standard input.")
]
