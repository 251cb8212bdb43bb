"""What a query returns. A result is complete, and holds nothing of the database open."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import field, replace
from typing import TYPE_CHECKING, Self, TypeAlias, TypeVar, overload
from xml.parsers import expat

import pyoxigraph
from pyoxigraph import (
    QueryResultsFormat,
    RdfFormat,
    Triple,
)

from approxsparql.display.frames import as_frame
from approxsparql.display.notebook import as_html
from approxsparql.display.sheet import Labeller, Sheet
from approxsparql.display.terminal import Terminal
from approxsparql.display.text import printable
from approxsparql.errors import QueryError
from approxsparql.execution.rows import Row, row_class, row_of
from approxsparql.execution.rows import Term as Term
from approxsparql.records import record

if TYPE_CHECKING:
    import pandas


SOLUTION_FORMATS = {
    "json": QueryResultsFormat.JSON,
    "csv": QueryResultsFormat.CSV,
    "tsv": QueryResultsFormat.TSV,
    "xml": QueryResultsFormat.XML,
}
GRAPH_FORMATS = {
    "turtle": RdfFormat.TURTLE,
    "ntriples": RdfFormat.N_TRIPLES,
    "rdfxml": RdfFormat.RDF_XML,
    "jsonld": RdfFormat.JSON_LD,
}
_ROWS_SHOWN = 100

_Format = TypeVar("_Format")


class _Shown(ABC):
    notices: tuple[str, ...]

    @abstractmethod
    def sheet(self, max_rows: int | None = None) -> Sheet: ...

    def _repr_html_(self) -> str:
        return as_html(self.sheet(_ROWS_SHOWN), self.notices)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """IPython's own text would be every row's repr, and a notebook would save it all."""
        return {"text/plain": str(self)}

    def __str__(self) -> str:
        notices = (printable(f"notice: {notice}") for notice in self.notices)
        return "\n".join([Terminal().table(self.sheet(_ROWS_SHOWN)), *notices])


@record
class Solutions(_Shown):
    """The rows of a SELECT query."""

    variables: tuple[str, ...]
    rows: Sequence[tuple[Term | None, ...]]
    notices: tuple[str, ...] = ()
    likely: Sequence[bool] = ()  # for each row, whether it is a guess; empty for a plain query
    score_columns: tuple[str, ...] = ()
    prefixes: dict[str, str] = field(default_factory=dict)
    labeller: Labeller | None = field(default=None, repr=False, compare=False)

    def __iter__(self) -> Iterator[Row]:
        return map(row_class(self.variables), self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Row | Self:
        if isinstance(index, slice):
            return replace(self, rows=self.rows[index], likely=self.likely[index])
        return row_of(self.variables, self.rows[index])

    def serialize(self, format: str = "tsv") -> bytes:
        """The rows as json, csv, tsv or xml."""
        header = "\t".join(f"?{name}" for name in self.variables)
        lines = ("\t".join(map(_tsv_field, row)) for row in self.rows)
        return _convert_tsv([header, *lines], _pick(format, SOLUTION_FORMATS, "a SELECT"))

    def sheet(self, max_rows: int | None = None) -> Sheet:
        return Sheet.of(self, max_rows)

    def to_pandas(self) -> "pandas.DataFrame":
        """A column for each variable: IRIs as text, and literals as numbers, dates or text."""
        return as_frame(self)


@record
class Boolean(_Shown):
    """The answer to an ASK query."""

    value: bool
    notices: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self.value

    def serialize(self, format: str = "tsv") -> bytes:
        """The answer as json, csv, tsv or xml."""
        answer = "true" if self.value else "false"
        return _convert_tsv([answer], _pick(format, SOLUTION_FORMATS, "an ASK"))

    def sheet(self, max_rows: int | None = None) -> Sheet:
        return Sheet([], [], [], "true" if self.value else "false")


@record
class Triples(_Shown):
    """The graph of a CONSTRUCT or DESCRIBE query."""

    triples: list[Triple]
    notices: tuple[str, ...] = ()
    prefixes: dict[str, str] = field(default_factory=dict)
    labeller: Labeller | None = field(default=None, repr=False, compare=False)

    def __iter__(self) -> Iterator[Triple]:
        return iter(self.triples)

    def __len__(self) -> int:
        return len(self.triples)

    def serialize(self, format: str = "ntriples") -> bytes:
        """The graph as turtle, ntriples, rdfxml or jsonld."""
        syntax = _pick(format, GRAPH_FORMATS, "a CONSTRUCT or DESCRIBE")
        try:
            content = pyoxigraph.serialize(self.triples, format=syntax) or b""
        except OSError as error:  # JSON-LD has no triple terms, and RDF/XML reserves some names
            raise QueryError(f"this graph can't be written as {format}: {error}") from error
        flaw = "it has a control character, or a predicate that ends in no XML name"
        refusal = f"this graph can't be written as rdfxml: {flaw}"
        return sound_xml(content, refusal) if format == "rdfxml" else content

    def sheet(self, max_rows: int | None = None) -> Sheet:
        return Sheet.of(self._as_rows(), max_rows, "triple")

    def to_pandas(self) -> "pandas.DataFrame":
        """The columns subject, predicate and object."""
        return self._as_rows().to_pandas()

    def _as_rows(self) -> Solutions:
        columns, rows = ("subject", "predicate", "object"), [tuple(t) for t in self.triples]
        return Solutions(columns, rows, prefixes=self.prefixes, labeller=self.labeller)


Result: TypeAlias = Solutions | Boolean | Triples


def sound_xml(xml: bytes, refusal: str) -> bytes:
    """Oxigraph also writes what XML can't hold, and a CR that a parser would read as LF."""
    try:
        expat.ParserCreate(namespace_separator=" ").Parse(xml, True)
    except expat.ExpatError:
        raise QueryError(refusal) from None
    return xml.replace(b"\r", b"&#13;")


def _pick(name: str, formats: dict[str, _Format], query_form: str) -> _Format:
    if name not in formats:
        *others, last = formats
        raise QueryError(
            f"the result of {query_form} query can't be written as {name}: "
            f"use {', '.join(others)} or {last}"
        )
    return formats[name]


def _tsv_field(term: Term | None) -> str:
    if term is None:
        return ""
    return f"<<( {term} )>>" if isinstance(term, Triple) else str(term)


def _convert_tsv(lines: Iterable[str], format: QueryResultsFormat) -> bytes:
    # pyoxigraph serialises only results that it made itself, so it gets ours through its parser.
    text = "\n".join([*lines, ""])
    try:
        result = pyoxigraph.parse_query_results(text, QueryResultsFormat.TSV)
        return result.serialize(format=format) or b""
    except MemoryError as error:
        raise QueryError("a row of more than 16 MB can't be written") from error
