"""The tables of a conjunction in progress.

They are joined as late as possible. That keeps them small, and it keeps the sums right: a fact that
all of a binding's matches share must multiply their noisy-or, and not each of them.
"""

from collections.abc import Collection, Iterable
from functools import partial, reduce

import numpy as np

from approxsparql.inference.table import Table
from approxsparql.scoring.arrays import Floats, Ints


class Factors:
    def __init__(self, tables: Iterable[Table]) -> None:
        self._tables: list[Table] = []
        for table in tables:
            self.add(table)

    def add(self, table: Table) -> None:
        for other in self._tables:
            if _only_narrows(other, table) or _only_narrows(table, other):
                self._tables.remove(other)
                return self.add(other.join(table))
        return self._tables.append(table)

    def around(self, variables: Collection[str]) -> Table:
        """The join of the tables that have any of the variables."""
        return _joined([table for table in self._tables if table.variables.intersection(variables)])

    def values(self, variable: str) -> Ints | None:
        """What the variable can still be, in order; None if nothing restricts it."""
        values = [table.values(variable) for table in self._having(variable)]
        return reduce(partial(np.intersect1d, assume_unique=True), values) if values else None

    def best_chances(self, variable: str) -> tuple[Ints, Floats]:
        """Its values in order, each with the chance of its best match so far, roughly."""
        values = self.values(variable)
        assert values is not None
        chances = np.ones(len(values))
        for table in self._having(variable):
            own = table.values(variable)
            best = np.zeros(len(own))
            np.maximum.at(best, own.searchsorted(table.columns[variable]), table.chances)
            chances *= best if own is values else best[own.searchsorted(values)]
        return values, chances

    def marginal(self, variable: str) -> Table:
        """The variable's values, with a rough chance for each."""
        return _joined([table.onto([variable]) for table in self._having(variable)])

    def forget_all_but(self, needed: set[str]) -> None:
        """Variable elimination (Zhang and Poole, 1994), from the fringe inwards."""
        while unneeded := set().union(*(table.variables for table in self._tables)) - needed:
            variable = min(unneeded, key=self._entanglement)
            having, values = self._having(variable), self.values(variable)
            self._tables = [table for table in self._tables if table not in having]
            if values is not None and len(values) == 1:  # as good as a constant: it ties nothing
                parts = [table[table.columns[variable] == values[0]] for table in having]
            else:
                parts = [_joined(having)]
            for part in parts:
                self.add(part.onto(part.variables - {variable}))

    def dead_end(self) -> Table | None:
        """An empty table, if there is one: then nothing can match."""
        return next((table for table in self._tables if not len(table)), None)

    def result(self) -> Table:
        return _joined(self._tables)

    def _having(self, variable: str) -> list[Table]:
        return [table for table in self._tables if variable in table.columns]

    def _entanglement(self, variable: str) -> tuple[bool, int, int, float]:
        tables, values = self._having(variable), self.values(variable)
        neighbours = set().union(*(table.variables for table in tables))
        size = sum(map(len, tables)), sum(table.chances.sum() for table in tables)
        return values is None or len(values) > 1, len(neighbours), *size


def _only_narrows(table: Table, other: Table) -> bool:
    if table.variables < other.variables:
        return bool((table.chances == 1).all())
    return table.variables == other.variables


def _joined(tables: list[Table]) -> Table:
    """Each next table shares the most variables with those before: no needless cross product."""
    waiting = sorted(tables, key=len)
    result = waiting.pop(0) if waiting else Table.certain({}, 1)
    while waiting:
        shared = [len(table.variables & result.variables) for table in waiting]
        result = result.join(waiting.pop(shared.index(max(shared))))
    return result
