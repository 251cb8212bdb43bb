"""A pattern over entity numbers, as the search sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, product
from typing import NamedTuple

import numpy as np

from approxsparql.inference.table import Table

Node = str | int  # a variable's name, or an anchor's entity number
MOST_READINGS = 16


class Edge(NamedTuple):
    source: Node
    relation: int
    target: Node

    def towards(self, node: Node) -> Edge:
        return self if self.target == node else Edge(self.target, self.relation ^ 1, self.source)

    @property
    def variables(self) -> set[str]:
        return {node for node in (self.source, self.target) if isinstance(node, str)}


Reading = tuple[Edge, ...]


@dataclass(frozen=True, eq=False)
class Choice:
    """A UNION. All branches bind the variables that anything outside them uses."""

    branches: tuple[Pattern, ...]

    @cached_property
    def variables(self) -> set[str]:
        return set.intersection(*(branch.variables for branch in self.branches))


@dataclass(frozen=True, eq=False)
class Exclusion:
    """NOT EXISTS or MINUS, with the variables that it shares with the pattern around it."""

    pattern: Pattern
    variables: set[str]


@dataclass(frozen=True, eq=False)
class Condition:
    """A FILTER."""

    passes: Callable[[Table], list[int]]  # the places of the rows that pass
    variables: set[str]


@dataclass(frozen=True)
class Pattern:
    """A conjunction."""

    edges: tuple[Edge, ...] = ()
    tables: tuple[Table, ...] = ()  # the matches of parts that are never guessed
    choices: tuple[Choice, ...] = ()
    checks: tuple[Condition | Exclusion, ...] = ()

    @cached_property
    def variables(self) -> set[str]:
        parts: tuple[Edge | Table | Choice, ...] = (*self.edges, *self.tables, *self.choices)
        return set().union(*(part.variables for part in parts))

    @cached_property
    def positive_edges(self) -> tuple[Edge, ...]:
        branches = (branch for choice in self.choices for branch in choice.branches)
        return (*self.edges, *(edge for branch in branches for edge in branch.positive_edges))

    def without_dead_ends(self) -> Pattern:
        """Drop the branches that an exact part rules out. If all is ruled out, one empty table."""
        choices = [
            Choice(tuple(branch for branch in choice.branches if all(map(len, branch.tables))))
            for choice in self.choices
        ]
        if all(map(len, self.tables)) and all(choice.branches for choice in choices):
            return replace(self, choices=tuple(choices))
        nothing = dict.fromkeys(self.variables, np.empty(0, np.int64))
        return Pattern(tables=(Table.certain(nothing, 0),))

    def readings(self, variable: str) -> list[Reading]:
        """The pattern graphs with this variable that come of taking one branch of each UNION."""
        readings = islice(self._readings(), 100 * MOST_READINGS)
        having = [r for r in readings if any(variable in edge.variables for edge in r)]
        return having[:MOST_READINGS] or [self.positive_edges]

    def _readings(self) -> Iterator[Reading]:
        options = [
            [
                reading
                for branch in choice.branches
                for reading in islice(branch._readings(), MOST_READINGS)
            ]
            for choice in self.choices
        ]
        return ((*self.edges, *chain.from_iterable(picked)) for picked in product(*options))
