"""What a query with APPROX will do. A plan depends on the query alone, not on any data."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from pyoxigraph import NamedNode, Variable

from approxsparql.errors import Position
from approxsparql.planning.neighbours import Neighbours
from approxsparql.planning.sites import GraphName, Site
from approxsparql.records import record
from approxsparql.syntax.scope import in_scope, mentioned
from approxsparql.syntax.tree import Approx, Element, Filter, Group, Query, Triple


@record
class Body:
    """A conjunction inside APPROX."""

    triples: tuple[Triple, ...] = ()  # each with one IRI or a variable as its predicate
    exact: tuple[Element, ...] = ()  # what can never be guessed: VALUES, and paths that repeat
    unions: tuple[tuple[Body, ...], ...] = ()
    extensions: tuple[Extension, ...] = ()
    negations: tuple[Negation, ...] = ()
    filters: tuple[Filter, ...] = ()
    graph: NamedNode | None = None  # if it is not that of the body around it

    @property
    def matched(self) -> set[Variable]:
        """The variables that a match may bind before this body's own extensions."""
        branches = (branch.variables for branch in chain.from_iterable(self.unions))
        return set(in_scope(Group((*self.triples, *self.exact)))).union(*branches)

    @property
    def variables(self) -> set[Variable]:
        return self.matched.union(*(extension.outputs for extension in self.extensions))

    def nested(self) -> Iterator[Body]:
        """This body, and the branches of its UNIONs at any depth."""
        yield self
        for branch in chain.from_iterable(self.unions):
            yield from branch.nested()

    def all_triples(self, graph: GraphName = None) -> Iterator[tuple[Triple, GraphName]]:
        """Those that may be guessed, each with the graph that it is matched in."""
        graph = self.graph or graph
        yield from ((triple, graph) for triple in self.triples)
        for body in chain(*self.unions, (negation.body for negation in self.negations)):
            yield from body.all_triples(graph)

    def plain_parts(self) -> Iterator[Element]:
        """What sees only the recorded data, whatever the model knows."""
        yield from (*self.exact, *(e.elements[0] for e in self.extensions), *self.filters)
        for body in chain(*self.unions, (negation.body for negation in self.negations)):
            yield from body.plain_parts()


@record
class Extension:
    """BIND or OPTIONAL, which Oxigraph evaluates on the recorded data for each match."""

    elements: tuple[Element, ...]
    visible: tuple[Variable, ...]  # those that it reads of what stands before it
    outputs: tuple[Variable, ...]


@record
class Negation:
    """NOT EXISTS or MINUS, and the variables through which it can see the match around it."""

    body: Body
    visible: tuple[Variable, ...]
    written: Element


@record
class GroupPlan:
    """One APPROX group."""

    written: Approx  # in normal form, and so with SCORE
    graph: GraphName
    answers: tuple[Variable, ...]
    keys: tuple[Variable, ...]  # TOP counts for each binding; some may be a neighbour's variables
    top: int | None  # None for ALL
    minimum: float
    hides_the_cut: bool  # whether the default TOP could leave out rows unnoticed
    # Each alternative binds a set of variables of its own. With TOP 0 there is none.
    alternatives: tuple[Body, ...]
    late_filters: tuple[Filter, ...]  # on answer variables only, so tried on the best rows only

    @property
    def position(self) -> Position | None:
        return self.written.position

    @property
    def answer_names(self) -> frozenset[str]:
        return frozenset(variable.value for variable in self.answers)

    @property
    def score(self) -> Variable:
        assert self.written.options.score
        return self.written.options.score

    @property
    def why(self) -> Variable | None:
        return self.written.options.why

    @property
    def verified(self) -> bool:
        return self.written.options.method is None

    @property
    def wanted(self) -> int | None:
        """One row more tells whether the default TOP cut anything off."""
        return self.top + 1 if self.top and self.hides_the_cut else self.top

    def all_triples(self) -> list[tuple[Triple, GraphName]]:
        return [found for body in self.alternatives for found in body.all_triples(self.graph)]


@record
class Plan:
    query: Query  # in normal form
    unused_name: str  # no variable of the query as written starts with it
    calls_functions: bool
    groups: tuple[GroupPlan, ...] = ()  # in the order that they are cut
    scores: tuple[Variable, ...] = ()  # their product is a row's score
    adds_score: bool = False  # whether the last column is a ?score that was not asked for
    notices: tuple[str, ...] = ()

    @property
    def needs_model(self) -> bool:
        return self.calls_functions or any(group.alternatives for group in self.groups)

    def group_at(self, site: Site) -> GroupPlan:
        return self.groups[self._turn(site.approx)]

    def neighbours(self, site: Site) -> Neighbours:
        return Neighbours.of(site, lambda other: self._turn(other) < self._turn(site.approx))

    def is_filtered(self, group: GroupPlan, neighbours: Neighbours) -> bool:
        """Whether likely rows may be rejected after the search. A bound on the score only ever
        cuts their list short."""
        scores = {other.score for other in self.groups}
        return bool(group.late_filters) or not all(
            isinstance(other, Filter) and scores.issuperset(mentioned(other))
            for other in neighbours.others
        )

    def _turn(self, approx: Approx) -> int:
        return next(turn for turn, group in enumerate(self.groups) if group.written is approx)
