"""A pattern over entity numbers, as the search sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice, product
from typing import NamedTuple

from approxsparql.inference.table import Table
from approxsparql.records import record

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
class PlainStep:
    """FILTER, BIND or OPTIONAL: Oxigraph keeps or extends the bindings of some variables."""

    apply: Callable[[Table], Table]
    variables: set[str]
    outputs: set[str]


@record
class Pattern:
    """A conjunction."""

    edges: tuple[Edge, ...] = ()
    tables: tuple[Table, ...] = ()  # the matches of parts that are never guessed
    choices: tuple[Choice, ...] = ()
    checks: tuple[PlainStep | Exclusion, ...] = ()  # each after those whose outputs it reads

    @cached_property
    def variables(self) -> set[str]:
        parts: tuple[Edge | Table | Choice, ...] = (*self.edges, *self.tables, *self.choices)
        return self.computed.union(*(part.variables for part in parts))

    @cached_property
    def computed(self) -> set[str]:
        return set().union(*(c.outputs for c in self.checks if isinstance(c, PlainStep)))

    @cached_property
    def linked(self) -> set[str]:
        """The variables at the ends of edges, also in UNIONs."""
        return {variable for edge in self.positive_edges for variable in edge.variables}

    @cached_property
    def tested(self) -> set[str]:
        """The variables whose values a FILTER chooses among, or a join on what they compute."""
        found: set[str] = set()
        for step in reversed(self.checks):
            if isinstance(step, PlainStep) and (
                not step.outputs or step.outputs & (found | self.linked)
            ):
                found |= step.variables
        return found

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
        return Pattern(tables=(Table.empty(self.variables),))

    def restricted(self, tables: Iterable[Table]) -> Pattern:
        """With only the bindings that each of the tables allows."""
        return replace(self, tables=(*self.tables, *(t.onto(self.variables) for t in tables)))

    def taking(self, branch: Pattern) -> Pattern:
        """Without the branches that are alternatives to this one."""

        def narrowed(choice: Choice) -> Choice:
            if any(other is branch for other in choice.branches):
                return Choice((branch,))
            return Choice(tuple(other.taking(branch) for other in choice.branches))

        return replace(self, choices=tuple(map(narrowed, self.choices))) if self.choices else self

    def readings(self, variable: str) -> list[Reading]:
        """The pattern graphs with this variable that come of taking one branch of each UNION."""
        readings = islice(self._readings(), 100 * MOST_READINGS)
        having = [r for r in readings if any(variable in edge.variables for edge in r)]
        return having[:MOST_READINGS] or [self.positive_edges]

    @cached_property
    def is_fully_read(self) -> bool:
        """Whether `readings` can give them all."""
        return len(list(islice(self._readings(), MOST_READINGS + 1))) <= MOST_READINGS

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
