"""The tables of a conjunction in progress. They are joined as late as possible."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from approxsparql.inference.table import Table
from approxsparql.scoring.arrays import Ints


class Factors:
    def __init__(self, tables: Iterable[Table]) -> None:
        self._tables: list[Table] = []
        for table in tables:
            self.add(table)

    def add(self, table: Table) -> None:
        # A join with a table that brings no new variable can only shrink.
        for other in self._tables:
            if other.variables <= table.variables or table.variables <= other.variables:
                self._tables.remove(other)
                return self.add(other.join(table))
        return self._tables.append(table)

    def take(self, variables: set[str]) -> Table:
        """Remove the tables that have any of the variables, and join them."""
        taken = [table for table in self._tables if table.variables & variables]
        self._tables = [table for table in self._tables if table not in taken]
        return _joined(taken)

    def values(self, variable: str) -> Ints | None:
        """What the variable can still be, in order; None if nothing restricts it."""
        columns = [t.columns[variable] for t in self._tables if variable in t.columns]
        if not columns:
            return None
        distinct = (np.flatnonzero(np.bincount(column)) for column in columns)
        return reduce(lambda a, b: np.intersect1d(a, b, assume_unique=True), distinct)

    def marginal(self, variable: str) -> Table:
        """The variable's values, each with its chance by the least favourable table."""
        tables = [table.onto([variable]) for table in self._tables if variable in table.columns]
        return _joined(tables)

    def forget_all_but(self, needed: set[str]) -> None:
        """Variable elimination (Zhang and Poole, 1994), the cheapest variable first."""
        while unneeded := set().union(*(table.variables for table in self._tables)) - needed:
            variable = min(unneeded, key=self._rows_with)
            table = self.take({variable})
            elsewhere = needed.union(*(other.variables for other in self._tables))
            self.add(table.onto(elsewhere))

    def result(self) -> Table:
        return _joined(self._tables)

    def _rows_with(self, variable: str) -> tuple[int, str]:
        return sum(len(table) for table in self._tables if variable in table.columns), variable


def _joined(tables: list[Table]) -> Table:
    """Each next table shares the most variables with those before: no needless cross product."""
    waiting = sorted(tables, key=len)
    result = waiting.pop(0) if waiting else Table.certain({}, 1)
    while waiting:
        shared = [len(table.variables & result.variables) for table in waiting]
        result = result.join(waiting.pop(shared.index(max(shared))))
    return result
