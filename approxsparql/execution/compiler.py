"""From a planned body over RDF terms to a pattern over numbers.

Whatever the model can't guess is run on Oxigraph here, and goes in as a table.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

import numpy as np
import pyoxigraph as ox

from approxsparql.errors import UnsupportedQueryError
from approxsparql.execution.oxigraph import Binding, Oxigraph
from approxsparql.execution.results import Term
from approxsparql.inference.pattern import Choice, Condition, Edge, Exclusion, Pattern
from approxsparql.inference.table import UNBOUND, Table
from approxsparql.model.vocabulary import Vocabulary
from approxsparql.planning.neighbours import connected
from approxsparql.planning.plan import Body, Negation
from approxsparql.scoring.arrays import Floats, Ints
from approxsparql.syntax.scope import in_scope, mentioned
from approxsparql.syntax.tree import Element, Filter, Group, Minus, Triple


class Numbering:
    """The model's entities by their own numbers, and after them any other term that comes up."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._others: list[Term] = []
        self._numbers: dict[Term | None, int] = {None: UNBOUND}

    def table(self, variables: Sequence[ox.Variable], rows: Sequence[Binding]) -> Table:
        columns = {
            variable.value: np.array([self._number(row[place]) for row in rows], np.int64)
            for place, variable in enumerate(variables)
        }
        return Table.certain(columns, len(rows))

    def bindings(self, table: Table, variables: Sequence[ox.Variable]) -> list[Binding]:
        absent = np.full(len(table), UNBOUND)
        columns = [map(self._term, table.columns.get(v.value, absent).tolist()) for v in variables]
        return list(zip(*columns, strict=True)) if columns else [()] * len(table)

    def sort_keys(self, numbers: Ints) -> Ints | Floats:
        """Keys that order terms by their spelling, as the vocabulary's own numbers do."""
        entities = self.vocabulary.entities
        if numbers.max(initial=0) < len(entities):
            return numbers
        spellings = [str(term) for term in self._others]
        ranks = np.argsort(sorted(range(len(spellings)), key=spellings.__getitem__))
        gaps = np.array([bisect_left(entities, spelling) for spelling in spellings])
        keys = gaps - 1 + (ranks + 1) / (len(ranks) + 1)
        return np.where(
            numbers < len(entities), numbers, keys[(numbers - len(entities)).clip(min=0)]
        )

    def _number(self, term: Term | None) -> int:
        if term not in self._numbers:
            assert term is not None
            number = self.vocabulary.entity(term)
            if number is None:
                number = len(self.vocabulary.entities) + len(self._others)
                self._others.append(term)
            self._numbers[term] = number
        return self._numbers[term]

    def _term(self, number: int) -> Term | None:
        if number >= len(self.vocabulary.entities):
            return self._others[number - len(self.vocabulary.entities)]
        return None if number == UNBOUND else self.vocabulary.term(number)


def edge_of(triple: Triple, vocabulary: Vocabulary) -> Edge | None:
    """None if the model does not know the triple's predicate, or one of its terms."""
    predicate = vocabulary.predicate(triple.predicate)
    source, target = (
        term.value if isinstance(term, ox.Variable) else vocabulary.entity(term)
        for term in (triple.subject, triple.object)
    )
    if predicate is None or source is None or target is None:
        return None
    return Edge(source, 2 * predicate, target)


class Compiler:
    def __init__(self, oxigraph: Oxigraph, numbering: Numbering) -> None:
        self.oxigraph, self.numbering = oxigraph, numbering

    def pattern(self, body: Body, outer: Iterable[ox.Variable] = ()) -> Pattern:
        """`outer` are the variables that a negated body sees from the match around it."""
        edges = {triple: edge_of(triple, self.numbering.vocabulary) for triple in body.triples}
        exact: list[Element] = [*(t for t, edge in edges.items() if edge is None), *body.exact]
        exactly_bound, visible = set(in_scope(Group(tuple(exact)))), {*body.variables, *outer}
        checks: list[Condition | Exclusion] = []
        for filter in body.filters:
            seen = [variable for variable in mentioned(filter) if variable in visible]
            if seen and exactly_bound.issuperset(seen):
                exact.append(filter)
            else:
                checks.append(self._condition(filter, seen))
        for negation in body.negations:
            shared = visible.intersection(negation.visible)
            if shared or not isinstance(negation.written, Minus):
                checks.append(self._exclusion(negation, shared))
        parts = ([exact[key] for key in keys] for keys in connected(dict(enumerate(exact))))
        pattern = Pattern(
            edges=tuple(edge for edge in edges.values() if edge),
            tables=tuple(self.table(in_scope(Group(tuple(part))), part) for part in parts),
            choices=tuple(Choice(tuple(map(self.pattern, union))) for union in body.unions),
            checks=tuple(checks),
        )
        return pattern.without_dead_ends()

    def table(self, variables: Sequence[ox.Variable], elements: Iterable[Element]) -> Table:
        return self.numbering.table(variables, self.oxigraph.select(variables, elements))

    def _condition(self, filter: Filter, variables: list[ox.Variable]) -> Condition:
        def passes(table: Table) -> list[int]:
            rows = self.numbering.bindings(table, variables)
            return self.oxigraph.passing(variables, rows, lambda inline: Group((inline, filter)))

        return Condition(passes, {variable.value for variable in variables})

    def _exclusion(self, negation: Negation, shared: set[ox.Variable]) -> Exclusion:
        _, *branches = negation.body.nested()
        for branch in branches if isinstance(negation.written, Filter) else ():
            for filter in (*branch.filters, *(inner.written for inner in branch.negations)):
                if isinstance(filter, Filter) and shared.intersection(mentioned(filter)).difference(
                    branch.variables
                ):
                    raise UnsupportedQueryError(
                        "a FILTER in inner braces of NOT EXISTS can't use outer variables yet",
                        filter.position,
                    )
        return Exclusion(self.pattern(negation.body, shared), {v.value for v in shared})
