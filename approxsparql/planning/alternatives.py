"""Split a body into alternatives that each bind one set of variables."""

from dataclasses import replace
from itertools import product
from math import prod

from pyoxigraph import Variable

from approxsparql.errors import Position, UnsupportedQueryError
from approxsparql.planning.plan import Body, Negation
from approxsparql.syntax.scope import mentioned
from approxsparql.syntax.tree import Filter, Group, Minus

MOST_ALTERNATIVES = 32


def split_uneven_unions(body: Body, used: set[Variable], position: Position | None) -> list[Body]:
    """`{ ?x :p ?y } UNION { ?x :q :c } ?y :r ?z`  →  two alternatives, `?y :r ?z` in each.

    Afterwards the branches of every UNION bind the same variables, as far as anything outside can
    tell. So a search never has to join on a variable that is unbound.
    """
    choices = []
    for union in body.unions:
        rest = replace(body, unions=tuple(other for other in body.unions if other is not union))
        outside = used | _mentioned(rest)
        alike: dict[frozenset[Variable], list[Body]] = {}
        for branch in union:
            for even in split_uneven_unions(branch, outside, position):
                alike.setdefault(frozenset(outside & even.variables), []).append(even)
        choices.append([tuple(branches) for branches in alike.values()])
    check_count(prod(map(len, choices)), position)
    # What excludes either of two alternatives excludes each.
    negations = tuple(
        replace(negation, body=even)
        for negation in body.negations
        for even in split_uneven_unions(negation.body, set(negation.visible), position)
    )
    return [replace(body, unions=unions, negations=negations) for unions in product(*choices)]


def check_count(alternatives: int, position: Position | None) -> None:
    if alternatives > MOST_ALTERNATIVES:
        raise UnsupportedQueryError(
            f"this APPROX group's UNIONs and OPTIONALs bind more than {MOST_ALTERNATIVES} "
            "different sets of variables: split it into several groups",
            position,
        )


def with_settled_negations(body: Body, outer: frozenset[Variable] = frozenset()) -> Body:
    """Each negation sees just the variables that it shares, and a MINUS that shares none goes."""
    negations = []
    for negation in body.negations:
        shared = frozenset(outer | body.variables).intersection(negation.visible)
        if isinstance(negation.written, Minus):
            if not (shared := shared & negation.body.variables):
                continue
        else:
            _refuse_deep_filters(negation, shared)
        inner = with_settled_negations(negation.body, shared)
        negations.append(Negation(inner, tuple(sorted(shared, key=str)), negation.written))
    unions = tuple(tuple(map(with_settled_negations, union)) for union in body.unions)
    return replace(body, unions=unions, negations=tuple(negations))


def defer_answer_filters(
    bodies: list[Body], answers: tuple[Variable, ...]
) -> tuple[list[Body], tuple[Filter, ...]]:
    """`APPROX { ?a :p ?b FILTER(?a != ?b) }`: the filter need only see the best rows."""
    known = {variable for body in bodies for variable in body.variables}.intersection(answers)
    late = tuple(filter for filter in bodies[0].filters if known.issuperset(mentioned(filter)))
    early = tuple(filter for filter in bodies[0].filters if filter not in late)
    return [replace(body, filters=early) for body in bodies], late


def _refuse_deep_filters(negation: Negation, shared: frozenset[Variable]) -> None:
    _, *branches = negation.body.nested()
    for branch in branches:
        for filter in (*branch.filters, *(inner.written for inner in branch.negations)):
            if isinstance(filter, Filter) and shared & set(mentioned(filter)) - branch.variables:
                raise UnsupportedQueryError(
                    "inside APPROX, a FILTER in inner braces of NOT EXISTS can't use outer "
                    "variables: move it out of those braces",
                    filter.position,
                )


def _mentioned(body: Body) -> set[Variable]:
    found = body.variables
    for part in body.nested():
        found.update(mentioned(Group(part.filters)))
        found.update(*(n.visible for n in part.negations), *(e.visible for e in part.extensions))
    return found
