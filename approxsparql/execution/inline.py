"""Rows of our own as a pattern in a query. Oxigraph has no other way to be handed a table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import pyoxigraph as ox

from approxsparql.execution.callbacks import Callback
from approxsparql.execution.results import Term
from approxsparql.syntax import tree
from approxsparql.syntax.tree import (
    APPROX_NAMESPACE,
    Bind,
    Element,
    Expression,
    Group,
    Part,
    Values,
)

Binding = tuple[Term | None, ...]

_ROW, _CELL, _NEVER = (ox.NamedNode(APPROX_NAMESPACE + name) for name in ("row", "cell", "never"))


class InlineTables:
    """What VALUES can't hold stays here, and the query fetches it through two functions."""

    def __init__(self, unused_name: str) -> None:
        self._unused_name = unused_name
        self._rows: list[Binding] = []
        self._indexes: list[dict[Binding, list[int]]] = []

    def functions(self) -> dict[ox.NamedNode, Callback]:
        return {_ROW: self._row, _CELL: self._cell} if self._rows else {}

    def values(self, variables: Sequence[ox.Variable], rows: Iterable[Binding]) -> Element:
        """A pattern with these solutions."""
        by_layout: defaultdict[tuple[bool, ...], list[Binding]] = defaultdict(list)
        for row in rows:
            by_layout[tuple(isinstance(term, ox.BlankNode | ox.Triple) for term in row)].append(row)
        tables = [self._values(variables, *item) for item in by_layout.items()]
        if len(tables) > 1:
            return tree.Union(tuple(tables))
        return tables[0] if tables else Values(tuple(variables), ())

    def lookup(
        self, variables: Sequence[ox.Variable], rows: list[Binding], given: set[ox.Variable]
    ) -> Group:
        """The same where some variables have values already, as in EXISTS and LATERAL.

        There Oxigraph would scan VALUES again for each outer solution. This takes a look-up.
        """
        number, numbers = self._kept(rows)
        places = [place for place, variable in enumerate(variables) if variable in given]
        index: dict[Binding, list[int]] = {}
        for kept, row in zip(numbers, rows, strict=True):
            index.setdefault(tuple(row[place] for place in places), []).append(kept)
        self._indexes.append(index)
        turn, table = ox.Variable(f"{number.value}_turn"), ox.Literal(len(self._indexes) - 1)
        turns = tuple((ox.Literal(n),) for n in range(max(map(len, index.values()))))
        return Group(
            (
                Values((turn,), turns),
                Bind(Expression(_call(_ROW, table, turn, *(variables[p] for p in places))), number),
                *(
                    Bind(Expression(_call(_CELL, number, ox.Literal(place))), variable)
                    for place, variable in enumerate(variables)
                    if variable not in given
                ),
                tree.Filter(Expression(("BOUND", "(", number, ")"))),
            )
        )

    def _values(
        self, variables: Sequence[ox.Variable], held: tuple[bool, ...], rows: list[Binding]
    ) -> Group:
        """Blank nodes and triple terms are fetched by the number of their row."""
        if not any(held):
            return Group((Values(tuple(variables), tuple(rows)),))  # type: ignore[arg-type]
        number, numbers = self._kept(rows)
        written = [place for place, is_held in enumerate(held) if not is_held]
        cells = tuple(
            (ox.Literal(kept), *(row[place] for place in written))
            for kept, row in zip(numbers, rows, strict=True)
        )
        elements: list[Element] = [Values((number, *(variables[p] for p in written)), cells)]  # type: ignore[arg-type]
        for place in (place for place, is_held in enumerate(held) if is_held):
            # With COALESCE Oxigraph knows that the variable is bound, and joins by hashing.
            fetch = "COALESCE", "(", *_call(_CELL, number, ox.Literal(place)), ",", _NEVER, ")"
            elements.append(Bind(Expression(fetch), variables[place]))
        return Group(tuple(elements))

    def _kept(self, rows: list[Binding]) -> tuple[ox.Variable, range]:
        """Keep the rows, and give a new variable and the numbers that it will take."""
        numbers = range(len(self._rows), len(self._rows) + len(rows))
        self._rows += rows
        return ox.Variable(f"{self._unused_name}_kept{numbers.start}"), numbers

    def _row(self, table: ox.Literal, turn: ox.Literal, *key: Term) -> ox.Literal | None:
        numbers = self._indexes[int(table.value)].get(key, ())
        return ox.Literal(numbers[int(turn.value)]) if int(turn.value) < len(numbers) else None

    def _cell(self, number: ox.Literal, place: ox.Literal) -> Term | None:
        return self._rows[int(number.value)][int(place.value)]


def _call(function: ox.NamedNode, *arguments: ox.Variable | ox.Literal) -> tuple[Part, ...]:
    listed = [part for argument in arguments for part in (",", argument)]
    return tree.Function(function), "(", *listed[1:], ")"
