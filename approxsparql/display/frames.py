"""Rows as a pandas data frame of plain values."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from pyoxigraph import Literal, NamedNode

from approxsparql.display.sheet import Rows
from approxsparql.model.vocabulary import Node
from approxsparql.syntax import iris

if TYPE_CHECKING:
    import pandas

# Oxigraph has made every kind of whole number an xsd:integer, and every truth value a word.
_READERS: dict[NamedNode, Callable[[str], Any]] = {
    iris.XSD_BOOLEAN: {"true": True, "false": False}.__getitem__,
    iris.XSD_DATE: date.fromisoformat,
    iris.XSD_DATE_TIME: datetime.fromisoformat,
    iris.XSD_DECIMAL: float,
    iris.XSD_DOUBLE: float,
    iris.XSD_FLOAT: float,
    iris.XSD_INTEGER: int,
}


def as_frame(result: Rows) -> "pandas.DataFrame":
    try:
        import pandas
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("to_pandas() needs pandas: pip install pandas") from error

    def column(place: int, name: str) -> "pandas.Series[Any]":
        values = [_plain(row[place]) for row in result.rows]
        return pandas.Series(values, dtype=float if name in result.score_columns else _type(values))

    columns = {name: column(place, name) for place, name in enumerate(result.variables)}
    return pandas.DataFrame(columns, index=range(len(result.rows)))


def _plain(term: Node | None) -> Any:
    if isinstance(term, Literal):
        with suppress(KeyError, ValueError):  # another datatype, or a text that does not fit it
            return _READERS[term.datatype](term.value)
    if isinstance(term, Literal | NamedNode):
        return term.value
    return None if term is None else str(term)


def _type(values: Sequence[Any]) -> str | None:
    """Beside a gap pandas would make floats of whole numbers, and round the large ones."""
    if set(map(type, values)) != {int, type(None)}:
        return None
    return "Int64" if all(abs(value or 0) < 2**63 for value in values) else "object"
