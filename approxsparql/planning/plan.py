"""What a query with APPROX will do. A plan depends on the query alone, not on any data."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from pyoxigraph import Variable

from approxsparql.syntax.scope import in_scope
from approxsparql.syntax.tree import Approx, Element, Filter, Group, Query, Triple


@dataclass(frozen=True)
class Body:
    """A conjunction inside APPROX."""

    triples: tuple[Triple, ...] = ()  # each with one IRI as its predicate, and no blank node
    exact: tuple[Element, ...] = ()  # what can never be guessed: VALUES, and paths that repeat
    unions: tuple[tuple[Body, ...], ...] = ()
    negations: tuple[Negation, ...] = ()
    filters: tuple[Filter, ...] = ()

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Those that a match may bind."""
        parts = (part for body in self.nested() for part in (*body.triples, *body.exact))
        return in_scope(Group(tuple(parts)))

    def nested(self) -> Iterator[Body]:
        """This body, and the branches of its UNIONs at any depth."""
        yield self
        for branch in chain.from_iterable(self.unions):
            yield from branch.nested()

    def all_triples(self) -> Iterator[Triple]:
        for body in self.nested():
            yield from body.triples
            for negation in body.negations:
                yield from negation.body.all_triples()


@dataclass(frozen=True)
class Negation:
    """NOT EXISTS or MINUS, and the variables through which it can see the match around it."""

    body: Body
    visible: tuple[Variable, ...]
    written: Element


@dataclass(frozen=True)
class GroupPlan:
    """One APPROX group."""

    written: Approx
    place: int  # among the elements of the WHERE clause
    score: Variable
    answers: tuple[Variable, ...]
    read_by_neighbours: tuple[Variable, ...]  # the answers that a row's survival can depend on
    top: int | None  # None for ALL
    minimum: float
    # Each alternative binds a set of variables of its own. With TOP 0 there is none.
    alternatives: tuple[Body, ...]
    late_filters: tuple[Filter, ...]  # on answer variables only, so tried on the best rows only
    constraints: tuple[tuple[int, ...], ...]  # places of neighbours that restrict the answers
    filtered: bool  # whether anything else may reject a likely row

    @property
    def verified(self) -> bool:
        return self.written.options.method is None


@dataclass(frozen=True)
class Plan:
    query: Query  # with `SELECT *` spelled out
    groups: tuple[GroupPlan, ...]
    unused_name: str  # no variable of the query starts with it

    @property
    def needs_model(self) -> bool:
        return any(group.alternatives for group in self.groups)
