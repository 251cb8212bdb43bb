"""The rows of a result."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, ClassVar, TypeAlias

from pyoxigraph import BlankNode, Literal, NamedNode, QuerySolution, Triple, Variable

Term: TypeAlias = NamedNode | BlankNode | Literal | Triple

_NAME = str | Variable
_term_at = tuple.__getitem__


class Row(tuple[Term | None, ...]):
    """One solution. `row["name"]`, `row[Variable("name")]` and `row[0]` give a term or None.

    Each list of columns has a subclass, so that making a row or iterating over it runs no Python.
    """

    __slots__ = ()
    _variables: ClassVar[tuple[str, ...]]
    _columns: ClassVar[dict[str, int]]

    def __getitem__(self, key: str | int | Variable) -> Term | None:  # type: ignore[override]
        if not isinstance(key, _NAME):
            return _term_at(self, key)
        # As in pyoxigraph, a variable that the query lacks is simply unbound.
        column = self._columns.get(key if isinstance(key, str) else key.value)
        return None if column is None else _term_at(self, column)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Row) and self.to_dict() == other.to_dict()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(frozenset(self.to_dict().items()))

    def __repr__(self) -> str:
        return f"<Row {' '.join(f'{name}={term}' for name, term in self.to_dict().items())}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return row_of, (self._variables, tuple(self))

    def to_dict(self) -> dict[str, Term | None]:
        return dict(zip(self._variables, self, strict=True))


@lru_cache(maxsize=256)
def row_class(variables: tuple[str, ...]) -> type[Row]:
    columns = {name: column for column, name in enumerate(variables)}
    return type("Row", (Row,), {"__slots__": (), "_variables": variables, "_columns": columns})


def row_of(variables: tuple[str, ...], terms: Iterable[Term | None]) -> Row:
    return row_class(variables)(terms)


class UnreadRows(Sequence[tuple[Term | None, ...]]):
    """Oxigraph's solutions as a list of tuples. A term becomes an object only when it is read:
    keeping one for each would slow a large query by a third, mostly in the garbage collector."""

    def __init__(self, solutions: list[QuerySolution]) -> None:
        self._solutions = solutions

    def __len__(self) -> int:
        return len(self._solutions)

    def __iter__(self) -> Iterator[tuple[Term | None, ...]]:
        return map(tuple, self._solutions)

    def __getitem__(self, index: int | slice) -> Any:
        found = self._solutions[index]
        return list(map(tuple, found)) if isinstance(found, list) else tuple(found)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | UnreadRows) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)
