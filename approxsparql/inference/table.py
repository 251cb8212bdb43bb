"""Partial matches with their probabilities, and the algebra over them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from approxsparql.inference import matches
from approxsparql.inference.matches import Matches
from approxsparql.model.multimap import Multimap, distinct, grouped, places_in_runs, runs, spread
from approxsparql.scoring import probability
from approxsparql.scoring.arrays import Floats, Ints

UNBOUND = -1
MOST_ROWS = 500_000


@dataclass(frozen=True, eq=False)
class Table:
    """Distinct bindings of some variables to term numbers, each with its chance of being true."""

    columns: Mapping[str, Ints]
    chances: Floats
    hinges: Ints  # for each row, a number for the guessed fact that it depends on the most
    lost: float = 0.0  # the best chance among the rows that were dropped for lack of room
    matches: Matches = None

    @classmethod
    def certain(cls, columns: Mapping[str, Ints], length: int) -> Table:
        return cls.independent(columns, np.ones(length))

    @classmethod
    def empty(cls, variables: Iterable[str]) -> Table:
        return cls.certain(dict.fromkeys(variables, np.empty(0, np.int64)), 0)

    @classmethod
    def independent(cls, columns: Mapping[str, Ints], chances: Floats) -> Table:
        return cls(columns, chances, np.arange(len(chances)))

    @classmethod
    def stacked(cls, tables: Sequence[Table]) -> Table:
        """One below the other. Rows may now repeat, until `onto` combines them."""
        names = set().union(*[table.columns for table in tables])
        filled = [table for table in tables if len(table) or table.lost]
        if len(filled) == 1 and len(filled[0].columns) == len(names):
            return filled[0]
        columns = {name: np.concatenate([t.column(name) for t in tables]) for name in names}
        chances = np.concatenate([table.chances for table in tables])
        hinges = np.concatenate([table.hinges for table in tables])
        best = matches.stacked([table.matches for table in tables], list(map(len, tables)))
        return cls(columns, chances, hinges, max(table.lost for table in tables), best)

    def __len__(self) -> int:
        return len(self.chances)

    def __getitem__(self, rows: Any) -> Table:
        columns = {name: column[rows] for name, column in self.columns.items()}
        best = None if self.matches is None else self.matches[rows]
        return Table(columns, self.chances[rows], self.hinges[rows], self.lost, best)

    @property
    def variables(self) -> set[str]:
        return set(self.columns)

    def column(self, variable: str) -> Ints:
        return self.columns[variable] if variable in self.columns else np.full(len(self), UNBOUND)

    def values(self, variable: str) -> Ints:
        """The distinct ones, in order."""
        if variable not in self._values:
            self._values[variable] = distinct(self.columns[variable])
        return self._values[variable]

    @cached_property
    def _values(self) -> dict[str, Ints]:
        return {}

    def groups(self, variables: Iterable[str]) -> tuple[Table, Ints]:
        """The distinct bindings of these variables, all certain, and the one that each row has."""
        names = sorted(self.variables.intersection(variables))
        examples, groups = grouped(_keys([self], names))
        columns, count = {name: self.columns[name][examples] for name in names}, len(examples)
        return Table(columns, np.ones(count), np.arange(count), self.lost), groups

    def onto(self, variables: Iterable[str]) -> Table:
        """Forget the other variables: a binding is true if any of its matches is."""
        bindings, groups = self.groups(variables)
        chances, hinges = probability.any_of(self.chances, self.hinges, groups, len(bindings))
        best = matches.best_of(self.matches, groups)
        return replace(bindings, chances=chances, hinges=hinges, matches=best)

    def places(self, variables: Iterable[str]) -> Ints:
        """For each row, how many before it agree with it on these variables."""
        keys = _keys([self], sorted(self.variables.intersection(variables)))
        order, places = keys.argsort(kind="stable"), np.empty(len(self), np.int64)
        places[order] = places_in_runs(keys[order])
        return places

    def best(self, count: int) -> Table:
        if len(self) <= count:
            return self
        order = np.argpartition(-self.chances, count)
        kept = self[np.sort(order[:count])]
        return replace(kept, lost=max(self.lost, self.chances[order[count]]))

    def best_of_each(self, variables: Iterable[str], count: int) -> Table:
        """At least so many rows for each binding of the variables, where it has them."""
        names = sorted(self.variables.intersection(variables))
        owners = _keys([self], names) if len(names) < 2 else self.groups(names)[1]
        # Positive floats are in the order of their bits, and one integer key sorts quickest.
        keys = owners << 32 | ~self.chances.astype(np.float32).view(np.uint32)
        ordered = np.sort(keys)
        distinct_owners, sizes = runs(ordered >> 32)
        worst = ordered[sizes.cumsum() - sizes + sizes.clip(max=count) - 1]
        return self[keys <= worst[distinct_owners.searchsorted(owners)]]

    def join(self, other: Table) -> Table:
        """Rows that agree on the shared variables. Past MOST_ROWS, unlikely ones give way."""
        order, starts, counts = self._partners(other)
        if counts.sum() > max(MOST_ROWS, len(self), len(other)):
            weaker, stronger = sorted((self, other), key=lambda t: (np.median(t.chances), -len(t)))
            return weaker.best(len(weaker) // 2).join(stronger)
        mine, positions = spread(starts, counts)
        left, right = self[mine], other[order[positions]]
        chances = probability.both(left.chances, right.chances)
        hinges = np.where(left.chances < right.chances, left.hinges, right.hinges)
        columns, best = {**left.columns, **right.columns}, matches.both(left.matches, right.matches)
        return Table(columns, chances, hinges, max(self.lost, other.lost), best)

    def unless(self, excluded: Table) -> Table:
        """Lower each row by the chance of the excluded row that it agrees with."""
        if not len(excluded):
            return self
        order, starts, counts = self._partners(excluded)
        against = np.append(excluded.chances[order], 0)[starts] * counts
        return replace(self, chances=probability.unless(self.chances, against))[against < 1]

    def _partners(self, other: Table) -> tuple[Ints, Ints, Ints]:
        """An order of the other's rows, and the span in it that agrees with each row here."""
        keys = _keys([self, other], sorted(self.variables & other.variables))
        mine, theirs = keys[: len(self)], keys[len(self) :]
        order = theirs.argsort(kind="stable")
        return order, *Multimap.of(theirs[order]).spans(mine)


def _keys(tables: Sequence[Table], names: Sequence[str]) -> Ints:
    """A number for each row of the tables, equal where the rows agree on these variables."""
    keys: Ints = np.zeros(sum(map(len, tables)), np.int64)
    for place, name in enumerate(names):
        if place > 1:  # two term numbers fit in 64 bits, and three may not
            keys = grouped(keys)[1]
        keys = (keys << 31) + np.concatenate([table.columns[name] for table in tables]) - UNBOUND
    return keys
