"""The pattern inside APPROX, as conjunctions that a search can take."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import prod

from pyoxigraph import BlankNode, NamedNode, Variable

from approxsparql.errors import Position, UnsupportedQueryError
from approxsparql.planning.filters import conjuncts
from approxsparql.planning.plan import Body, Negation
from approxsparql.syntax import tree
from approxsparql.syntax.scope import certain, in_scope, mentioned, walk
from approxsparql.syntax.tree import Element, Exists, Expression, Filter, Group, Path, Term, Triple

MOST_ALTERNATIVES = 32
_NOT_YET = {
    tree.Optional: "OPTIONAL",
    tree.Bind: "BIND",
    tree.Graph: "GRAPH",
    tree.Service: "SERVICE",
    tree.SubSelect: "a sub-SELECT",
}


class BodyReader:
    """Turns groups into bodies. Blank nodes and the inner steps of paths become variables."""

    def __init__(self, fresh: Iterator[Variable]) -> None:
        self._fresh = fresh
        self._blanks: dict[BlankNode, Variable] = {}

    def read(self, group: Group) -> Body:
        body = Body()
        for element in group.elements:
            for part in conjuncts(element) if isinstance(element, Filter) else [element]:
                body = _both(body, self._element(part, before=body))
        return body

    def _element(self, element: Element, before: Body) -> Body:
        match element:
            case Triple(predicate=Variable()):
                raise _not_yet("a variable predicate", element.position)
            case Triple(subject, path, target, position):
                assert not isinstance(path, Variable)
                return self._path(self._term(subject), path, self._term(target), position)
            case Group():
                # A filter sees only the variables of its own group.
                inner = self.read(element)
                return Body(unions=((inner,),)) if inner.filters or inner.negations else inner
            case tree.Union(branches):
                return Body(unions=(tuple(map(self.read, branches)),))
            case Filter(Expression((Exists(negated=True) as exists,))):
                return self._negation(exists.group, mentioned(exists), element)
            case Filter():
                return Body(filters=(element,))
            case tree.Minus(group):
                shared = tuple(v for v in in_scope(group) if v in before.variables)
                return self._negation(group, shared, element) if shared else Body()
            case tree.Values(variables) if certain(element) != variables:
                raise _not_yet("VALUES with UNDEF", element.position)
            case tree.Values():
                return Body(exact=(element,))
        raise _not_yet(_NOT_YET[type(element)], element.position)

    def _negation(self, group: Group, visible: tuple[Variable, ...], written: Element) -> Body:
        return Body(negations=(Negation(self.read(group), visible, written),))

    def _path(self, start: Term, path: Path, end: Term, position: Position | None) -> Body:
        """`?a :p/^:q ?b`  →  `?a :p ?v . ?b :q ?v`, and `|` gives a UNION."""
        match path:
            case NamedNode():
                return Body(triples=(Triple(start, path, end, position),))
            case tree.Inverse(inner):
                return self._path(end, inner, start, position)
            case tree.Alternative(options):
                return Body(unions=(tuple(self._path(start, o, end, position) for o in options),))
            case tree.Sequence(steps):
                body, stops = Body(), [start, *(next(self._fresh) for _ in steps[1:]), end]
                for source, step, target in zip(stops, steps, stops[1:], strict=False):
                    body = _both(body, self._path(source, step, target, position))
                return body
        return Body(exact=(Triple(start, path, end, position),))

    def _term(self, term: Term) -> Term:
        if not isinstance(term, BlankNode):
            return term
        if term not in self._blanks:
            self._blanks[term] = next(self._fresh)
        return self._blanks[term]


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
                alike.setdefault(frozenset(outside.intersection(even.variables)), []).append(even)
        choices.append([tuple(branches) for branches in alike.values()])
    if prod(map(len, choices)) > MOST_ALTERNATIVES:
        raise UnsupportedQueryError(
            f"this APPROX group's UNIONs bind more than {MOST_ALTERNATIVES} different sets of "
            "variables: split it into several groups",
            position,
        )
    for negation in body.negations:
        if split_uneven_unions(negation.body, set(negation.visible), position)[1:]:
            raise _not_yet("a negated UNION whose branches bind different variables", position)
    return [replace(body, unions=unions) for unions in product(*choices)]


def defer_answer_filters(
    bodies: list[Body], answers: tuple[Variable, ...]
) -> tuple[list[Body], tuple[Filter, ...]]:
    """`APPROX { ?a :p ?b FILTER(?a != ?b) }`: the filter need only see the best rows."""
    bound = {variable for body in bodies for variable in body.variables}
    late = tuple(
        filter
        for filter in bodies[0].filters
        if bound.issuperset(mentioned(filter))
        and set(answers).issuperset(mentioned(filter))
        # It will stand in a query twice, and the label of a blank node may not.
        and not any(isinstance(node, BlankNode) for node in walk(filter))
    )
    early = tuple(filter for filter in bodies[0].filters if filter not in late)
    return [replace(body, filters=early) for body in bodies], late


def _mentioned(body: Body) -> set[Variable]:
    found = set(body.variables)
    for part in body.nested():
        found.update(mentioned(Group(part.filters)), *(n.visible for n in part.negations))
    return found


def _both(a: Body, b: Body) -> Body:
    return Body(
        a.triples + b.triples,
        a.exact + b.exact,
        a.unions + b.unions,
        a.negations + b.negations,
        a.filters + b.filters,
    )


def _not_yet(what: str, position: Position | None) -> UnsupportedQueryError:
    return UnsupportedQueryError(f"{what} inside APPROX is not supported yet", position)
