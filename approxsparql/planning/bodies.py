"""The pattern inside APPROX, as conjunctions that a search can take."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pyoxigraph import Literal, NamedNode, Variable

from approxsparql.errors import Position, UnsupportedQueryError
from approxsparql.planning.alternatives import check_count
from approxsparql.planning.filters import conjuncts_in, is_random
from approxsparql.planning.plan import Body, Extension, Negation
from approxsparql.syntax import tree
from approxsparql.syntax.scope import in_scope, mentioned
from approxsparql.syntax.tree import Element, Exists, Expression, Filter, Group, Path, Term, Triple

_REFUSED = {
    tree.Graph: "GRAPH with a variable can't stand inside APPROX: name the graph",
    tree.Service: "SERVICE can't stand inside APPROX: move it out of the braces",
    tree.Lateral: "LATERAL can't stand inside APPROX: move it out of the braces",
    tree.SubSelect: "a sub-SELECT can't stand inside APPROX: put APPROX inside it, or beside it",
}


class BodyReader:
    """Turns groups into bodies. The inner steps of paths become variables."""

    def __init__(self, fresh: Iterator[Variable]) -> None:
        self._fresh = fresh

    def read(self, group: Group, joined: set[Variable]) -> Body:
        """`joined` are the variables that patterns outside the group must agree on."""
        parts = conjuncts_in(group)
        uses = Counter(variable for part in parts for variable in _matched_by(part))
        bodies = [Body()]
        for part in parts:
            own = _matched_by(part)
            shared = {v for v in mentioned(part) if v in joined or uses[v] > (v in own)}
            bodies = [_both(b, more) for b in bodies for more in self._cases(part, b, shared)]
            check_count(len(bodies), getattr(part, "position", None))
        return bodies[0] if len(bodies) == 1 else Body(unions=(tuple(bodies),))

    def _cases(self, element: Element, before: Body, joined: set[Variable]) -> list[Body]:
        """A search can't join on an unbound variable. So where another pattern needs what an
        OPTIONAL binds, its having matched and its having failed are two cases."""
        if isinstance(element, Filter | tree.Optional | tree.Bind) and is_random(element):
            message = "a random value can't take part in a match: move this out of APPROX"
            raise UnsupportedQueryError(message, element.position)
        if not isinstance(element, tree.Optional | tree.Bind):
            return [self._element(element, before, joined)]
        bound = before.variables
        visible = tuple(v for v in mentioned(element) if v in bound)
        needed = [v for v in in_scope(element) if v in joined and v not in visible]
        cases = [Extension((element, *_bound(needed)), visible, in_scope(element))]
        if needed and isinstance(element, tree.Optional):
            others = tuple(v for v in in_scope(element) if v not in needed)
            cases.append(Extension((element, *_bound(needed, "!")), visible, others))
        return [Body(extensions=(case,)) for case in cases]

    def _element(self, element: Element, before: Body, joined: set[Variable]) -> Body:
        match element:
            case Triple(subject, path, target, position):
                return self._path(subject, path, target, position)
            case Group():
                # A filter sees only the variables of its own group.
                inner = self.read(element, joined)
                return Body(unions=((inner,),)) if inner.filters or inner.negations else inner
            case tree.Graph(NamedNode() as name, group):
                return Body(unions=((replace(self.read(group, joined), graph=name),),))
            case tree.Union(branches):
                return Body(unions=(tuple(self.read(branch, joined) for branch in branches),))
            case Filter(Expression((Exists(negated=True) as exists,))):
                return self._negation(exists.group, mentioned(exists), joined, element)
            case Filter():
                return Body(filters=(element,))
            case tree.Minus(group):
                bound = before.variables
                shared = tuple(v for v in in_scope(group) if v in bound)
                return self._negation(group, shared, joined, element)
            case tree.Values():
                tables = [Body(exact=(table,)) for table in _without_undef(element)]
                return Body(unions=(tuple(tables),)) if tables[1:] else tables[0]
        raise UnsupportedQueryError(_REFUSED[type(element)], element.position)

    def _negation(
        self, group: Group, visible: tuple[Variable, ...], joined: set[Variable], written: Element
    ) -> Body:
        return Body(negations=(Negation(self.read(group, joined), visible, written),))

    def _path(self, start: Term, path: Path | Variable, end: Term, at: Position | None) -> Body:
        """`?a :p/^:q ?b`  →  `?a :p ?v . ?b :q ?v`, and `|` gives a UNION."""
        is_link = not any(isinstance(term, tree.TripleTerm) for term in (start, end))
        match path:
            case NamedNode() | Variable() if is_link:
                return Body(triples=(Triple(start, path, end, at),))
            case tree.Inverse(inner):
                return self._path(end, inner, start, at)
            case tree.Alternative(options):
                return Body(unions=(tuple(self._path(start, o, end, at) for o in options),))
            case tree.Sequence(steps):
                body, stops = Body(), [start, *(next(self._fresh) for _ in steps[1:]), end]
                for source, step, target in zip(stops, steps, stops[1:], strict=False):
                    body = _both(body, self._path(source, step, target, at))
                return body
        return Body(exact=(Triple(start, path, end, at),))


def _matched_by(element: Element) -> tuple[Variable, ...]:
    match element:
        case tree.Minus() | Filter(Expression((Exists(negated=True),))):
            return mentioned(element)
    return in_scope(element)


def _bound(variables: Iterable[Variable], *negation: str) -> list[Filter]:
    return [Filter(Expression((*negation, "BOUND", "(", v, ")"))) for v in variables]


def _without_undef(values: tree.Values) -> list[tree.Values]:
    """`VALUES (?a ?b) { (1 2) (3 UNDEF) }`  →  `VALUES (?a ?b) { (1 2) }` and `VALUES ?a { 3 }`"""
    tables: dict[tuple[Variable, ...], list[tuple[NamedNode | Literal | tree.TripleTerm, ...]]]
    tables = {}
    for row in values.rows:
        cells = {v: cell for v, cell in zip(values.variables, row, strict=True) if cell is not None}
        tables.setdefault(tuple(cells), []).append(tuple(cells.values()))
    split = [replace(values, variables=names, rows=tuple(rows)) for names, rows in tables.items()]
    return split or [values]


def _both(a: Body, b: Body) -> Body:
    return Body(
        a.triples + b.triples,
        a.exact + b.exact,
        a.unions + b.unions,
        a.extensions + b.extensions,
        a.negations + b.negations,
        a.filters + b.filters,
    )
